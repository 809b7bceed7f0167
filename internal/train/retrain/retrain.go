// Package retrain trains a model again on newer data, and compares the old and the new one
// on the latest decisions, which neither has seen.
package retrain

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/edgerule/edgerule/internal/data/table"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/train"
)

// Challenge trains a successor of current on the data files, which may be globs, and compares the two.
func Challenge(ctx context.Context, current *model.Model, dataPaths []string, options train.Options) (Outcome, error) {
	files, err := table.Open(dataPaths, current.Parts().Problem.Shared().Data)
	if err != nil {
		return Outcome{}, err
	}
	defer train.Job{Files: files, Warn: options.Warnf}.TellFileWarnings()
	return (&round{current: current, files: files, options: options}).run(ctx)
}

// round is one attempt to train a better model than the current one.
type round struct {
	current *model.Model
	files   *table.Files
	// simulation is as in train.Job.
	simulation any
	// until, unless it is zero, hides the data from then on.
	until   time.Time
	options train.Options
}

var errNothingToLearn = errors.New("this rule learns nothing from data")

func (r *round) run(ctx context.Context) (Outcome, error) {
	outcome, err := r.compare(ctx)
	switch {
	case ctx.Err() != nil:
		return Outcome{}, train.ErrInterrupted
	case errors.Is(err, train.ErrTooLittleData):
		outcome.Reason = TooLittleData
		outcome.Detail = err.Error()
	case errors.Is(err, errNothingToLearn):
		outcome.Reason = NothingToLearn
		outcome.Detail = err.Error()
	case err != nil:
		return Outcome{}, err
	}
	return outcome.between(r.current, cmp.Or(outcome.Model, r.current)), nil
}

func (r *round) compare(ctx context.Context) (Outcome, error) {
	held, err := r.holdOut()
	if err != nil {
		return Outcome{}, err
	}
	options := r.options.Part(2) // a winner is trained twice
	challenger, err := r.train(ctx, held.learnt, held.from, options)
	if err != nil {
		return Outcome{}, err
	}
	before, err := r.costs(r.current, held.scored, held.from, ignore)
	if err != nil {
		return Outcome{}, err
	}
	after, err := r.costs(challenger, held.scored, held.from, r.options.Warnf)
	if err != nil {
		return Outcome{}, err
	}
	comparison, err := compare(before, after)
	if err != nil {
		return Outcome{}, err
	}
	outcome := r.verdict(challenger, comparison)
	if outcome.Reason != Better {
		return outcome, nil
	}
	// The held-out days are the latest and so the most useful, so the winner learns from them too.
	options.Log = nil
	outcome.Model, err = r.train(ctx, r.files, r.until, options)
	return outcome, err
}

// verdict accepts the cheaper model. One that has learnt from less data must lead by more than
// luck, since a few weeks can flatter a model that has not seen the other seasons.
func (r *round) verdict(challenger *model.Model, c Comparison) Outcome {
	known := r.current.Parts().Provenance.Examples
	learnt := challenger.Parts().Provenance.Examples
	learntFromLess := learnt < known*9/10 // a capped history may lose a few examples to gaps
	if learntFromLess {
		r.options.Warnf("the new model learns from %d examples, and the current one learnt from %d: give the earlier history too, with another --data", learnt, known)
	}
	switch {
	case !(c.Saving > 0):
		return Outcome{Reason: NotBetter, Comparison: &c}
	case learntFromLess && !c.beyondLuck:
		return Outcome{Reason: NotBetter, Comparison: &c, Detail: "a model that has learnt from less must lead by more than luck"}
	}
	return Outcome{Reason: Better, Comparison: &c}
}

// train learns a successor from the files' rows before end, or with the zero time from them all.
func (r *round) train(ctx context.Context, files *table.Files, end time.Time, options train.Options) (*model.Model, error) {
	p, err := train.ProblemOf(r.current, end)
	if err != nil {
		return nil, err
	}
	set, err := train.Prepare(train.Job{Problem: p, Files: files, Warn: options.Warnf})
	if err != nil {
		return nil, err
	}
	learnt := set.Provenance
	switch {
	case learnt.Examples == 0 && learnt.To.IsZero():
		return nil, errNothingToLearn
	case learnt.Examples == 0:
		return nil, train.TooLittleData("the history before the held-out days is too short to learn from")
	}
	set.Provenance.DataSHA256 = r.files.Hash()
	options.Previous = r.current
	options.KeepChoice = true
	return train.Finished(train.Fit(ctx, set, p.Shared().Train, options))
}

// costs scores a model on files from a moment on, or with none on all that it has not learnt from.
func (r *round) costs(m *model.Model, files *table.Files, from time.Time, warn func(string, ...any)) (train.Costs, error) {
	p, err := train.ProblemOf(m, time.Time{})
	if err != nil {
		return train.Costs{}, err
	}
	job := train.Job{Problem: p, Files: files, Warn: warn, Simulation: r.simulation}
	result, err := train.KindOf(p).Evaluate(m, job, train.Span{From: from, To: r.until})
	if err != nil {
		return train.Costs{}, err
	}
	return result.Costs, nil
}

func ignore(string, ...any) {}
