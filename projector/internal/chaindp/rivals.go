package chaindp

import "math"

// tie is the relative difference below which rival levels or costs count as equal.
const tie = 1e-13

// slack is how far a branch may miss a level on link t through rounding.
func (s *Solver) slack(t int) float64 {
	step := &s.Steps[t]
	return tie * (step.size() + math.Abs(step.MinChange) + math.Abs(step.MaxChange))
}

// costSlack is the rounding in the values of these branches.
func (f *functions) costSlack(branches []branch, levelSlack float64) float64 {
	steepest := 0.0
	largest := 0.0
	for _, b := range branches {
		steepest = max(steepest, -f.vertices[b.from].Slope, f.vertices[b.to-1].Slope)
		largest = max(largest, math.Abs(b.value))
	}
	return steepest*levelSlack + largest*tie
}

// extendAll appends stage t-1: every branch ahead joined with every branch of
// link t's cost, each cut to the levels where it is the cheapest.
func (s *Solver) extendAll(t int) {
	f := &s.stages
	firstBranch := len(f.branches)
	firstVertex := len(f.vertices)
	for _, ahead := range f.of(t) {
		for _, cost := range s.Costs.of(t) {
			s.extend(t, ahead, cost, true)
		}
	}
	rivals := f.branches[firstBranch:]
	if len(rivals) == 0 {
		return
	}
	slack := s.slack(t - 1)
	wins := s.envelope.winners(f, rivals, slack, f.costSlack(rivals, slack))
	cheapest := 0
	kept := rivals[:0]
	for i, b := range rivals {
		if b.value < rivals[cheapest].value {
			cheapest = i
		}
	}
	base := rivals[cheapest]
	for i, b := range rivals {
		win := wins[i]
		if win.low < win.high {
			c := f.curve(b)
			value := b.value - base.value + c.rise(win.low)
			from, to := c.clip(win.low, win.high)
			kept = append(kept, branch{span{b.from + from, b.from + to}, value})
		}
	}
	if len(kept) == 0 { // the level is as good as fixed
		kept = append(kept, branch{span: base.span})
	}
	f.pack(kept, firstVertex)
	f.branches = f.branches[:firstBranch+len(kept)]
}

// chooseAmongRivals returns the cheapest change over all pairs of branches,
// and of equal ones the smallest, then the increase.
func (s *Solver) chooseAmongRivals(paid *Costs, t int, carried float64) float64 {
	slack := s.slack(t)
	costSlack := 8 * (s.stages.costSlack(s.stages.of(t), slack) + paid.costSlack(paid.of(t), slack))
	best := 0.0
	bestValue := math.Inf(1)
	bestMiss := math.Inf(1)
	for _, a := range s.stages.of(t) {
		ahead := s.stages.curve(a)
		for _, c := range paid.of(t) {
			cost := paid.curve(c)
			miss := max(4*slack, ahead.left()-carried-cost.right(), carried+cost.left()-ahead.right())
			if miss > bestMiss {
				continue
			}
			change := bestChange(ahead, cost, carried)
			value := a.value + ahead.rise(carried+change) + c.value + cost.rise(change)
			growth := math.Abs(change) - math.Abs(best)
			preferred := growth < -slack || growth <= slack && change > best+slack
			if miss < bestMiss || value < bestValue-costSlack || value <= bestValue+costSlack && preferred {
				best = change
				bestValue = value
				bestMiss = miss
			}
		}
	}
	return best
}
