package train

import (
	"math"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/table"
	"github.com/edgerule/edgerule/internal/kind/energy"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/home"
	"github.com/edgerule/edgerule/internal/kind/energy/plausible"
	"github.com/edgerule/edgerule/internal/support/phrase"
	"github.com/edgerule/edgerule/internal/train"
)

// readSeries reads the spec's series, without the values that a controller would set aside.
func readSeries(job train.Job, partial bool) (*series.History, error) {
	if _, err := readSessions(job); err != nil {
		return nil, err
	}
	site := home.Of(job.Problem)
	return job.ReadSeries(partial, func(name string) table.Screen {
		switch {
		case slices.Contains(energy.PriceSeries, name):
			return func(points []series.Point) { screenPrices(job, name, points) }
		case site != nil && site.Watts[name] > 0:
			return func(points []series.Point) { screenPowers(job, site, name, points) }
		}
		return nil
	})
}

func screenPowers(job train.Job, site *home.Site, name string, points []series.Point) {
	// More bad values than this are no glitch but a wrong unit or sign, which checkPowers refuses.
	const glitchShare = 0.1
	largest := site.LargestValue(name, series.UsualSize(points), battery.GridLimits{})
	var bad []int
	for i, p := range points {
		if math.Abs(p.Value) > largest || site.CheckPower(name, p.Value) != nil {
			bad = append(bad, i)
		}
	}
	if len(bad) == 0 || float64(len(bad)) > glitchShare*float64(len(points)) {
		return
	}
	first := points[bad[0]]
	job.Warn("%s: left out %s that the site cannot have had, the first %.6g at %s",
		name, phrase.Count(len(bad), "value", "values"), first.Value, moment(first.Start, job.Problem.Shared().Zone()))
	for _, i := range bad {
		points[i].Value = math.NaN()
	}
}

func screenPrices(job train.Job, name string, points []series.Point) {
	known := slices.DeleteFunc(slices.Clone(points), func(p series.Point) bool { return math.IsNaN(p.Value) || p.End == p.Start })
	kept, placeholders := plausible.DropPlaceholders(known, nil)
	if len(placeholders) > 0 {
		job.Warn("%s: left out %s of a day or more in which every price is exactly 0, as for prices not yet published; the first starts at %s",
			name, phrase.Count(len(placeholders), "stretch", "stretches"), moment(placeholders[0].From, job.Problem.Shared().Zone()))
	}
	for i, p := range points {
		for len(placeholders) > 0 && placeholders[0].To <= p.Start {
			placeholders = placeholders[1:]
		}
		if len(placeholders) > 0 && placeholders[0].From <= p.Start {
			points[i].Value = math.NaN()
		}
	}
	warnOfOtherUnit(job, name, series.New(kept))
}

// warnOfOtherUnit names the first day that is far above the days before it. It stays, since a real crisis looks the same.
func warnOfOtherUnit(job train.Job, name string, prices *series.Series) {
	from, to := span(prices, job.Problem.Shared().Zone())
	for day := series.Midnight(from, 1); day.Before(to); day = series.Midnight(day, 1) {
		factor := plausible.UnitFactor(prices, day)
		if factor != 0 {
			job.Warn("%s is %.3g times its usual level for all of %s: check that the files keep to one unit", name, factor, day.Format(time.DateOnly))
			return
		}
	}
}
