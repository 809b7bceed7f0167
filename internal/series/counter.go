package series

import "math"

const (
	// A total that falls below this share of the last has been reset. A smaller fall is jitter.
	resetShare = 0.9
	// What a counter shows after a reset is believed up to this multiple of the highest power so far.
	resetHeadroom = 10
)

// counter turns the totals of an energy counter into power.
type counter struct {
	started bool
	total   float64
	// beforeZero is the total before a fall to zero, as long as the counter reads zero.
	beforeZero float64
	highest    float64
}

// power returns the mean power over the hours since the last total, or NaN if it cannot be told.
func (c *counter) power(total, hours float64) float64 {
	previous := c.total
	if !c.started {
		c.started, c.total = true, total
		return math.NaN()
	}
	if total != 0 {
		// Sensors read zero while they restart, and then go on from their old total.
		if c.beforeZero > 0 && total >= c.beforeZero && total/hours > resetHeadroom*c.highest {
			c.total, c.beforeZero = total, 0
			return math.NaN()
		}
		c.beforeZero = 0
	}
	switch {
	case total >= previous:
		c.total = total
		power := (total - previous) / hours
		c.highest = max(c.highest, power)
		return power
	case total >= resetShare*previous:
		return 0
	}
	c.total = total
	if total == 0 {
		c.beforeZero = previous
	}
	if total <= 0 || total/hours > resetHeadroom*c.highest {
		return math.NaN() // what flowed before the reset is lost, or the meter was replaced
	}
	return total / hours
}
