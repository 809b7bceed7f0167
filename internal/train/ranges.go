package train

import (
	"slices"

	"github.com/edgerule/edgerule/internal/rule/problem"

	"github.com/edgerule/edgerule/internal/rule/model"
)

const (
	// With more than mostRanges series, the ranges would take too much of a model's size.
	mostRanges = 64
	// A range leaves out one value in this many at each end, so that a spike does not widen it.
	trimOneIn = 1000
)

// PartLearner is a Kind whose rules may read series that they learn nothing from.
type PartLearner interface {
	// LearnsFrom reports whether a controller should compare a series with its range in training.
	LearnsFrom(p problem.Problem, series string) bool
}

// seriesRanges returns the range of each series in the training data, or nil where nothing was learnt from series.
func seriesRanges(job Job, trained model.Provenance) map[string][2]float32 {
	sources := job.Problem.Sources()
	if trained.To.IsZero() || len(sources) == 0 || len(sources) > mostRanges {
		return nil
	}
	kind := KindOf(job.Problem)
	learner, learnsPart := kind.(PartLearner)
	history, err := kind.History(job.Quiet())
	if err != nil {
		return nil
	}
	ranges := map[string][2]float32{}
	for _, source := range sources {
		if learnsPart && !learner.LearnsFrom(job.Problem, source.Name) {
			continue
		}
		var values []float64
		for _, p := range history.Series(source.Name).Between(trained.From.Unix(), trained.To.Unix()) {
			values = append(values, min(max(p.Value, -1e30), 1e30))
		}
		slices.Sort(values)
		if len(values) > 0 {
			rare := len(values) / trimOneIn
			ranges[source.Name] = [2]float32{float32(values[rare]), float32(values[len(values)-1-rare])}
		}
	}
	return ranges
}
