package train

import (
	"slices"

	"github.com/edgerule/edgerule/internal/kind/energy/home"
	"github.com/edgerule/edgerule/internal/rule/model"
)

const (
	// Past mostRanges series, the ranges would take too much of a model's size.
	mostRanges = 64
	// One value in rarest, at each end, is left out of a range: a spike must not widen it.
	rarest = 1000
)

// seriesRanges returns the range of each series in the training data, or nil where nothing was learnt from series.
func seriesRanges(job Job, trained model.Provenance) map[string][2]float32 {
	sources := job.Problem.Sources()
	if trained.To.IsZero() || len(sources) == 0 || len(sources) > mostRanges {
		return nil
	}
	job.Warn = func(string, ...any) {} // the course has said it all
	history, err := KindOf(job.Problem).History(job)
	if err != nil {
		return nil
	}
	ranges := map[string][2]float32{}
	for _, source := range sources {
		site := home.Of(job.Problem)
		if site != nil && site.Watts[source.Name] == 0 {
			continue // behind a meter, nothing is learnt from prices
		}
		var values []float64
		for _, p := range history.Series(source.Name).Between(trained.From.Unix(), trained.To.Unix()) {
			values = append(values, min(max(p.Value, -1e30), 1e30))
		}
		slices.Sort(values)
		if len(values) > 0 {
			rare := len(values) / rarest
			ranges[source.Name] = [2]float32{float32(values[rare]), float32(values[len(values)-1-rare])}
		}
	}
	return ranges
}
