package features

import (
	"math"

	"github.com/edgerule/edgerule/internal/data/series"
)

const (
	loadDays, meanDays, latestDays = 28, 14, 4
	// A deviation starts as guessedShare of the mean, which counts as guessedDays of readings.
	guessedShare, guessedDays = 0.5, 2
)

// dayProfiles is a measured power over the past days, summed up by the time of day.
// A cell is counted from the one that is being decided, 0, so the past is negative.
type dayProfiles struct {
	days, perDay int
	// values holds the past days and cell 0 in W, with NaN for a gap.
	values []float64
	cells  []dayCell

	// weekCell is cell 0's place in the week, from Sunday's midnight. Trust is the share of the
	// difference between workdays and weekends that is not noise, and explained its share of the variance.
	weekCell         int
	trust, explained float64
}

// dayCell is one time of day. Mean, deviation and highest are over meanDays, and smooth takes in the hours around.
type dayCell struct {
	mean, deviation, highest, smooth float64
	yesterday, latestDays, allDays   float64
	// byType is the difference from mean on workdays, and at weekends.
	byType [2]float64
}

func newDayProfiles(days, perDay int) dayProfiles {
	return dayProfiles{days: days, perDay: perDay, values: make([]float64, days*perDay+1), cells: make([]dayCell, perDay)}
}

// read reports whether the series has any value.
func (p *dayProfiles) read(view series.View, power Power, edges []int64) bool {
	missing := view.Read(p.values, power.Name, edges)
	for at := range p.values {
		p.values[at] *= power.Watts
	}
	return missing < len(p.values)
}

func (p *dayProfiles) value(at int) float64 { return p.values[len(p.values)-1+at] }

func (p *dayProfiles) cell(at int) *dayCell { return &p.cells[(at+p.days*p.perDay)%p.perDay] }

// silent reports whether the series has had no reading for more than an hour.
func (p *dayProfiles) silent(power Power) bool {
	latest := p.values[len(p.values)-2-p.perDay/hoursPerDay:]
	return power.Name != "" && countGaps(latest) == len(latest)
}

// summarise fills the cells. One without a reading gets the mean of all readings if level, and else 0.
func (p *dayProfiles) summarise(level bool) {
	var anyTime tally
	for _, value := range p.values {
		anyTime.add(value)
	}
	unseen := 0.0
	if level {
		unseen = anyTime.mean(0)
	}
	for k := range p.cells {
		var days, latest, fortnight tally
		var squares, highest float64
		for back := 1; back <= p.days; back++ {
			value := p.value(k - back*p.perDay)
			days.add(value)
			if back <= meanDays && !math.IsNaN(value) {
				fortnight, squares = days, squares+value*value
				if value > highest {
					highest = value
				}
			}
			if back == latestDays {
				latest = days
			}
		}
		c := &p.cells[k]
		c.allDays = days.mean(unseen)
		c.mean = fortnight.mean(c.allDays)
		c.latestDays = latest.mean(c.mean)
		c.highest = max(highest, c.mean)
		c.yesterday = p.value(k - p.perDay)
		if math.IsNaN(c.yesterday) {
			c.yesterday = c.mean
		}
		guessed := guessedShare * c.mean
		c.deviation = math.Sqrt(max(0, squares-fortnight.count*c.mean*c.mean+guessedDays*guessed*guessed) / (fortnight.count + guessedDays))
	}
	reach := p.perDay / hoursPerDay
	for k := range p.cells {
		total := 0.0
		for near := k - reach; near <= k+reach; near++ {
			total += p.cell(near).mean
		}
		p.cells[k].smooth = total / float64(2*reach+1)
	}
}

// size returns the mean absolute power over a day.
func (p *dayProfiles) size() (watts float64) {
	for k := range p.cells {
		watts += math.Abs(p.cells[k].mean)
	}
	return watts / float64(p.perDay)
}

// typeOf returns 1 for a cell at a weekend, and else 0.
func (p *dayProfiles) typeOf(at int) int {
	weekday := (p.weekCell + at + 7*p.days*p.perDay) / p.perDay % 7
	if weekday == 0 || weekday == 6 {
		return 1
	}
	return 0
}

// splitWeek measures how weekends differ from workdays. An office's differ wholly, and a home's may not at all.
func (p *dayProfiles) splitWeek(weekCell int) {
	p.weekCell = weekCell
	var between, within, freedom, compared float64
	for k := range p.cells {
		var types [2]tally
		squares := 0.0
		weekday := (weekCell + k) / p.perDay % 7
		for back := 1; back <= p.days; back++ {
			weekday = (weekday + 6) % 7
			value := p.value(k - back*p.perDay)
			if !math.IsNaN(value) {
				types[1-min(1, weekday%6)].add(value)
				squares += value * value
			}
		}
		c := &p.cells[k]
		c.byType = [2]float64{types[0].mean(c.allDays) - c.allDays, types[1].mean(c.allDays) - c.allDays}
		count := types[0].count + types[1].count
		if types[0].count > 0 && types[1].count > 0 {
			apart := types[0].count*c.byType[0]*c.byType[0] + types[1].count*c.byType[1]*c.byType[1]
			between += apart
			within = within + squares - count*c.allDays*c.allDays - apart
			freedom, compared = freedom+count-2, compared+1
		}
	}
	p.trust, p.explained = 0, 0
	if freedom > 0 && between > 0 {
		// Even without a real difference, noise separates the two means by this much.
		p.trust = min(max(0, 1-compared*within/freedom/between), 1)
		p.explained = min(1, p.trust*between/(between+max(0, within)))
	}
}

func (p *dayProfiles) dayType(at int) float64 { return p.trust * p.cell(at).byType[p.typeOf(at)] }

// sameWeekday returns how far a cell's readings on its own weekday lay from usual, counting a missing one as usual.
func (p *dayProfiles) sameWeekday(at int, usual float64) (difference float64) {
	for weeks := 1; weeks <= p.days/7; weeks++ {
		value := p.value(at - weeks*7*p.perDay)
		if !math.IsNaN(value) {
			difference += value - usual
		}
	}
	return difference / float64(p.days/7)
}

// miss is the mean difference of the latest readings from what was usual for them, and the mean of the latter.
type miss struct{ meanW, usualW float64 }

// share returns the miss as a share of the usual, which counts as at least leastW.
func (m miss) share(leastW float64) float64 {
	return min(max(m.meanW/(math.Abs(m.usualW)+leastW), -1), 2)
}

// miss weighs the past day's readings by their age. Cell 0 counts if it is known, and a gap counts as usual.
func (p *dayProfiles) miss(usual func(at int) float64, halfLifeHours float64) (m miss) {
	newest := 0
	kept := math.Exp2(-hoursPerDay / float64(p.perDay) / halfLifeHours)
	if math.IsNaN(p.value(0)) {
		newest = -1
	}
	for at, weight := newest, 1-kept; at > -p.perDay && weight > 1e-3; at, weight = at-1, weight*kept {
		expected := usual(at)
		m.usualW += weight * expected
		if !math.IsNaN(p.value(at)) {
			m.meanW += weight * (p.value(at) - expected)
		}
	}
	return m
}

// tally is a mean that skips NaNs.
type tally struct{ sum, count float64 }

func (t *tally) add(value float64) {
	if !math.IsNaN(value) {
		t.sum, t.count = t.sum+value, t.count+1
	}
}

func (t *tally) mean(otherwise float64) float64 {
	if t.count == 0 {
		return otherwise
	}
	return t.sum / t.count
}
