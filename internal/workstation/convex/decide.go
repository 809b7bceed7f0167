package convex

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/convex"
	"github.com/edgerule/edgerule/internal/model"
	"github.com/edgerule/edgerule/internal/recipe"
	"github.com/edgerule/edgerule/internal/workstation"
	"github.com/edgerule/edgerule/internal/workstation/contexts"
)

// Decide implements workstation.Adviser.
func (Kind) Decide(w io.Writer, m *model.Model, job workstation.Job, question workstation.Question) error {
	p := job.Problem.(*convex.Problem)
	fields, inputs := recipe.FieldsOf(m.Parts().Recipe), p.Program().InputNames()
	read := slices.Concat(inputs, fieldNames(fields))

	// Which fields a rule reads depends on how training went. A script that passes them must not.
	accepted := slices.Concat(read, p.Context.Named(), slices.Sorted(maps.Keys(m.Parts().Example)), []string{recipe.DateField})
	if err := question.CheckContext(accepted); err != nil {
		return err
	}
	givenDate := question.Context[recipe.DateField]
	question.Context = maps.Clone(question.Context)
	maps.DeleteFunc(question.Context, func(name string, _ any) bool { return !slices.Contains(read, name) })

	asked, err := contexts.Ask(job, question, fields, inputs...)
	if err != nil {
		return err
	}
	for i := 0; i < len(asked) && readsDate(m); i++ {
		a := &asked[i]
		if a.Context == nil {
			a.Context = map[string]any{}
		}
		switch {
		case givenDate != nil:
			a.Context[recipe.DateField] = fmt.Sprint(givenDate)
		case !a.Time.IsZero():
			a.Context[recipe.DateField] = a.Time.In(p.Zone()).Format(time.DateOnly)
		case !question.For.IsZero():
			a.Context[recipe.DateField] = question.For.Format(time.DateOnly)
		}
	}
	return contexts.Answer(w, m, asked, job.Warn)
}
