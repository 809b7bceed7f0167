package chaindp

import "slices"

// Project writes the feasible changes nearest to point. It is Solve for that
// one cost, without the bookkeeping of branches and checkpoints, and returns
// false if the chain is too large for that.
func (s *Solver) Project(dst, point []float64) bool {
	n := len(s.Steps)
	f := &s.stages
	if n == 0 {
		return true
	}
	s.reset()
	vertices := f.vertices
	ahead := span{0, 2}
	f.links[n-1] = ahead // here a link's span counts vertices
	for t := n - 1; t > 0; t-- {
		step := &s.Steps[t]
		before := &s.Steps[t-1]
		start := ahead.to
		room := ahead.to - ahead.from + 2
		if start > s.blockSize {
			return false
		}
		if start+room > cap(vertices) {
			f.vertices = slices.Grow(vertices[:start], room)
			vertices = f.vertices
		}
		cost := [2]Vertex{{step.MinChange, step.MinChange - point[t]}, {step.MaxChange, step.MaxChange - point[t]}}
		c := curve(vertices[start : start+room])
		c = c[:convolve(c, vertices[ahead.from:ahead.to], cost[:], tilt{}, nil)]
		from, to := c.clip(step.Retention*before.MinLevel, step.Retention*before.MaxLevel)
		if step.Retention != 1 {
			c[from:to].undoRetention(step.Retention, before)
		}
		ahead = span{start + from, start + to}
		f.links[t-1] = ahead
	}
	level := s.Start
	for t, ahead := range f.links {
		step := &s.Steps[t]
		carried := step.Retention * level
		dst[t] = step.Settle(carried, nearestChange(vertices[ahead.from:ahead.to], carried, point[t]))
		level = carried + dst[t]
	}
	return true
}

// nearestChange minimises (e-wanted)²/2 + ahead(carried+e), which is where the
// level and its slope add up to carried+wanted.
func nearestChange(ahead curve, carried, wanted float64) float64 {
	target := carried + wanted
	for i, b := range ahead {
		if b.X+b.Slope <= target {
			continue
		}
		if i == 0 {
			return b.X - carried
		}
		a := ahead[i-1]
		if a.Slope == b.Slope {
			return wanted - a.Slope
		}
		share := (target - (a.X + a.Slope)) / ((b.X + b.Slope) - (a.X + a.Slope))
		return a.X + (b.X-a.X)*share - carried
	}
	return ahead.right() - carried
}
