package train

import (
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/support/phrase"
)

const (
	// stuckSeconds is longer than any night without sun or day of flat prices.
	stuckSeconds = 48 * 3600
	// leakCorrelation is beyond any forecast of how prices change from one day to the next.
	leakCorrelation = 0.97
)

type warner = func(format string, args ...any)

// trainingHistory returns the history before data.test_from. It drops stretches that are stuck
// at one value, and warns of those and of leaks. The reader of the files reports gaps.
func (m market) trainingHistory(all *series.History, warn warner) *series.History {
	history := series.NewHistory(m.Zone(), m.Sources())
	for _, source := range m.Sources() {
		*history.Series(source.Name) = *series.New(m.withoutStuck(source.Name, m.beforeTest(all.Series(source.Name)), warn))
	}
	if !m.pricesArePublished() {
		m.reportLeaks(history, warn)
	}
	return history
}

func (m market) beforeTest(s *series.Series) []series.Point {
	if m.TestFrom().IsZero() {
		return s.Points()
	}
	return s.Between(math.MinInt64, m.TestFrom().Unix())
}

// withoutStuck drops each long run of one value, except from a context series that would have nothing left.
func (m market) withoutStuck(name string, points []series.Point, warn warner) []series.Point {
	var kept, stuck []series.Point
	for rest := points; len(rest) > 0; {
		length := slices.IndexFunc(rest, func(p series.Point) bool { return p.Value != rest[0].Value })
		if length < 0 {
			length = len(rest)
		}
		// A value for each day, or a flag such as a holiday's, repeats by nature.
		run := rest[:length]
		if run[length-1].End-run[0].Start >= stuckSeconds && length >= 48 {
			stuck = append(stuck, series.Point{Start: run[0].Start, End: run[length-1].End, Value: run[0].Value})
		} else {
			kept = append(kept, run...)
		}
		rest = rest[length:]
	}
	if len(stuck) == 0 {
		return points
	}
	if name != battery.PriceSeries && len(kept) < len(points)/2 {
		if len(stuck) == 1 && len(kept) == 0 {
			warn("%s is stuck at %v all through the training data, so the rule learns nothing from it", name, stuck[0].Value)
		}
		return points
	}
	warn("%s is stuck at %v from %s to %s (%s in all): training takes that as missing",
		name, stuck[0].Value, moment(stuck[0].Start, m.Zone()), moment(stuck[0].End, m.Zone()), phrase.Count(len(stuck), "such run", "such runs"))
	return kept
}

// reportLeaks warns of a context series that moves with a price which is not known yet when the series is read.
func (m market) reportLeaks(history *series.History, warn warner) {
	from, to := span(history.Series(battery.PriceSeries), m.Zone())
	hours := int(to.Sub(from).Hours())
	prices := dailyChanges(history.Series(battery.PriceSeries), from, hours)
	for _, source := range m.Sources() {
		for _, daysEarlier := range []int{0, 1} {
			if source.Name == battery.PriceSeries || daysEarlier == 0 && source.Known == series.Afterwards {
				continue
			}
			changes := dailyChanges(history.Series(source.Name), from.Add(-time.Duration(daysEarlier)*24*time.Hour), hours)
			r := correlation(prices, changes)
			if math.Abs(r) > leakCorrelation {
				warn("%s gives away the price: their changes from day to day have a correlation of %.3f. "+
					"Unless it is really known before the price, remove [series.%[1]s], or the backtest will promise what no controller can earn", source.Name, r)
				break
			}
		}
	}
}

// dailyChanges returns each hour's value less that of the day before.
func dailyChanges(s *series.Series, from time.Time, hours int) []float64 {
	edges := make([]int64, hours+1)
	values := make([]float64, hours)
	for i := range edges {
		edges[i] = from.Unix() + int64(i)*3600
	}
	series.Resample(values, s.Points(), edges)
	changes := make([]float64, max(0, hours-24))
	for i := range changes {
		changes[i] = values[i+24] - values[i]
	}
	return changes
}

// correlation is that of the ranks, so that neither a spike nor a logarithm hides or fakes it. It skips NaNs.
func correlation(a, b []float64) float64 {
	var x, y []float64
	for i := range a {
		if !math.IsNaN(a[i] + b[i]) {
			x, y = append(x, a[i]), append(y, b[i])
		}
	}
	if len(x) < 48 {
		return 0
	}
	return stat.Correlation(ranks(x), ranks(y), nil)
}

func ranks(values []float64) []float64 {
	sorted := slices.Sorted(slices.Values(values))
	ranked := make([]float64, len(values))
	for i, value := range values {
		rank, _ := slices.BinarySearch(sorted, value)
		ranked[i] = float64(rank)
	}
	return ranked
}
