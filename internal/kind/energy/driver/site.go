package driver

import (
	"math"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/home"
)

const selfConsuming = "self-consumption: "

// Site returns the site of a battery behind a meter, or nil for one on a market.
func (d *Dispatcher) Site() *home.Site { return d.site }

// Complete adds to a measured state what the memory and the series know. A net load that was just measured stays.
func (d *Dispatcher) Complete(view series.View, state battery.State) battery.State {
	now := view.Moment()
	state.DischargedPercent = d.dischargedBy(now)
	state.Cycles = d.cycleBudget(now)
	state.Ramp = d.ramp(now)
	if d.site == nil {
		return state
	}
	state.PeakW = d.Memory.Account.PeakW(d.site, now)
	if !state.NetLoadKnown {
		var netW [1]float64
		d.site.NetLoad(netW[:], view, []int64{now.Unix(), d.slotEnd(now).Unix()})
		if !math.IsNaN(netW[0]) {
			state.NetLoadW = netW[0]
			state.NetLoadKnown = true
		}
	}
	return state
}

// steer sets the command's steering for its power.
func (d *Dispatcher) steer(command *Command, state battery.State) {
	switch {
	case d.site == nil:
	case command.Source == FromOverride:
		command.Steering = home.Fixed(command.PowerW, command.NetLoadW)
	case command.Planned:
		command.Steering = d.site.Steer(command.PowerW, command.NetLoadW, d.Memory.Plan.ImportCapW, state)
	case command.NetLoadW == 0:
		command.Steering = home.SelfConsumption
	default:
		command.Steering = d.site.Steer(command.PowerW, command.NetLoadW, math.Inf(1), state)
	}
}

// Drawn returns the power that the inverter takes for duration under a command's power and steering, as far as state tells.
func (d *Dispatcher) Drawn(powerW float64, steering home.Steering, duration time.Duration, state battery.State) float64 {
	if steering.Mode != home.FollowLoad || !state.NetLoadKnown || d.site == nil {
		return powerW
	}
	requestedW := d.site.WithinInverter(steering.RequestedW(powerW, state.NetLoadW), state.ThroughW)
	return d.site.ClipToInverter(requestedW, duration, state.SocPercent)
}

// Hold is Idle, except that behind a meter the battery keeps its charge.
func (d *Dispatcher) Hold(now time.Time, cause string) Command {
	if d.site == nil {
		return d.Idle(now, cause)
	}
	return d.issue(now, Command{Until: d.slotEnd(now), Source: FromFallback, Reason: "holding, to keep the limits: " + cause, Steering: home.Fixed(0, 0)})
}

// CountDrawn corrects the day's and the year's discharge for a duration in which the inverter took drawnW in place of the command's power.
func (d *Dispatcher) CountDrawn(drawnW float64, duration time.Duration) {
	morePercent := d.rule.SocAfter(0, max(d.Memory.PowerW, 0), duration) - d.rule.SocAfter(0, max(drawnW, 0), duration)
	d.Memory.DischargedPercent += morePercent
	if d.battery.MaxCyclesPerYear != nil {
		d.Memory.Year.Used += morePercent / 100
		d.Memory.Year.Spent += morePercent / 100
	}
}

// selfConsume covers the load and stores the surplus, as far as the limits allow.
func (d *Dispatcher) selfConsume(now time.Time, state battery.State, cause string) Command {
	command := Command{Until: d.slotEnd(now), Source: FromFallback, Reason: selfConsuming + cause, RawPowerW: state.NetLoadW, NetLoadW: state.NetLoadW}
	command.PowerW = d.rule.Clip(state.NetLoadW, command.Until.Sub(now), state)
	d.steer(&command, state)
	if !state.NetLoadKnown && !d.MayFollowBlindly(state) {
		command.Steering = home.Fixed(0, 0)
	}
	return d.issue(now, command)
}

// MayFollowBlindly reports whether an inverter may follow a load that nobody measures. It knows of no limit but its own.
func (d *Dispatcher) MayFollowBlindly(state battery.State) bool {
	chargeW, dischargeW := d.battery.PowerLimits(state.Limits)
	derated := chargeW < 1000*d.battery.ChargeKW || dischargeW < 1000*d.battery.DischargeKW
	atFloor := state.SocPercent > 0 && d.battery.Clip(dischargeW, time.Second, state) == 0
	atCeiling := state.SocPercent < 100 && d.battery.Clip(-chargeW, time.Second, state) == 0
	return !derated && !atFloor && !atCeiling
}
