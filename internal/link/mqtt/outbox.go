package mqtt

import (
	"context"
	"sync/atomic"
	"time"

	mqtt "github.com/eclipse/paho.mqtt.golang"

	"github.com/edgerule/edgerule/runtime/message"
)

const (
	// maxPerishableAge is how long a perishable message may wait to be sent.
	maxPerishableAge = time.Second
	// Output beyond these limits is dropped.
	maxQueuedMessages    = 5000
	maxQueuedPerishables = 256
	maxQueuedBytes       = 4 << 20
	// Input pauses while busyMessages wait. The rest of the queue has room for a reply to every request that a controller holds.
	busyMessages  = 256
	maxInputPause = 100 * time.Millisecond
	// flushTimeout is how long the last message may take at a stop.
	flushTimeout = 2 * time.Second
)

// outbox holds what is to be sent on one connection. Perishable messages have a queue
// of their own, so that a flood of replies cannot delay a setpoint.
type outbox struct {
	perishable, other chan queued
	bytes             atomic.Int64
}

type queued struct {
	message.Message
	since time.Time
}

func newOutbox() *outbox {
	return &outbox{perishable: make(chan queued, maxQueuedPerishables), other: make(chan queued, maxQueuedMessages)}
}

// add never blocks: it drops m if there is no room.
func (out *outbox) add(m message.Message) {
	queue := out.other
	if m.Perishable {
		queue = out.perishable
	}
	size := int64(len(m.Payload))
	if out.bytes.Add(size) <= maxQueuedBytes || m.Perishable {
		select {
		case queue <- queued{m, time.Now()}:
			return
		default:
		}
	}
	out.bytes.Add(-size)
}

// awaitRoom keeps requests from coming in faster than their replies can leave, which would lose replies.
func (l *Link) awaitRoom() {
	for range maxInputPause / time.Millisecond {
		out := l.outbox.Load()
		if out == nil || len(out.other) < busyMessages {
			return
		}
		time.Sleep(time.Millisecond)
	}
}

// pump sends until the connection breaks, or until ctx has ended and the outbox is empty.
func (out *outbox) pump(ctx context.Context, session *Session) (err error) {
	var last mqtt.Token
	for {
		var next queued
		select {
		case next = <-out.perishable:
		default:
			select {
			case next = <-out.perishable:
			case next = <-out.other:
			case <-session.alive.Done():
				return context.Cause(session.alive)
			case <-ctx.Done():
				if len(out.perishable)+len(out.other) > 0 && session.client.IsConnectionOpen() {
					continue
				}
				if last != nil {
					last.WaitTimeout(flushTimeout)
				}
				return nil
			}
		}
		out.bytes.Add(-int64(len(next.Payload)))
		if next.Perishable && time.Since(next.since) > maxPerishableAge {
			continue
		}
		last, err = session.start(next.Message)
		if err != nil {
			return err
		}
	}
}
