package projector

import (
	"fmt"
	"math"

	"github.com/edgerule/edgerule/projector/internal/chaindp"
)

// chainLimit is the largest level, change or cost coefficient. Products of
// three such numbers, summed over any chain, stay finite.
const chainLimit = 1e90

func usable(x float64) bool { return x*x <= chainLimit*chainLimit }

func (c *Chain) checkCosts() error {
	for t := range c.Links {
		link := &c.Links[t]
		if !usable(link.LevelSlope) || !usable(link.LevelCurvature) || link.LevelCurvature < 0 {
			return fmt.Errorf("projector: link %d has level slope %g and curvature %g; want numbers within ±%g, the curvature at least 0",
				t, link.LevelSlope, link.LevelCurvature, chainLimit)
		}
		from := math.Inf(-1)
		for i, p := range link.Pieces {
			if !usable(p.Slope) || !usable(p.Curvature) || p.Curvature < 0 {
				return fmt.Errorf("projector: piece %d of link %d has slope %g and curvature %g; want numbers within ±%g, the curvature at least 0",
					i, t, p.Slope, p.Curvature, chainLimit)
			}
			if i < len(link.Pieces)-1 && !(p.UpTo >= from) {
				return fmt.Errorf("projector: piece %d of link %d ends at %g, but starts at %g", i, t, p.UpTo, from)
			}
			from = p.UpTo
		}
	}
	return nil
}

// pieces returns link t's cost in the current task. The result may be stored in scratch.
func (c *Chain) pieces(t int, scratch *[1]Piece) []Piece {
	if c.task == projecting {
		scratch[0] = Piece{Slope: -c.point[t], Curvature: 1}
		return scratch[:]
	}
	if len(c.Links[t].Pieces) > 0 {
		return c.Links[t].Pieces
	}
	return scratch[:]
}

func (p Piece) marginal(change float64) float64 { return p.Slope + p.Curvature*change }

// cost is the present task's objective.
func (c *Chain) cost(changes []float64) float64 {
	var scratch [1]Piece
	sum := 0.0
	level := c.Start
	for t, change := range changes {
		step := &c.solver.Steps[t]
		level = step.Retention*level + change
		sum += step.LevelCost(level)
		if change != 0 {
			sum += changeCost(c.pieces(t, &scratch), change)
		}
	}
	return sum
}

// steepest estimates the largest marginal cost, and is positive.
func (c *Chain) steepest() float64 {
	var scratch [1]Piece
	most := 1 / chainLimit
	for t, step := range c.solver.Steps {
		most = max(most, math.Abs(step.LevelSlope)+step.LevelCurvature*c.scale)
		for _, p := range c.pieces(t, &scratch) {
			most = max(most, math.Abs(p.Slope)+p.Curvature*c.scale)
		}
	}
	return most
}

// changeCost integrates the marginal cost from 0 to change.
func changeCost(pieces []Piece, change float64) float64 {
	from := 0.0
	end := change
	sign := 1.0
	if change < 0 {
		from = change
		end = 0
		sign = -1
	}
	sum := 0.0
	for i := 0; from < end; i++ {
		to := end
		if i < len(pieces)-1 {
			to = chaindp.Clamp(pieces[i].UpTo, from, end)
		}
		sum += (to - from) * pieces[i].marginal((from+to)/2)
		from = to
	}
	return sign * sum
}

// loadCosts gives the solver the present task's costs, multipliers included.
func (c *Chain) loadCosts() {
	var scratch [1]Piece
	costs := &c.solver.Costs
	costs.Reset()
	for t := range c.Links {
		step := &c.solver.Steps[t]
		from := step.MinChange
		to := step.MaxChange
		multiplier := 0.0
		if len(c.directions) > 0 {
			from = c.directions[t][0]
			to = c.directions[t][1]
		}
		for k, b := range c.Budgets {
			if b.From <= t && t < b.To {
				multiplier = c.search.multipliers[k]
			}
		}
		chaindp.AddLink(costs, c.pieces(t, &scratch), from, to, multiplier)
	}
}
