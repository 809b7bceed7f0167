package train

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/kind/convex"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/recipe"
	"github.com/edgerule/edgerule/internal/train"
	"github.com/edgerule/edgerule/internal/train/contexts"
)

// Decide implements train.Adviser.
func (Kind) Decide(w io.Writer, m *model.Model, job train.Job, question train.Question) error {
	p := job.Problem.(*convex.Problem)
	fields := recipe.FieldsOf(m.Parts().Recipe)
	inputs := p.Program().InputNames()
	read := slices.Concat(inputs, fieldNames(fields))

	// Training may drop a field. A script that passes it must keep working, so it is accepted and ignored.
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
