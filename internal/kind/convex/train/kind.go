// Package train is the training side of the convex kind.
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

// Kind implements train.Kind, Adviser and Starter.
type Kind struct{}

func init() { train.RegisterKind("convex", Kind{}) }

// Candidates implements train.Kind.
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
	if !rows.Timed() { // the file may be sorted, and its last rows are held out
		rand.New(rand.NewPCG(p.Train.Seed, 0)).Shuffle(len(training), func(i, j int) { training[i], training[j] = training[j], training[i] })
	}
	usable, err := readExamples(rows, training, p.Program(), fields, job.Warn)
	if err != nil {
		return learn.CandidateSet{}, err
	}
	s := &trainingSet{problem: p, program: p.Program(), fields: fields, inputs: usable.inputs, outcomes: usable.outcomes}
	s.calendar, err = s.chooseCalendar(rows, usable)
	if err != nil {
		return learn.CandidateSet{}, err
	}
	if s.calendar != nil {
		usable.contexts.AddDates(p.Zone())
	}
	s.features, err = usable.contexts.Features(s.newRecipe(nil, nil), usable.rows, job.Warn)
	if err != nil {
		return learn.CandidateSet{}, err
	}
	s.example = usable.contexts.Context(nil, usable.rows[len(usable.rows)-1])
	return s.candidates(provenance)
}

// History implements train.Kind.
func (Kind) History(train.Job) (*series.History, error) {
	return nil, errors.New("a convex model reads no history: each request carries its context")
}
