package chaindp

// Solve writes the cheapest changes and returns 0. If a stage needs more than maxBranches branches,
// which never happens with convex costs, it writes an approximation and returns its optimality gap.
// Costs is then overwritten.
func (s *Solver) Solve(dst []float64, maxBranches int) (gap float64) {
	if s.sweep(dst, &s.Costs, maxBranches) {
		return 0
	}
	s.other.underestimate(&s.Costs)
	s.Costs, s.other = s.other, s.Costs
	s.sweep(dst, &s.Costs, 1)
	bound := s.objective(dst)
	// Where the envelope mixes two branches, choosing each link in turn by its true cost alternates
	// between them. Rounding each link separately would pick the same branch for all.
	s.sweep(dst, &s.other, 1)
	s.Costs, s.other = s.other, s.Costs
	s.Costs.Restrict(dst)
	s.sweep(dst, &s.Costs, 1)
	return max(0, s.objective(dst)-bound)
}

// objective is the cost, less a constant, while the costs are convex.
func (s *Solver) objective(changes []float64) float64 {
	sum := 0.0
	level := s.Start
	for t, change := range changes {
		step := &s.Steps[t]
		cost := s.Costs.of(t)[0]
		level = step.Retention*level + change
		sum += cost.value + s.Costs.curve(cost).rise(change) + step.LevelCost(level)
	}
	return sum
}

// A corner is a point of a function's graph.
type corner struct{ x, value float64 }

func (a corner) slopeTo(b corner) float64 { return (b.value - a.value) / (b.x - a.x) }

// underestimate sets c to convex costs that are nowhere above the given ones,
// and are their convex envelope where they are convex or piecewise linear.
func (c *Costs) underestimate(given *Costs) {
	c.Reset()
	for t := range given.links {
		branches := given.of(t)
		if len(branches) == 1 {
			c.addCurve(given.curve(branches[0]))
			continue
		}
		c.findHull(given, branches)
		c.sides = c.sides[:0]
		for i, corner := range c.hull[1:] {
			c.sides = append(c.sides, Piece{UpTo: corner.x, Slope: c.hull[i].slopeTo(corner)})
		}
		AddLink(c, c.sides, c.hull[0].x, c.hull[len(c.hull)-1].x, 0)
	}
}

// findHull takes the lower hull of each parabola's ends and the point where
// its end tangents meet.
func (c *Costs) findHull(given *Costs, branches []branch) {
	c.hull = append(c.hull[:0], corner{x: given.curve(branches[0]).left()})
	for _, b := range branches {
		value := b.value
		curve := given.curve(b)
		for i := 1; i < len(curve); i++ {
			from := curve[i-1]
			to := curve[i]
			half := (to.X - from.X) / 2
			if to.Slope > from.Slope {
				c.extendHull(corner{from.X + half, value + half*from.Slope})
			}
			value += half * (from.Slope + to.Slope)
			c.extendHull(corner{to.X, value})
		}
	}
}

func (c *Costs) extendHull(next corner) {
	n := len(c.hull)
	if next.x <= c.hull[n-1].x {
		return
	}
	for n > 1 && c.hull[n-2].slopeTo(c.hull[n-1]) >= c.hull[n-1].slopeTo(next) {
		n--
	}
	c.hull = append(c.hull[:n], next)
}
