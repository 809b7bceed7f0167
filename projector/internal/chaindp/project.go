package chaindp

import "slices"

// Project writes the feasible changes nearest to point. It is Solve for that
// one cost, without the bookkeeping of branches and checkpoints, and returns
// false if the chain is too large for that.
//
// Edges rise from 0 to the number of links. The links between two of them are known to have equal changes.
func (s *Solver) Project(dst, point []float64, edges []int) bool {
	groups := len(edges) - 1
	f := &s.stages
	if groups == 0 {
		return true
	}
	s.reset()
	vertices := f.vertices
	ahead := span{0, 2}
	stages := f.links[:groups] // here a span counts vertices
	stages[groups-1] = ahead
	for g := groups - 1; g > 0; g-- {
		first := edges[g]
		retention := s.Steps[first].Retention
		before := &s.Steps[first-1]
		start := ahead.to
		room := ahead.to - ahead.from + 2
		if start > s.blockSize {
			return false
		}
		if start+room > cap(vertices) {
			f.vertices = slices.Grow(vertices[:start], room)
			vertices = f.vertices
		}
		cost := distanceCost(s.Steps[first:edges[g+1]], point[first])
		c := curve(vertices[start : start+room])
		c = c[:convolve(c, vertices[ahead.from:ahead.to], cost[:], tilt{}, nil)]
		from, to := c.clip(retention*before.MinLevel, retention*before.MaxLevel)
		if retention != 1 {
			c[from:to].undoRetention(retention, before)
		}
		ahead = span{start + from, start + to}
		stages[g-1] = ahead
	}
	level := s.Start
	for g, ahead := range stages {
		first := edges[g]
		end := edges[g+1]
		change := nearestChange(vertices[ahead.from:ahead.to], s.Steps[first].Retention*level, point[first], float64(end-first))
		for t := first; t < end; t++ {
			step := &s.Steps[t]
			carried := step.Retention * level
			dst[t] = step.Settle(carried, change)
			level = carried + dst[t]
		}
	}
	return true
}

// distanceCost is the cost of the sum of some equal changes, where each costs (change-wanted)²/2.
func distanceCost(steps []Step, wanted float64) [2]Vertex {
	var least, most float64
	for t := range steps {
		least += steps[t].MinChange
		most += steps[t].MaxChange
	}
	share := 1 / float64(len(steps))
	return [2]Vertex{{least, least*share - wanted}, {most, most*share - wanted}}
}

// nearestChange minimises count·(e-wanted)²/2 + ahead(carried+count·e), which is where the
// level and count times its slope add up to carried+count·wanted.
func nearestChange(ahead curve, carried, wanted, count float64) float64 {
	share := 1 / count
	target := carried + count*wanted
	for i, b := range ahead {
		high := b.X + count*b.Slope
		if high <= target {
			continue
		}
		if i == 0 {
			return (b.X - carried) * share
		}
		a := ahead[i-1]
		if a.Slope == b.Slope {
			return wanted - a.Slope
		}
		low := a.X + count*a.Slope
		return (a.X + (b.X-a.X)*((target-low)/(high-low)) - carried) * share
	}
	return (ahead.right() - carried) * share
}
