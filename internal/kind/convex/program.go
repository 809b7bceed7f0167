package convex

import (
	"errors"
	"slices"

	"github.com/edgerule/edgerule/internal/data/spec"
)

// Terms returns the names of the cost's parts.
func (p *Program) Terms() []string {
	names := make([]string, len(p.terms))
	for i, t := range p.terms {
		names[i] = t.name
	}
	return names
}

// InputNames returns the names of the Inputs.
func (p *Program) InputNames() []string {
	names := make([]string, len(p.Inputs))
	for i, input := range p.Inputs {
		names[i] = input.Name
	}
	return names
}

// HasLiveLimits reports whether the context has a part in the limits.
func (p *Program) HasLiveLimits() bool { return p.limitInputs > 0 }

// NeedsScenarios reports whether the best decision depends on more than the outcome's mean.
func (p *Program) NeedsScenarios() bool {
	follows := func(s slot) bool { return p.tape.follows[s] != notAtAll }
	isNonlinear := func(s slot) bool { return p.tape.follows[s] == nonlinearly }
	return slices.ContainsFunc(p.terms, func(t term) bool {
		return slices.ContainsFunc(t.factors, isNonlinear) || slices.ContainsFunc(t.atoms, func(a atom) bool {
			if a.shape == square && !follows(a.weight) {
				return isNonlinear(a.rows[0].offset) || slices.ContainsFunc(a.rows[0].factors, follows)
			}
			return a.hasSlot(follows)
		})
	})
}

// ScenarioWork returns about how many products a scenario adds to each step of a solve.
func (p *Program) ScenarioWork() int { return stepWork(p.varyingAtoms) }

// MaxScenarios returns how many scenarios a decision may be solved over.
func (p *Program) MaxScenarios() int { return min(64, maxStepWork/p.ScenarioWork()) }

func stepWork(atoms []atom) int {
	work := 1
	for _, a := range atoms {
		for _, row := range a.rows {
			work += 4 + len(row.variables)*len(row.variables)/2
		}
	}
	return work
}

func (p *Program) varies(s slot) bool { return !p.tape.isConstant(s) }

// checkFixedLimits refuses a conflict among the limits that no context changes.
func (p *Program) checkFixedLimits() error {
	fixedOnly := *p
	fixedOnly.limits = slices.DeleteFunc(slices.Clone(p.limits), func(l limit) bool { return l.hasSlot(p.varies) })
	y := make([]float64, len(p.Variables))
	err := fixedOnly.NewCase(Frame{}, nil).Project(y, y)
	conflict, ok := errors.AsType[*ConflictError](err)
	if ok {
		return spec.Invalid("constraints", "leave no decision: %v", conflict)
	}
	return nil
}
