package modbus

import (
	"encoding/json"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/link/mapping"
	"github.com/edgerule/edgerule/runtime/message"
)

// lapseGrace lets the next slot's setpoint arrive, so that the device is not released in between.
const lapseGrace = 2 * time.Second

// command is a setpoint in the terms of a profile's writes.
type command struct {
	// modes are the ways to carry it out, the best first. Each keeps the limits.
	modes []string
	// fields are in watts, each 0 or more.
	fields map[string]float64
	// unmeasured says that a battery which cannot follow the load by itself must hold, since the load is not known.
	unmeasured bool
	// lapses is when it ends, on the steady clock.
	lapses time.Time
}

// setpointTopic returns the topic that commands the device.
func (d *Device) setpointTopic() string {
	if d.config.Asset == "" {
		return message.Setpoint
	}
	return message.AssetSetpoint.Of(d.config.Asset)
}

// commandFor reads the next setpoint. It returns nil for one that hands control back.
func (d *Device) commandFor(payload []byte, battery *mapping.Commander, now time.Time) *command {
	var setpoint message.AssetSetpointPayload // the first battery's has the same keys for its end
	if err := json.Unmarshal(payload, &setpoint); err != nil || setpoint.Release {
		return nil
	}
	powerW := math.Trunc(setpoint.PowerW)
	var c *command
	switch {
	case d.config.Asset == "":
		c = batteryCommand(battery.Command(payload, now))
	case setpoint.Sort == message.BatteryAsset:
		c = batteryCommand(mapping.BatteryCommand{PowerW: powerW, ChargeLimitW: max(-powerW, 0), DischargeLimitW: max(powerW, 0)})
	case setpoint.Sort == message.SolarAsset && d.writes(modeOn, powerField):
		// A limit holds also while the sun is below it, since more may come.
		c = &command{modes: []string{modeOn}, fields: map[string]float64{powerField: max(powerW, 0)}}
	case setpoint.On:
		c = &command{modes: []string{modeOn, modeOff}, fields: map[string]float64{powerField: max(powerW, 0)}}
	default:
		c = &command{modes: []string{modeOff}}
	}
	c.lapses = time.Now().Add(min(setpoint.ValidUntil.Sub(now)+lapseGrace, mapping.SetpointLifetime))
	return c
}

func batteryCommand(b mapping.BatteryCommand) *command {
	c := &command{unmeasured: b.Unmeasured, fields: map[string]float64{
		chargeField:         max(-b.PowerW, 0),
		dischargeField:      max(b.PowerW, 0),
		chargeLimitField:    b.ChargeLimitW,
		dischargeLimitField: b.DischargeLimitW,
	}}
	if b.SelfConsumption {
		c.modes = append(c.modes, message.FollowLoad)
	}
	if b.PowerW < 0 {
		c.modes = append(c.modes, message.Charge)
	}
	if b.PowerW > 0 {
		c.modes = append(c.modes, message.Discharge)
	}
	c.modes = append(c.modes, message.Hold)
	return c
}

// spareFlash returns the fields to write in a mode that is already in force with the fields last.
// Those that go to flash stay as they are, unless one must fall or is to rise by more than slackW.
func (d *Device) spareFlash(mode string, last, fields map[string]float64, slackW float64) map[string]float64 {
	spared := maps.Clone(fields)
	for field, watts := range fields {
		if !d.wearsFlash(mode, field) {
			continue
		}
		riseW := watts - last[field]
		if riseW < 0 || riseW > slackW {
			return fields
		}
		spared[field] = last[field]
	}
	return spared
}

// writes reports whether a mode writes a field.
func (d *Device) writes(mode, field string) bool {
	return slices.ContainsFunc(slices.Concat(d.modes[mode]...), func(a assignment) bool { return a.field == field })
}

// wearsFlash reports whether a mode writes a field to flash.
func (d *Device) wearsFlash(mode, field string) bool {
	return slices.ContainsFunc(slices.Concat(d.modes[mode]...), func(a assignment) bool {
		return a.field == field && d.profile.Registers[a.register][0].wearsFlash()
	})
}
