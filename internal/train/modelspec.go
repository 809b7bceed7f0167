package train

import (
	"time"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/problem"
)

// SpecOf returns the spec that a model was trained under.
func SpecOf(m *model.Model) (*spec.Document, error) {
	return spec.Parse("the spec of model "+m.ID(), []byte(m.Spec()))
}

// ProblemOf is ProblemBefore for a model's own spec.
func ProblemOf(m *model.Model, end time.Time) (problem.Problem, error) {
	document, err := SpecOf(m)
	if err != nil {
		return nil, err
	}
	return ProblemBefore(document, end)
}

// ProblemBefore returns a spec's problem with end in the place of its data.test_from; the zero time hides no rows.
func ProblemBefore(document *spec.Document, end time.Time) (problem.Problem, error) {
	day := `""`
	if !end.IsZero() {
		day = end.Format(time.DateOnly)
	}
	if err := document.Set("data.test_from=" + day); err != nil {
		return nil, err
	}
	return model.ParseProblem(document)
}
