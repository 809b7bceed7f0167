package control

import (
	"fmt"
	"time"

	"golang.org/x/time/rate"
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

// moment is one reading of the clock.
type moment struct {
	time.Time
	uptime time.Duration
	// doubt says why the time cannot be trusted, or is empty.
	doubt string
	// expected is what the last reading that was set, or else the log, says that this one should be. It is zero if unknown or unset.
	expected time.Time
}

// allows reports whether limiter has room, by the steady clock.
func (m moment) allows(limiter *rate.Limiter) bool {
	return limiter.AllowN(time.Unix(0, 0).Add(m.uptime), 1)
}

// at returns what the clock will read at an uptime, if it does not jump.
func (m moment) at(uptime time.Duration) time.Time { return m.Add(uptime - m.uptime) }

// clockWatch tells when a clock is unset, has jumped, or is behind the log.
type clockWatch struct {
	clock         Clock
	last, lastSet moment
	// The clock is in doubt until settled, and while it is before logged up to the uptime catchUp.
	settled, catchUp time.Duration
	logged           time.Time
	jump             time.Duration
}

// start takes the time of the log's last decision, which is zero if it has none.
func (w *clockWatch) start(logged time.Time, uptime time.Duration) {
	w.logged = logged
	w.catchUp = uptime + clockCatchUp
	w.lastSet = moment{Time: logged, uptime: uptime}
}

// forgetLog is for when the log's last decision has turned out to be ahead, and not the clock behind.
func (w *clockWatch) forgetLog() { w.logged = time.Time{} }

func (w *clockWatch) read() moment {
	wall, set := w.clock.Now()
	now := moment{Time: wall, uptime: w.clock.Uptime()}
	jump := now.Sub(w.last.at(now.uptime))
	if !w.last.IsZero() && jump.Abs() > clockJump {
		w.jump = jump
		w.settled = now.uptime + clockSettle
	}
	switch {
	case !set:
		now.doubt = "the clock is not set"
	case now.uptime < w.settled:
		now.doubt = fmt.Sprintf("the clock jumped by %v", w.jump.Round(time.Second))
	case now.uptime < w.catchUp && now.Add(clockJump).Before(w.logged):
		now.doubt = "the clock is behind the last logged decision, of " + w.logged.UTC().Format(time.RFC3339)
	}
	if set {
		if !w.lastSet.IsZero() {
			now.expected = w.lastSet.at(now.uptime)
		}
		w.lastSet = now
	}
	w.last = now
	return now
}
