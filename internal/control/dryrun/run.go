// Package dryrun has a model decide on made-up inputs, to time it or to try it.
package dryrun

import (
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/problem"
)

const (
	warmUpDays   = 16
	minDecisions = 21
	maxDecisions = 20_000
	timeToSpend  = 500 * time.Millisecond
)

// Run has a model decide on one new day after another. A battery plans from
// midnight, so its whole horizon; a request is the model's example.
type Run struct {
	feed   *feed
	view   series.View
	decide func(view series.View, day int) error
	day    int
}

// New returns a run that is ready to decide on its first day.
func New(m *model.Model) (*Run, error) {
	rule, err := m.NewRule()
	if err != nil {
		return nil, err
	}
	parts := m.Parts()
	r := &Run{feed: newFeed(parts.Problem, rule.Lookback())}
	r.view = r.feed.viewOn(0)
	if rule.OnRequest() {
		var decision problem.Decision
		r.decide = func(view series.View, _ int) error {
			decision.Notes = decision.Notes[:0]
			return rule.Decide(&decision, problem.Request{Context: parts.Example, History: view})
		}
		return r, nil
	}
	try := parts.Problem.(problem.Scheduled).NewTrial(rule)
	r.decide = func(view series.View, day int) error {
		_, err := try(view, day)
		return err
	}
	return r, nil
}

// Decide makes the day's decision and returns how long that took. It then moves on to the next day.
func (r *Run) Decide() (time.Duration, error) {
	start := time.Now()
	err := r.decide(r.view, r.day)
	took := time.Since(start)
	r.day++
	r.view = r.feed.viewOn(r.day)
	return took, err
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
	run, err := New(m)
	for i := 0; err == nil && i < warmUpDays; i++ {
		_, err = run.Decide()
	}
	times := make([]time.Duration, 0, maxDecisions)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for spent := time.Duration(0); err == nil && len(times) < maxDecisions && (len(times) < minDecisions || spent < timeToSpend); {
		var took time.Duration
		took, err = run.Decide()
		times = append(times, took)
		spent += took
	}
	if err != nil {
		return Timing{}, fmt.Errorf("the model cannot decide on made-up inputs: %w", err)
	}
	runtime.ReadMemStats(&after)
	slices.Sort(times)
	n := len(times)
	return Timing{m.ID(), n, times[n/2].Nanoseconds(), times[n*99/100].Nanoseconds(), float64(after.Mallocs-before.Mallocs) / float64(n)}, nil
}
