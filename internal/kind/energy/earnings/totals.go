package earnings

import (
	"math"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/report"
)

// dailyTotals is a Statement, summed by day.
type dailyTotals struct {
	Statement
	// midnights are the starts of the days that have slots. Covered is the share of each day that its slots fill.
	midnights []time.Time
	covered   []float64
	// runs holds the rule, foresight and the baselines, in the order of their colours.
	runs            []*runTotals
	baselines       []*runTotals
	rule, foresight *runTotals
}

// runTotals is a run's results for each day. Cycles is nil where they are not known.
type runTotals struct {
	Run
	earned, cycles []float64
}

func newDailyTotals(s Statement) *dailyTotals {
	t := &dailyTotals{Statement: s}
	dayOf := make([]int, len(s.Starts))
	var dayStart, dayEnd int64
	for i, start := range s.Starts {
		if i == 0 || start >= dayEnd {
			at := time.Unix(start, 0).In(s.Zone)
			dayStart = series.Midnight(at, 0).Unix()
			dayEnd = series.Midnight(at, 1).Unix()
			t.midnights = append(t.midnights, series.Midnight(at, 0))
			t.covered = append(t.covered, 0)
		}
		dayOf[i] = len(t.midnights) - 1
		t.covered[dayOf[i]] += float64(s.Ends[i]-start) / float64(dayEnd-dayStart)
	}
	t.rule = t.addRun(s.Rule, dayOf)
	if s.Foresight != nil {
		t.foresight = t.addRun(*s.Foresight, dayOf)
	}
	for _, run := range s.Baselines {
		t.baselines = append(t.baselines, t.addRun(run, dayOf))
	}
	return t
}

func (t *dailyTotals) addRun(run Run, dayOf []int) *runTotals {
	a := &runTotals{Run: run, earned: make([]float64, len(t.midnights))}
	for i, cost := range t.Reference.Cost {
		a.earned[dayOf[i]] += cost
	}
	for i, cost := range run.Cost {
		a.earned[dayOf[i]] -= cost
	}
	if run.PowerW != nil && t.CycleKWh > 0 {
		a.cycles = make([]float64, len(t.midnights))
		for i, power := range run.PowerW {
			if power > 0 {
				a.cycles[dayOf[i]] += power / 1000 * t.hours(i) / t.CycleKWh
			}
		}
	}
	t.runs = append(t.runs, a)
	return a
}

func (t *dailyTotals) hours(slot int) float64 { return float64(t.Ends[slot]-t.Starts[slot]) / 3600 }

// perDay returns the mean of daily values for a whole day, and NaN for nil.
func (t *dailyTotals) perDay(values []float64) float64 {
	if values == nil {
		return math.NaN()
	}
	return floats.Sum(values) / floats.Sum(t.covered)
}

// share returns what a earned of foresight's earnings from one day up to another, and NaN if those were near zero.
func (t *dailyTotals) share(a *runTotals, from, to int) float64 {
	possible := floats.Sum(t.foresight.earned[from:to])
	usual := t.perDay(t.foresight.earned) * floats.Sum(t.covered[from:to])
	if possible < nearZero*usual {
		return math.NaN()
	}
	return Share(floats.Sum(a.earned[from:to]), possible)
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
