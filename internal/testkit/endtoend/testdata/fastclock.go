package control

import (
	"fmt"
	"os"
	"time"
)

// fileClock takes the place of the system's clock. It reads the time from a file that a test writes.
type fileClock struct{ uptime time.Duration }

func newSystemClock() Clock {
	c := &fileClock{}
	c.Now()
	return c
}

func (c *fileClock) Now() (time.Time, bool) {
	var seconds int64
	text, err := os.ReadFile(os.Getenv("CLOCK_FILE"))
	if err == nil {
		_, err = fmt.Sscan(string(text), &seconds, &c.uptime)
	}
	if err != nil {
		panic(err)
	}
	return time.Unix(seconds, 0), true
}

func (c *fileClock) Uptime() time.Duration { return c.uptime }

func (*fileClock) After(time.Duration) <-chan time.Time { return nil }
