package projector_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/edgerule/edgerule/projector"
)

// A chainShape says what a random chain may have. Its bounds and kinks are
// whole numbers, which makes degenerate chains common.
type chainShape struct{ curved, concave, leaky, budgets bool }

func randomShape(random *rand.Rand) chainShape {
	coin := func() bool { return random.IntN(2) == 0 }
	return chainShape{coin(), coin(), coin(), coin()}
}

func randomChain(random *rand.Rand, n int, shape chainShape) *projector.Chain {
	whole := func(from, to int) float64 { return float64(from + random.IntN(to-from+1)) }
	c := &projector.Chain{Start: whole(-1, 9), HasEnd: random.IntN(2) == 0, MinEnd: whole(0, 8)}
	c.MaxEnd = c.MinEnd + whole(0, 1)
	for range n {
		link := projector.Link{MinChange: whole(-4, -1), MaxChange: whole(1, 4), MaxLevel: 8}
		if random.IntN(8) == 0 {
			link.MinChange = whole(-2, 1)
			link.MaxChange = link.MinChange + whole(0, 2)
		}
		if random.IntN(8) == 0 {
			link.MinLevel = whole(0, 6)
			link.MaxLevel = link.MinLevel + whole(0, 2)
		}
		if random.IntN(8) == 0 {
			link.LevelSlope = whole(-2, 2)
		}
		if shape.leaky {
			link.Retention = 1 - 0.3*random.Float64()
		}
		piece := projector.Piece{UpTo: whole(-2, 0), Slope: whole(-5, 5)}
		if shape.curved {
			piece.Curvature, link.LevelCurvature = 0.1+random.Float64(), whole(0, 1)*random.Float64()
			piece.Slope += random.Float64()
		}
		for range 1 + random.IntN(4) {
			link.Pieces = append(link.Pieces, piece)
			piece.UpTo += whole(0, 2)
			piece.Slope += whole(0, 2)
			if shape.concave {
				piece.Slope -= whole(0, 3)
			}
		}
		c.Links = append(c.Links, link)
	}
	for from := 0; shape.budgets && from < n && len(c.Budgets) < 3; {
		to := from + 1 + random.IntN(n-from)
		c.Budgets = append(c.Budgets, projector.Budget{From: from, To: to, MaxDecrease: whole(0, 6)})
		from = to + random.IntN(2)
	}
	return c
}

// rescale changes the units of level and of cost.
func rescale(c *projector.Chain, unit, money float64) {
	c.Start, c.MinEnd, c.MaxEnd = c.Start*unit, c.MinEnd*unit, c.MaxEnd*unit
	for t := range c.Links {
		l := &c.Links[t]
		l.MinChange *= unit
		l.MaxChange *= unit
		l.MinLevel *= unit
		l.MaxLevel *= unit
		l.LevelSlope, l.LevelCurvature = l.LevelSlope*money/unit, l.LevelCurvature*money/unit/unit
		for i, p := range l.Pieces {
			l.Pieces[i] = projector.Piece{UpTo: p.UpTo * unit, Slope: p.Slope * money / unit, Curvature: p.Curvature * money / unit / unit}
		}
	}
	for k := range c.Budgets {
		c.Budgets[k].MaxDecrease *= unit
	}
}

func levelAfter(link projector.Link, level, change float64) float64 {
	if link.Retention != 0 {
		level *= link.Retention
	}
	return level + change
}

func linkCost(link projector.Link, change, level float64) float64 {
	sum, from := level*(link.LevelSlope+link.LevelCurvature*level/2), math.Inf(-1)
	for i, p := range link.Pieces {
		if i == len(link.Pieces)-1 {
			p.UpTo = math.Inf(1)
		}
		a, b := min(max(0, from), p.UpTo), min(max(change, from), p.UpTo)
		if a != b {
			sum += p.Slope*(b-a) + p.Curvature*(b*b-a*a)/2
		}
		from = p.UpTo
	}
	return sum
}

// simulate returns the cost of changes, and by how much they break a bound.
func simulate(c *projector.Chain, changes []float64) (cost, breach float64) {
	level := c.Start
	for t, link := range c.Links {
		level = levelAfter(link, level, changes[t])
		cost += linkCost(link, changes[t], level)
		breach = max(breach, link.MinLevel-level, level-link.MaxLevel)
		if changes[t] < link.MinChange || changes[t] > link.MaxChange {
			breach = math.Inf(1)
		}
	}
	if c.HasEnd {
		breach = max(breach, c.MinEnd-level, level-c.MaxEnd)
	}
	for _, b := range c.Budgets {
		used := 0.0
		for _, change := range changes[b.From:b.To] {
			used += max(0, -change)
		}
		breach = max(breach, used-b.MaxDecrease)
	}
	return cost, breach
}

// feasibleOptimum minimises a chain whose levels are about 10 units in size.
func feasibleOptimum(t *testing.T, seed uint64, c *projector.Chain, unit float64) ([]float64, projector.Optimum) {
	t.Helper()
	changes := make([]float64, len(c.Links))
	optimum, err := c.Minimize(changes)
	if err != nil {
		t.Fatalf("seed %d: %v", seed, err)
	}
	_, breach := simulate(c, changes)
	if !(breach <= 1e-11*unit) {
		t.Fatalf("seed %d: %v breaks a bound by %g", seed, changes, breach)
	}
	return changes, optimum
}

// gridOptimum is the least cost with changes on a grid, or +Inf, for a chain
// that retains all. With linear costs and no budget a grid of 1 is exact.
func gridOptimum(c *projector.Chain, grid float64) float64 {
	type state struct{ level, used float64 }
	states := map[state]float64{{level: c.Start}: 0}
	for t, link := range c.Links {
		k := slices.IndexFunc(c.Budgets, func(b projector.Budget) bool { return b.From <= t && t < b.To })
		next := map[state]float64{}
		for s, cost := range states {
			for change := link.MinChange; change <= link.MaxChange; change += grid {
				to := state{level: s.level + change}
				if k >= 0 {
					to.used = s.used + max(0, -change)
					if to.used > c.Budgets[k].MaxDecrease+1e-9 {
						continue
					}
					if t == c.Budgets[k].To-1 {
						to.used = 0
					}
				}
				total := cost + linkCost(link, change, to.level)
				old, seen := next[to]
				if to.level >= link.MinLevel && to.level <= link.MaxLevel && (!seen || total < old) {
					next[to] = total
				}
			}
		}
		states = next
	}
	best := math.Inf(1)
	for s, cost := range states {
		if !c.HasEnd || s.level >= c.MinEnd && s.level <= c.MaxEnd {
			best = min(best, cost)
		}
	}
	return best
}

// bestOverPieces tries every choice of one piece a link, each a convex problem.
func bestOverPieces(c *projector.Chain, t int) float64 {
	if t == len(c.Links) {
		optimum, err := c.Minimize(make([]float64, t))
		if err != nil {
			return math.Inf(1)
		}
		return optimum.Cost
	}
	link, best := c.Links[t], math.Inf(1)
	from := link.MinChange
	for i, p := range link.Pieces {
		to := min(p.UpTo, link.MaxChange)
		if i == len(link.Pieces)-1 {
			to = link.MaxChange
		}
		if to >= from {
			c.Links[t].MinChange, c.Links[t].MaxChange = from, to
			best, from = min(best, bestOverPieces(c, t+1)), to
		}
	}
	c.Links[t] = link
	return best
}
