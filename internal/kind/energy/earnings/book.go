package earnings

import (
	"math"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/report"
)

// book is a Statement, summed by day.
type book struct {
	Statement
	// midnights start the days that have slots, and covered is the share of each that they fill.
	midnights []time.Time
	covered   []float64
	// accounts holds rule, foresight and baselines, in the order of their colours.
	accounts, baselines []*account
	rule, foresight     *account
}

// account is a run's results for each day. Cycles is nil where they are not known.
type account struct {
	Run
	earned, cycles []float64
}

func newBook(s Statement) *book {
	b := &book{Statement: s}
	dayOf := make([]int, len(s.Starts))
	var dayStart, dayEnd int64
	for i, start := range s.Starts {
		if i == 0 || start >= dayEnd {
			at := time.Unix(start, 0).In(s.Zone)
			dayStart, dayEnd = series.Midnight(at, 0).Unix(), series.Midnight(at, 1).Unix()
			b.midnights = append(b.midnights, series.Midnight(at, 0))
			b.covered = append(b.covered, 0)
		}
		dayOf[i] = len(b.midnights) - 1
		b.covered[dayOf[i]] += float64(s.Ends[i]-start) / float64(dayEnd-dayStart)
	}
	b.rule = b.open(s.Rule, dayOf)
	if s.Foresight != nil {
		b.foresight = b.open(*s.Foresight, dayOf)
	}
	for _, run := range s.Baselines {
		b.baselines = append(b.baselines, b.open(run, dayOf))
	}
	return b
}

func (b *book) open(run Run, dayOf []int) *account {
	a := &account{Run: run, earned: make([]float64, len(b.midnights))}
	for i, cost := range b.Reference.Cost {
		a.earned[dayOf[i]] += cost
	}
	for i, cost := range run.Cost {
		a.earned[dayOf[i]] -= cost
	}
	if run.PowerW != nil && b.CycleKWh > 0 {
		a.cycles = make([]float64, len(b.midnights))
		for i, power := range run.PowerW {
			if power > 0 {
				a.cycles[dayOf[i]] += power / 1000 * b.hours(i) / b.CycleKWh
			}
		}
	}
	b.accounts = append(b.accounts, a)
	return a
}

func (b *book) hours(slot int) float64 { return float64(b.Ends[slot]-b.Starts[slot]) / 3600 }

// perDay returns the mean of daily values for a whole day, and NaN for nil.
func (b *book) perDay(values []float64) float64 {
	if values == nil {
		return math.NaN()
	}
	return floats.Sum(values) / floats.Sum(b.covered)
}

// share returns what a earned of foresight's earnings from one day up to another, and NaN if those were nothing.
func (b *book) share(a *account, from, to int) float64 {
	possible := floats.Sum(b.foresight.earned[from:to])
	if possible <= 1e-9 {
		return math.NaN()
	}
	return floats.Sum(a.earned[from:to]) / possible
}

// money returns the format for amounts of about that size.
func money(size ...float64) func(float64) string {
	// Never three decimals, which many read as thousands.
	decimals := [...]int{0, 2, 2, 2, 2, 4}[min(report.Decimals(size...), 5)]
	return func(v float64) string { return report.Fixed(v, decimals) }
}

func countDays(days float64) string {
	whole := math.Round(days)
	switch {
	case math.Abs(days-whole) > 0.05:
		return report.Fixed(days, 1) + " days"
	case whole == 1:
		return "1 day"
	case whole == 0:
		return "under 2 hours"
	}
	return report.Fixed(days, 0) + " days"
}
