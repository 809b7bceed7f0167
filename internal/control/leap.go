package control

import (
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/control/statedir"
)

// A clock that leaps ahead may be right, after an outage, or wrong, and nothing tells
// which. The controller follows it, and keeps the driver's state from before. So if
// the clock comes back, the day's cycles and the month's peak and bills are not lost.
const (
	minLeap = time.Hour
	// A leap counts as right once the controller has run for leapMemory since.
	leapMemory = 30 * 24 * time.Hour
	maxLeaps   = 4
)

// runTime is how long controllers have run on this log in all.
func (c *Controller) runTime() time.Duration { return c.journal.runTimeOffset + c.now.Uptime }

// followLeap notes or undoes a leap, if the clock's latest reading shows one.
func (c *Controller) followLeap() {
	expected := c.now.Expected
	if expected.IsZero() || c.now.Sub(expected).Abs() < minLeap {
		return
	}
	leaps := slices.DeleteFunc(c.journal.store.Leaps(), func(leap statedir.Leap) bool {
		return (c.runTime() - leap.RunTime).Abs() > leapMemory
	})
	if c.now.After(expected) {
		state := c.encode("state", c.driver.State())
		leaps = append(leaps, statedir.Leap{From: expected, To: c.now.Time, RunTime: c.runTime(), State: state})
		leaps = leaps[max(0, len(leaps)-maxLeaps):]
	} else {
		undone := slices.IndexFunc(leaps, c.undoes)
		if undone < 0 {
			return
		}
		c.restoreDriver(statedir.Saved{State: leaps[undone].State})
		c.watch.forgetLog()
		c.journal.stateChanged = true
		leaps = leaps[:undone]
	}
	if err := c.journal.store.SaveLeaps(leaps); err != nil {
		c.options.Logger.Warn("the state before the clock's leap cannot be saved", "cause", err)
	}
}

// undoes reports whether the clock reads about what it would without leap. Time
// in which no controller ran can put it later than that, but not earlier.
func (c *Controller) undoes(leap statedir.Leap) bool {
	unleaped := leap.From.Add(c.runTime() - leap.RunTime)
	return c.now.Add(clockJump).After(unleaped) && c.now.Before(unleaped.Add(leap.To.Sub(leap.From)/2))
}
