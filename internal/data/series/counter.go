package series

import (
	"math"
	"time"
)

const (
	// A total that falls below this share of the previous one means that the counter was reset.
	resetShare = 0.9
	// A total is suspect if it implies more than this multiple of the previous power.
	surge = 2
	// confirmations is how many later totals are needed to check a suspect one.
	confirmations = 3
	// An unconfirmed total is accepted up to this multiple of the highest power so far.
	headroom = 10
	// A confirmed total is accepted up to this multiple. Beyond it, the meter must have been replaced.
	confirmedHeadroom = 100
)

type reading struct {
	at    time.Time
	total float64
}

func (r reading) powerSince(earlier reading) float64 {
	return (r.total - earlier.total) / (secondsBetween(earlier.at, r.at) / hourSeconds)
}

// secondsBetween is to.Sub(from).Seconds(), but faster.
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
	accepted reading   // the latest total that passed the checks
	pending  []reading // later totals that are not yet checked
	// beforeFall is the total before the last reset. A sensor that reads too low for a while can return to
	// it.
	beforeFall      float64
	latest, highest float64 // powers

	faults     int
	firstFault time.Time
}

func (c *counter) add(at time.Time, total float64) {
	c.pending = append(c.pending, reading{at, total})
}

// next accepts the oldest valid pending total, and returns the flow up to it. It returns false if it
// needs more totals to decide. With final set, it decides on those that it has.
func (c *counter) next(final bool) (flow, bool) {
	first := c.pending[0]
	if c.accepted.at.IsZero() {
		return c.accept(0, math.NaN()), true
	}
	power := first.powerSince(c.accepted)
	if power >= 0 && power <= surge*c.latest {
		return c.accept(0, power), true
	}
	if power < 0 && -power <= c.highest && first.total >= resetShare*c.accepted.total { // jitter
		c.pending[0].total = c.accepted.total
		return c.accept(0, 0), true
	}
	for i := 1; i < len(c.pending); i++ {
		if c.comesBack(i) {
			c.fault(i)
			return c.accept(i, c.pending[i].powerSince(c.accepted)), true
		}
	}
	switch {
	case len(c.pending) <= confirmations && !final:
		return flow{}, false
	case power < 0:
		return c.accept(0, c.afterFall(first)), true
	case c.isImplausible(power):
		c.fault(1)
		c.beforeFall = 0
		return c.accept(0, math.NaN()), true
	}
	return c.accept(0, power), true
}

// comesBack reports whether pending total i continues from the accepted one, which makes those between
// them a glitch.
func (c *counter) comesBack(i int) bool {
	first := c.pending[0]
	before := c.pending[i-1]
	later := c.pending[i]
	rise := later.total - c.accepted.total
	if rise < 0 {
		return false
	}
	if first.total > c.accepted.total {
		// A daily counter that was at zero falls back there when it is reset.
		couldBeReset := c.accepted.total == 0 && (c.highest == 0 || first.powerSince(c.accepted) <= headroom*c.highest)
		return first.total-later.total > rise && !couldBeReset
	}
	// A counter that was reset at a small total soon passes it again, at an ordinary power.
	return later.powerSince(before) > max(c.highest, surge*later.powerSince(c.accepted))
}

// afterFall returns the power up to a total that has fallen and stayed down.
func (c *counter) afterFall(fallen reading) float64 {
	isReset := fallen.total < resetShare*c.accepted.total
	if !isReset {
		c.fault(1)
		return math.NaN()
	}
	c.beforeFall = c.accepted.total
	power := fallen.powerSince(reading{at: c.accepted.at})
	if power <= 0 || power > headroom*c.highest {
		return math.NaN() // what flowed before the reset is lost, or the meter was replaced
	}
	return power
}

// isImplausible reports whether the power up to the first pending total is far above the power before and
// after it.
func (c *counter) isImplausible(power float64) bool {
	usual := c.highest
	for i := 1; i < len(c.pending); i++ {
		usual = max(usual, c.pending[i].powerSince(c.pending[i-1]))
	}
	returnsFromFall := c.beforeFall > 0 && c.accepted.total < c.beforeFall && c.pending[0].total >= c.beforeFall
	if returnsFromFall || len(c.pending) == 1 {
		return usual > 0 && power > headroom*usual
	}
	return usual > 0 && power > confirmedHeadroom*usual
}

// fault records that the first few pending totals were rejected.
func (c *counter) fault(totals int) {
	if c.faults == 0 {
		c.firstFault = c.pending[0].at
	}
	c.faults += totals
}

// accept makes pending total i the accepted one, and drops those before it.
func (c *counter) accept(i int, power float64) flow {
	f := flow{from: c.accepted.at, until: c.pending[i].at, power: power}
	c.accepted = c.pending[i]
	c.pending = append(c.pending[:0], c.pending[i+1:]...)
	if !math.IsNaN(power) {
		c.latest = power
		c.highest = max(c.highest, power)
	}
	return f
}
