package inventory

import "math"

// leastShiftRatio is the factor by which a level must change to count as a new one. The network follows smaller changes.
const leastShiftRatio = 1.5

// followShift looks for a lasting change of the level, and rescales the sales before it to the level after it.
// The features are then those of an item that has always sold at the new level. It reports whether there was one.
func (p *profiler) followShift() bool {
	var total, totalUsual, steps, stepsDemand float64
	count, last := 0, -1
	for age, demand := range p.demand {
		if !(demand >= 0 && p.usual[age] > 0) {
			continue
		}
		total += demand
		totalUsual += p.usual[age]
		count++
		// The noise is measured between neighbours, which a shift hardly moves.
		if last >= 0 && demand+p.demand[last] > 0 {
			share := p.usual[age] / (p.usual[age] + p.usual[last])
			miss := demand - share*(demand+p.demand[last])
			steps += miss * miss
			stepsDemand += share * (1 - share) * (demand + p.demand[last])
		}
		last = age
	}
	if total == 0 {
		return false
	}
	dispersion := steps / (stepsDemand + 1e-12)
	best, bestAge, bestRatio := 0.0, 0, 0.0
	var recent, recentUsual float64
	seen := 0
	for age, demand := range p.demand {
		if !(demand >= 0 && p.usual[age] > 0) {
			continue
		}
		recent += demand
		recentUsual += p.usual[age]
		seen++
		if age+1 < p.shortestShift || 2*seen < p.shortestShift || count-seen < p.shortestShift/2 || recent == 0 || total-recent < 1e-9*total {
			continue
		}
		share := recentUsual / totalUsual
		miss := recent - share*total
		score := miss * miss / (total * share * (1 - share))
		if score <= best {
			continue
		}
		ratio := recent / (total - recent) * (1 - share) / share
		isStrong := score > p.shiftScore*p.shiftScore*dispersion && max(ratio, 1/ratio) > leastShiftRatio
		if isStrong || p.isClearShift(age, score, ratio, dispersion) {
			best, bestAge, bestRatio = score, age, ratio
		}
	}
	if bestRatio == 0 {
		return false
	}
	bestRatio = p.lastingRatio(bestRatio, bestAge+1)
	for age := bestAge + 1; age < len(p.demand); age++ {
		p.demand[age] *= bestRatio
	}
	return true
}

// isClearShift reports whether the periods up to an age show a shift in an item that was steady before. Its score
// is in units of the demand, as is the dispersion between neighbours. A shift that builds up slowly is left to the network.
func (p *profiler) isClearShift(age int, score, ratio, dispersion float64) bool {
	const leastRatio, clearScore = 1.7, 4
	if p.settled == 0 || p.cycle > 1 || age+1 < p.settled || max(ratio, 1/ratio) < leastRatio {
		return false
	}
	least := clearScore * clearScore * float64(age+1) / float64(p.settled)
	return score > least*dispersion && score > least*p.spellDispersion(age+1)
}

// spellDispersion returns the variance over the mean of the sales in spells of p.settled periods, from an age back.
// It is above that of single periods for an item whose good and bad spells have come and gone.
func (p *profiler) spellDispersion(from int) float64 {
	var total, usual float64
	for age := from; age < len(p.demand); age++ {
		if p.demand[age] >= 0 {
			total += p.demand[age]
			usual += p.usual[age]
		}
	}
	var squares, expected float64
	for start := from; start+p.settled <= len(p.demand); start++ {
		miss := 0.0
		for age := start; age < start+p.settled; age++ {
			if p.demand[age] >= 0 {
				miss += p.demand[age] - total/usual*p.usual[age]
				expected += total / usual * p.usual[age]
			}
		}
		squares += miss * miss
	}
	return squares / (expected + 1e-12)
}

// lastingRatio returns the part of a shift that counts after so many days. A young one is often a promotion or a
// spell of weather, so up to a factor of 2 is left to the network, which has learnt how much of that passes again.
func (p *profiler) lastingRatio(ratio float64, days int) float64 {
	if p.cycle == 1 || days >= p.settled {
		return ratio
	}
	left := math.Exp2(float64(p.settled-days) / float64(p.settled-p.shortestShift))
	return ratio / max(1/left, min(left, ratio))
}
