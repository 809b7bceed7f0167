package dryrun

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/rule/problem"
)

const (
	// spareDays is how far the history reaches beyond what a rule reads, at each end.
	spareDays = 3
	// calendarDays is when the dates start again, with new values.
	calendarDays = 365
)

// feed keeps a made-up history as a controller keeps the real one: each day adds new values, and drops the oldest.
type feed struct {
	history  *series.History
	step     time.Duration
	lookback time.Duration
	first    time.Time
	// levels has the usual size of each of sources.
	sources []series.Source
	levels  []float64
	noise   *rand.Rand
	// end is the time up to which the history is filled.
	end time.Time
}

func newFeed(p problem.Problem, lookback time.Duration) *feed {
	zone := p.Shared().Zone()
	f := &feed{
		history:  series.NewHistory(zone, p.Sources()),
		step:     p.Step(),
		lookback: lookback,
		first:    time.Date(2026, time.June, 1, 12, 0, 0, 0, zone),
		noise:    rand.New(rand.NewPCG(1, 2)),
	}
	scheduled, isScheduled := p.(problem.Scheduled)
	for _, source := range p.Sources() {
		if source.Sparse {
			continue
		}
		level := 1.0
		if f.isDaily() {
			level = 20
		} else if isScheduled {
			level = scheduled.Typical(source.Name)
		}
		f.sources = append(f.sources, source)
		f.levels = append(f.levels, level)
	}
	return f
}

func (f *feed) isDaily() bool { return f.step <= 0 || f.step > time.Hour }

// viewOn returns the history as of a day's midnight. Days are numbered from 0, and come in order.
func (f *feed) viewOn(day int) series.View {
	midnight := series.Midnight(f.first, day%calendarDays)
	oldest := series.Midnight(midnight.Add(-f.lookback), -spareDays)
	dropBefore := oldest.Unix()
	if day%calendarDays == 0 {
		dropBefore = math.MaxInt64
		f.end = oldest
	}
	for _, source := range f.sources {
		f.history.Series(source.Name).DropBefore(dropBefore)
	}
	f.fill(series.Midnight(midnight, spareDays))
	return f.history.AsOf(midnight)
}

// fill gives each series two peaks a day and noise.
func (f *feed) fill(until time.Time) {
	for f.end.Before(until) {
		start := f.end
		f.end = start.Add(f.step)
		if f.isDaily() {
			f.end = series.Midnight(start, 1)
		}
		shape := 1 - 0.5*math.Cos(series.SinceMidnight(start).Hours()*math.Pi/6)
		for i, source := range f.sources {
			value := f.levels[i] * (shape + 0.3*f.noise.Float64())
			f.history.Series(source.Name).Put(series.Point{Start: start.Unix(), End: f.end.Unix(), Value: value})
		}
	}
}
