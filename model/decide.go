package model

import (
	_ "github.com/edgerule/edgerule/internal/kind" // registers the kinds
	"github.com/edgerule/edgerule/internal/rule/model"
	coreproblem "github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/problem"
	"github.com/edgerule/edgerule/projector"
)

// Rule makes a model's decisions: features, forward pass, projection. It reuses
// its memory from one decision to the next, so it serves one goroutine at a time.
type Rule struct {
	model *model.Model
	rule  *model.Rule
}

// NewRule returns a rule with memory of its own. A model that was trained with
// [problem.Custom.Constraints] needs the same again, in their order.
func (m *Model) NewRule(constraints ...projector.Constraint) (*Rule, error) {
	rule, err := m.core().NewRule()
	if err != nil {
		return nil, err
	}
	if err := rule.Constrain(constraints); err != nil {
		return nil, err
	}
	return &Rule{model: m.core(), rule: rule}, nil
}

// Decide overwrites decision with the answer to request, reusing its slices.
//
// A rule keeps no history. A model that reads past sales belongs in a controller,
// which does: see the package runtime/controller. A battery's has [Rule.Plan].
func (r *Rule) Decide(decision *problem.Decision, request problem.Request) error {
	return r.rule.Decide(decision, coreproblem.Request{Context: request.Context})
}
