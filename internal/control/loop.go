package control

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/edgerule/edgerule/runtime/message"
)

const (
	// Input that would wait behind more than this is dropped and counted.
	maxWaitingMessages = 4096
	maxWaitingBytes    = 5 * message.MaxPayload / 2
	// A message up to readingBytes needs no room under maxWaitingBytes, so that long lists cannot crowd out a state of charge.
	readingBytes = 256
	// A batch of messages ends after this many or this long, so that a flood cannot delay a decision.
	maxBatch     = 256
	maxBatchTime = 50 * time.Millisecond
)

var errStopped = errors.New("the controller has stopped")

// inbox is the part of a controller that other goroutines touch.
type inbox struct {
	messages  chan message.Message
	urgent    *urgentLane
	bytes     *atomic.Int64
	dropped   *atomic.Uint64
	connected chan struct{}
	calls     chan func()
	stopped   chan struct{}
}

func newInbox() inbox {
	return inbox{
		messages: make(chan message.Message, maxWaitingMessages), bytes: new(atomic.Int64), dropped: new(atomic.Uint64),
		urgent:    newUrgentLane(),
		connected: make(chan struct{}, 1), calls: make(chan func()), stopped: make(chan struct{}),
	}
}

// Run serves until ctx ends, and then closes the controller.
func (c *Controller) Run(ctx context.Context) error {
	defer close(c.inbox.stopped)
	for {
		select {
		case <-c.options.Clock.After(c.Tick()):
		case m := <-c.inbox.messages:
			c.receiveBatch(m)
		case <-c.inbox.urgent.waiting:
			c.receiveUrgent()
		case <-c.inbox.connected:
			c.Announce()
		case call := <-c.inbox.calls:
			call()
		case <-ctx.Done():
			return c.Close()
		}
	}
}

func (c *Controller) receiveBatch(m message.Message) {
	end := c.options.Clock.Uptime() + maxBatchTime
	for count := 1; ; count++ {
		c.receiveUrgent() // what came before m, such as a limit before a sync, must not come after it
		c.Receive(m)
		c.inbox.bytes.Add(-weight(m))
		if len(c.inbox.messages) == 0 || count == maxBatch || c.now.Uptime > end {
			return
		}
		m = <-c.inbox.messages
	}
}

func (c *Controller) receiveUrgent() {
	for _, m := range c.inbox.urgent.take() {
		c.Receive(m)
	}
}

func weight(m message.Message) int64 { return int64(len(m.Topic) + len(m.Payload)) }

// Deliver hands a message to Run from any goroutine, and never blocks.
func (c *Controller) Deliver(m message.Message) {
	if c.inbox.urgent.takes(m) {
		c.inbox.dropped.Add(c.inbox.urgent.add(m))
		return
	}
	if c.inbox.bytes.Add(weight(m)) <= maxWaitingBytes || weight(m) <= readingBytes {
		select {
		case c.inbox.messages <- m:
			return
		default:
		}
	}
	c.inbox.bytes.Add(-weight(m))
	c.inbox.dropped.Add(1)
	if m.Topic == message.Request {
		c.Publish(errorReply(findID(m.Payload), errors.New("the controller is busy: send the request again")))
	}
}

// Connected tells Run, from any goroutine, that the transport has a new connection.
func (c *Controller) Connected() {
	select {
	case c.inbox.connected <- struct{}{}:
	default:
	}
}

// Do runs call on Run's goroutine and waits for it, unless ctx ends or Run does before it starts.
// A call that does nothing shows that the controller is alive.
func (c *Controller) Do(ctx context.Context, call func()) error {
	done := make(chan struct{})
	select {
	case c.inbox.calls <- func() { defer close(done); call() }:
		<-done
		return nil
	case <-c.inbox.stopped:
		return errStopped
	case <-ctx.Done():
		return ctx.Err()
	}
}
