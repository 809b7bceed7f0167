// Package backtest drives the controller's own step with recorded data and a
// simulated battery, so what it reports is what a device would have done.
package backtest

import (
	"time"

	"github.com/edgerule/edgerule/internal/dispatch"
	"github.com/edgerule/edgerule/internal/series"
	"github.com/edgerule/edgerule/model"
	"github.com/edgerule/edgerule/problem"
)

// Step is one slot as the controller ran it.
type Step struct {
	problem.Slot
	// Fallback says that the command came from less than a fresh plan, and Lacks names what was missing.
	Fallback bool
	Lacks    []string
	// Gap bounds how much more any plan made at this slot could have earned at the prices that it expected.
	Gap float64
}

// Run decides each slot between edges, in Unix seconds, from a battery that starts at socPercent.
func Run(m *model.Model, history *series.History, edges []int64, socPercent float64) ([]Step, error) {
	dispatcher, err := dispatch.New(m)
	if err != nil {
		return nil, err
	}
	plant := dispatcher.Rule().Planner()
	steps := make([]Step, len(edges)-1)
	for i := range steps {
		view := history.AsOf(time.Unix(edges[i], 0))
		// A gauge reads no less than empty and no more than full, whatever the rounding.
		command := dispatcher.Step(view, problem.State{SocPercent: min(max(socPercent, 0), 100), Limits: problem.NoLimits()})
		duration := time.Duration(edges[i+1]-edges[i]) * time.Second
		socPercent = plant.SocAfter(socPercent, command.PowerW, duration)
		steps[i] = Step{
			Slot:     problem.Slot{Start: view.Moment(), Duration: duration, PowerW: command.PowerW, RawPowerW: command.RawPowerW, SocPercent: socPercent},
			Fallback: command.Source != dispatch.FromPlan,
			Lacks:    append([]string(nil), command.Lacks...),
		}
		if command.Planned {
			plan := &dispatcher.Memory.Plan
			steps[i].Gap, steps[i].Price = plan.Gap, plan.Slots[0].Price
		}
	}
	return steps, nil
}
