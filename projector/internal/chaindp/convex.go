package chaindp

import (
	"math"
	"slices"
)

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
	s.turns = slices.Grow(s.turns[:0], len(costVertices))[:len(costVertices)]
	s.turns[costs[0].from] = math.NaN() // the first link is not convolved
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
		var levelCost tilt
		if retention == 1 {
			levelCost = tilt{before.LevelSlope, before.LevelCurvature}
		}
		c = c[:convolve(c, vertices[ahead.from:ahead.to], cost, levelCost, s.turns[costs[t].from:])]
		from, to := c.clip(retention*before.MinLevel, retention*before.MaxLevel)
		if retention != 1 {
			c[from:to].undoRetention(retention, before)
			addLevelCost(c[from:to], before)
		}
		ahead = span{start + from, start + to}
		stages[t-1] = ahead
	}
	level := s.Start
	for t, ahead := range stages {
		carried := steps[t].Retention * level
		cost := costVertices[costs[t].from:costs[t].to]
		change, found := changeAtTurn(cost, s.turns[costs[t].from:], carried)
		if !found {
			change = bestChange(vertices[ahead.from:ahead.to], cost, carried)
		}
		dst[t] = steps[t].Settle(carried, change)
		level = carried + dst[t]
	}
	return true
}
