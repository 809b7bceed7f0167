package web

import (
	"sync"
	"time"
)

// cache shares one value among all clients, so that their number adds neither work nor memory.
type cache[T any] struct {
	mutex sync.Mutex
	made  time.Time
	key   string
	value T
	err   error
}

// get calls build if the key has changed, or the value is older than maxAge.
func (c *cache[T]) get(key string, maxAge time.Duration, build func() (T, error)) (T, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if key != c.key || time.Since(c.made) > maxAge {
		c.value, c.err = build()
		c.key = key
		c.made = time.Now()
	}
	return c.value, c.err
}

func (c *cache[T]) expire() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.made = time.Time{}
}
