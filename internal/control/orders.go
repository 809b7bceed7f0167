package control

import (
	"errors"
	"fmt"
	"time"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/runtime/message"
)

const maxOverride = 24 * time.Hour

// orders is what the operator and the battery have asked for. It survives a restart.
type orders struct {
	Override        *protocol.Override `json:"override,omitempty"`
	ReservePercent  float64            `json:"reserve_percent,omitempty"`
	ChargeLimitW    *float64           `json:"charge_limit_w,omitempty"`
	DischargeLimitW *float64           `json:"discharge_limit_w,omitempty"`
	MinSocPercent   *float64           `json:"min_soc_percent,omitempty"`
	// LimitTimes is by the limit's topic.
	LimitTimes map[string]limitTimes `json:"limit_times,omitempty"`
}

// limits returns the site's limits, narrowed by the orders.
func (s *schedule) limits() battery.Limits {
	limits := s.site
	limits.MinSocPercent = max(limits.MinSocPercent, min(s.orders.ReservePercent, limits.MaxSocPercent))
	if live := s.orders.ChargeLimitW; live != nil {
		limits.ChargeW = min(limits.ChargeW, *live)
	}
	if live := s.orders.DischargeLimitW; live != nil {
		limits.DischargeW = min(limits.DischargeW, *live)
	}
	return limits
}

// inputs returns the measured state as the log and the status show it.
func (s *schedule) inputs() protocol.Inputs {
	limits, none := s.limits(), battery.NoLimits()
	limits.MinSocPercent = max(limits.MinSocPercent, spec.Or(s.orders.MinSocPercent, 0))
	unless := func(value, usual float64) *float64 {
		if value == usual || value > largestValue {
			return nil
		}
		return &value
	}
	inputs := protocol.Inputs{
		ChargeLimitW: unless(limits.ChargeW, none.ChargeW), DischargeLimitW: unless(limits.DischargeW, none.DischargeW),
		MinSocPercent: unless(limits.MinSocPercent, none.MinSocPercent), MaxSocPercent: unless(limits.MaxSocPercent, none.MaxSocPercent),
	}
	if s.socFault() == "" {
		inputs.SocPercent = new(s.plant.soc.value)
	}
	return inputs
}

// inForce returns the orders without those whose time is over. These stay in s.asked,
// since the clock may be wrong, and then they apply again when it comes back.
func (s *schedule) inForce() orders {
	current := s.asked
	for topic, times := range s.asked.LimitTimes {
		if !times.Until.IsZero() && !s.now.Before(times.Until) && s.now.doubt == "" {
			*current.limit(topic) = nil
		}
	}
	override := current.Override
	if override != nil && s.now.doubt == "" && (!s.now.Before(override.Until) || override.Until.Sub(s.now.Time) > maxOverride) {
		current.Override = nil
	}
	return current
}

// expireOrders asks for a decision when an override or a live limit has ended.
func (s *schedule) expireOrders() {
	// The steady clock ends an override for good, so that a clock which is set back cannot revive it.
	if s.asked.Override != nil && s.now.uptime >= s.overrideEnds {
		s.asked.Override = nil
		s.ordered()
	}
	before := s.orders
	s.orders = s.inForce()
	ended := func(was, is *float64) bool { return was != nil && is == nil }
	if before.Override != s.orders.Override || ended(before.ChargeLimitW, s.orders.ChargeLimitW) ||
		ended(before.DischargeLimitW, s.orders.DischargeLimitW) || ended(before.MinSocPercent, s.orders.MinSocPercent) {
		s.due = true
		s.health.changed = true
	}
	s.unchecked = s.unchecked || before.ChargeLimitW != s.orders.ChargeLimitW || before.DischargeLimitW != s.orders.DischargeLimitW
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
	if percent != s.asked.ReservePercent {
		s.asked.ReservePercent = percent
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
	var override *protocol.Override
	if word(m.Payload) != "none" {
		if s.now.doubt != "" {
			return fmt.Errorf("an override needs the time, and %s", s.now.doubt)
		}
		parsed, err := parseOverride(m.Payload, s.now.Time)
		if err != nil {
			return err
		}
		override = &parsed
		s.overrideEnds = s.now.uptime + parsed.Until.Sub(s.now.Time)
	}
	s.asked.Override = override
	s.ordered()
	return nil
}

// ordered has a change of the orders saved and acted on.
func (s *schedule) ordered() {
	s.orders = s.inForce()
	s.due = true
	s.journal.stateChanged = true
	s.health.changed = true
}

func parseOverride(payload []byte, now time.Time) (protocol.Override, error) {
	var order struct {
		PowerW *float64 `json:"power_w"`
		ending
	}
	if err := parseObject(payload, &order, true); err != nil {
		return protocol.Override{}, err
	}
	if order.PowerW == nil || !order.given() {
		return protocol.Override{}, errors.New(`an override needs "power_w", and either "until" or "duration_s"`)
	}
	possible := (Range{-largestValue, largestValue})
	if !possible.holds(*order.PowerW) {
		return protocol.Override{}, possible.refuse(*order.PowerW)
	}
	until, err := order.end(now, 2*maxOverride)
	if err != nil {
		return protocol.Override{}, err
	}
	if !until.After(now) || until.Sub(now) > maxOverride {
		return protocol.Override{}, fmt.Errorf("an override must end within the next %.0f hours", maxOverride.Hours())
	}
	return protocol.Override{PowerW: *order.PowerW, Until: until}, nil
}

// ending is how a payload says when it ends.
type ending struct {
	Until     string   `json:"until"`
	DurationS *float64 `json:"duration_s"`
}

func (e ending) given() bool { return e.Until != "" || e.DurationS != nil }

// end returns the time in whole seconds. A duration counts up to longest.
func (e ending) end(now time.Time, longest time.Duration) (time.Time, error) {
	if e.DurationS == nil {
		until, err := parseTime("until", e.Until)
		return until.UTC().Truncate(time.Second), err
	}
	if e.Until != "" {
		return time.Time{}, errors.New(`it takes either "until" or "duration_s", not both`)
	}
	seconds := min(max(*e.DurationS, 0), longest.Seconds())
	return now.Add(time.Duration(seconds * float64(time.Second))).UTC().Truncate(time.Second), nil
}
