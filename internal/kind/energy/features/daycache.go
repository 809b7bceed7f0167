package features

import "github.com/edgerule/edgerule/internal/data/series"

// dayCache holds the mean and the standard deviation of a series' latest days. From one day's plan to the next, only
// one day is new. It compares the values themselves, so revised history, filled gaps and capped spikes need no care.
type dayCache struct {
	// means and deviations start with the latest day.
	means, deviations [14]float64
	seen              []float64
}

// measure takes the values of up to 14 days.
func (c *dayCache) measure(values []float64) {
	days := len(values) / hoursPerDay
	fresh := days
	switch {
	case len(c.seen) != len(values):
	case series.SameBits(values[:len(values)-hoursPerDay], c.seen[hoursPerDay:]):
		fresh = 1
		copy(c.means[1:], c.means[:])
		copy(c.deviations[1:], c.deviations[:])
	case series.SameBits(values, c.seen):
		return
	}
	for back := range fresh {
		c.means[back], c.deviations[back] = dayMoments((*[hoursPerDay]float64)(values[(days-1-back)*hoursPerDay:]))
	}
	c.seen = append(c.seen[:0], values...)
}
