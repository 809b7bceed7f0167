package inventory

import "math"

// estimateSellOuts replaces the sales of each period that sold out by the demand to expect, given that it was
// at least those sales. Demand is taken as normal around the level of the nearby periods. That level and the
// estimates depend on each other, so it takes a few rounds.
func (p *profiler) estimateSellOuts(item *Item) {
	// The more of the sales are hidden, the more slowly the rounds converge.
	share := 0.0
	for age, soldOut := range p.soldOut {
		if soldOut && p.demand[age] > 0 {
			share += 1 / float64(max(1, p.known))
		}
	}
	rounds := 5 + int(40*min(1, share*share*share))
	rounding := 0.0
	if item.SoldInUnits() {
		rounding = 0.5 // a whole number stands for all that round to it
	}
	p.raiseSellOuts()
	hidden := 0.0 // the variance that the estimates lack
	for range rounds {
		levels := p.localLevels()
		squares, expected := hidden, 0.0
		for age, demand := range p.demand {
			if demand >= 0 {
				mean := levels[age] * p.usual[age]
				squares += (demand - mean) * (demand - mean)
				expected += mean
			}
		}
		hidden = 0
		for age, soldOut := range p.soldOut {
			if !soldOut || !(p.demand[age] > 0) {
				continue
			}
			least := min(p.sold[age], p.demand[age])
			mean := levels[age] * p.usual[age]
			deviation := max(math.Sqrt(squares/expected*mean), 0.05*least)
			bound := min(5, (least-rounding-mean)/deviation)
			hazard := math.Sqrt(2/math.Pi) * math.Exp(-bound*bound/2) / math.Erfc(bound/math.Sqrt2)
			p.demand[age] = max(least, mean+deviation*hazard)
			hidden += deviation * deviation * max(0, 1+bound*hazard-hazard*hazard)
		}
		p.fitWeekdays()
	}
}

// localLevels returns the level around each period: a mean whose weights fall off to both sides.
func (p *profiler) localLevels() []float64 {
	keep := 1 - 1/float64(p.shortestShift)
	var older [2][200]float64
	var demand, usual float64
	for age := len(p.demand) - 1; age >= 0; age-- {
		demand *= keep
		usual *= keep
		older[0][age] = demand
		older[1][age] = usual
		if p.demand[age] >= 0 {
			demand += p.demand[age]
			usual += p.usual[age]
		}
	}
	demand, usual = 0, 0
	for age := range p.demand {
		demand *= keep
		usual *= keep
		if p.demand[age] >= 0 {
			demand += p.demand[age]
			usual += p.usual[age]
		}
		p.scratch[age] = (demand + older[0][age]) / (usual + older[1][age] + 1e-12)
	}
	return p.scratch
}

// raiseSellOuts starts each period that sold out at no less than the level of those that did not.
func (p *profiler) raiseSellOuts() {
	var total, usual float64
	for age, demand := range p.demand {
		if demand >= 0 && !p.soldOut[age] {
			total += demand
			usual += p.usual[age]
		}
	}
	for age, demand := range p.demand {
		if demand > 0 && p.soldOut[age] && usual > 0 {
			p.demand[age] = max(demand, total/usual*p.usual[age])
		}
	}
}
