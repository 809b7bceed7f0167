package train

import (
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/backtest"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/train"
)

// ruleCosts returns the rule's cost for each scored day.
func (e *evaluation) ruleCosts() train.Costs {
	costs := train.Costs{Unit: e.costUnit(), Values: e.rule.costs, Reference: e.reference.costs}
	for _, d := range e.scored {
		costs.Times = append(costs.Times, d.start)
	}
	return costs
}

// runModels backtests each day with the model that was there at its planning time. The charge and the peak carry over.
func (e *evaluation) runModels(history *series.History, span train.Span) error {
	modelOf := func(day time.Time) *model.Model { return span.ModelAt(e.model, e.Schedule.Period(day).AsOf) }
	plant := e.newPlant()
	for i, d := range e.days {
		if i+1 < len(e.days) && modelOf(e.days[i+1].start) == modelOf(d.start) {
			continue
		}
		steps, err := plant.Run(modelOf(d.start), history, e.edges[len(e.steps):d.past+1])
		if err != nil {
			return err
		}
		e.steps = append(e.steps, steps...)
	}
	e.excuseEndOfData(history)
	e.rule = policyOf("rule", "this rule", e.steps)
	return nil
}

// excuseEndOfData clears the fallbacks of the last day that only missed the day after the files' end. That is no gap in the data.
func (e *evaluation) excuseEndOfData(history *series.History) {
	last := e.days[len(e.days)-1]
	rangeEnd := time.Unix(e.edges[last.past], 0)
	for t := last.first; t < last.past; t++ {
		step := &e.steps[t]
		if len(step.Lacks) == 0 {
			continue
		}
		view := history.AsOf(step.End().Add(-time.Second))
		step.Lacks = slices.DeleteFunc(slices.Clone(step.Lacks), func(name string) bool {
			if !view.PublishedUntil(name).After(rangeEnd) {
				return false
			}
			_, end := span(history.Series(name), e.Zone())
			return !end.Before(rangeEnd) && end.Before(view.PublishedUntil(name))
		})
		step.Fallback = len(step.Lacks) > 0
	}
}

func (e *evaluation) newPlant() *backtest.Plant {
	return &backtest.Plant{SocPercent: e.Battery.SocStartPercent, Options: e.controller, Sessions: e.sessions}
}

func policyOf(key, name string, steps []backtest.Step) policy {
	p := policy{key: key, name: name, parts: map[int][]battery.Slot{}, awardsW: map[int]map[string]float64{}}
	for t, step := range steps {
		if step.Parts != nil {
			p.parts[t] = step.Parts
		}
		if step.Assets != nil {
			p.assets = append(p.assets, step.Assets)
		}
		if step.AwardsW != nil {
			p.awardsW[t] = step.AwardsW
		}
		p.slots = append(p.slots, step.Slot)
	}
	return p
}
