package train

import (
	"math"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/train/learn"
)

// fold is a stretch of periods to validate on, and all those before it to learn from.
type fold struct {
	train, validation []int
}

// rollingFolds holds out the latest periods in up to three stretches, since one season can flatter any rule.
func rollingFolds(all []period, percent *float64) []fold {
	const mostFolds, shortestFold, usualPercent = 3, 20, 25
	held := int(math.Ceil(float64(len(all)) * spec.Or(percent, usualPercent) / 100))
	if held == 0 {
		return nil
	}
	folds := make([]fold, min(max(1, held/shortestFold), mostFolds))
	indices := upTo(len(all))
	for i := range folds {
		from := len(all) - held + held*i/len(folds)
		to := len(all) - held + held*(i+1)/len(folds)
		past := from
		for past > 1 && all[past-1].End.After(all[from].Start) {
			past-- // a period that reaches into the fold would show its prices
		}
		folds[i] = fold{indices[:past], indices[from:to]}
	}
	return folds
}

func upTo(count int) []int {
	indices := make([]int, count)
	for i := range indices {
		indices[i] = i
	}
	return indices
}

// overFolds fits on each fold, and returns the results with their mean cost over all the validation periods.
func (p *periods) overFolds(run learn.Run, fit func(run learn.Run, index int) (learn.Result, error)) ([]learn.Result, float64, error) {
	results, err := learn.Each(run, len(p.folds), fit)
	var total, count float64
	for i, result := range results {
		size := float64(len(p.folds[i].validation))
		total = total + size*result.Cost
		count = count + size
	}
	return results, total / count, err
}
