package retrain

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/train"
)

// backtest compares a model that is retrained as time passes with the same model left alone.
// Its JSON is the key "retraining" of evaluate.
type backtest struct {
	EveryDays  int            `json:"every_days"`
	Comparison Comparison     `json:"comparison"`
	Rounds     []datedOutcome `json:"rounds"`
	LeftAlone  *train.Result  `json:"left_alone"`
}

type datedOutcome struct {
	Day string `json:"day"`
	Outcome
}

// Backtest scores m within span as if it had been retrained every so many days, each time on
// the data before that day. Progress may be nil.
func Backtest(ctx context.Context, m *model.Model, job train.Job, span train.Span, everyDays int, progress func(share float64)) (*train.Result, error) {
	kind := train.KindOf(job.Problem)
	alone, err := kind.Evaluate(m, job.Quiet(), span)
	if err != nil {
		return nil, err
	}
	if alone.Costs.Times == nil {
		return nil, errors.New("--retrain-every needs a time column, and the data has none")
	}
	days := retrainingDays(alone.Costs.Times, everyDays)
	if len(days) == 0 {
		job.Warn("the range is no longer than --retrain-every, so nothing is retrained")
	}

	b := &backtest{EveryDays: everyDays, Rounds: []datedOutcome{}, LeftAlone: alone}
	options := train.Options{Progress: progress}.Part(len(days))
	current := m
	for _, day := range days {
		r := round{current: current, files: job.Files, simulation: job.Simulation, until: day, options: options}
		outcome, err := r.run(ctx)
		if err != nil {
			return nil, fmt.Errorf("retraining on %s: %w", day.Format(time.DateOnly), err)
		}
		b.Rounds = append(b.Rounds, datedOutcome{day.Format(time.DateOnly), outcome})
		if outcome.Replaced {
			current = outcome.Model
			span.Successors = append(span.Successors, train.Successor{From: day, Model: current})
		}
	}

	result, err := kind.Evaluate(m, job, span)
	if err != nil {
		return nil, err
	}
	b.Comparison, err = compare(alone.Costs, result.Costs)
	if err != nil {
		return nil, err
	}
	b.addTo(result, m)
	return result, nil
}

// retrainingDays returns a midnight every so many days after the first time, up to the last.
func retrainingDays(times []time.Time, everyDays int) []time.Time {
	var days []time.Time
	last := times[len(times)-1]
	for day := series.Midnight(times[0], everyDays); !day.After(last); day = series.Midnight(day, everyDays) {
		days = append(days, day)
	}
	return days
}
