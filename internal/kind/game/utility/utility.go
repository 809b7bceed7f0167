// Package utility holds the players' learnt costs, which are their utilities with
// the sign turned, and evaluates their gradients in plain Go. Actions and context
// are scaled to order one here.
package utility

import (
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Costs are every player's cost: a quadratic, and optionally a network added to it.
type Costs struct {
	// Starts has each player's first action, and then the number of actions.
	Starts []int
	// Center is subtracted from the actions first.
	Center   []float64
	Features int
	// Unread lists for each player the features that their cost must not depend
	// on. Training keeps those weights at 0, and nothing else needs it.
	Unread [][]int
	// Quadratic has a row of Terms for each action: the gradient of its owner's
	// cost in it is that row times (actions − Center, context, 1).
	Quadratic []float64
	// Width is the networks' units in a layer, and 0 without networks.
	Width int
	// Networks has each player's weights, laid out as Layout says.
	Networks [][]float64
}

// Actions returns the number of all players' actions.
func (c *Costs) Actions() int { return len(c.Center) }

// Terms returns the length of a row of Quadratic.
func (c *Costs) Terms() int { return c.Actions() + c.Features + 1 }

// Row returns an action's row of Quadratic.
func (c *Costs) Row(action int) []float64 { return c.Quadratic[action*c.Terms():][:c.Terms()] }

// Owner returns the player who chooses an action.
func (c *Costs) Owner(action int) int {
	player, _ := slices.BinarySearch(c.Starts, action+1)
	return player - 1
}

// Layout returns the layout of each player's network.
func (c *Costs) Layout() Layout { return NewLayout(c.Actions(), c.Features, c.Width) }

// Clone returns a copy with weights of its own.
func (c *Costs) Clone() *Costs {
	clone := *c
	clone.Quadratic = slices.Clone(c.Quadratic)
	clone.Networks = slices.Clone(c.Networks)
	for player, weights := range c.Networks {
		clone.Networks[player] = slices.Clone(weights)
	}
	return &clone
}

// Field is the gradient of each player's cost in their own actions, in one
// context. It serves one goroutine at a time.
type Field struct {
	costs    *Costs
	networks []*network
	// terms is (actions − Center, context, 1) at the last evaluation.
	terms []float64
}

// NewField returns the field of costs. After their weights change, set the context again.
func NewField(costs *Costs) *Field {
	f := &Field{costs: costs, terms: make([]float64, costs.Terms())}
	f.terms[len(f.terms)-1] = 1
	for player, weights := range costs.Networks {
		f.networks = append(f.networks, newNetwork(costs.Layout(), weights, costs.Starts[player], costs.Starts[player+1]))
	}
	return f
}

// SetContext sets the scaled context.
func (f *Field) SetContext(features []float64) {
	context := f.terms[f.costs.Actions():]
	copy(context, features)
	for _, network := range f.networks {
		network.setContext(context)
	}
}

// Terms returns (actions − Center, context, 1) at the last evaluation.
func (f *Field) Terms() []float64 { return f.terms }

// Evaluate writes the field at y.
func (f *Field) Evaluate(dst, y []float64) {
	centered := floats.SubTo(f.terms[:len(y)], y, f.costs.Center)
	for action := range dst {
		dst[action] = floats.Dot(f.costs.Row(action), f.terms)
	}
	for _, network := range f.networks {
		network.addGradient(dst, centered)
	}
}

// Jacobian writes the field's derivative in the actions at the last evaluation, row-major.
func (f *Field) Jacobian(dst []float64) {
	n := f.costs.Actions()
	for action := range n {
		copy(dst[action*n:][:n], f.costs.Row(action))
	}
	for _, network := range f.networks {
		network.addHessian(dst)
	}
}
