package train

import (
	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/train/learn"
)

// rollingFolds holds out the latest periods in up to three stretches, since one season can flatter any rule.
func rollingFolds(all []period, percent *float64) []learn.Fold {
	const mostFolds, shortestFold, usualPercent = 3, 20, 25
	held := learn.HeldOut(len(all), spec.Or(percent, usualPercent))
	folds := learn.RollingFolds(learn.Indices(len(all)), held, min(max(1, held/shortestFold), mostFolds))
	for i, fold := range folds {
		past := len(fold.Train)
		for past > 1 && all[past-1].End.After(all[fold.Validation[0]].Start) {
			past-- // a period that reaches into the fold would show its prices
		}
		folds[i].Train = fold.Train[:past]
	}
	return folds
}
