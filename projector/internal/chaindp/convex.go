package chaindp

import "slices"

// sweepConvex is sweep for convex costs, without the bookkeeping of branches
// and checkpoints. It returns false if the chain is too large for that.
func (s *Solver) sweepConvex(dst []float64) bool {
	s.reset()
	steps := s.Steps
	f := &s.stages
	stages := f.links[:len(steps)]
	costs := s.Costs.branches[:len(steps)] // here a stage's span counts vertices
	vertices := f.vertices[:cap(f.vertices)]
	costVertices := s.Costs.vertices
	ahead := span{0, 2}
	stages[len(steps)-1] = ahead
	for t := len(steps) - 1; t > 0; t-- {
		retention := steps[t].Retention
		before := &steps[t-1]
		cost := costVertices[costs[t].from:costs[t].to]
		start := ahead.to
		room := ahead.to - ahead.from + len(cost)
		if start > s.blockSize {
			return false
		}
		if start+room > len(vertices) {
			f.vertices = slices.Grow(vertices[:start], room)
			vertices = f.vertices[:cap(f.vertices)]
		}
		c := curve(vertices[start : start+room])
		c = c[:convolve(c, vertices[ahead.from:ahead.to], cost)]
		from, to := c.clip(retention*before.MinLevel, retention*before.MaxLevel)
		if retention != 1 {
			c[from:to].undoRetention(retention, before)
		}
		if before.LevelSlope != 0 || before.LevelCurvature != 0 {
			addLevelCost(c[from:to], before)
		}
		ahead = span{start + from, start + to}
		stages[t-1] = ahead
	}
	level := s.Start
	for t, ahead := range stages {
		carried := steps[t].Retention * level
		change := bestChange(vertices[ahead.from:ahead.to], costVertices[costs[t].from:costs[t].to], carried)
		dst[t] = steps[t].Settle(carried, change)
		level = carried + dst[t]
	}
	return true
}
