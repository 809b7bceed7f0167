// Package simulate runs the real controller on a fast clock, with a simulated battery.
package simulate

import (
	"sync"
	"time"
)

// Clock moves only when told to. A controller on it acts when a message comes, or on Tick.
type Clock struct {
	// OnChange, if set, is told each new reading.
	OnChange func(now time.Time, uptime time.Duration)

	mutex  sync.Mutex
	now    time.Time
	uptime time.Duration
}

// NewClock returns a clock that reads now.
func NewClock(now time.Time) *Clock { return &Clock{now: now} }

// Now counts a time before 2000 as not set.
func (c *Clock) Now() (now time.Time, set bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.now, c.now.Year() >= 2000
}

// Time returns what the clock reads.
func (c *Clock) Time() time.Time {
	now, _ := c.Now()
	return now
}

// Uptime returns all the time that has passed.
func (c *Clock) Uptime() time.Duration {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.uptime
}

// After never fires.
func (c *Clock) After(time.Duration) <-chan time.Time { return nil }

// Advance lets time pass.
func (c *Clock) Advance(d time.Duration) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.now, c.uptime = c.now.Add(d), c.uptime+d
	c.changed()
}

// Jump sets the clock, with no time passing.
func (c *Clock) Jump(to time.Time) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.now = to
	c.changed()
}

func (c *Clock) changed() {
	if c.OnChange != nil {
		c.OnChange(c.now, c.uptime)
	}
}
