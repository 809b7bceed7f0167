package mqtt

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/eclipse/paho.mqtt.golang/packets"
	"github.com/tidwall/gjson"

	"github.com/edgerule/edgerule/runtime/message"
)

// Before each connection, a link reads the retained status of its id. If that is another
// running controller's, the link stands by, since connecting would disconnect the other.

// standbyTopic is where a controller that stands by tells the active one.
const standbyTopic = "standby"

const (
	// retainedWait is how long a retained status may take to follow the subscription.
	retainedWait   = 100 * time.Millisecond
	noticeInterval = 5 * time.Second
	// A controller is gone after so long without a message. One that commands a
	// battery sends a setpoint every 5 s, and any other a status every minute.
	setpointTimeout = 15 * time.Second
	statusTimeout   = 75 * time.Second
	// restartTime lets the active controller restart or reconnect without losing its place.
	restartTime = 5 * time.Second
)

// Conflict says that another controller has the same id, or is empty.
func (l *Link) Conflict() string {
	if l.identity.standingBy.Load() {
		return fmt.Sprintf("another controller has the id %s, so this one stands by until it has gone: give each its own id", l.id)
	}
	if !l.StandbyHeard().IsZero() {
		return fmt.Sprintf("a second controller has the id %s, and takes over if this one stops: give each its own id", l.id)
	}
	return ""
}

// StandbyHeard returns when a controller that still stands by last said so, or else the zero time.
func (l *Link) StandbyHeard() time.Time {
	notice := l.identity.lastNotice.Load()
	if notice == nil || time.Since(*notice) >= 3*noticeInterval {
		return time.Time{}
	}
	return *notice
}

// awaitTurn returns once no other controller holds the id.
func (l *Link) awaitTurn(ctx context.Context) error {
	heard := make(chan message.Message, 64)
	session, err := dial(ctx, l.broker, l.clientID()+"/"+rand.Text()[:8], linkIdleTimeout, nil, func(m message.Message) {
		select {
		case heard <- m:
		default:
		}
	})
	if errors.Is(err, packets.ErrorRefusedIDRejected) || errors.Is(err, packets.ErrorRefusedNotAuthorised) {
		return nil // the broker may still allow the controller's own client id
	}
	if err != nil {
		return err
	}
	defer session.Close()
	err = session.subscribe(ctx, l.plain.Filters([]string{message.Status, message.Setpoint}))
	if err != nil && !errors.Is(err, errRefused) {
		return err
	}
	return l.standBy(ctx, session, heard)
}

func (l *Link) standBy(ctx context.Context, session *Session, heard <-chan message.Message) error {
	other := holder{identity: l.identity}
	turn := time.NewTimer(retainedWait)
	defer turn.Stop()
	if l.identity.standingBy.Load() {
		turn.Reset(restartTime) // after the broker's restart, the other reconnects first
	}
	var nextNotice <-chan time.Time
	for {
		select {
		case m := <-heard:
			if m.Topic == l.plain.Topic(message.Status) {
				other.hearStatus(m)
			} else if !other.online || m.Retained {
				continue
			}
			turn.Reset(other.timeout)
			if other.online && !m.Retained {
				l.identity.standingBy.Store(true) // a retained status alone may be a dead controller's
			}
			if other.online && nextNotice == nil {
				l.logger.Info("standing by, since the id's status is another controller's", "id", l.id)
				nextNotice = time.After(0)
			}
		case <-nextNotice:
			nextNotice = time.After(noticeInterval)
			notice := message.Message{Topic: l.plain.Topic(standbyTopic), Payload: []byte(l.identity.instance), Perishable: true}
			if err := session.Publish(ctx, notice); err != nil {
				return err
			}
		case <-turn.C:
			return nil
		case <-session.Lost():
			return context.Cause(session.alive)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// holder is what a link knows about the controller that currently holds its id.
type holder struct {
	identity *identity
	online   bool
	// timeout is how long to wait for its next message before taking over.
	timeout time.Duration
}

func (h *holder) hearStatus(m message.Message) {
	status := gjson.ParseBytes(m.Payload)
	away := status.Get("state").Str != "online"
	h.online = !away && !h.identity.mayReplace(status, m.Retained)
	switch {
	case away && h.identity.standingBy.Load():
		h.timeout = restartTime
	case !h.online:
		h.timeout = 0
	case status.Get("setpoint").Exists() && !status.Get("shadow").Bool():
		h.timeout = setpointTimeout
	default:
		h.timeout = statusTimeout
	}
}
