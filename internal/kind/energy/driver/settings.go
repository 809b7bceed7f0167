package driver

import (
	"errors"
	"fmt"
	"time"

	"github.com/edgerule/edgerule/internal/control/input"
	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/reserve"
	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/runtime/message"
)

const maxOverride = 24 * time.Hour

// operatorSettings is what the operator and the battery have asked for. It survives a restart.
type operatorSettings struct {
	Override        *protocol.Override `json:"override,omitempty"`
	ReservePercent  float64            `json:"reserve_percent,omitempty"`
	ChargeLimitW    *float64           `json:"charge_limit_w,omitempty"`
	DischargeLimitW *float64           `json:"discharge_limit_w,omitempty"`
	MinSocPercent   *float64           `json:"min_soc_percent,omitempty"`
	// LimitTimes is by the limit's topic.
	LimitTimes map[string]limitTimes `json:"limit_times,omitempty"`
	// Assets is by the asset's name.
	Assets map[string]assetSettings `json:"assets,omitempty"`
	Awards []reserve.Award          `json:"awards,omitempty"`
}

// limits returns the site's limits, narrowed by the settings.
func (d *Driver) limits() battery.Limits {
	limits := d.site
	limits.MinSocPercent = max(limits.MinSocPercent, min(d.backupPercent(), limits.MaxSocPercent))
	if live := d.active.ChargeLimitW; live != nil {
		limits.ChargeW = min(limits.ChargeW, *live)
	}
	if live := d.active.DischargeLimitW; live != nil {
		limits.DischargeW = min(limits.DischargeW, *live)
	}
	return limits
}

// inputs returns the measured state as the log and the status show it.
func (d *Driver) inputs() protocol.Inputs {
	limits, none := d.limits(), battery.NoLimits()
	limits.MinSocPercent = max(limits.MinSocPercent, spec.Or(d.active.MinSocPercent, 0))
	unless := func(value, usual float64) *float64 {
		if value == usual || value > input.LargestValue {
			return nil
		}
		return &value
	}
	inputs := protocol.Inputs{
		ChargeLimitW: unless(limits.ChargeW, none.ChargeW), DischargeLimitW: unless(limits.DischargeW, none.DischargeW),
		MinSocPercent: unless(limits.MinSocPercent, none.MinSocPercent), MaxSocPercent: unless(limits.MaxSocPercent, none.MaxSocPercent),
	}
	if d.socFault() == "" && !d.dispatcher.Battery().Absent {
		inputs.SocPercent = new(d.sensors.soc.value)
	}
	return inputs
}

// inForce returns the settings without those whose time is over. These stay in d.asked,
// since the clock may be wrong, and then they apply again when it comes back.
func (d *Driver) inForce() operatorSettings {
	current := d.asked
	for topic, times := range d.asked.LimitTimes {
		if !times.Until.IsZero() && !d.now.Before(times.Until) && d.now.Doubt == "" {
			*current.limit(topic) = nil
		}
	}
	override := current.Override
	if override != nil && d.now.Doubt == "" && (!d.now.Before(override.Until) || override.Until.Sub(d.now.Time) > maxOverride) {
		current.Override = nil
	}
	return current
}

// expireSettings asks for a decision when an override or a live limit has ended.
func (d *Driver) expireSettings() {
	// The steady clock ends an override for good, so that a clock which is set back cannot revive it.
	if d.asked.Override != nil && d.now.Uptime >= d.overrideEnds {
		d.asked.Override = nil
		d.settingsChanged()
	}
	before := d.active
	d.active = d.inForce()
	ended := func(was, is *float64) bool { return was != nil && is == nil }
	if before.Override != d.active.Override || ended(before.ChargeLimitW, d.active.ChargeLimitW) ||
		ended(before.DischargeLimitW, d.active.DischargeLimitW) || ended(before.MinSocPercent, d.active.MinSocPercent) {
		d.due = true
		d.host.SaveSoon()
	}
	d.unchecked = d.unchecked || before.ChargeLimitW != d.active.ChargeLimitW || before.DischargeLimitW != d.active.DischargeLimitW
}

func (d *Driver) receiveReserve(m message.Message) error {
	if len(m.Payload) == 0 {
		return nil // a retained command is being cleared
	}
	if m.Retained {
		return input.ErrRetained
	}
	percent, err := input.ParseNumber(m.Payload)
	if err != nil {
		return err
	}
	if percent < 0 || percent > 100 {
		return fmt.Errorf("a reserve is from 0 to 100 %%, not %v", percent)
	}
	if percent != d.asked.ReservePercent {
		d.asked.ReservePercent = percent
		d.settingsChanged()
	}
	return nil
}

func (d *Driver) receiveOverride(m message.Message) error {
	if len(m.Payload) == 0 {
		return nil
	}
	if m.Retained {
		return input.ErrRetained
	}
	var override *protocol.Override
	if input.Word(m.Payload) != "none" {
		if d.now.Doubt != "" {
			return fmt.Errorf("an override needs the time, and %s", d.now.Doubt)
		}
		parsed, err := parseOverride(m.Payload, d.now.Time)
		if err != nil {
			return err
		}
		override = &parsed
		d.overrideEnds = d.now.Uptime + parsed.Until.Sub(d.now.Time)
	}
	d.asked.Override = override
	d.settingsChanged()
	return nil
}

// settingsChanged has a change of the settings saved and acted on.
func (d *Driver) settingsChanged() {
	d.active = d.inForce()
	d.due = true
	d.host.SaveSoon()
}

func parseOverride(payload []byte, now time.Time) (protocol.Override, error) {
	var order struct {
		PowerW *float64 `json:"power_w"`
		ending
	}
	if err := input.ParseObject(payload, &order, true); err != nil {
		return protocol.Override{}, err
	}
	if order.PowerW == nil || !order.given() {
		return protocol.Override{}, errors.New(`an override needs "power_w", and either "until" or "duration_s"`)
	}
	possible := (input.Range{Min: -input.LargestValue, Max: input.LargestValue})
	if !possible.Holds(*order.PowerW) {
		return protocol.Override{}, possible.Refuse(*order.PowerW)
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
		until, err := input.ParseTime("until", e.Until)
		return until.UTC().Truncate(time.Second), err
	}
	if e.Until != "" {
		return time.Time{}, errors.New(`it takes either "until" or "duration_s", not both`)
	}
	seconds := min(max(*e.DurationS, 0), longest.Seconds())
	return now.Add(time.Duration(seconds * float64(time.Second))).UTC().Truncate(time.Second), nil
}
