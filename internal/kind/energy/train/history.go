package train

import (
	"cmp"
	"fmt"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/kind/energy/home"
	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/internal/train"
)

// History returns the series for a controller.
func (Kind) History(job train.Job) (*series.History, error) {
	history, err := readSeries(job, true)
	if err != nil {
		return nil, err
	}
	if err := addSolarForecast(history, job); err != nil {
		job.Warn("%v", err)
	}
	return history, nil
}

// LearnsFrom implements train.PartLearner. Behind a meter, only the spec's own powers are learnt from.
func (Kind) LearnsFrom(p problem.Problem, name string) bool {
	site := home.Of(p)
	_, isDeclared := p.Shared().Series[name]
	return site == nil || isDeclared && site.Watts[name] > 0
}

// addSolarForecast reads the forecast that a home takes although its spec does not declare one, if the files have it.
func addSolarForecast(history *series.History, job train.Job) error {
	const name = home.SolarForecastSeries
	declared := job.Problem.Shared().Series
	_, isDeclared := declared[name]
	if isDeclared || home.Of(job.Problem) == nil || history.Series(name) == nil || !job.Files.Has(name) {
		return nil
	}
	solar := declared[home.SolarSeries]
	if cmp.Or(solar.Scale, 1) != 1 || cmp.Or(solar.Readings, spec.ReadingsMean) != spec.ReadingsMean {
		return fmt.Errorf("the unit of the column %s is unclear, since the spec converts that of solar: declare [series.%[1]s], and train again", name)
	}
	forecast, err := job.Files.Series(name, spec.Series{Unit: solar.Unit, Known: series.DayAhead})
	if err != nil {
		return err
	}
	*history.Series(name) = *forecast
	return nil
}
