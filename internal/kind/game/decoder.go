package game

import (
	"fmt"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/internal/support/phrase"
)

// rangeMargin is the share of its range in training by which a value may lie outside it without a note.
const rangeMargin = 0.1

// decoder answers a request with the players' equilibrium.
type decoder struct {
	rules     *Rules
	scaling   Scaling
	layer     *Layer
	situation Situation
	// intervals is nil for a model without an Uncertainty.
	intervals *intervalSolver
}

func (d *decoder) Lookback() time.Duration { return 0 }

func (d *decoder) Decide(decision *problem.Decision, _ []float64, request problem.Request) error {
	if err := d.rules.Read(&d.situation, request.Context); err != nil {
		return err
	}
	if err := d.layer.Enter(d.situation); err != nil {
		return err
	}
	count := len(d.rules.Actions)
	decision.Names = d.rules.Actions
	decision.Values = slices.Grow(decision.Values[:0], count)[:count]
	certificate, err := d.layer.Predict(decision.Values)
	if err != nil {
		decision.Names = nil
		decision.Values = decision.Values[:0]
		return err
	}
	decision.Binding = d.layer.Region.Binding(decision.Binding[:0], decision.Values)
	decision.Notes = d.noteExtrapolation(decision.Notes[:0])
	if decision.Measures == nil {
		decision.Measures = map[string]float64{}
	}
	clear(decision.Measures)
	decision.Measures[GapMeasure] = certificate.Gap
	decision.Measures[Extrapolation] = float64(min(1, len(decision.Notes)))
	if !certificate.Monotone {
		decision.Notes = append(decision.Notes, NotMonotone)
	}
	if d.intervals != nil && len(d.situation.Changes) > 0 {
		d.addIntervals(decision)
	}
	return nil
}

// addIntervals gives each action of a what-if its interval, and names those that the play leaves open.
func (d *decoder) addIntervals(decision *problem.Decision) {
	intervals, err := d.intervals.solve(d.situation, decision.Values)
	if err != nil {
		decision.Notes = append(decision.Notes, "this what-if has no intervals: "+err.Error())
		return
	}
	var open []string
	for a, interval := range intervals {
		action := d.rules.Actions[a]
		decision.Measures[action+LowEnding] = interval.Low
		decision.Measures[action+HighEnding] = interval.High
		decision.Measures[action+IdentifiedEnding] = 1
		if !interval.Identified {
			decision.Measures[action+IdentifiedEnding] = 0
			open = append(open, action)
		}
	}
	if open != nil {
		decision.Notes = append(decision.Notes, "the answer of "+phrase.FirstFew(open)+" to this what-if is "+NotIdentified)
	}
}

func (d *decoder) noteExtrapolation(notes []string) []string {
	for _, change := range d.situation.Changes {
		notes = append(notes, fmt.Sprintf("%s: what if %s is %g; a small test error does not make a what-if right", Extrapolation, change.Name, change.Value))
	}
	for i, value := range d.situation.Inputs {
		low := d.scaling.Min[i]
		high := d.scaling.Max[i]
		margin := rangeMargin * (high - low)
		if value < low-margin || value > high+margin {
			notes = append(notes, fmt.Sprintf("%s: %s is outside the %g to %g that training saw", Extrapolation, d.rules.Inputs[i], low, high))
		}
	}
	return notes
}
