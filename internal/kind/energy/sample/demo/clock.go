package demo

import (
	"sync/atomic"
	"time"
)

// clock moves only when the home does.
type clock struct {
	start   time.Time
	elapsed atomic.Int64
}

func (c *clock) Now() (time.Time, bool) { return c.time(), true }

func (c *clock) Uptime() time.Duration { return time.Duration(c.elapsed.Load()) }

// After never fires: the controller acts after each of the home's steps.
func (c *clock) After(time.Duration) <-chan time.Time { return nil }

func (c *clock) time() time.Time { return c.start.Add(c.Uptime()) }

func (c *clock) advance(d time.Duration) { c.elapsed.Add(int64(d)) }
