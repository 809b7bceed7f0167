package control

import (
	"context"

	"github.com/edgerule/edgerule/runtime/message"
)

// Submit hands a message to Run from any goroutine, and waits until it has been read. Refusal says why
// the message was refused. Err is not nil if the message was not read.
func (c *Controller) Submit(ctx context.Context, m message.Message) (refusal, err error) {
	err = c.Do(ctx, func() {
		c.readClock()
		c.health.counts.Received++
		refusal = c.route(m)
		if refusal != nil {
			c.refuse(m.Topic, refusal)
		}
	})
	return refusal, err
}
