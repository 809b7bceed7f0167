package train

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/train/learn"
)

// finishShare is the part of the progress bar that is kept for the final fit.
const finishShare = 0.2

// tried is a candidate with its trial.
type tried struct {
	learn.Candidate
	learn.Trial
}

// choose validates the method's candidates, picks one, and makes its final fit.
func choose(run learn.Run, set learn.CandidateSet, method learn.Method, options Options) (learn.Fitted, error) {
	candidates := slices.DeleteFunc(slices.Clone(set.Candidates), func(c learn.Candidate) bool {
		return c.Method != method && (method != learn.Auto || c.Baseline)
	})
	if len(candidates) == 0 {
		return learn.Fitted{}, spec.Invalid("train.method", "cannot be %q for this spec; %q chooses among those that fit it", method, learn.Auto)
	}
	provenance := set.Provenance
	candidates = options.narrowCandidates(candidates, &provenance)
	trials, err := tryAll(run.Share(1-finishShare), candidates, provenance.CostUnit, options)
	if err != nil {
		return learn.Fitted{}, err
	}
	chosen := pick(trials)
	provenance.Method = string(chosen.Method)
	provenance.Candidate = chosen.Name
	if len(chosen.Costs) > 0 {
		cost := chosen.Cost()
		provenance.ValidationCost = &cost
		for _, t := range trials {
			provenance.Trials = append(provenance.Trials, model.Trial{Method: string(t.Method), Candidate: t.Name, ValidationCost: t.Cost()})
		}
	}
	if chosen.Method == learn.Simple {
		options.Warnf("no learnt rule does better on the validation data than %s, so that is the model", chosen.Name)
	} else if len(trials) > 1 {
		options.Logf("chose %s (%s), %s", chosen.Method, chosen.Name, reasonFor(chosen, trials))
	}

	fitted, err := chosen.Finish(run.Share(finishShare))
	provenance.Seed = run.Seed
	provenance.Curve = thinCurve(chosen.Curve)
	provenance.Interrupted = run.Stopped()
	fitted.Parts.Provenance = provenance
	return fitted, err
}

// tryAll validates the candidates in order until the run is stopped. It returns at least one trial.
func tryAll(run learn.Run, candidates []learn.Candidate, unit string, options Options) ([]tried, error) {
	var trials []tried
	for _, candidate := range candidates {
		trial, err := candidate.Try(run.Share(1 / float64(len(candidates))))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", candidate.Method, err)
		}
		if len(trials) > 0 && len(trial.Costs) != len(trials[0].Costs) {
			if run.Stopped() {
				break
			}
			return nil, fmt.Errorf("%q and %q were not validated on the same periods", trials[0].Name, candidate.Name)
		}
		trials = append(trials, tried{candidate, trial})
		if len(trial.Costs) == 0 {
			break // with nothing held out there is no way to choose
		}
		if math.IsInf(trial.Cost(), 0) || math.IsNaN(trial.Cost()) {
			return nil, errors.New("the validation cost is not finite: look for absurd values in the data")
		}
		options.Logf("%-9s %-44s %12.6g %s on validation data", candidate.Method, candidate.Name, trial.Cost(), unit)
		if run.Stopped() {
			break
		}
	}
	return trials, nil
}

// pick returns the simplest unbeaten learnt rule among those that cost less than every simple one, or else the cheapest simple one.
func pick(trials []tried) tried {
	var learnt, simple []tried
	for _, t := range trials {
		if t.Method == learn.Simple {
			simple = append(simple, t)
		} else {
			learnt = append(learnt, t)
		}
	}
	if len(simple) == 0 {
		return simplestUnbeaten(learnt)
	}
	cheapest := slices.MinFunc(simple, func(a, b tried) int { return cmp.Compare(a.Cost(), b.Cost()) })
	learnt = slices.DeleteFunc(learnt, func(t tried) bool { return t.Cost() >= cheapest.Cost() })
	if len(learnt) == 0 {
		return cheapest
	}
	return simplestUnbeaten(learnt)
}

// simplestUnbeaten returns the simplest candidate that no other leads by more than luck, and
// that costs less than every simpler one. The cheapest of all always qualifies.
func simplestUnbeaten(trials []tried) tried {
	bySimplicity := slices.Clone(trials)
	slices.SortStableFunc(bySimplicity, func(a, b tried) int { return a.Complexity - b.Complexity })
	chosen := bySimplicity[0]
	for _, next := range bySimplicity[1:] {
		beaten := slices.ContainsFunc(trials, func(rival tried) bool { return rival.beats(chosen) })
		if beaten && next.Cost() < chosen.Cost() {
			chosen = next
		}
	}
	return chosen
}

func (t tried) beats(rival tried) bool {
	lead := learn.Lead(t.Costs, rival.Costs)
	return (lead.BeyondLuck() || t.AnyLeadCounts) && lead.Mean > t.RequiredLead*math.Abs(rival.Cost())
}

func reasonFor(chosen tried, trials []tried) string {
	if slices.ContainsFunc(trials, func(t tried) bool { return t.Cost() < chosen.Cost() }) {
		return "the simplest that no other leads by more than luck"
	}
	return "whose validation cost is the lowest"
}

// thinCurve keeps enough evenly spaced points to draw, the last among them.
func thinCurve(curve []model.CurvePoint) []model.CurvePoint {
	const points = 40
	if len(curve) <= points {
		return curve
	}
	kept := make([]model.CurvePoint, points)
	for i := range kept {
		kept[i] = curve[i*(len(curve)-1)/(points-1)]
	}
	return kept
}
