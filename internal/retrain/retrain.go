// Package retrain learns a model again on newer data, and holds the result
// against it on the latest decisions, which neither has seen.
package retrain

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/edgerule/edgerule/internal/model"
	"github.com/edgerule/edgerule/internal/problem"
	"github.com/edgerule/edgerule/internal/spec"
	"github.com/edgerule/edgerule/internal/table"
	"github.com/edgerule/edgerule/internal/training"
	"github.com/edgerule/edgerule/internal/workstation"
	"github.com/edgerule/edgerule/internal/workstation/kinds"
)

// ErrInterrupted says that a run was stopped. Its best model so far must not replace a finished one.
var ErrInterrupted = errors.New("interrupted: nothing was written")

// Challenge trains a successor of current on the data files, which may be globs, and compares the two.
func Challenge(ctx context.Context, current *model.Model, dataPaths []string, options training.Options) (Outcome, error) {
	files, err := table.Open(dataPaths, current.Parts().Problem.Shared().Data)
	if err != nil {
		return Outcome{}, err
	}
	defer workstation.Job{Files: files, Warn: options.Warnf}.TellFileWarnings()
	return (&round{current: current, files: files, options: options}).play(ctx)
}

// round is one attempt to do better than a model.
type round struct {
	current *model.Model
	files   *table.Files
	// until, unless it is zero, hides the data from then on.
	until   time.Time
	options training.Options
}

var errNothingToLearn = errors.New("this rule learns nothing from data")

func (r *round) play(ctx context.Context) (Outcome, error) {
	outcome, err := r.compare(ctx)
	switch {
	case ctx.Err() != nil:
		return Outcome{}, ErrInterrupted
	case errors.Is(err, workstation.ErrTooLittleData):
		outcome.Reason, outcome.Detail = TooLittleData, err.Error()
	case errors.Is(err, errNothingToLearn):
		outcome.Reason, outcome.Detail = NothingToLearn, err.Error()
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
	challenger, err := r.train(ctx, held)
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
	return r.judge(challenger, comparison), nil
}

// judge wants more than luck from a model that has learnt from less: a few weeks can flatter one that has forgotten the seasons.
func (r *round) judge(challenger *model.Model, c Comparison) Outcome {
	known, learnt := r.current.Parts().Provenance.Examples, challenger.Parts().Provenance.Examples
	forgets := learnt < known*9/10 // a kind that learns from its latest years only may lose a few to gaps
	if forgets {
		r.options.Warnf("the new model learns from %d examples, and the current one learnt from %d: give the earlier history too, with another --data", learnt, known)
	}
	switch {
	case !(c.Saving > 0):
		return Outcome{Reason: NotBetter, Comparison: &c}
	case forgets && c.Saving < 2*c.StandardError:
		return Outcome{Reason: NotBetter, Comparison: &c, Detail: "a model that has learnt from less must save twice the standard error"}
	}
	return Outcome{Reason: Better, Comparison: &c, Model: challenger}
}

func (r *round) train(ctx context.Context, held holdout) (*model.Model, error) {
	document, err := specOf(r.current)
	if err != nil {
		return nil, err
	}
	p, err := problemBefore(document, held.from)
	if err != nil {
		return nil, err
	}
	course, err := training.Prepare(workstation.Job{Problem: p, Files: held.learnt, Warn: r.options.Warnf})
	if err != nil {
		return nil, err
	}
	switch learnt := course.Provenance; {
	case learnt.Examples == 0 && learnt.To.IsZero():
		return nil, errNothingToLearn
	case learnt.Examples == 0:
		return nil, workstation.TooLittleData("the history before the held-out days is too short to learn from")
	}
	course.Provenance.DataSHA256 = r.files.Hash()
	options := r.options
	options.Previous, options.KeepChoice = r.current, true
	return Finished(training.Fit(ctx, course, p.Shared().Train, options))
}

// costs scores a model on files from a moment on, or with none on all that it has not learnt from.
func (r *round) costs(m *model.Model, files *table.Files, from time.Time, warn func(string, ...any)) (workstation.Costs, error) {
	document, err := specOf(m)
	if err != nil {
		return workstation.Costs{}, err
	}
	p, err := problemBefore(document, time.Time{})
	if err != nil {
		return workstation.Costs{}, err
	}
	evaluation, err := kinds.Of(p).Evaluate(m, workstation.Job{Problem: p, Files: files, Warn: warn}, workstation.Span{From: from, To: r.until})
	if err != nil {
		return workstation.Costs{}, err
	}
	return evaluation.Costs(), nil
}

func ignore(string, ...any) {}

// Finished passes on the results of training, with ErrInterrupted for a model that was cut short.
func Finished(m *model.Model, err error) (*model.Model, error) {
	if err == nil && m.Parts().Provenance.Interrupted {
		return nil, ErrInterrupted
	}
	return m, err
}

func specOf(m *model.Model) (*spec.Document, error) {
	return spec.Parse("the spec of model "+m.ID(), []byte(m.Spec()))
}

// problemBefore returns a spec's problem with end in the place of its data.test_from; the zero time hides no rows.
func problemBefore(document *spec.Document, end time.Time) (problem.Problem, error) {
	day := `""`
	if !end.IsZero() {
		day = end.Format(time.DateOnly)
	}
	if err := document.Set("data.test_from=" + day); err != nil {
		return nil, err
	}
	return model.ParseProblem(document)
}
