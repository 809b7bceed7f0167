package series

import (
	"math"
	"time"
)

const (
	// A total that falls below this share of the last has been reset.
	resetShare = 0.9
	// A total is held back if it makes the power this many times the last.
	surge = 2
	// witnesses is how many later totals are awaited to judge one that is held back.
	witnesses = 3
	// A total that nothing confirms is believed up to this multiple of the highest power so far.
	headroom = 10
	// One that later totals confirm is believed up to this multiple. Beyond it, the meter was replaced.
	confirmedHeadroom = 100
)

type reading struct {
	at    time.Time
	total float64
}

func (r reading) powerSince(earlier reading) float64 {
	return (r.total - earlier.total) / (secondsBetween(earlier.at, r.at) / hourSeconds)
}

// secondsBetween takes a fraction of the time of Time.Sub.
func secondsBetween(from, to time.Time) float64 {
	return float64(to.Unix()-from.Unix()) + float64(to.Nanosecond()-from.Nanosecond())/1e9
}

// flow is the mean power between two totals, or NaN if it cannot be told.
type flow struct {
	from, until time.Time
	power       float64
}

// counter turns the totals of an energy counter into power.
type counter struct {
	believed reading
	waiting  []reading
	// beforeFall is the total before the last reset. A sensor that reads low for long can come back to it.
	beforeFall      float64
	latest, highest float64 // powers

	faults     int
	firstFault time.Time
}

func (c *counter) add(at time.Time, total float64) {
	c.waiting = append(c.waiting, reading{at, total})
}

// next returns the flow up to the oldest waiting total that is believed. It is
// false if later totals must come first and final is not set.
func (c *counter) next(final bool) (flow, bool) {
	first := c.waiting[0]
	if c.believed.at.IsZero() {
		return c.believe(0, math.NaN()), true
	}
	power := first.powerSince(c.believed)
	if power >= 0 && power <= surge*c.latest {
		return c.believe(0, power), true
	}
	if power < 0 && -power <= c.highest && first.total >= resetShare*c.believed.total { // jitter
		c.waiting[0].total = c.believed.total
		return c.believe(0, 0), true
	}
	for i := 1; i < len(c.waiting); i++ {
		if c.comesBack(i) {
			c.fault(i)
			return c.believe(i, c.waiting[i].powerSince(c.believed)), true
		}
	}
	switch {
	case len(c.waiting) <= witnesses && !final:
		return flow{}, false
	case power < 0:
		return c.believe(0, c.afterFall(first)), true
	case c.isAbsurd(power):
		c.fault(1)
		c.beforeFall = 0
		return c.believe(0, math.NaN()), true
	}
	return c.believe(0, power), true
}

// comesBack reports whether a waiting total goes on from the believed one, and not from those between.
func (c *counter) comesBack(i int) bool {
	first := c.waiting[0]
	before := c.waiting[i-1]
	later := c.waiting[i]
	rise := later.total - c.believed.total
	if rise < 0 {
		return false
	}
	if first.total > c.believed.total {
		// A daily counter that was at zero falls back there when it is reset.
		couldBeReset := c.believed.total == 0 && (c.highest == 0 || first.powerSince(c.believed) <= headroom*c.highest)
		return first.total-later.total > rise && !couldBeReset
	}
	// A counter that was reset at a small total soon passes it again, at an ordinary power.
	return later.powerSince(before) > max(c.highest, surge*later.powerSince(c.believed))
}

// afterFall returns the power up to a total that has fallen and stayed down.
func (c *counter) afterFall(fallen reading) float64 {
	isReset := fallen.total < resetShare*c.believed.total
	if !isReset {
		c.fault(1)
		return math.NaN()
	}
	c.beforeFall = c.believed.total
	power := fallen.powerSince(reading{at: c.believed.at})
	if power <= 0 || power > headroom*c.highest {
		return math.NaN() // what flowed before the reset is lost, or the meter was replaced
	}
	return power
}

// isAbsurd compares the power up to the first waiting total with those before and after it.
func (c *counter) isAbsurd(power float64) bool {
	usual := c.highest
	for i := 1; i < len(c.waiting); i++ {
		usual = max(usual, c.waiting[i].powerSince(c.waiting[i-1]))
	}
	returnsFromFall := c.beforeFall > 0 && c.believed.total < c.beforeFall && c.waiting[0].total >= c.beforeFall
	if returnsFromFall || len(c.waiting) == 1 {
		return usual > 0 && power > headroom*usual
	}
	return usual > 0 && power > confirmedHeadroom*usual
}

// fault counts the first waiting totals as not believed.
func (c *counter) fault(totals int) {
	if c.faults == 0 {
		c.firstFault = c.waiting[0].at
	}
	c.faults += totals
}

// believe goes on from a waiting total, and forgets those before it.
func (c *counter) believe(i int, power float64) flow {
	f := flow{from: c.believed.at, until: c.waiting[i].at, power: power}
	c.believed = c.waiting[i]
	c.waiting = append(c.waiting[:0], c.waiting[i+1:]...)
	if !math.IsNaN(power) {
		c.latest = power
		c.highest = max(c.highest, power)
	}
	return f
}
