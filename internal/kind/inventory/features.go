package inventory

import (
	"math"
	"time"

	"github.com/edgerule/edgerule/internal/rule/recipe"
)

const (
	commonFeatures   = 3
	salesFeatures    = commonFeatures + meanCount + 19
	calendarFeatures = 16
	// typicalNoise is a usual ratio of an item's noise to its level. It keeps the features near 1 in size.
	typicalNoise = 0.3
	// largestFeature is how many scales from its center a past period is believed.
	largestFeature = 6
)

// recentSales says how an item's latest demand stood to what was usual, as a share of that: 0.1 is a tenth more.
type recentSales struct {
	last, beforeLast float64
	means            [meanCount]float64
	// noise is the recent mean deviation over the item's usual one, less 1.
	noise float64
	// weight is how much the item says about a change that all items share.
	weight float64
}

// change returns how far the demand of every step-th period, from the age first up to end, was above what was usual.
// Unknown periods count as usual ones, with less weight.
func (p *profiler) change(first, end, step int) float64 {
	var excess, usual float64
	for age := first; age < min(end, len(p.demand)); age += step {
		if p.demand[age] >= 0 {
			excess += p.demand[age] - p.profile.level*p.usual[age]
			usual += p.usual[age]
		} else {
			usual += 0.1
		}
	}
	return excess / (p.profile.level * (usual + 0.1))
}

func (p *profiler) recent() recentSales {
	recent := recentSales{last: p.change(0, 1, 1), beforeLast: p.change(1, 2, 1), weight: min(5, p.profile.level/p.noise)}
	for k, length := range p.means {
		recent.means[k] = p.change(0, length, 1)
	}
	level := p.profile.level * (1 + recent.means[3])
	deviations, weights := p.noise, 1.0
	for age, demand := range p.demand[:p.means[3]] {
		if demand >= 0 {
			deviations += math.Abs(demand - level*p.usual[age])
			weights += math.Sqrt(p.usual[age])
		}
	}
	recent.noise = deviations/weights/p.noise - 1
	return recent
}

// commonChange is the mean of several items' recent changes.
type commonChange struct {
	sums   [commonFeatures]float64
	weight float64
}

func (c *commonChange) add(recent *recentSales) {
	weight := recent.weight * recent.weight
	for k, change := range [commonFeatures]float64{recent.last, recent.means[1], recent.means[3]} {
		c.sums[k] += weight * min(change, 3)
	}
	c.weight += weight
}

// write multiplies a row's first features, which writeSalesFeatures has set to the size of a change of 100 %.
func (c *commonChange) write(row []float32) {
	for k, sum := range c.sums {
		row[k] = bounded(float64(row[k]) * sum / c.weight)
	}
}

// groupByKeys gives each value of each key a change of its own.
func (r *ForecastReader) groupByKeys() {
	for _, key := range r.catalog.Keys {
		places := map[string]int{}
		for j := range r.keys {
			value := Fold(r.catalog.Items[j].Labels[Fold(key)])
			_, known := places[value]
			if !known {
				places[value] = len(r.keyChanges)
				r.keyChanges = append(r.keyChanges, commonChange{})
			}
			r.keys[j].changes = append(r.keys[j].changes, places[value])
		}
	}
}

// writeChanges completes a row of item j with the change of all items, and at its end with those of its keys.
func (r *ForecastReader) writeChanges(row []float32, j int, common *commonChange) {
	for k, place := range r.keys[j].changes {
		features := row[len(row)-commonFeatures*(k+1):]
		copy(features, row[:commonFeatures])
		r.keyChanges[place].write(features)
	}
	common.write(row)
}

func bounded(feature float64) float32 {
	if feature > largestFeature {
		return largestFeature
	}
	if feature < -largestFeature {
		return -largestFeature
	}
	return float32(feature)
}

// ageOf returns the age of the latest past period that has the same place in the cycle as one ahead.
func (p *profiler) ageOf(ahead int) int { return p.cycle - 1 - ahead%p.cycle }

// weekdayFactor returns the factor of a weekday, given a period ahead.
func (p *profiler) weekdayFactor(weekday time.Weekday, ahead int, future *futurePeriod) float64 {
	return p.weekday[p.ageOf(ahead+7+int(weekday-future.date.Weekday()))]
}

// writeSalesFeatures writes what the item's own sales say about a period ahead. It returns the demand that is
// usual for that period, and the scale of its errors. The features are in units of that scale.
func (p *profiler) writeSalesFeatures(row []float32, recent *recentSales, ahead int, future *futurePeriod) (center, scale float64) {
	same := p.ageOf(ahead)
	usual := p.weekday[same] * future.season
	level := p.profile.level
	center = level * usual
	scale = (p.noise + 0.05*level) * math.Sqrt(usual+0.02)
	// The latest periods say less about one that is further ahead.
	whole := center / scale
	fading := 1 / math.Sqrt(float64(1+ahead))

	var asSunday, asHoliday, asSaturday, yearAgo float64
	if future.holidays[2] {
		asSunday = p.weekdayFactor(time.Sunday, ahead, future) - usual
		asHoliday = asSunday
		if isNumber(p.holiday) {
			asHoliday = p.holiday - usual
		}
	} else if future.holidays[3] && usual > 0.1 {
		asSaturday = p.weekdayFactor(time.Saturday, ahead, future) - usual
	}
	sameLast, sameFour, sameEight := p.change(same, same+1, 1), p.change(same, 4*7, 7), p.change(same, 8*7, 7)
	if p.cycle == 1 {
		age := int(p.catalog.Calendar.PerYear()) - 1 - ahead%int(p.catalog.Calendar.PerYear()-1)
		around := p.change(max(0, age-p.means[3]), age+p.means[3]+1, 1)
		sameLast = p.change(age, age+1, 1) - around
		sameFour = p.change(age-1, age+2, 1) - around
		sameEight = p.change(max(0, age-p.means[1]), age+p.means[1]+1, 1) - around
		// How the demand went on a year ago, from the periods that match the latest ones.
		yearAgo = sameEight + around - p.change(age+ahead+1, age+ahead+1+p.means[2], 1)
	}
	changes := [...]float64{
		recent.last * fading, recent.beforeLast * fading, recent.means[1] * (1 - fading),
		sameLast, sameFour, sameEight, yearAgo,
	}
	for k := range commonFeatures {
		row[k] = float32(whole)
	}
	row = row[commonFeatures:]
	for k, change := range recent.means {
		row[k] = bounded(whole * change)
	}
	row = row[meanCount:]
	for k, change := range changes {
		row[k] = bounded(whole * change)
	}
	others := [salesFeatures - commonFeatures - meanCount - len(changes)]float64{
		asSunday * level / scale / 3, asHoliday * level / scale / 3, asSaturday * level / scale,
		whole*typicalNoise - 1, 2 * recent.noise, 2 * p.zeroShare, min(p.surprise, 8) / 2, 1 - fading,
		2 / math.Sqrt(float64(1+p.known)), 2 / math.Sqrt(1+level) * p.zeroShare, min(usual, 3) - 1, 2 * max(0, 0.5-usual),
	}
	for k, feature := range others {
		row[len(changes)+k] = bounded(feature)
	}
	// A short training leaves the weights near 0, so the center itself leans on the recent sales. A long one can undo that.
	return center * (1 + 0.2*recent.means[2] + 0.3*recent.means[3] + 0.4*recent.means[4]), scale
}

// writeCalendarFeatures writes what the date says about a period's demand.
func (r *ForecastReader) writeCalendarFeatures(row []float32, future *futurePeriod) {
	// Rare flags need a larger step to weigh as much as a number. Other years' sales get a small one, since few years show them.
	const rareFlag, seasonStep = 3, 2
	row[0] = bounded(seasonStep * future.seasonChange)
	row[1] = bounded(seasonStep * future.nearSeasonChange)
	if !r.catalog.Calendar.Daily() {
		return
	}
	_, month, day := future.date.Date()
	row[2] = float32(day-16) / 16 // wages come at the turn of the month
	if month == time.December && (day == 24 || day == 31) {
		row[3] = rareFlag
	}
	row = row[4:]
	for k, holiday := range future.holidays {
		if holiday {
			row[k] = rareFlag
		}
	}
	row = row[len(future.holidays):]
	for weekday := range 7 {
		row[weekday] = 0.7 * recipe.OneHot(weekday == int(future.date.Weekday()), 7)
	}
}
