package train

import (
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

// choose tries the method's candidates, and finishes the one with the lowest validation cost.
func choose(run learn.Run, course learn.CandidateSet, method learn.Method, options Options) (learn.Fitted, error) {
	candidates := slices.DeleteFunc(slices.Clone(course.Candidates), func(c learn.Candidate) bool {
		return c.Method != method && (method != learn.Auto || c.Baseline)
	})
	if len(candidates) == 0 {
		return learn.Fitted{}, spec.Invalid("train.method", "cannot be %q for this spec; %q chooses among those that fit it", method, learn.Auto)
	}
	provenance := course.Provenance
	candidates = options.follow(candidates, &provenance)
	var best learn.Trial
	reason := "whose validation cost is the lowest"
	for i, candidate := range candidates {
		if i > 0 && run.Stopped() {
			break
		}
		trial, err := candidate.Try(run.Share((1 - finishShare) / float64(len(candidates))))
		if err != nil {
			return learn.Fitted{}, fmt.Errorf("%s: %w", candidate.Method, err)
		}
		remark := ""
		if trial.Unproven && trial.Cost < best.Cost && candidates[0].Name == course.Candidates[0].Name {
			remark = ", a lead that may be chance"
			reason = "since no lower validation cost is beyond chance"
		} else if i == 0 || trial.Cost < best.Cost {
			best, provenance.Method, provenance.Candidate = trial, string(candidate.Method), candidate.Name
		}
		if math.IsInf(trial.Cost, 0) {
			return learn.Fitted{}, errors.New("the validation cost is not finite: look for absurd values in the data")
		}
		if math.IsNaN(trial.Cost) {
			break // with nothing held out there is no way to choose
		}
		provenance.Trials = append(provenance.Trials, model.Trial{Method: string(candidate.Method), Candidate: candidate.Name, ValidationCost: trial.Cost})
		options.Logf("%-9s %-44s %12.6g %s on validation data%s", candidate.Method, candidate.Name, trial.Cost, provenance.CostUnit, remark)
	}
	if len(provenance.Trials) > 1 {
		options.Logf("chose %s (%s), %s", provenance.Method, provenance.Candidate, reason)
	}
	run.Previous = options.previousWeights(provenance)
	fitted, err := best.Finish(run.Share(finishShare))
	if !math.IsNaN(best.Cost) {
		provenance.ValidationCost = &best.Cost
	}
	provenance.Seed, provenance.Curve, provenance.Interrupted = run.Seed, thinCurve(best.Curve), run.Stopped()
	fitted.Parts.Provenance = provenance
	return fitted, err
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
