package mqtt

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/edgerule/edgerule/runtime/message"
)

const (
	// The pause between tries to connect doubles from minPause up to maxPause.
	minPause = 100 * time.Millisecond
	maxPause = 3 * time.Second
	// reportInterval is how often failed tries are logged.
	reportInterval = time.Minute
)

// Receiver is the controller's side of a Link. Neither method may block.
type Receiver interface {
	Deliver(message.Message)
	// Connected is called after each new connection has subscribed.
	Connected()
}

// Controller is a Receiver that a Link can run.
type Controller interface {
	Receiver
	Topics() []string
	Run(context.Context) error
}

// Link keeps a controller connected to its broker. While it is not, what is
// published is dropped: an old setpoint is never sent late.
type Link struct {
	broker   Broker
	id       string
	plain    Plain
	identity *identity
	device   Device
	logger   *slog.Logger
	outage   outage
	// outbox is nil while there is no connection. Each connection has its own.
	outbox atomic.Pointer[outbox]
}

// Device adapts a link to a site's equipment.
type Device struct {
	// StateDir and the host's name distinguish this controller, after a restart, from another with its id.
	StateDir string
	Mapping  Mapping
	Releases Releases
	// OnConnect is called after each new connection has subscribed. It must not block.
	OnConnect func()
}

// NewLink checks the broker's settings and the controller's id, and connects nothing yet.
func NewLink(broker Broker, id string, logger *slog.Logger) (*Link, error) {
	plain, err := NewPlain(id)
	if err != nil {
		return nil, err
	}
	if err := broker.Validate(); err != nil {
		return nil, err
	}
	l := &Link{broker: broker, id: id, plain: plain, logger: logger}
	l.SetDevice(Device{Mapping: plain, Releases: noReleases{}, OnConnect: func() {}})
	return l, nil
}

// SetDevice replaces the plain topics with a device's. Call it before the link is used.
func (l *Link) SetDevice(device Device) {
	l.device = device
	l.identity = newIdentity(device.StateDir)
}

// clientID returns the controller's MQTT client id.
func (l *Link) clientID() string { return "edgeruled-" + l.id }

// Online reports whether there is a connection.
func (l *Link) Online() bool { return l.outbox.Load() != nil }

// Publish sends a controller's message through the mapping. It never blocks.
func (l *Link) Publish(m message.Message) {
	if m.Topic == message.Status {
		m.Payload = l.identity.stamp(m.Payload)
	}
	for _, mapped := range l.device.Mapping.Outbound(m) {
		l.PublishUnmapped(mapped)
	}
}

// PublishUnmapped sends a message on the broker's own topic. It never blocks.
func (l *Link) PublishUnmapped(m message.Message) {
	out := l.outbox.Load()
	if out != nil {
		out.add(m)
	}
}

// Serve runs the controller until ctx ends. The link outlives it, to carry its last setpoint.
func (l *Link) Serve(ctx context.Context, c Controller) error {
	linked, unlink := context.WithCancel(context.WithoutCancel(ctx))
	topics := c.Topics()
	var link sync.WaitGroup
	link.Go(func() {
		l.AwaitStatus(linked)
		l.Run(linked, topics, c)
	})
	defer link.Wait()
	defer unlink()
	return c.Run(ctx)
}

// Run connects for a receiver that reads topics, and connects again after each loss, until ctx ends.
// It then sends what is still queued.
func (l *Link) Run(ctx context.Context, topics []string, receiver Receiver) {
	filters := append(l.device.Mapping.Filters(topics), l.plain.Topic(standbyTopic))
	pause := minPause
	var reported time.Time
	for {
		err := l.awaitTurn(ctx)
		began := time.Now()
		connected := false
		if err == nil {
			l.identity.standingBy.Store(false)
			l.identity.yielding.Store(false)
		}
		l.identity.looked.Store(true)
		if err == nil {
			connected, err = l.serveConnection(ctx, receiver, filters)
		}
		if ctx.Err() != nil {
			return
		}
		l.outage.note(connected, err)
		if connected {
			l.yieldToStandby()
		}
		if connected && slices.Contains(topics, message.Availability) {
			receiver.Deliver(message.ConnectionLost())
		}
		if connected || time.Since(reported) > reportInterval {
			reported = time.Now()
			l.logger.Warn("no connection to the broker; trying again", "cause", err)
		}
		pause = min(2*pause, maxPause)
		if time.Since(began) > maxPause {
			pause = minPause
		}
		select {
		case <-time.After(pause - rand.N(pause/4)): // jitter, for two controllers that start together
		case <-ctx.Done():
			return
		}
	}
}

// serveConnection runs one connection until it breaks or ctx ends.
func (l *Link) serveConnection(ctx context.Context, receiver Receiver, filters []string) (connected bool, err error) {
	var will *message.Message
	offline := l.device.Mapping.Outbound(message.Offline())
	if len(offline) > 0 {
		will = &offline[0]
	}
	session, err := dial(ctx, l.broker, l.clientID(), linkIdleTimeout, will, func(m message.Message) { l.deliver(m, receiver) })
	if err != nil {
		return false, err
	}
	defer session.conn.Close()
	l.identity.announced.Store(true)
	wills, err := l.dialWills(ctx, session)
	if err != nil {
		return false, err
	}
	defer wills.trigger()
	if err := session.publishAll(ctx, l.device.Releases.Unsent()); err != nil {
		return false, err
	}
	l.device.Releases.Begin()
	// The outbox must exist before the subscription, since retained input is answered at once.
	out := newOutbox()
	l.outbox.Store(out)
	defer l.outbox.Store(nil)
	err = session.subscribe(ctx, filters)
	if errors.Is(err, errRefused) {
		l.logger.Error("some input cannot arrive", "cause", err)
	} else if err != nil {
		return false, err
	}
	l.logger.Info("connected", "broker", l.broker.String())
	l.device.OnConnect()
	receiver.Connected()
	// A stalled write must not delay the stop.
	defer context.AfterFunc(ctx, func() { time.AfterFunc(2*flushTimeout, func() { session.conn.Close() }) })()
	if err := out.pump(ctx, session); err != nil {
		return true, err
	}
	if err := session.publishAll(context.WithoutCancel(ctx), l.device.Releases.Current()); err != nil {
		return true, err
	}
	l.device.Releases.End()
	wills.withdraw()
	session.Close()
	return true, nil
}

func (l *Link) deliver(m message.Message, receiver Receiver) {
	if m.Topic == l.plain.Topic(standbyTopic) {
		l.identity.lastNotice.Store(new(time.Now()))
		return
	}
	l.awaitRoom()
	for _, mapped := range l.device.Mapping.Inbound(m) {
		receiver.Deliver(mapped)
	}
}
