package source

import (
	"context"
	"math/rand/v2"
	"net/http"
	"strconv"
	"sync"
	"time"
)

// rateLimit allows so many requests within any window.
type rateLimit struct {
	requests int
	window   time.Duration
}

// limiter keeps a rateLimit, and the pauses that a service asks for. The sources of one service share it.
type limiter struct {
	rateLimit

	mutex sync.Mutex
	// sent holds the times of the requests in the last window, oldest first.
	sent        []time.Time
	pausedUntil time.Time
}

// reserve counts a request and returns 0, or else returns how long to wait before asking again.
func (l *limiter) reserve() time.Duration {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	wait := time.Until(l.pausedUntil)
	if len(l.sent) == l.requests {
		const margin = time.Second // the service counts a request a little later than it is sent
		wait = max(wait, time.Until(l.sent[0].Add(l.window+margin)))
	}
	if wait > 0 {
		return wait
	}
	if len(l.sent) == l.requests {
		l.sent = l.sent[1:]
	}
	l.sent = append(l.sent, time.Now())
	return 0
}

// obey pauses for as long as a reply's headers ask, and returns that time.
func (l *limiter) obey(reply *http.Response) time.Duration {
	pause := parsePause(reply.Header.Get("Retry-After"))
	if reply.Header.Get("RateLimit-Remaining") == "0" {
		pause = max(pause, parsePause(reply.Header.Get("RateLimit-Reset")))
	}
	if pause <= 0 {
		return 0
	}
	l.pause(pause)
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if reply.StatusCode == http.StatusTooManyRequests && len(l.sent) > 0 {
		l.sent = l.sent[:len(l.sent)-1] // the service has not counted it
	}
	return pause
}

func (l *limiter) pause(duration time.Duration) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.pausedUntil = later(l.pausedUntil, time.Now().Add(duration))
}

// parsePause reads seconds or a date. A wrong header must not silence a source for good, so it returns at most a day.
func parsePause(header string) time.Duration {
	seconds, err := strconv.ParseUint(header, 10, 64)
	if err == nil {
		return time.Duration(min(seconds, uint64(day/time.Second))) * time.Second
	}
	until, err := http.ParseTime(header)
	if err != nil {
		return 0
	}
	return min(time.Until(until), day)
}

// backOff returns the wait after so many failures in a row: it doubles from first up to longest, with jitter.
func backOff(failures int, first, longest time.Duration) time.Duration {
	return withJitter(min(first<<min(failures-1, 16), longest))
}

// withJitter adds up to a quarter, so that many devices do not ask at the same moment.
func withJitter(wait time.Duration) time.Duration { return wait + rand.N(wait/4) }

func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
