package driver

import (
	"math"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
)

// powersBefore returns the power in force just before now, and the one with which the last slot ended.
func (d *Dispatcher) powersBefore(now time.Time) (lastW, slotBeforeW float64) {
	m := &d.Memory
	switch {
	case now.Sub(m.Until) > lease:
		return 0, 0 // the last setpoint has lapsed
	case m.Since.Before(series.SlotStart(now, d.step)):
		return m.PowerW, m.PowerW
	}
	return m.PowerW, m.SlotBeforeW
}

// ramp returns the powers that may follow at now: near the last setpoint, and so that new plans within a slot do not add up.
func (d *Dispatcher) ramp(now time.Time) battery.Ramp {
	if d.battery.MaxRampKWPerSlot == nil {
		return battery.Ramp{}
	}
	lastW, slotBeforeW := d.powersBefore(now)
	ramp := d.battery.RampFrom(lastW, d.step)
	slot := d.battery.RampFrom(slotBeforeW, d.step)
	// After a limit has cut the power, staying there is allowed.
	ramp.LowW = min(max(ramp.LowW, slot.LowW), lastW)
	ramp.HighW = max(min(ramp.HighW, slot.HighW), lastW)
	return ramp
}

// rampAhead returns the power nearest to powerW from which the awards can be kept without breaking a limit on ramps.
// A plan sees to that itself. An override or a fallback would otherwise hold on until only a jump makes room.
func (d *Dispatcher) rampAhead(now time.Time, powerW float64, state battery.State) float64 {
	if state.Ramp.Step == 0 || state.Reserved == nil {
		return powerW
	}
	schedule := battery.Schedule{StepMinutes: int(d.step / time.Minute)}
	horizon := battery.NewHorizon(d.battery)
	horizon.Reset(schedule.Edges(nil, now, d.slotEnd(now).Add(24*time.Hour)), state)
	nearestW, err := horizon.NearestFirstW(powerW)
	if err != nil || math.Abs(nearestW-powerW) < 1e-6*1000*d.battery.DischargeKW {
		return powerW
	}
	return nearestW
}

// bidRamp returns the powers that a bid may offer if the slot before it has one from lowestW to highestW.
func (d *Driver) bidRamp(lowestW, highestW float64) battery.Ramp {
	b := d.dispatcher.Battery()
	if d.bidTerms.Binding {
		// The next bid may not clear, which is 0 W.
		lowestW = min(lowestW, 0)
		highestW = max(highestW, 0)
	}
	ramp := b.RampFrom(lowestW, d.dispatcher.step)
	ramp.LowW = min(0, b.RampFrom(highestW, d.dispatcher.step).LowW)
	ramp.HighW = max(0, ramp.HighW)
	return ramp
}
