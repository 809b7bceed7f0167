package train

import (
	"time"

	"github.com/edgerule/edgerule/internal/rule/model"
)

// Successor is a retrained model, which makes the decisions that are taken from a moment on.
type Successor struct {
	From  time.Time
	Model *model.Model
}

// ModelAt returns the model that makes a decision which is taken at a moment.
func (s Span) ModelAt(first *model.Model, at time.Time) *model.Model {
	for _, successor := range s.Successors {
		if !at.Before(successor.From) {
			first = successor.Model
		}
	}
	return first
}

// NewRules returns ModelAt for the models' rules.
func (s Span) NewRules(first *model.Model) (func(at time.Time) *model.Rule, error) {
	rules := map[*model.Model]*model.Rule{}
	for _, successor := range append([]Successor{{Model: first}}, s.Successors...) {
		rule, err := successor.Model.NewRule()
		if err != nil {
			return nil, err
		}
		rules[successor.Model] = rule
	}
	return func(at time.Time) *model.Rule { return rules[s.ModelAt(first, at)] }, nil
}
