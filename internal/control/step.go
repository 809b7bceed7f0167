package control

import (
	"math"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/dispatch"
	"github.com/edgerule/edgerule/internal/link/protocol"
)

// step is all that a battery's decision depends on besides the model and the
// series. The log keeps it, so that a replay takes the same path.
type step struct {
	// Idle is the cause that rules out a plan, if there is one.
	Idle string `json:"idle,omitempty"`
	fallback
	State    battery.State      `json:"state,omitzero"`
	Memory   dispatch.Memory    `json:"memory,omitzero"`
	Override *protocol.Override `json:"override,omitempty"`
	// Drift is how far the commands since the reading should have moved the charge, in percent.
	Drift float64 `json:"drift,omitempty"`
	// The last power stays if the plan's is within DeadBandW of it, and in any case up to HoldUntil.
	DeadBandW float64   `json:"dead_band_w,omitempty"`
	HoldUntil time.Time `json:"hold_until,omitzero"`
}

// take decides at the view's moment. An error is the model's failure, and comes with a command to idle.
func (s *step) take(d *dispatch.Dispatcher, view series.View) (command dispatch.Command, err error) {
	if err = recovered(func() error { command = s.command(d, view); return nil }); err != nil {
		d.Memory = s.Memory
		command = d.Idle(view.Moment(), err.Error())
	}
	return command, err
}

func (s *step) command(d *dispatch.Dispatcher, view series.View) (command dispatch.Command) {
	now := view.Moment()
	if s.ProbeW != 0 {
		return d.Probe(now, s.ProbeW, s.State.NetLoadW, s.Idle)
	}
	if s.Hold {
		return d.Hold(now, s.Idle)
	}
	if s.Idle != "" {
		return d.Idle(now, s.Idle)
	}
	s.State = d.Complete(view, s.State)
	if s.Override != nil {
		command = d.Override(now, s.Override.Until, s.Override.PowerW, s.State)
	} else {
		command = d.Step(view, s.State)
	}
	d.Amend(&command, s.clip(d, now, command.Until, command.PowerW), s.State)
	last := s.Memory.PowerW
	sameMode := command.Steering.Same(s.Memory.Steering)
	if !command.Planned || command.PowerW == last && sameMode {
		return command
	}
	safe := func(until time.Time) bool {
		drawnW := d.Drawn(last, s.Memory.Steering, until.Sub(now), s.State)
		return s.clip(d, now, until, last) == last && s.clip(d, now, until, drawnW) == drawnW
	}
	holdUntil := series.Earliest(s.HoldUntil, command.Until)
	switch {
	case command.PowerW != 0 && sameMode && math.Abs(command.PowerW-last) < s.DeadBandW && safe(command.Until):
		d.Keep(&command, &s.Memory)
	case now.Before(holdUntil) && safe(holdUntil):
		d.Keep(&command, &s.Memory)
		command.Until = holdUntil
		command.Reason = "waiting for the least time between changes; " + command.Reason
	}
	return command
}

// clip keeps the limits for the measured charge, and for what it should be by now.
func (s *step) clip(d *dispatch.Dispatcher, now, until time.Time, powerW float64) float64 {
	reckoned := s.State
	reckoned.SocPercent = min(max(reckoned.SocPercent+s.Drift, 0), 100)
	return d.Clip(now, until, d.Clip(now, until, powerW, s.State), reckoned)
}
