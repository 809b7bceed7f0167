package projector

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/edgerule/edgerule/projector/internal/chaindp"
)

// A Link is one slot of a [Chain]:
//
//	level[t] = Retention*level[t-1] + change[t]
//
// A bound may be infinite if the other bounds keep the change and the level finite.
type Link struct {
	// MinChange and MaxChange are hard: Relax never moves them.
	MinChange, MaxChange float64
	// MinLevel and MaxLevel bound the level at the link's end.
	MinLevel, MaxLevel float64
	// Retention is in (0, 1]. The zero value means 1.
	Retention float64
	// Pieces give the cost of the change, in rising order. It is continuous, is
	// 0 for no change, and need not be convex. Without pieces a change is free.
	Pieces []Piece
	// LevelSlope and LevelCurvature add LevelSlope*level + LevelCurvature*level²/2
	// to the cost. LevelCurvature is at least 0.
	LevelSlope, LevelCurvature float64
}

// A Piece has the marginal cost Slope + Curvature*change from the previous
// piece's UpTo to its own. The first and the last extend for ever, so the last
// UpTo is ignored. Curvature is at least 0.
type Piece struct{ UpTo, Slope, Curvature float64 }

// A Budget limits the sum of the decreases, -min(change, 0), in Links[From:To].
type Budget struct {
	From, To    int
	MaxDecrease float64
}

// A Chain is the set of changes that keep a store, such as a battery, within its bounds. Its fields
// may change between calls. It reuses its workspace, so repeated calls allocate nothing, and it is not
// safe for concurrent use.
//
// Results meet the change limits exactly, and the other bounds to 1e-12 of the size of the levels.
// Time is proportional to the number of links, times the number of links needed to go from the lowest
// level to the highest. Each budget that binds multiplies it several times.
type Chain struct {
	// Start is the level before the first link. It may lie outside the band.
	Start float64
	Links []Link
	// With HasEnd, the last level must also lie in [MinEnd, MaxEnd].
	HasEnd         bool
	MinEnd, MaxEnd float64
	// Budgets are at most three, in rising order, and do not overlap. Where one
	// binds, the cost is exact and the changes are within about 1e-7 of the best.
	Budgets []Budget
	// MaxBranches limits the work on costs that are not convex: it is the number
	// of alternatives that Minimize keeps for each link. The zero value means 256.
	MaxBranches int

	solver   chaindp.Solver
	point    []float64 // what is being projected
	solution []float64
	task     task
	scale    float64 // the largest level that can be reached

	runs   []run
	groups []int // the edges of the groups of links that a projection changes alike

	search     multiplierSearch
	directions [][2]float64 // if any, the range that each change is confined to
	responses  []response
	pulls      [maxBudgets][]float64
}

// A task is what a chain is solving, or solved last.
type task int

const (
	noTask task = iota
	projecting
	minimizing
)

const defaultMaxBranches = 256

// An Optimum is the cost of the changes that Minimize found, and a bound that
// no feasible changes can beat. The two are equal, to rounding, unless costs
// that are not convex meet a binding budget or exhaust MaxBranches.
type Optimum struct{ Cost, Bound float64 }

// Project writes to dst the feasible changes nearest to point, ignoring the
// costs. dst may be point. After an error, which is [ErrInfeasible] for an
// empty set, dst is as it was.
func (c *Chain) Project(dst, point []float64) error {
	c.task = noTask
	if len(dst) != len(c.Links) || len(point) != len(c.Links) {
		return fmt.Errorf("projector: the chain has %d links, but dst has %d values and point %d", len(c.Links), len(dst), len(point))
	}
	for t, x := range point {
		if !usable(x) {
			return fmt.Errorf("projector: point[%d] is %g, not a number within ±%g", t, x, chainLimit)
		}
	}
	c.point = append(c.point[:0], point...)
	_, err := c.solve(dst, projecting)
	return err
}

// Minimize writes the cheapest feasible changes to dst. Among equally cheap solutions it makes each
// change in turn as small as possible, so nothing moves at equal prices. Without budgets, solving
// again from a level on the way gives the same remaining changes. After an error, which is
// [ErrInfeasible] for an empty set, dst is unchanged.
func (c *Chain) Minimize(dst []float64) (Optimum, error) {
	c.task = noTask
	if len(dst) != len(c.Links) {
		return Optimum{}, fmt.Errorf("projector: the chain has %d links, but dst has %d values", len(c.Links), len(dst))
	}
	if err := c.checkCosts(); err != nil {
		return Optimum{}, err
	}
	gap, err := c.solve(dst, minimizing)
	if err != nil {
		return Optimum{}, err
	}
	cost := c.cost(dst)
	return Optimum{Cost: cost, Bound: cost - gap}, nil
}

// solve writes the solution to dst, and returns how far its cost may be above the minimum.
func (c *Chain) solve(dst []float64, what task) (gap float64, err error) {
	if err := c.tighten(c.HasEnd); err != nil {
		return 0, err
	}
	if len(c.Budgets) > 0 && !c.findFeasible() {
		return 0, fmt.Errorf("%w: the bounds need more decrease than the budgets allow", ErrInfeasible)
	}
	c.task = what
	if what == minimizing {
		for t := range c.Links {
			step := &c.solver.Steps[t]
			link := &c.Links[t]
			step.LevelSlope = link.LevelSlope
			step.LevelCurvature = link.LevelCurvature
		}
	} else {
		c.findGroups()
	}
	c.solution = resized(c.solution, len(dst))
	if len(c.Budgets) > 0 {
		gap = c.solveWithBudgets()
	} else {
		c.search.multipliers = [maxBudgets]float64{}
		gap = c.solveRelaxed(c.solution)
	}
	copy(dst, c.solution)
	return gap, nil
}

// solveRelaxed solves the Lagrangian relaxation: it ignores the budgets, and charges their multipliers
// for each unit of decrease.
func (c *Chain) solveRelaxed(dst []float64) (gap float64) {
	hasMultipliers := slices.Max(c.search.multipliers[:]) > 0
	if c.task == projecting && !hasMultipliers && c.solver.Project(dst, c.point, c.groups) {
		return 0
	}
	c.loadCosts()
	return c.solver.Solve(dst, cmp.Or(c.MaxBranches, defaultMaxBranches))
}

func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
