package features

import (
	"math"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
)

const baseDays = 7

// basePrices is what a real-time price is expected to be before it moves: the day-ahead price, or
// else each hour's median of the past days. Its prices are for each MWh. It changes only a few times a day.
type basePrices struct {
	recipe   *StoredValue
	midnight time.Time
	edges    []int64

	price, dayAhead hours
	hasDayAhead     bool
	// seen holds the hours from which the fields below were made.
	seen, reading []float64

	// hourly has the base of the past week, today and tomorrow.
	hourly [(baseDays + 2) * hoursPerDay]float64
	// centre is today's mean base. Scale is how far prices usually lie from it.
	centre, scale float64

	slotEdges []int64
	slots     []float64
}

func newBasePrices(r *StoredValue) basePrices {
	slots := hoursPerWeek * r.SlotsPerHour
	return basePrices{recipe: r, edges: make([]int64, origin+2*hoursPerDay+1), slotEdges: make([]int64, slots+1), slots: make([]float64, slots)}
}

// at returns the base of an hour, counted from today's midnight.
func (b *basePrices) at(hour int) float64 {
	return b.hourly[min(hoursPerWeek+hour, len(b.hourly)-1)]
}

// read brings the base up to date. It reports whether there are past prices, and whether the base has changed.
func (b *basePrices) read(view series.View) (found, changed bool) {
	midnight := series.Midnight(view.Moment(), 0)
	if !midnight.Equal(b.midnight) {
		b.midnight = midnight
		b.seen = b.seen[:0]
		series.GridEdges(b.edges, midnight, -pastDays, time.Hour)
	}
	if !b.price.read(view.Earlier(midnight), b.recipe.Price, b.edges, baseDays) {
		return false, false
	}
	b.reading = append(b.reading[:0], b.price.values[origin-hoursPerWeek:origin]...)
	b.hasDayAhead = b.recipe.DayAhead != "" && b.dayAhead.read(view, b.recipe.DayAhead, b.edges, baseDays)
	if b.hasDayAhead {
		b.reading = append(b.reading, b.dayAhead.values[origin-hoursPerWeek:]...)
	}
	if slices.Equal(b.reading, b.seen) {
		return true, false
	}
	b.seen = append(b.seen[:0], b.reading...)
	b.setHourly()
	b.measure(view)
	return true, true
}

func (b *basePrices) setHourly() {
	if b.hasDayAhead {
		copy(b.hourly[:], b.dayAhead.values[origin-hoursPerWeek:])
	} else {
		b.repeatMedians()
	}
	for i := range b.hourly {
		b.hourly[i] *= b.recipe.PerMWh
	}
}

func (b *basePrices) repeatMedians() {
	var days [baseDays]float64
	for hour := range hoursPerDay {
		for back := range b.recipe.MedianDays {
			days[back] = b.price.values[b.price.dayEnd()-(back+1)*hoursPerDay+hour]
		}
		usual := median(days[:b.recipe.MedianDays])
		for at := hour; at < len(b.hourly); at += hoursPerDay {
			b.hourly[at] = usual
		}
	}
}

func median(values []float64) float64 {
	slices.Sort(values)
	return (values[len(values)/2] + values[(len(values)-1)/2]) / 2
}

// measure sets the centre and the scale. The scale is half the past week's mean miss of the base, and half the spread of today's base.
func (b *basePrices) measure(view series.View) {
	// leastScale keeps a flat week from dividing by 0. spikeFactor keeps one spike from setting the scale for a week.
	const leastScale, spikeFactor = 1, 3
	perHour := b.recipe.SlotsPerHour
	series.GridEdges(b.slotEdges, b.midnight, -baseDays, time.Hour/time.Duration(perHour))
	view.Read(b.slots, b.recipe.Price, b.slotEdges)
	for slot, price := range b.slots {
		if math.IsNaN(price) {
			price = b.price.values[origin-hoursPerWeek+slot/perHour]
		}
		b.slots[slot] = price*b.recipe.PerMWh - b.hourly[slot/perHour]
	}
	usualMiss := 0.0
	for day := range baseDays {
		slots := b.slots[day*hoursPerDay*perHour:][:hoursPerDay*perHour]
		usualMiss += meanSize(slots, spikeFactor*meanSize(slots, math.Inf(1))) / baseDays
	}
	var spread float64
	b.centre, spread = dayMoments((*[hoursPerDay]float64)(b.hourly[hoursPerWeek:]))
	b.scale = (usualMiss+spread)/2 + leastScale
}

// meanSize returns the mean absolute value, where none counts for more than limit.
func meanSize(values []float64, limit float64) float64 {
	total := 0.0
	for _, value := range values {
		total += min(math.Abs(value), limit)
	}
	return total / float64(len(values))
}
