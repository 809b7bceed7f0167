package input

import (
	"time"

	"golang.org/x/time/rate"
)

// Moment is one reading of the clock.
type Moment struct {
	time.Time
	Uptime time.Duration
	// Doubt says why the time cannot be trusted, or is empty.
	Doubt string
	// Expected is what the last reading that was set, or else the log, says that this one should be. It is zero if unknown or unset.
	Expected time.Time
}

// Allows reports whether limiter has room, by the steady clock.
func (m Moment) Allows(limiter *rate.Limiter) bool {
	return limiter.AllowN(time.Unix(0, 0).Add(m.Uptime), 1)
}

// At returns what the clock will read at an uptime, if it does not jump.
func (m Moment) At(uptime time.Duration) time.Time { return m.Add(uptime - m.Uptime) }
