package driver

import (
	"errors"
	"math"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/home"
	"github.com/edgerule/edgerule/internal/kind/energy/reserve"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/recipe"
)

// Source says where a command came from.
type Source string

// The sources of a command.
const (
	FromPlan     Source = "plan"
	FromFallback Source = "fallback"
	FromOverride Source = "override"
)

// Command is the power from a moment on, at the latest until its slot ends.
type Command struct {
	// PowerW is on the grid side; positive discharges.
	PowerW float64
	// RawPowerW is the power before the projection.
	RawPowerW float64
	Until     time.Time
	Source    Source
	Reason    string
	// Lacks names the series that were missing, wholly or in part. It is valid until the next step.
	Lacks []string
	// Planned says that the command is the first slot of Memory.Plan.
	Planned bool
	// Followed says that this plan was made from the last one, not from the series.
	Followed bool
	// Restores says that the power brings the charge back for awarded reserve.
	Restores bool
	// Behind a meter, Steering goes with the power, which was decided for NetLoadW.
	Steering home.Steering
	NetLoadW float64
	// Assets holds a command for each of the site's other assets.
	Assets []AssetCommand
}

// Memory is what one step leaves for the next. The daemon stores it across restarts.
type Memory struct {
	// Plan is the latest plan, from the step that made it on.
	Plan battery.Plan `json:"plan"`
	// PowerW is the last command, which held from Since at most up to Until.
	PowerW float64   `json:"power_w"`
	Since  time.Time `json:"since"`
	Until  time.Time `json:"until"`
	// DischargedPercent is the share of the capacity that commands took out on Since's day.
	DischargedPercent float64 `json:"discharged_percent"`
	// Bids holds those for the present slot and later ones, oldest first.
	Bids []battery.Bid `json:"bids,omitempty"`
	// Offers holds those of reserve for the latest day that has any.
	Offers []reserve.Offer `json:"offers,omitempty"`
	// SlotBeforeW is the power with which the slot before Since's ended, under a limit on ramps.
	SlotBeforeW float64   `json:"slot_before_w,omitzero"`
	Year        CycleYear `json:"year,omitzero"`
	// Behind a meter, Steering is the last command's, and Account holds the bills and the peak.
	Steering home.Steering `json:"steering,omitzero"`
	Account  home.Account  `json:"account,omitzero"`
}

// Dispatcher turns a rule's plans into commands, and falls back when there is no plan.
type Dispatcher struct {
	Memory Memory

	rule     *energy.Rule
	battery  *battery.Battery
	site     *home.Site
	step     time.Duration
	draft    battery.Plan
	sitePlan energy.SitePlan
	// horizonHours is how far a plan reaches.
	horizonHours int
}

// newDispatcher returns a dispatcher with an empty memory.
func newDispatcher(m *model.Model) (*Dispatcher, error) {
	rule, err := energy.NewRule(m)
	if err != nil {
		return nil, err
	}
	p := m.Parts().Problem.(*energy.Problem)
	return &Dispatcher{rule: rule, battery: &p.Battery, site: p.Site(), step: p.Step(), horizonHours: p.Schedule.HorizonHours}, nil
}

// Battery returns the model's battery.
func (d *Dispatcher) Battery() *battery.Battery { return d.battery }

const probeReason = "testing the sensor: "

// Probe commands a small power that tests a state of charge which is not believed. The caller keeps it within the limits.
func (d *Dispatcher) Probe(now time.Time, powerW, netLoadW float64, cause string) Command {
	command := Command{PowerW: powerW, RawPowerW: powerW, Until: d.slotEnd(now), Source: FromFallback, Reason: probeReason + cause}
	if d.site != nil {
		command.Steering = home.Fixed(powerW, netLoadW)
	}
	return d.issue(now, command)
}

// Rule returns the rule that the dispatcher drives.
func (d *Dispatcher) Rule() *energy.Rule { return d.rule }

// Step decides at the view's moment from the measured state. It takes the first
// of: a fresh plan; a plan from filled-in context; the last plan, projected again; idle.
// Behind a meter, self-consumption takes the place of the last two.
func (d *Dispatcher) Step(view series.View, state battery.State) Command {
	now := view.Moment()
	if !(state.SocPercent >= 0 && state.SocPercent <= 100) {
		return d.Idle(now, "no valid state of charge")
	}
	state = d.Complete(view, state)
	err := d.rule.Plan(&d.draft, view, state)
	if err == nil {
		command := d.adopt(FromPlan, state)
		command.Lacks = d.Memory.Plan.Lacks
		if len(command.Lacks) > 0 {
			command.Source = FromFallback
			command.Reason = "filled in gaps in " + strings.Join(command.Lacks, ", ") + "; " + command.Reason
		}
		return command
	}
	var command Command
	if d.site != nil {
		command = d.selfConsume(now, state, err.Error())
	} else if last := d.Memory.Plan.Slots; holds(last, now) && d.rule.Follow(&d.draft, last, view, state) == nil {
		command = d.adopt(FromFallback, state)
		command.Followed, command.Reason = true, "following the last plan: "+err.Error()
	} else {
		command = d.Idle(now, err.Error())
	}
	lack := (*recipe.MissingError)(nil)
	if errors.As(err, &lack) {
		command.Lacks = lack.Series
	}
	return command
}

func holds(slots []battery.Slot, now time.Time) bool {
	return len(slots) > 0 && !now.Before(slots[0].Start) && now.Before(slots[len(slots)-1].End())
}

// Idle commands 0 W, and says why. Behind a meter it leaves the inverter to follow the load, by its own limits.
func (d *Dispatcher) Idle(now time.Time, cause string) Command {
	if d.site != nil {
		return d.issue(now, Command{Until: d.slotEnd(now), Source: FromFallback, Reason: selfConsuming + cause, Steering: home.SelfConsumption})
	}
	return d.issue(now, Command{Until: d.slotEnd(now), Source: FromFallback, Reason: "idle: " + cause})
}

// Override commands the power nearest to powerW that keeps every limit up to until or the slot's end.
func (d *Dispatcher) Override(now, until time.Time, powerW float64, state battery.State) Command {
	end := d.slotEnd(now)
	if end.Before(until) {
		until = end
	}
	keptUntil := until
	if state.Ramp.Step != 0 {
		keptUntil = end // a ramp may not let the next command of this slot go back
	}
	command := Command{PowerW: d.Clip(now, keptUntil, powerW, state), RawPowerW: powerW, Until: until, Source: FromOverride, Reason: "override"}
	if command.PowerW != powerW {
		command.Reason = "override, cut to the limits"
	}
	command.NetLoadW = state.NetLoadW
	d.steer(&command, state)
	return d.issue(now, command)
}

// Clip returns the power nearest to powerW that keeps every limit from now up to until.
func (d *Dispatcher) Clip(now, until time.Time, powerW float64, state battery.State) float64 {
	state.DischargedPercent = d.dischargedBy(now)
	state.Cycles = d.cycleBudget(now)
	powerW, _ = d.keepAwards(now, until, d.rule.Clip(powerW, until.Sub(now), state), state)
	return powerW
}

// Amend changes the power of the command that was just issued. The plan stays as it is.
func (d *Dispatcher) Amend(command *Command, powerW float64, state battery.State) {
	if powerW != command.PowerW {
		command.PowerW = powerW
		d.steer(command, state)
		d.Memory.PowerW = powerW
		d.Memory.Steering = command.Steering
	}
}

// Keep makes the command that was just issued repeat the last one.
func (d *Dispatcher) Keep(command *Command, last *Memory) {
	command.PowerW = last.PowerW
	command.Steering = last.Steering
	d.Memory.PowerW = last.PowerW
	d.Memory.Steering = last.Steering
}

func (d *Dispatcher) slotEnd(now time.Time) time.Time {
	return series.SlotStart(now, d.step).Add(d.step)
}

// adopt makes the draft the plan, and commands its first slot.
func (d *Dispatcher) adopt(source Source, state battery.State) Command {
	d.Memory.Plan, d.draft = d.draft, d.Memory.Plan
	slot := d.Memory.Plan.Slots[0]
	command := Command{
		PowerW: slot.PowerW, RawPowerW: slot.RawPowerW, Until: slot.End(), NetLoadW: slot.NetLoadW,
		Source: source, Reason: d.Memory.Plan.Reason, Planned: true,
	}
	d.steer(&command, state)
	return d.issue(slot.Start, command)
}

func (d *Dispatcher) issue(now time.Time, command Command) Command {
	d.Memory.DischargedPercent = d.dischargedBy(now)
	d.countCycles(now)
	if d.battery.MaxRampKWPerSlot != nil {
		_, d.Memory.SlotBeforeW = d.powersBefore(now)
	}
	d.Memory.PowerW = command.PowerW
	d.Memory.Steering = command.Steering
	d.Memory.Since = now
	d.Memory.Until = command.Until
	return command
}

// dischargedBy returns the share of the capacity that commands took out from now's midnight up to now.
func (d *Dispatcher) dischargedBy(now time.Time) float64 {
	m := &d.Memory
	if m.Since.Before(series.Midnight(now, 0)) {
		return 0
	}
	held := max(0, min(now.Sub(m.Since), m.Until.Sub(m.Since)))
	return m.DischargedPercent - d.rule.SocAfter(0, math.Max(m.PowerW, 0), held)
}
