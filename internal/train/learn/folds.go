package learn

import (
	"math"
	"slices"
)

// Fold is one split of the examples: those to learn from, and those to validate on.
type Fold struct {
	Train, Validation []int
}

// Indices returns the numbers from 0 to count-1.
func Indices(count int) []int {
	indices := make([]int, count)
	for i := range indices {
		indices[i] = i
	}
	return indices
}

// HeldOut returns how many of count examples are held out for a train.validation_percent.
func HeldOut(count int, percent float64) int {
	return int(math.Ceil(float64(count) * percent / 100))
}

// RollingFolds cuts the last held examples into count runs of consecutive ones, oldest first.
// Each fold validates on one run and learns from all the examples before it, as a deployed
// rule does. There are no folds if held is 0.
func RollingFolds(examples []int, held, count int) []Fold {
	count = min(count, held)
	first := len(examples) - held
	var folds []Fold
	for i := range count {
		from := first + held*i/count
		to := first + held*(i+1)/count
		folds = append(folds, Fold{Train: examples[:from:from], Validation: examples[from:to:to]})
	}
	return folds
}

// CrossFolds is RollingFolds, but each fold also learns from the examples after its run.
// It suits a history that is too short to leave those unused.
func CrossFolds(examples []int, held, count int) []Fold {
	folds := RollingFolds(examples, held, count)
	for i, fold := range folds {
		later := examples[len(fold.Train)+len(fold.Validation):]
		folds[i].Train = slices.Concat(fold.Train, later)
	}
	return folds
}
