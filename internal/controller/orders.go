package controller

import (
	"errors"
	"fmt"
	"time"

	"github.com/edgerule/edgerule/internal/problem"
	"github.com/edgerule/edgerule/internal/store"
	"github.com/edgerule/edgerule/runtime/message"
)

const maxOverride = 24 * time.Hour

// Override is an operator's power, in place of the plan's up to Until.
type Override struct {
	PowerW float64   `json:"power_w"`
	Until  time.Time `json:"until"`
}

// orders is what the operator and the battery have asked for. It survives a restart.
type orders struct {
	Override        *Override `json:"override,omitempty"`
	ReservePercent  float64   `json:"reserve_percent,omitempty"`
	ChargeLimitW    *float64  `json:"charge_limit_w,omitempty"`
	DischargeLimitW *float64  `json:"discharge_limit_w,omitempty"`
	MinSocPercent   *float64  `json:"min_soc_percent,omitempty"`
}

// limits returns the site's limits, narrowed by the orders.
func (s *schedule) limits() problem.Limits {
	limits := *s.options.Site
	limits.MinSocPercent = max(limits.MinSocPercent, min(s.orders.ReservePercent, limits.MaxSocPercent))
	if live := s.orders.ChargeLimitW; live != nil {
		limits.ChargeW = min(limits.ChargeW, *live)
	}
	if live := s.orders.DischargeLimitW; live != nil {
		limits.DischargeW = min(limits.DischargeW, *live)
	}
	if live := s.orders.MinSocPercent; live != nil {
		limits.MinSocPercent = max(limits.MinSocPercent, min(*live, s.plant.soc.value))
	}
	return limits
}

// inputs returns the measured state as the log and the status show it.
func (s *schedule) inputs() store.Inputs {
	limits, none := s.limits(), problem.NoLimits()
	unless := func(value, usual float64) *float64 {
		if value == usual || value > largestValue {
			return nil
		}
		return &value
	}
	inputs := store.Inputs{
		ChargeLimitW: unless(limits.ChargeW, none.ChargeW), DischargeLimitW: unless(limits.DischargeW, none.DischargeW),
		MinSocPercent: unless(limits.MinSocPercent, none.MinSocPercent), MaxSocPercent: unless(limits.MaxSocPercent, none.MaxSocPercent),
	}
	if s.socFault() == "" {
		inputs.SocPercent = new(s.plant.soc.value)
	}
	return inputs
}

// receiveLimit takes a retained limit too, and keeps the last through a sensor's silence, since a limit only narrows.
func (s *schedule) receiveLimit(limit **float64) func(message.Message) error {
	return func(m message.Message) error {
		watts, err := parseNumber(m.Payload)
		switch {
		case word(m.Payload) == "none":
			*limit = nil
		case errors.Is(err, errNoValue):
			return nil
		case err != nil:
			return err
		case watts < 0:
			return fmt.Errorf("a limit is 0 W or more in either direction, not %v", watts)
		default:
			*limit = &watts
		}
		// A narrower limit must survive a power cut. A wider one can wait for the next write, which spares the flash.
		limits := s.limits()
		s.journal.stateChanged = s.journal.stateChanged || limits.ChargeW < min(s.saved.ChargeW, s.ratingW) || limits.DischargeW < min(s.saved.DischargeW, s.ratingW)
		s.unchecked = true
		return nil
	}
}

func (s *schedule) receiveReserve(m message.Message) error {
	if len(m.Payload) == 0 {
		return nil // a retained command is being cleared
	}
	if m.Retained {
		return errRetained
	}
	percent, err := parseNumber(m.Payload)
	if err != nil {
		return err
	}
	if percent < 0 || percent > 100 {
		return fmt.Errorf("a reserve is from 0 to 100 %%, not %v", percent)
	}
	if percent != s.orders.ReservePercent {
		s.orders.ReservePercent = percent
		s.ordered()
	}
	return nil
}

func (s *schedule) receiveOverride(m message.Message) error {
	if len(m.Payload) == 0 {
		return nil
	}
	if m.Retained {
		return errRetained
	}
	var override *Override
	if word(m.Payload) != "none" {
		if s.now.doubt != "" {
			return fmt.Errorf("an override needs the time, and %s", s.now.doubt)
		}
		parsed, err := parseOverride(m.Payload, s.now.Time)
		if err != nil {
			return err
		}
		override = &parsed
	}
	s.orders.Override = override
	s.ordered()
	return nil
}

func (s *schedule) ordered() { s.due, s.journal.stateChanged, s.health.changed = true, true, true }

func parseOverride(payload []byte, now time.Time) (Override, error) {
	var order struct {
		PowerW    *float64 `json:"power_w"`
		Until     string   `json:"until"`
		DurationS *float64 `json:"duration_s"`
	}
	if err := parseObject(payload, &order, true); err != nil {
		return Override{}, err
	}
	if order.PowerW == nil || (order.Until == "") == (order.DurationS == nil) {
		return Override{}, errors.New(`an override needs "power_w", and either "until" or "duration_s"`)
	}
	if plausible := (Range{-largestValue, largestValue}); !plausible.holds(*order.PowerW) {
		return Override{}, plausible.refuse(*order.PowerW)
	}
	var until time.Time
	if order.DurationS != nil {
		until = now.Add(time.Duration(min(max(*order.DurationS, 0), 2*maxOverride.Seconds()) * float64(time.Second)))
	} else {
		var err error
		if until, err = parseTime("until", order.Until); err != nil {
			return Override{}, err
		}
	}
	if until = until.Truncate(time.Second); !until.After(now) || until.Sub(now) > maxOverride {
		return Override{}, fmt.Errorf("an override must end within the next %.0f hours", maxOverride.Hours())
	}
	return Override{PowerW: *order.PowerW, Until: until.UTC()}, nil
}
