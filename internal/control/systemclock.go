package control

import "time"

// The end-to-end tests build the daemon with another file in the place of this one, for a fast clock.

// A system clock before firstYear has not been set.
const firstYear = 2025

func newSystemClock() Clock { return systemClock{started: time.Now()} }

type systemClock struct{ started time.Time }

func (systemClock) Now() (time.Time, bool) {
	now := time.Now().Round(0)
	return now, now.Year() >= firstYear
}

func (c systemClock) Uptime() time.Duration { return time.Since(c.started) }

func (systemClock) After(wait time.Duration) <-chan time.Time { return time.After(wait) }
