package problem

import "github.com/edgerule/edgerule/projector"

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
	// A model file cannot hold them, so pass them again to model.Model.NewRule.
	Constraints []projector.Constraint
	// Formulas are further constraints by name, as under [constraints] in a convex
	// spec, such as "a + b == 1" or "a <= stock". The model file holds these.
	Formulas map[string]string
}
