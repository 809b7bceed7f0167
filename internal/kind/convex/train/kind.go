// Package train is the workstation half of the convex kind.
package train

import (
	"errors"
	"math/rand/v2"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/kind/convex"
	"github.com/edgerule/edgerule/internal/train"
	"github.com/edgerule/edgerule/internal/train/contexts"
	"github.com/edgerule/edgerule/internal/train/learn"
)

// Kind implements workstation.Kind, Adviser and Starter.
type Kind struct{}

func init() { train.RegisterKind("convex", Kind{}) }

// Candidates implements workstation.Kind.
func (Kind) Candidates(job train.Job) (learn.CandidateSet, error) {
	p := job.Problem.(*convex.Problem)
	if len(p.Cost) == 0 {
		return learn.CandidateSet{}, spec.Invalid("cost", `is missing: give a [cost] section with a formula, such as shortage = "15 * max(0, demand - order)"`)
	}
	rows, err := contexts.Open(job)
	if err != nil {
		return learn.CandidateSet{}, err
	}
	training, provenance, err := contexts.Training(rows, &p.Common)
	if err != nil {
		return learn.CandidateSet{}, err
	}
	if err := checkColumns(rows, p); err != nil {
		return learn.CandidateSet{}, err
	}
	fields, err := chooseFields(rows, p, training, job.Warn)
	if err != nil {
		return learn.CandidateSet{}, err
	}
	if rows.Times() == nil { // the file may be sorted, and its last rows are held out
		rand.New(rand.NewPCG(p.Train.Seed, 0)).Shuffle(len(training), func(i, j int) { training[i], training[j] = training[j], training[i] })
	}
	seen, err := readExamples(rows, training, p.Program(), fields, job.Warn)
	if err != nil {
		return learn.CandidateSet{}, err
	}
	s := &study{problem: p, program: p.Program(), fields: fields, inputs: seen.inputs, outcomes: seen.outcomes}
	s.calendar, err = s.chooseCalendar(rows, seen)
	if err != nil {
		return learn.CandidateSet{}, err
	}
	if s.calendar != nil {
		seen.contexts.AddDates(p.Zone())
	}
	s.features, err = seen.contexts.Features(s.newRecipe(nil, nil), seen.rows, job.Warn)
	if err != nil {
		return learn.CandidateSet{}, err
	}
	s.example = seen.contexts.Context(nil, seen.rows[len(seen.rows)-1])
	return s.course(provenance)
}

// History implements workstation.Kind.
func (Kind) History(train.Job) (*series.History, error) {
	return nil, errors.New("a convex model reads no history: each request carries its context")
}
