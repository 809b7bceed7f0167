package controller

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
}

// allows reports whether limiter has room, by the steady clock.
func (m moment) allows(limiter *rate.Limiter) bool {
	return limiter.AllowN(time.Unix(0, 0).Add(m.uptime), 1)
}

// clockWatch tells when a clock is unset, has jumped, or is behind the log.
type clockWatch struct {
	clock Clock
	last  moment
	// The clock is in doubt until settled, and while it is before logged up to the uptime catchUp.
	settled, catchUp time.Duration
	logged           time.Time
	jump             time.Duration
}

func (w *clockWatch) read() moment {
	wall, set := w.clock.Now()
	now := moment{Time: wall, uptime: w.clock.Uptime()}
	if jump := now.Sub(w.last.Add(now.uptime - w.last.uptime)); !w.last.IsZero() && jump.Abs() > clockJump {
		w.jump, w.settled = jump, now.uptime+clockSettle
	}
	switch {
	case !set:
		now.doubt = "the clock is not set"
	case now.uptime < w.settled:
		now.doubt = fmt.Sprintf("the clock jumped by %v", w.jump.Round(time.Second))
	case now.uptime < w.catchUp && now.Add(clockJump).Before(w.logged):
		now.doubt = "the clock is behind the last logged decision, of " + w.logged.UTC().Format(time.RFC3339)
	}
	w.last = now
	return now
}
