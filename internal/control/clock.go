package control

import (
	"fmt"
	"time"

	"github.com/edgerule/edgerule/internal/control/input"
)

const (
	// A wall clock that leaves the steady one by more than clockJump is in doubt for clockSettle.
	clockJump   = 30 * time.Second
	clockSettle = time.Minute
	// A board without a battery starts from a saved time. A clock behind the log gets this long to be set.
	clockCatchUp = 15 * time.Minute
)

// Clock tells a controller the time.
type Clock interface {
	// Now returns the wall clock's time, which may jump, and whether the clock has been set.
	Now() (now time.Time, set bool)
	// Uptime never jumps.
	Uptime() time.Duration
	// After is time.After.
	After(time.Duration) <-chan time.Time
}

// clockWatch tells when a clock is unset, has jumped, or is behind the log.
type clockWatch struct {
	clock         Clock
	last, lastSet input.Moment
	// The clock is in doubt until settled, and while it is before logged up to the uptime catchUp.
	settled, catchUp time.Duration
	logged           time.Time
	jump             time.Duration
}

// start takes the time of the log's last decision, which is zero if it has none.
func (w *clockWatch) start(logged time.Time, uptime time.Duration) {
	w.logged = logged
	w.catchUp = uptime + clockCatchUp
	w.lastSet = input.Moment{Time: logged, Uptime: uptime}
}

// forgetLog is for when the log's last decision has turned out to be ahead, and not the clock behind.
func (w *clockWatch) forgetLog() { w.logged = time.Time{} }

func (w *clockWatch) read() input.Moment {
	wall, set := w.clock.Now()
	now := input.Moment{Time: wall, Uptime: w.clock.Uptime()}
	jump := now.Sub(w.last.At(now.Uptime))
	if !w.last.IsZero() && jump.Abs() > clockJump {
		w.jump = jump
		w.settled = now.Uptime + clockSettle
	}
	switch {
	case !set:
		now.Doubt = "the clock is not set"
	case now.Uptime < w.settled:
		now.Doubt = fmt.Sprintf("the clock jumped by %v", w.jump.Round(time.Second))
	case now.Uptime < w.catchUp && now.Add(clockJump).Before(w.logged):
		now.Doubt = "the clock is behind the last logged decision, of " + w.logged.UTC().Format(time.RFC3339)
	}
	if set {
		if !w.lastSet.IsZero() {
			now.Expected = w.lastSet.At(now.Uptime)
		}
		w.lastSet = now
	}
	w.last = now
	return now
}
