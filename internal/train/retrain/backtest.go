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

// backtest is the evaluation of a model that is retrained as time passes, beside that of the model left alone.
type backtest struct {
	train.Evaluation
	alone      train.Evaluation
	first      *model.Model
	everyDays  int
	rounds     []datedOutcome
	comparison Comparison
}

type datedOutcome struct {
	Day string `json:"day"`
	Outcome
}

// Backtest scores m within span as if it had been retrained every so many days, each time on the data before that day.
func Backtest(ctx context.Context, m *model.Model, job train.Job, span train.Span, everyDays int, progress func(share float64)) (train.Evaluation, error) {
	kind, quiet := train.KindOf(job.Problem), job
	quiet.Warn = ignore
	b := &backtest{first: m, everyDays: everyDays, rounds: []datedOutcome{}}
	var err error
	b.alone, err = kind.Evaluate(m, quiet, span)
	if err != nil {
		return nil, err
	}
	times := b.alone.Costs().Times
	if times == nil {
		return nil, errors.New("--retrain-every needs a time column, and the data has none")
	}
	var days []time.Time
	for day := series.Midnight(times[0], everyDays); !day.After(times[len(times)-1]); day = series.Midnight(day, everyDays) {
		days = append(days, day)
	}
	if days == nil {
		job.Warn("the range is no longer than --retrain-every, so nothing is retrained")
	}
	r := round{current: m, files: job.Files, options: train.Options{Progress: func(share float64) { progress(share / float64(len(days))) }}}
	for _, r.until = range days {
		outcome, err := r.play(ctx)
		if err != nil {
			return nil, fmt.Errorf("retraining on %s: %w", r.until.Format(time.DateOnly), err)
		}
		b.rounds = append(b.rounds, datedOutcome{r.until.Format(time.DateOnly), outcome})
		if outcome.Replaced {
			r.current = outcome.Model
			span.Successors = append(span.Successors, train.Successor{From: r.until, Model: outcome.Model})
		}
	}
	b.Evaluation, err = kind.Evaluate(m, job, span)
	if err != nil {
		return nil, err
	}
	b.comparison, err = compare(b.alone.Costs(), b.Costs())
	return b, err
}
