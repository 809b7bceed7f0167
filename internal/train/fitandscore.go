package train

import (
	"context"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/problem"
)

// FitAndScore gives the costs of [Fit] followed by [Score] on the same files, and the model that was
// scored. Where that is a stand-in, the model that it stands in for is not trained.
func FitAndScore(ctx context.Context, job Job, span Span, options Options) (*model.Model, *Result, error) {
	set, err := Prepare(job)
	if err != nil {
		return nil, nil, err
	}
	shared := job.Problem.Shared()
	if span.From.IsZero() && shared.TestFrom().IsZero() && !set.Provenance.To.IsZero() {
		span.From = heldOutFrom(set.Provenance, span.To, shared.Zone())
		job.Problem, err = copyBefore(job.Problem, span.From)
		if err != nil {
			return nil, nil, err
		}
		set, err = Prepare(job.Quiet())
		if err != nil {
			return nil, nil, err
		}
	}
	m, err := Finished(Fit(ctx, set, shared.Train, options))
	if err != nil {
		return nil, nil, err
	}
	job.Problem = m.Parts().Problem
	result, err := Score(ctx, m, job, span, KindOf(job.Problem).Evaluate, options)
	return m, result, err
}

// copyBefore is ProblemOf for the model that would be trained on a prepared problem.
func copyBefore(p problem.Problem, end time.Time) (problem.Problem, error) {
	text, err := toml.Marshal(p)
	if err != nil {
		return nil, err
	}
	document, err := spec.Parse("the spec", text)
	if err != nil {
		return nil, err
	}
	return ProblemBefore(document, end)
}
