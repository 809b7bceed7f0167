package chaindp

import (
	"math"
	"slices"
)

// tie is the relative difference below which rival levels or costs count as equal.
const tie = 1e-13

// slack is how far a branch may miss a level on link t through rounding.
func (s *Solver) slack(t int) float64 {
	step := &s.Steps[t]
	return tie * (step.size() + math.Abs(step.MinChange) + math.Abs(step.MaxChange))
}

// costSlack is the rounding in the values of these branches.
func (f *functions) costSlack(branches []branch, levelSlack float64) float64 {
	steepest, largest := 0.0, 0.0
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
	firstBranch, firstVertex := len(f.branches), len(f.vertices)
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
		if win := wins[i]; win.low < win.high {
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
func (s *Solver) chooseAmongRivals(t int, carried float64) float64 {
	slack := s.slack(t)
	costSlack := 8 * (s.stages.costSlack(s.stages.of(t), slack) + s.Costs.costSlack(s.Costs.of(t), slack))
	best, bestValue, bestMiss := 0.0, math.Inf(1), math.Inf(1)
	for _, a := range s.stages.of(t) {
		ahead := s.stages.curve(a)
		for _, c := range s.Costs.of(t) {
			cost := s.Costs.curve(c)
			miss := max(4*slack, ahead.left()-carried-cost.right(), carried+cost.left()-ahead.right())
			if miss > bestMiss {
				continue
			}
			change := bestChange(ahead, cost, carried)
			value := a.value + ahead.rise(carried+change) + c.value + cost.rise(change)
			growth := math.Abs(change) - math.Abs(best)
			preferred := growth < -slack || growth <= slack && change > best+slack
			if miss < bestMiss || value < bestValue-costSlack || value <= bestValue+costSlack && preferred {
				best, bestValue, bestMiss = change, value, miss
			}
		}
	}
	return best
}

type interval struct{ low, high float64 }

// An arc is a parabola on an interval, with its value and slope at the low end.
type arc struct {
	interval
	value, slope, curvature float64
	owner                   int
}

// part returns the arc on a smaller interval.
func (a arc) part(low, high float64) arc {
	d := low - a.low
	return arc{interval{low, high}, a.value + d*(a.slope+a.curvature*d/2), a.slope + a.curvature*d, a.curvature, a.owner}
}

// An envelope is the minimum of some branches, as arcs in rising order.
type envelope struct {
	arcs, merged []arc
	wins         []interval
	costSlack    float64
}

// winners returns for each branch the least interval that holds all the levels
// where it is the cheapest. It is empty for a branch that is not needed.
func (e *envelope) winners(f *functions, branches []branch, slack, costSlack float64) []interval {
	e.arcs, e.wins, e.costSlack = e.arcs[:0], e.wins[:0], costSlack
	for owner, b := range branches {
		e.add(f.curve(b), b.value, owner)
		e.wins = append(e.wins, interval{math.Inf(1), math.Inf(-1)})
	}
	for i := 0; i < len(e.arcs); {
		run, owner := e.arcs[i].interval, e.arcs[i].owner
		for ; i < len(e.arcs) && e.arcs[i].owner == owner; i++ {
			run.high = e.arcs[i].high
		}
		if win := &e.wins[owner]; run.high-run.low > slack {
			*win = interval{min(win.low, run.low), run.high}
		}
	}
	return e.wins
}

// add lowers the envelope to a branch, touching only the arcs that it overlaps.
func (e *envelope) add(c curve, value float64, owner int) {
	first := len(e.arcs)
	for first > 0 && e.arcs[first-1].high > c.left() {
		first--
	}
	e.merged = e.merged[:0]
	next, at := first, c.left()
	if next < len(e.arcs) && e.arcs[next].low < at {
		e.emit(e.arcs[next], e.arcs[next].low, at)
	}
	for i := 1; i < len(c); i++ {
		a, b := c[i-1], c[i]
		if !(b.X > at) {
			continue
		}
		fresh := arc{interval{at, b.X}, value, a.Slope, (b.Slope - a.Slope) / (b.X - at), owner}
		value += (b.X - at) * (a.Slope + b.Slope) / 2
		for at < b.X {
			end := b.X
			switch {
			case next == len(e.arcs):
				e.emit(fresh, at, end)
			case e.arcs[next].low > at:
				end = min(end, e.arcs[next].low)
				e.emit(fresh, at, end)
			default:
				end = min(end, e.arcs[next].high)
				e.contest(e.arcs[next], fresh, at, end)
				if end == e.arcs[next].high {
					next++
				}
			}
			at = end
		}
	}
	if next < len(e.arcs) && e.arcs[next].low < at {
		e.emit(e.arcs[next], at, e.arcs[next].high)
		next++
	}
	e.arcs = slices.Replace(e.arcs, first, next, e.merged...)
}

// emit appends a part of an arc, joining it to the part before if there is one.
func (e *envelope) emit(a arc, low, high float64) {
	if !(low < high) {
		return
	}
	if n := len(e.merged) - 1; n >= 0 && low > a.low && e.merged[n].owner == a.owner && e.merged[n].high == low {
		e.merged[n].high = high
		return
	}
	e.merged = append(e.merged, a.part(low, high))
}

// contest emits the lower of two arcs on [low, high]. The holder keeps ties.
func (e *envelope) contest(holder, fresh arc, low, high float64) {
	h, f := holder.part(low, high), fresh.part(low, high)
	// The fresh arc lies c + b·d + a·d² above the holder at low+d.
	a, b, c := (f.curvature-h.curvature)/2, f.slope-h.slope, f.value-h.value
	first, second := -c/b, math.Inf(1)
	if a != 0 {
		q := -(b + math.Copysign(math.Sqrt(b*b-4*a*c), b)) / 2 // NaN if they never cross
		if first, second = c/q, q/a; first > second {
			first, second = second, first
		}
	}
	at := low
	for _, end := range [...]float64{low + first, low + second, high} {
		if !(end > at && end <= high) {
			continue
		}
		if d := (at+end)/2 - low; c+d*(b+a*d) < -e.costSlack {
			e.emit(fresh, at, end)
		} else {
			e.emit(holder, at, end)
		}
		at = end
	}
}
