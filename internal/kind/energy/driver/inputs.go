package driver

import (
	"math"
	"time"

	"github.com/edgerule/edgerule/internal/control/host"
	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/link/protocol"
)

// decisionInputs is all that a battery's decision depends on besides the model and the
// series. The log keeps it, so that a replay takes the same path.
type decisionInputs struct {
	// Idle is the cause that rules out a plan, if there is one.
	Idle string `json:"idle,omitempty"`
	fallback
	State    battery.State      `json:"state,omitzero"`
	Memory   Memory             `json:"memory,omitzero"`
	Override *protocol.Override `json:"override,omitempty"`
	// Site is nil for a lone battery.
	Site        *siteInputs  `json:"site,omitempty"`
	PriceScales []priceScale `json:"price_scales,omitempty"`
	// Drift is how far the commands since the reading should have moved the charge, in percent.
	Drift float64 `json:"drift,omitempty"`
	// The last power stays if the plan's is within DeadBandW of it, and in any case up to HoldUntil.
	DeadBandW float64   `json:"dead_band_w,omitempty"`
	HoldUntil time.Time `json:"hold_until,omitzero"`
}

// take decides at the view's moment. An error is the model's failure, and comes with a command to idle.
func (in *decisionInputs) take(d *Dispatcher, view series.View) (command Command, err error) {
	view = withScales(view, in.PriceScales)
	err = host.Recovered(func() error {
		if in.Site != nil {
			command = in.siteCommand(d, view, nil)
		} else {
			command = in.command(d, view)
		}
		return nil
	})
	if err == nil {
		return command, nil
	}
	d.Memory = in.Memory
	if in.Site != nil {
		return in.siteCommand(d, view, err), err
	}
	return d.Idle(view.Moment(), err.Error()), err
}

func (in *decisionInputs) command(d *Dispatcher, view series.View) (command Command) {
	now := view.Moment()
	if in.ProbeW != 0 {
		return d.Probe(now, in.ProbeW, in.State.NetLoadW, in.Idle)
	}
	if in.Hold {
		return d.Hold(now, in.Idle)
	}
	if in.Idle != "" {
		return d.Idle(now, in.Idle)
	}
	in.State = d.Complete(view, in.State)
	if in.Override != nil {
		command = d.Override(now, in.Override.Until, in.Override.PowerW, in.State)
	} else {
		command = d.Step(view, in.State)
		if in.State.Committed {
			// What the market has cleared is owed, with or without a plan.
			command.RawPowerW = in.State.CommittedW
			command.Reason = "delivering what the market cleared"
			d.Amend(&command, in.State.CommittedW, in.State)
		}
	}
	if !command.Planned {
		d.Amend(&command, d.rampAhead(now, command.PowerW, in.State), in.State)
	}
	d.Amend(&command, in.clip(d, now, command.Until, command.PowerW), in.State)
	d.explainAwards(&command, now, in.State)
	last := in.Memory.PowerW
	sameMode := command.Steering.Same(in.Memory.Steering)
	if !command.Planned || command.PowerW == last && sameMode {
		return command
	}
	safe := func(until time.Time) bool {
		drawnW := d.Drawn(last, in.Memory.Steering, until.Sub(now), in.State)
		return in.clip(d, now, until, last) == last && in.clip(d, now, until, drawnW) == drawnW && d.rampAhead(now, last, in.State) == last
	}
	holdUntil := series.Earliest(in.HoldUntil, command.Until)
	switch {
	case command.PowerW != 0 && sameMode && math.Abs(command.PowerW-last) < in.DeadBandW && safe(command.Until):
		d.Keep(&command, &in.Memory)
	case now.Before(holdUntil) && safe(holdUntil):
		d.Keep(&command, &in.Memory)
		command.Until = holdUntil
		command.Reason = "waiting for the least time between changes; " + command.Reason
	}
	return command
}

// clip keeps the limits for the measured charge, and for what it should be by now.
func (in *decisionInputs) clip(d *Dispatcher, now, until time.Time, powerW float64) float64 {
	reckoned := in.State
	reckoned.SocPercent = min(max(reckoned.SocPercent+in.Drift, 0), 100)
	return d.Clip(now, until, d.Clip(now, until, powerW, in.State), reckoned)
}
