// Package dryrun has a model decide on made-up inputs, to time it or to try it.
package dryrun

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/problem"
)

const (
	// days is how many different days are decided on.
	days = 16

	minDecisions = 21
	maxDecisions = 20_000
	timeToSpend  = 500 * time.Millisecond
)

// Decider returns a function that makes whole decision number i. A battery plans from a
// midnight, so its whole horizon; a request is the model's example.
func Decider(m *model.Model) (func(i int) error, error) {
	rule, err := m.NewRule()
	if err != nil {
		return nil, err
	}
	parts := m.Parts()
	first := series.Midnight(time.Date(2026, time.June, 1, 12, 0, 0, 0, parts.Problem.Shared().Zone()), 0)
	history := madeUpHistory(parts.Problem, first.Add(-rule.Lookback()), first)
	var views [days]series.View
	for day := range views {
		views[day] = history.AsOf(series.Midnight(first, day))
	}
	if rule.OnRequest() {
		var decision problem.Decision
		return func(i int) error {
			decision.Notes = decision.Notes[:0]
			return rule.Decide(&decision, problem.Request{Context: parts.Example, History: views[i%days]})
		}, nil
	}
	try := parts.Problem.(problem.Scheduled).NewTrial(rule)
	return func(i int) error {
		_, err := try(views[i%days], i)
		return err
	}, nil
}

// madeUpHistory gives each series two peaks a day and noise, from before from until after the days from first.
func madeUpHistory(p problem.Problem, from, first time.Time) *series.History {
	history := series.NewHistory(p.Shared().Zone(), p.Sources())
	noise := rand.New(rand.NewPCG(1, 2))
	step := p.Step()
	end := series.Midnight(first, days+3)
	for _, source := range p.Sources() {
		if source.Sparse {
			continue
		}
		level := 1.0
		if scheduled, ok := p.(problem.Scheduled); ok {
			level = scheduled.Typical(source.Name)
		}
		for start := series.Midnight(from, -3); start.Before(end); {
			next := start.Add(step)
			if step <= 0 || step > time.Hour {
				next, level = series.Midnight(start, 1), 20
			}
			value := level * (1 - 0.5*math.Cos(series.SinceMidnight(start).Hours()*math.Pi/6) + 0.3*noise.Float64())
			history.Series(source.Name).Put(series.Point{Start: start.Unix(), End: next.Unix(), Value: value})
			start = next
		}
	}
	return history
}

// Timing is the output of `edgeruled bench --json`.
type Timing struct {
	Model     string `json:"model"`
	Decisions int    `json:"decisions"`
	MedianNs  int64  `json:"median_ns"`
	P99Ns     int64  `json:"p99_ns"`
	// Allocations is the mean for a decision.
	Allocations float64 `json:"allocations"`
}

// Time times decisions one at a time, for about half a second.
func Time(m *model.Model) (Timing, error) {
	decide, err := Decider(m)
	for i := 0; err == nil && i < days; i++ {
		err = decide(i)
	}
	times := make([]time.Duration, 0, maxDecisions)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for spent := time.Duration(0); err == nil && len(times) < maxDecisions && (len(times) < minDecisions || spent < timeToSpend); {
		start := time.Now()
		err = decide(len(times))
		times = append(times, time.Since(start))
		spent += times[len(times)-1]
	}
	if err != nil {
		return Timing{}, fmt.Errorf("the model cannot decide on made-up inputs: %w", err)
	}
	runtime.ReadMemStats(&after)
	slices.Sort(times)
	n := len(times)
	return Timing{m.ID(), n, times[n/2].Nanoseconds(), times[n*99/100].Nanoseconds(), float64(after.Mallocs-before.Mallocs) / float64(n)}, nil
}
