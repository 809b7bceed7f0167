package inventory

import (
	"math"
	"slices"
)

// gap is a run of periods without a sale or a sell-out, from the age start up to end.
type gap struct {
	start, end int
	// silent counts those of its periods in which the item should have sold, and zeros those of them with a figure of 0.
	silent, zeros int
}

// dropGaps forgets each run of periods without a sale that is too long to be chance: the item was out
// of the range then. If the run lasts until now, it still is.
func (p *profiler) dropGaps() {
	const leastSurprise = 7 // a chance of one in 1100
	selling, weekdays := p.sellingPeriods()
	zeros := 0
	for age, demand := range p.demand {
		if demand == 0 && p.isSilent(age, &weekdays) {
			zeros++
		}
	}
	p.known = selling + zeros
	for start := 0; start < len(p.demand); {
		g := p.gapAt(start, &weekdays)
		start = g.end + 1
		long := g.end-g.start >= p.shortestGap
		if !long && g.start > 0 {
			continue
		}
		// The chance that no sale falls into the run, if the sales were spread over the periods at random.
		others := p.known - g.zeros
		surprise := logChoose(others+g.silent, selling) - logChoose(others, selling)
		if g.start == 0 {
			p.silence = g.end
			p.surprise = surprise
		} else if g.end < len(p.demand) && surprise > 0 {
			surprise -= math.Log(float64(selling)) // it could have come after any sale
		}
		// An item that sells several units at a time was not yet in the range during a long wait for its first sale.
		isLaunch := g.start > 0 && g.end == len(p.demand) && g.silent > 3*g.start && p.sellsSeveral()
		if long && (surprise > leastSurprise || isLaunch) {
			p.dead = p.dead || g.start == 0
			for age := g.start; age < g.end; age++ {
				p.demand[age] = math.NaN()
			}
		}
	}
}

// sellingPeriods counts the periods with a sale, and says on which days of the cycle the item is offered.
func (p *profiler) sellingPeriods() (count int, weekdays [7]bool) {
	for age, demand := range p.demand {
		if demand > 0 {
			weekdays[age%p.cycle] = true
			count++
		}
	}
	if count < p.cycle { // too few to tell
		weekdays = [7]bool{true, true, true, true, true, true, true}
	}
	return count, weekdays
}

// isSilent reports whether the item did not sell in a period in which it could have.
func (p *profiler) isSilent(age int, weekdays *[7]bool) bool {
	return p.traded[age] && weekdays[age%p.cycle] && !p.holidays[age] && !p.soldOut[age] && !(p.demand[age] > 0)
}

func (p *profiler) gapAt(start int, weekdays *[7]bool) gap {
	g := gap{start: start, end: start}
	for ; g.end < len(p.demand) && !(p.demand[g.end] > 0) && !p.soldOut[g.end]; g.end++ {
		if !p.isSilent(g.end, weekdays) {
			continue
		}
		g.silent++
		if p.demand[g.end] == 0 {
			g.zeros++
		}
	}
	return g
}

// sellsSeveral reports whether any period sold more than a slow seller ever does.
func (p *profiler) sellsSeveral() bool {
	const severalUnits = 5
	return slices.ContainsFunc(p.sold, func(sold float64) bool { return sold >= severalUnits })
}

func logChoose(n, k int) float64 {
	all, _ := math.Lgamma(float64(n + 1))
	chosen, _ := math.Lgamma(float64(k + 1))
	rest, _ := math.Lgamma(float64(n - k + 1))
	return all - chosen - rest
}
