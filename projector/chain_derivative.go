package projector

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// touchTolerance is the share of the levels' size within which a bound or a
// kink counts as touched.
const touchTolerance = 1e-12

var _ Set = (*Chain)(nil)

// A response is how one link of the solution can move.
type response struct {
	free      bool    // the change is on neither a limit nor a kink
	pinned    bool    // the level is on a bound
	curvature float64 // of the change's cost
	// The change moves by offset - feedback*(the move of the carried level).
	offset, feedback float64
}

// Derivative writes J·direction into dst, which may be direction. J is the
// Jacobian of the last solution: after Project with respect to the point, and
// after Minimize with respect to lowering all the Slopes of each link. It is
// symmetric, so the same call carries a gradient backwards. Changes on a limit
// or a kink, levels on a bound and spent budgets stay where they are.
//
// The chain must be as it was solved. dst is filled with NaN if that failed or
// a length is wrong.
func (c *Chain) Derivative(dst, direction []float64) {
	n := len(c.solution)
	if !validOrFillNaN(c.task != noTask && len(c.Links) == n && len(dst) == n && len(direction) == n, dst) {
		return
	}
	spent := c.classify()
	c.respond(dst, direction)
	// Each spent budget takes one direction out of the Jacobian (Gram-Schmidt).
	var weights [maxBudgets]float64
	for k, b := range c.Budgets {
		if !spent[k] {
			continue
		}
		c.pulls[k] = resized(c.pulls[k], n)
		pull := c.pulls[k]
		clear(pull)
		compliance := 0.0
		for t := b.From; t < b.To; t++ {
			r := c.responses[t]
			if r.free && c.solution[t] < 0 {
				pull[t] = 1
				if r.curvature > 0 {
					compliance += 1 / r.curvature
				}
			}
		}
		c.respond(pull, pull)
		compliance += c.drawn(b, pull)
		for j, earlier := range c.Budgets[:k] {
			if weights[j] != 0 {
				floats.AddScaled(pull, -weights[j]*c.drawn(earlier, pull), c.pulls[j])
			}
		}
		own := c.drawn(b, pull)
		if own > 1e-12*compliance {
			weights[k] = 1 / own
			floats.AddScaled(dst, -weights[k]*c.drawn(b, dst), pull)
		}
	}
}

// drawn sums the moves of the changes that count against a budget.
func (c *Chain) drawn(b Budget, moves []float64) float64 {
	sum := 0.0
	for t := b.From; t < b.To; t++ {
		if c.solution[t] < 0 {
			sum += moves[t]
		}
	}
	return sum
}

// classify finds what the solution touches, and which budgets it has spent.
func (c *Chain) classify() (spent [maxBudgets]bool) {
	var scratch [1]Piece
	near := touchTolerance * c.scale
	c.responses = resized(c.responses, len(c.Links))
	level := c.Start
	for t, change := range c.solution {
		link := &c.Links[t]
		r := &c.responses[t]
		level = link.retention()*level + change
		r.pinned = level <= link.MinLevel+near || level >= link.MaxLevel-near ||
			c.HasEnd && t == len(c.Links)-1 && (level <= c.MinEnd+near || level >= c.MaxEnd-near)
		r.curvature, r.free = curvatureAt(c.pieces(t, &scratch), change, near)
		r.free = r.free && change > link.MinChange+near && change < link.MaxChange-near
	}
	for k, b := range c.Budgets {
		spent[k] = decrease(c.solution[b.From:b.To]) >= b.MaxDecrease-2*c.budgetSlack(b)
		for t := b.From; spent[k] && t < b.To; t++ {
			if math.Abs(c.solution[t]) <= near {
				c.responses[t].free = false
			}
		}
	}
	return spent
}

// curvatureAt also reports whether the marginal cost is continuous there.
func curvatureAt(pieces []Piece, change, near float64) (curvature float64, smooth bool) {
	for len(pieces) > 1 && pieces[0].UpTo < change-near {
		pieces = pieces[1:]
	}
	below := pieces[0]
	for len(pieces) > 1 && pieces[0].UpTo <= change+near {
		pieces = pieces[1:]
	}
	left := below.marginal(below.UpTo)
	right := pieces[0].marginal(below.UpTo)
	return below.Curvature, below == pieces[0] || math.Abs(right-left) <= costTolerance*math.Abs(left)
}

// respond solves for the moves of the changes under a force on each, by a
// Riccati recursion: moving the level by x costs stiffness·x²/2 - pull·x ahead.
func (c *Chain) respond(moves, force []float64) {
	steps := c.solver.Steps
	stiffness := 0.0
	pull := 0.0
	pinned := false
	for t := len(steps) - 1; t >= 0; t-- {
		r := &c.responses[t]
		pinned = pinned || r.pinned
		stiffness += steps[t].LevelCurvature
		r.offset = 0
		r.feedback = 0
		total := r.curvature + stiffness
		switch {
		case r.free && pinned:
			r.feedback = 1
			stiffness = r.curvature
			pull = -force[t]
			pinned = false
		case r.free && total > 0:
			r.offset = (force[t] + pull) / total
			r.feedback = stiffness / total
			stiffness, pull = r.curvature*r.feedback, pull-stiffness*r.offset
		}
		retention := steps[t].Retention
		stiffness = stiffness * retention * retention
		pull *= retention
	}
	moved := 0.0
	for t, r := range c.responses {
		moved *= steps[t].Retention
		moves[t] = r.offset - r.feedback*moved
		moved += moves[t]
	}
}
