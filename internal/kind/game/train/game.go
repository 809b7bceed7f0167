// Package train is the training side of the game kind.
package train

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/game"
	"github.com/edgerule/edgerule/internal/kind/game/train/inverse"
	"github.com/edgerule/edgerule/internal/kind/game/utility"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/internal/rule/recipe"
	"github.com/edgerule/edgerule/internal/train"
	"github.com/edgerule/edgerule/internal/train/contexts"
	"github.com/edgerule/edgerule/internal/train/learn"
)

// Kind implements train.Kind, Adviser and Starter.
type Kind struct{}

func init() { train.RegisterKind("game", Kind{}) }

func rulesOf(p problem.Problem) *game.Rules { return p.(*game.Problem).Rules() }

// Candidates implements train.Kind.
func (Kind) Candidates(job train.Job) (learn.CandidateSet, error) {
	rules := rulesOf(job.Problem)
	rows, err := contexts.Open(job)
	if err != nil {
		return learn.CandidateSet{}, err
	}
	training, provenance, err := contexts.Training(rows, job.Problem.Shared())
	if err != nil {
		return learn.CandidateSet{}, err
	}
	most := inverse.MaxRows(len(rules.Actions))
	if len(training) > most {
		job.Warn("a game of this size learns from at most %d rows, so the first %d are left out", most, len(training)-most)
		training = training[len(training)-most:]
	}
	seen, err := observe(rules, rows, training, job.Warn)
	if err == nil {
		err = seen.leaveOutBreaches(job.Warn)
	}
	if err != nil {
		return learn.CandidateSet{}, err
	}
	if len(seen.observations) < inverse.MinRows {
		return learn.CandidateSet{}, train.TooLittleData("a game learns from at least %d rows, and the data has %d that can be used", inverse.MinRows, len(seen.observations))
	}
	data := inverse.NewData(rules, seen.observations)
	regression, err := fitRegression(data)
	if err != nil {
		return learn.CandidateSet{}, err
	}
	pack := func(learnt game.Learnt, twoStage *utility.Costs) learn.Fitted {
		arrays := learnt.Arrays()
		maps.Copy(arrays, baselineArrays(regression, twoStage))
		return learn.Fitted{Parts: model.Parts{Problem: job.Problem, Decoder: learnt.Family(), Arrays: arrays, Example: example(data)}}
	}
	provenance.Examples = len(seen.observations)
	provenance.CostUnit = "mean squared error"
	return learn.CandidateSet{Provenance: provenance, Candidates: data.Candidates(job.Problem.Shared().Train, rows.Timed(), pack)}, nil
}

// example returns the context of the last row.
func example(data *inverse.Data) map[string]any {
	context := map[string]any{}
	for i, value := range data.Rows[len(data.Rows)-1].Situation.Inputs {
		context[data.Rules.Inputs[i]] = value
	}
	return context
}

// History implements train.Kind.
func (Kind) History(train.Job) (*series.History, error) {
	return nil, errors.New("a game reads no history: each request carries its context")
}

// Decide implements train.Adviser. What-ifs are fields of the context.
func (Kind) Decide(w io.Writer, m *model.Model, job train.Job, question train.Question) error {
	rules := rulesOf(job.Problem)
	for _, action := range rules.Actions {
		value, given := question.Context[action]
		if given {
			return fmt.Errorf("--context %s: that is an action, which the model predicts; to hold it, give %s.fixed=%v", action, action, value)
		}
	}
	if job.Files != nil {
		rows, err := job.Files.Rows()
		if err == nil {
			err = checkWhatIfColumns(rules, rows)
		}
		if err != nil {
			return err
		}
	}
	asked, err := contexts.Ask(job, question, recipe.Fields{}, slices.Concat(rules.Inputs, rules.WhatIfs())...)
	if err != nil {
		return err
	}
	return contexts.Answer(w, m, asked, job.Warn)
}
