// Package chaindp minimises piecewise-quadratic costs over a chain exactly, by
// dynamic programming.
//
// A backward pass carries the cost of the links ahead as a function of the
// level, held as the minimum of convex branches; with convex costs there is
// one. A forward pass then picks each change from the level really reached,
// and clamps it to bounds that were found without the costs, so that neither
// rounding nor overflow in the costs can make the answer infeasible.
package chaindp

import (
	"math"
	"slices"
)

const (
	// roundoff is the share of a level that sums of a few levels can be off by.
	roundoff = 2e-15
	// blockVertices bounds memory: past it, stages are dropped and computed again.
	blockVertices = 1 << 19
	// verticesPerLink is the room set aside at first, ample for real batteries.
	verticesPerLink = 96
)

// A Step is a link whose bounds have been tightened: from every level within
// them the rest of the chain can be completed.
type Step struct {
	MinChange, MaxChange       float64
	MinLevel, MaxLevel         float64
	Retention                  float64
	LevelSlope, LevelCurvature float64
}

// Settle returns the feasible change nearest to change. carried is the part of the previous level that
// is retained. A change that is only a rounding error becomes 0.
func (s *Step) Settle(carried, change float64) float64 {
	change = Clamp(change, s.MinLevel-carried, s.MaxLevel-carried)
	if change != 0 && math.Abs(change) <= roundoff*s.size() {
		change = 0
	}
	return Clamp(change, s.MinChange, s.MaxChange)
}

// Entries returns the levels in [floor, ceiling] from which the step can end
// in [low, high].
func (s *Step) Entries(low, high, floor, ceiling float64) (from, to float64) {
	from = low - s.MaxChange
	to = high - s.MinChange
	if s.Retention != 1 {
		// Dividing must not magnify rounding into a demand on the level before.
		margin := roundoff / 8 * (math.Abs(low) + math.Abs(high))
		from = (from - margin) / s.Retention
		to = (to + margin) / s.Retention
	}
	return Clamp(from, floor, ceiling), Clamp(to, floor, ceiling)
}

// LevelCost is the cost of ending the step at a level.
func (s *Step) LevelCost(level float64) float64 {
	return level * (s.LevelSlope + s.LevelCurvature*level/2)
}

func (s *Step) size() float64 { return math.Abs(s.MinLevel) + math.Abs(s.MaxLevel) }

type span struct{ from, to int }

// A branch is a convex function: a range of vertices, and its value at the first.
type branch struct {
	span
	value float64
}

// functions holds one function for each link, each the minimum of its branches.
type functions struct {
	vertices []Vertex
	branches []branch
	links    []span
}

func (f *functions) of(link int) []branch { return f.branches[f.links[link].from:f.links[link].to] }
func (f *functions) curve(b branch) curve { return f.vertices[b.from:b.to] }

// A checkpoint is a stage that was kept, and the storage in use up to its end.
type checkpoint struct{ link, vertices, branches int }

// A Solver holds a problem and the room to solve it. The zero value is ready.
type Solver struct {
	Start float64
	Steps []Step
	Costs Costs

	stages      functions // the cost from each link's end on, by level
	checkpoints []checkpoint
	turns       []float64 // for each vertex of Costs, as convolve gives them
	envelope    envelope
	other       Costs // the costs' convex envelope, or the costs while that stands in for them
	blockSize   int   // overrides blockVertices in tests
}

// sweep picks each change to minimise its own cost in paid plus the later links' cost in Costs. If
// both are the same, the result is optimal. It returns false if a stage needs more than maxBranches
// branches.
func (s *Solver) sweep(dst []float64, paid *Costs, maxBranches int) bool {
	n := len(s.Steps)
	if n == 0 {
		return true
	}
	if paid.Convex() && s.sweepConvex(dst) {
		return true
	}
	s.reset()
	if !s.backward(n-1, 0, maxBranches) {
		return false
	}
	level := s.Start
	for t := range s.Steps {
		step := &s.Steps[t]
		carried := step.Retention * level
		dst[t] = step.Settle(carried, s.choose(paid, t, carried))
		level = carried + dst[t]
		last := len(s.checkpoints) - 1
		if last > 0 && s.checkpoints[last].link == t {
			s.checkpoints = s.checkpoints[:last]
			kept := s.checkpoints[last-1]
			s.stages.vertices = s.stages.vertices[:kept.vertices]
			s.stages.branches = s.stages.branches[:kept.branches]
			s.backward(kept.link, t+1, maxBranches)
		}
	}
	return true
}

// reset leaves only the last link's stage.
func (s *Solver) reset() {
	n := len(s.Steps)
	f := &s.stages
	last := &s.Steps[n-1]
	f.links = slices.Grow(f.links[:0], n)[:n]
	f.vertices = slices.Grow(f.vertices[:0], min(n*verticesPerLink, blockVertices))
	f.vertices = append(f.vertices, Vertex{X: last.MinLevel}, Vertex{X: last.MaxLevel})
	f.branches = append(slices.Grow(f.branches[:0], n), branch{span: span{0, 2}})
	f.links[n-1] = span{0, 1}
	addLevelCost(f.vertices, last)
	s.checkpoints = append(s.checkpoints[:0], checkpoint{n - 1, 2, 1})
	if s.blockSize == 0 {
		s.blockSize = blockVertices
	}
}

// backward computes the stages before link from, down to link to.
func (s *Solver) backward(from, to, maxBranches int) bool {
	f := &s.stages
	for t := from; t > to; t-- {
		kept := s.checkpoints[len(s.checkpoints)-1]
		if len(f.vertices)-kept.vertices > s.blockSize {
			s.keepOnly(t, kept)
		}
		first := len(f.branches)
		ahead := f.of(t)
		costs := s.Costs.of(t)
		if len(ahead) == 1 && len(costs) == 1 {
			s.extend(t, ahead[0], costs[0], false)
		} else {
			s.extendAll(t)
			count := len(f.branches) - first
			if count == 0 || count > maxBranches {
				return false
			}
		}
		f.links[t-1] = span{first, len(f.branches)}
	}
	return true
}

// keepOnly drops the stages computed since a checkpoint, except this link's.
func (s *Solver) keepOnly(link int, since checkpoint) {
	f := &s.stages
	stage := f.of(link)
	f.branches = append(f.branches[:since.branches], stage...)
	f.links[link] = span{since.branches, len(f.branches)}
	f.pack(f.of(link), since.vertices)
	s.checkpoints = append(s.checkpoints, checkpoint{link, len(f.vertices), len(f.branches)})
}

// pack moves the branches' vertices down to start, and frees all after them.
func (f *functions) pack(branches []branch, start int) {
	for i, b := range branches {
		end := start + copy(f.vertices[start:], f.curve(b))
		branches[i].span = span{start, end}
		start = end
	}
	f.vertices = f.vertices[:start]
}

// extend appends the branch of stage t-1 that combines cost on link t with ahead. With rivals set, it
// also computes the branch's value, which is needed only to compare it with other branches.
func (s *Solver) extend(t int, ahead, cost branch, rivals bool) {
	f := &s.stages
	before := &s.Steps[t-1]
	retention := s.Steps[t].Retention
	costCurve := s.Costs.curve(cost)
	start := len(f.vertices)
	room := ahead.to - ahead.from + len(costCurve)
	f.vertices = slices.Grow(f.vertices, room)
	c := curve(f.vertices[start : start+room])
	c = c[:convolve(c, f.curve(ahead), costCurve, tilt{}, nil)]

	low := retention * before.MinLevel
	high := retention * before.MaxLevel
	value := 0.0
	if rivals {
		slack := s.slack(t)
		if c.left() > high+slack || c.right() < low-slack {
			return
		}
		value = ahead.value + cost.value + costCurve.rise(costCurve.right()) + c.rise(low)
	}
	from, to := c.clip(low, high)
	c = c[from:to]
	if retention != 1 {
		c.undoRetention(retention, before)
	}
	if before.LevelSlope != 0 || before.LevelCurvature != 0 {
		addLevelCost(c, before)
		value += before.LevelCost(c.left())
	}
	f.vertices = f.vertices[:start+to]
	f.branches = append(f.branches, branch{span{start + from, start + to}, value})
}

// undoRetention turns a function of the carried level into one of the level
// at the end of the link before.
func (c curve) undoRetention(retention float64, before *Step) {
	for i, v := range c {
		c[i] = Vertex{Clamp(v.X/retention, before.MinLevel, before.MaxLevel), v.Slope * retention}
	}
}

func addLevelCost(c curve, step *Step) {
	floor := math.Inf(-1) // keeps the slopes rising through rounding
	for i, v := range c {
		slope := v.Slope + (step.LevelSlope + step.LevelCurvature*v.X)
		if slope > floor {
			floor = slope
		}
		c[i].Slope = floor
	}
}

// choose returns link t's best change from the level carried into it.
func (s *Solver) choose(paid *Costs, t int, carried float64) float64 {
	ahead := s.stages.of(t)
	costs := paid.of(t)
	if len(ahead) == 1 && len(costs) == 1 {
		return bestChange(s.stages.curve(ahead[0]), paid.curve(costs[0]), carried)
	}
	return s.chooseAmongRivals(paid, t, carried)
}
