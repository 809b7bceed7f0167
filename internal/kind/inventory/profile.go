package inventory

import (
	"math"
	"slices"
)

// timescale says, in periods, how much of the past a forecast reads.
type timescale struct {
	// history is all that is read, and level the part whose mean is the level.
	history, level int
	// cycle is the length of the pattern that repeats: the days of a week.
	cycle int
	// shortestShift is the least that a new level must have lasted, and shortestGap the least that sales must have stopped for.
	shortestShift, shortestGap int
	// shiftScore is by how many standard errors a new level must differ. A few good weeks or months often pass again.
	shiftScore float64
	// settled is how long a new level takes to count in full. Without it, one counts at once, and only by shiftScore.
	settled int
	// means are the lengths of the recent means that are features.
	means [meanCount]int
}

const meanCount = 6

func (c Calendar) timescale() timescale {
	switch c.Period {
	case Week:
		return timescale{history: 110, level: 52, cycle: 1, shortestShift: 4, shortestGap: 4, settled: 5, shiftScore: 7, means: [...]int{3, 4, 8, 13, 26, 110}}
	case Month:
		return timescale{history: 38, level: 12, cycle: 1, shortestShift: 2, shortestGap: 2, settled: 2, shiftScore: 7, means: [...]int{3, 4, 6, 9, 24, 38}}
	}
	return timescale{history: 182, level: 182, cycle: 7, shortestShift: 14, shortestGap: 7, settled: 35, shiftScore: 4, means: [...]int{3, 7, 14, 28, 56, 91}}
}

// History returns how many periods of sales a Forecast reads.
func (c Calendar) History() int { return c.timescale().history }

// profile sums up an item's past sales. Its level and noise are in units, and all else is relative to them,
// so that twice the sales give the same features and twice the forecast.
type profile struct {
	// level is the demand of a usual period, and noise a period's mean deviation from what is usual for it.
	level, noise float64
	// weekday multiplies the level, by age modulo the cycle, and holiday does so on holidays. That is NaN if none was seen.
	weekday [7]float64
	holiday float64
	// known counts the periods that were used, and zeroShare is the share of the recent ones without a sale.
	known     int
	zeroShare float64
	// silence counts the latest periods without a sale, and surprise is minus the logarithm of their chance.
	silence  int
	surprise float64
	// dead says that the item has left the range.
	dead bool
}

// profiler cleans one item's past sales at a time, and sums them up.
type profiler struct {
	pastSales
	timescale
	// By age: whether any item has sales, whether it is a holiday, and the season's factor.
	traded, holidays []bool
	season           []float64

	profile
	// By age: the estimated demand or NaN, and the product of the weekday's and the season's factors.
	demand, usual []float64
	scratch       []float64
}

func newProfiler(c *Catalog) *profiler {
	scale := c.Calendar.timescale()
	n := scale.history
	return &profiler{
		pastSales: newPastSales(c, n), timescale: scale, traded: make([]bool, n), holidays: make([]bool, n), season: make([]float64, n),
		demand: make([]float64, n), usual: make([]float64, n), scratch: make([]float64, n),
	}
}

// sumUp sets the profile and the demand from the sales that were read. Without any sale the level is 0.
func (p *profiler) sumUp(item *Item) {
	p.profile = profile{holiday: math.NaN(), weekday: [7]float64{1, 1, 1, 1, 1, 1, 1}}
	copy(p.demand, p.sold)
	for age, soldOut := range p.soldOut {
		if soldOut && p.sold[age] == 0 {
			p.demand[age] = math.NaN() // an empty shelf says nothing of the demand
		}
	}
	p.dropGaps()
	for age, holiday := range p.holidays {
		if holiday && p.sold[age] >= 0 && p.known > 2*p.cycle {
			p.demand[age] = math.NaN()
		}
	}
	copy(p.usual, p.season)
	p.capSpikes(1.5)
	p.fitWeekdays()
	p.capSpikes(1.25)
	if slices.Contains(p.soldOut, true) {
		p.estimateSellOuts(item)
	}
	p.fitWeekdays()
	for range 3 {
		if !p.followShift() {
			break
		}
	}
	p.measure()
}

// capSpikes holds each period to a margin above the third highest, both relative to what is usual for them.
// So a catering day or two count for little, and a lasting rise counts in full.
func (p *profiler) capSpikes(margin float64) {
	const leastUsual = 0.2
	var highest [3]float64
	selling := 0
	for age, demand := range p.demand {
		if !(demand > 0) {
			continue
		}
		selling++
		ratio := demand / max(leastUsual, p.usual[age])
		for k := 0; ratio > highest[2] && k < len(highest); k++ {
			if ratio > highest[k] {
				ratio, highest[k] = highest[k], ratio
			}
		}
	}
	most := margin * highest[min(2, selling/2)]
	for age, demand := range p.demand {
		if demand > most*p.usual[age] {
			p.demand[age] = min(demand, most*max(leastUsual, p.usual[age]))
		}
	}
}

// fitWeekdays sets each weekday's factor, shrunk towards 1 as far as the weekdays differ by chance.
func (p *profiler) fitWeekdays() {
	if p.cycle == 1 {
		return
	}
	var sums, counts [7]float64
	var total, count, squares float64
	for age, demand := range p.demand {
		if demand >= 0 {
			sums[age%7] += demand
			counts[age%7]++
			total += demand
			count++
			squares += demand * demand
		}
	}
	if total == 0 || count < 10 {
		return
	}
	mean := total / count
	between := 0.0
	for day, sum := range sums {
		between += sum * sum / max(1, counts[day])
	}
	within := (squares - between) / (count - 7)
	between = (between - total*mean) / 6
	trust := max(0, 1-within/max(between, 1e-12*mean*mean))
	for day, sum := range sums {
		p.weekday[day] = 1
		if counts[day] > 0 {
			p.weekday[day] += trust * (sum/counts[day]/mean - 1)
		}
	}
	for age := range p.usual {
		p.usual[age] = p.season[age] * p.weekday[age%7]
	}
}

// measure sets the level, the noise and what else is read from the cleaned demand.
func (p *profiler) measure() {
	var total, usual, zeros float64
	p.known = 0
	for age, demand := range p.demand {
		if !(demand >= 0) {
			continue
		}
		if age >= p.timescale.level && p.known >= p.timescale.level/2 && total > 0 {
			break
		}
		total += demand
		usual += p.usual[age]
		p.known++
		if demand == 0 {
			zeros++
		}
	}
	if total == 0 || usual == 0 {
		return
	}
	level := total / usual
	// Three periods of a typical noise steady that of an item with few sales.
	deviations, weights := 3*0.3*level, 3.0
	var holidayTotal, holidays float64
	for age, demand := range p.demand {
		if demand >= 0 {
			deviations += math.Abs(demand - level*p.usual[age])
			weights += math.Sqrt(p.usual[age])
		}
	}
	levels := p.localLevels()
	for age, holiday := range p.holidays {
		if holiday && p.sold[age] >= 0 && levels[age] > 0 {
			holidayTotal += min(3, p.sold[age]/levels[age])
			holidays++
		}
	}
	p.profile.level = level
	p.noise = deviations / weights
	p.zeroShare = zeros / float64(p.known)
	p.holiday = holidayTotal / holidays
}

// startAt gives an item without sales a steady rate.
func (p *profiler) startAt(rate float64) {
	p.profile = profile{level: rate, noise: max(0.25*rate, min(2*rate, 0.8*math.Sqrt(rate))), holiday: math.NaN(), zeroShare: math.Exp(-rate)}
	p.weekday = [7]float64{1, 1, 1, 1, 1, 1, 1}
	p.known = p.timescale.level
	for age := range p.demand {
		p.demand[age] = math.NaN()
	}
}
