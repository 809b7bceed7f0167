package trainer

import (
	"context"

	"github.com/edgerule/edgerule/internal/convex"
	"github.com/edgerule/edgerule/internal/spec"
	"github.com/edgerule/edgerule/internal/training"
	studies "github.com/edgerule/edgerule/internal/workstation/convex"
	"github.com/edgerule/edgerule/model"
	"github.com/edgerule/edgerule/projector"
)

// Cost is what a decision costs once its outcome is known. It must be convex in the decision.
type Cost interface {
	// Evaluate returns the cost, and writes its gradient in the decision, or at a
	// kink any subgradient, into gradient, which arrives as zeros. Training also
	// asks about decisions outside the limits. It must neither change nor keep
	// decision and outcome.
	Evaluate(gradient, decision, outcome []float64) float64
}

// Variable is one number of a decision. Min and Max must be finite: they also tell training its scale.
type Variable struct {
	Name     string
	Min, Max float64
}

// Custom is a convex problem whose cost and constraints are Go code. Training
// calls them from one goroutine at a time.
type Custom struct {
	Variables []Variable
	Cost      Cost
	// Constraints are convex functions g that every decision y keeps at g(y) ≤ 0.
	// With any, decide through [model.Model.NewCustomRule].
	Constraints []projector.Constraint
	// Formulas are further constraints by name, as under [constraints] in a convex
	// spec, such as "a + b == 1" or "a <= stock". The model file holds these.
	Formulas map[string]string
}

// Observation is one row of history.
type Observation struct {
	// Context is what was known when deciding, by the names that requests will use. NaN is a missing value.
	Context map[string]float64
	// Outcome is what the cost gets.
	Outcome []float64
}

// TrainCustom learns a rule for a problem from its history, oldest first.
// Options.Set takes the keys of [train] and [context]. If ctx ends first, it
// returns the best model so far, marked as interrupted.
func TrainCustom(ctx context.Context, custom Custom, history []Observation, options Options) (*model.Model, error) {
	p, err := custom.problem(options.Set)
	if err != nil {
		return nil, err
	}
	code := studies.Code{Cost: custom.Cost, Constraints: custom.Constraints}
	course, err := studies.CustomCourse(p, code, len(history), func(i int) (map[string]float64, []float64) {
		return history[i].Context, history[i].Outcome
	}, options.run().Warnf)
	if err != nil {
		return nil, err
	}
	return training.Fit(ctx, course, p.Train, options.run())
}

// problem returns what a model file can hold of c, as a convex spec.
func (c Custom) problem(assignments []string) (*convex.Problem, error) {
	document, err := spec.Parse("Options.Set", nil)
	if err == nil {
		err = document.Set(assignments...)
	}
	var settings struct {
		Train   spec.Train   `toml:"train"`
		Context spec.Context `toml:"context"`
	}
	if err == nil {
		err = document.Decode(&settings)
	}
	if err != nil {
		return nil, err
	}
	p := &convex.Problem{Common: spec.Common{Kind: convex.Kind, Train: settings.Train}, Context: settings.Context}
	p.Constraints = c.Formulas
	for _, v := range c.Variables {
		if err := studies.CheckRange(v.Name, v.Min, v.Max); err != nil {
			return nil, err
		}
		p.Variables = append(p.Variables, convex.Variable{Name: v.Name, Min: []float64{v.Min}, Max: []float64{v.Max}})
	}
	return p, p.Validate()
}
