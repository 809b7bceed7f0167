// Package backtest drives the controller's own step with recorded data and a
// simulated battery, so what it reports is what a device would have done.
package backtest

import (
	"math"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/dispatch"
	"github.com/edgerule/edgerule/internal/kind/energy/home"
	"github.com/edgerule/edgerule/internal/rule/model"
)

// Step is one slot as the controller ran it.
type Step struct {
	battery.Slot
	// Fallback says that the command came from less than a fresh plan, and Lacks names what was missing.
	Fallback bool
	Lacks    []string
	// Gap bounds how much more any plan made at this slot could have earned at the prices that it expected.
	Gap float64
}

// Run decides each slot between edges, in Unix seconds, from a battery that starts at socPercent.
func Run(m *model.Model, history *series.History, edges []int64, socPercent float64) ([]Step, error) {
	return (&Plant{SocPercent: socPercent}).Run(m, history, edges)
}

// Plant is the simulated battery, with what its controller keeps from one model to the next.
type Plant struct {
	SocPercent float64
	memory     dispatch.Memory
}

// Run decides each slot between edges, in Unix seconds.
func (p *Plant) Run(m *model.Model, history *series.History, edges []int64) ([]Step, error) {
	dispatcher, err := dispatch.New(m)
	if err != nil {
		return nil, err
	}
	dispatcher.Memory = p.memory
	steps := make([]Step, len(edges)-1)
	for i := range steps {
		view := history.AsOf(time.Unix(edges[i], 0))
		// A gauge reads no less than empty and no more than full, whatever the rounding.
		state := battery.State{SocPercent: min(max(p.SocPercent, 0), 100), Limits: battery.NoLimits()}
		command := dispatcher.Step(view, state)
		step := &steps[i]
		*step = Step{
			Slot:     battery.Slot{Start: view.Moment(), Duration: time.Duration(edges[i+1]-edges[i]) * time.Second, PowerW: command.PowerW, RawPowerW: command.RawPowerW},
			Fallback: command.Source != dispatch.FromPlan,
			Lacks:    append([]string(nil), command.Lacks...),
		}
		plan := &dispatcher.Memory.Plan
		if command.Planned {
			step.Gap = plan.Gap
			step.Price = plan.Slots[0].Price
		}
		site := dispatcher.Site()
		if site != nil {
			step.PowerW = followLoad(site, dispatcher, command, step.Slot, history.AsOf(step.End()), dispatcher.Complete(view, state))
		}
		p.SocPercent = dispatcher.Rule().SocAfter(p.SocPercent, step.PowerW, step.Duration)
		step.SocPercent = p.SocPercent
	}
	p.memory = dispatcher.Memory
	return steps, nil
}

// followLoad returns the power that an inverter makes of a command under the slot's real load, and settles the slot.
func followLoad(site *home.Site, d *dispatch.Dispatcher, command dispatch.Command, slot battery.Slot, after series.View, state battery.State) float64 {
	var netW [1]float64
	site.NetLoad(netW[:], after, []int64{slot.Start.Unix(), slot.End().Unix()})
	state.NetLoadW = netW[0]
	state.NetLoadKnown = !math.IsNaN(netW[0])
	powerW := site.Carry(command.PowerW, command.Steering, command.NetLoadW, slot.Duration, state)
	d.Memory.PowerW = powerW
	d.Memory.Account.Enter(site, after, slot.Start, slot.End(), powerW, math.NaN(), site.Battery.SocAfter(state.SocPercent, powerW, slot.Duration))
	return powerW
}
