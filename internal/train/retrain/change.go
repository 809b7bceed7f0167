package retrain

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/train"
)

// Change is a new spec for a model: a file, keys that override it as "section.key=value", or both.
type Change struct {
	// SpecPath is empty for the model's own spec.
	SpecPath string
	Set      []string
}

// Apply trains a successor of current under a changed spec, on all the data. Costs
// under two specs cannot be compared, so the new model is always used.
func (c Change) Apply(ctx context.Context, current *model.Model, dataPaths []string, options train.Options) (Outcome, error) {
	document, err := c.document(current)
	if err != nil {
		return Outcome{}, err
	}
	options.Previous = current
	m, err := train.Finished(train.FromFiles(ctx, document, c.SpecPath, dataPaths, options))
	if err != nil {
		return Outcome{}, err
	}
	return Outcome{Reason: SpecChanged}.between(current, m), nil
}

func (c Change) document(current *model.Model) (*spec.Document, error) {
	document, err := train.SpecOf(current)
	if c.SpecPath != "" {
		document, err = spec.ReadFile(c.SpecPath)
	}
	if err != nil {
		return nil, err
	}
	if err := document.Set(c.Set...); err != nil {
		return nil, err
	}
	p, err := train.ProblemBefore(document, time.Time{})
	if err != nil {
		return nil, err
	}
	was := current.Parts().Problem.Shared()
	now := p.Shared()
	if now.Kind != was.Kind {
		return nil, document.Locate(spec.Invalid("kind", "is %q, and the model's is %q: use edgerule train", now.Kind, was.Kind))
	}
	// These two are usually given as flags of train, so the file does not repeat them.
	return document, document.Set(
		fmt.Sprintf("train.method=%q", cmp.Or(now.Train.Method, was.Train.Method)),
		fmt.Sprint("train.seed=", cmp.Or(now.Train.Seed, was.Train.Seed)))
}
