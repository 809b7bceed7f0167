// Package convex is the workstation half of the convex kind.
package convex

import (
	"errors"
	"io"
	"math/rand/v2"
	"slices"

	"github.com/edgerule/edgerule/internal/convex"
	"github.com/edgerule/edgerule/internal/learn"
	"github.com/edgerule/edgerule/internal/model"
	"github.com/edgerule/edgerule/internal/recipe"
	"github.com/edgerule/edgerule/internal/series"
	"github.com/edgerule/edgerule/internal/spec"
	"github.com/edgerule/edgerule/internal/workstation"
	"github.com/edgerule/edgerule/internal/workstation/contexts"
)

// Kind implements workstation.Kind, Adviser and Starter.
type Kind struct{}

// Course implements workstation.Kind.
func (Kind) Course(job workstation.Job) (learn.Course, error) {
	p := job.Problem.(*convex.Problem)
	if len(p.Cost) == 0 {
		return learn.Course{}, spec.Invalid("cost", `is missing: give a [cost] section with a formula, such as shortage = "15 * max(0, demand - order)"`)
	}
	rows, err := contexts.Open(job)
	if err != nil {
		return learn.Course{}, err
	}
	training, provenance, err := contexts.Training(rows, &p.Common)
	if err != nil {
		return learn.Course{}, err
	}
	if rows.Times() == nil { // the file may be sorted, and its last rows are held out
		rand.New(rand.NewPCG(p.Train.Seed, 0)).Shuffle(len(training), func(i, j int) { training[i], training[j] = training[j], training[i] })
	}
	if err := checkColumns(rows, p); err != nil {
		return learn.Course{}, err
	}
	// A column with a variable's name holds past decisions, which no request has.
	taken := slices.Clone(p.Program().Outcomes)
	if p.Context.Columns == nil {
		taken = append(taken, p.Program().Variables...)
	}
	fields, err := contexts.Fit(rows, p.Context, taken, training, job.Warn)
	if err != nil {
		return learn.Course{}, err
	}
	// A request gives a value once, under the name that the formulas use.
	for _, name := range p.Program().InputNames() {
		labels := rows.Labels(name)
		if i := slices.IndexFunc(fields.List, func(f recipe.Field) bool { return slices.Contains(labels, f.Name) }); i >= 0 {
			fields.List[i].Name = name
		}
	}
	seen, err := readExamples(rows, training, p.Program(), fields, job.Warn)
	if err != nil {
		return learn.Course{}, err
	}
	s := &study{problem: p, program: p.Program(), fields: fields, inputs: seen.inputs, outcomes: seen.outcomes}
	if s.features, err = seen.contexts.Features(seen.rows, job.Warn); err != nil {
		return learn.Course{}, err
	}
	s.example = seen.contexts.Context(nil, seen.rows[len(seen.rows)-1])
	return s.course(provenance)
}

// History implements workstation.Kind.
func (Kind) History(workstation.Job) (*series.History, error) {
	return nil, errors.New("a convex model reads no history: each request carries its context")
}

// Decide implements workstation.Adviser.
func (Kind) Decide(w io.Writer, m *model.Model, job workstation.Job, question workstation.Question) error {
	asked, err := contexts.Ask(job, question, recipe.FieldsOf(m.Parts().Recipe), job.Problem.(*convex.Problem).Program().InputNames()...)
	if err != nil {
		return err
	}
	return contexts.Answer(w, m, asked, job.Warn)
}
