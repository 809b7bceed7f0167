package mqtt

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/eclipse/paho.mqtt.golang/packets"
	"github.com/tidwall/gjson"

	"github.com/edgerule/edgerule/runtime/message"
)

// Before each connection, a link reads the retained status of its id. If that is another
// running controller's, the link stands by, and so does not push the other off the broker.

// standbyTopic is where a controller that stands by tells the one in charge.
const standbyTopic = "standby"

const (
	// retainedWait is how long a retained status may take to follow the subscription.
	retainedWait   = 100 * time.Millisecond
	noticeInterval = 5 * time.Second
	// A controller is gone after so long without a message. One that commands a
	// battery sends a setpoint every 5 s, and any other a status every minute.
	commandingSilence = 15 * time.Second
	statusSilence     = 75 * time.Second
	// restartTime lets the controller in charge restart or reconnect without losing its place.
	restartTime = 5 * time.Second
)

// identity tells a controller's own status from another's with the same id.
type identity struct {
	// installation is the same after a restart, and instance, which starts with it, is not.
	installation, instance string
	// live is true once the controller has published a status that is not a shadow's.
	live atomic.Bool
	// stamped gets a value with the first status.
	stamped chan struct{}
	// announced is true once this instance has had a connection.
	announced atomic.Bool

	standingBy atomic.Bool
	// lastNotice is when another controller last said that it stands by.
	lastNotice atomic.Pointer[time.Time]
}

func newIdentity(stateDir string) *identity {
	host, _ := os.Hostname() // without one, the folder must do
	sum := sha256.Sum256([]byte(host + "\x00" + stateDir))
	installation := fmt.Sprintf("%x-", sum[:4])
	return &identity{installation: installation, instance: installation + strings.ToLower(rand.Text()[:8]), stamped: make(chan struct{}, 1)}
}

// stamp adds the instance to a status that says online.
func (i *identity) stamp(status []byte) []byte {
	if gjson.GetBytes(status, "state").Str != "online" {
		return status
	}
	i.live.Store(!gjson.GetBytes(status, "shadow").Bool())
	select {
	case i.stamped <- struct{}{}:
	default:
	}
	return fmt.Appendf(nil, `%s,"instance":%q}`, status[:len(status)-1], i.instance)
}

// awaitStatus gives a starting controller the time to say whether it is a shadow.
func (i *identity) awaitStatus(ctx context.Context) {
	select {
	case <-i.stamped:
	case <-time.After(restartTime):
	case <-ctx.Done():
	}
}

// mayReplace reports whether this controller need not yield to the one that sent an online status.
func (i *identity) mayReplace(status gjson.Result, retained bool) bool {
	instance := status.Get("instance").Str
	leftByLastRun := retained && !i.announced.Load() && strings.HasPrefix(instance, i.installation)
	outranked := i.live.Load() && status.Get("shadow").Bool()
	return instance == i.instance || leftByLastRun || outranked
}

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

// awaitTurn returns once no other controller is in charge of the id.
func (l *Link) awaitTurn(ctx context.Context) error {
	heard := make(chan message.Message, 64)
	session, err := dial(ctx, l.broker, l.clientID()+"/"+rand.Text()[:8], linkSilence, nil, func(m message.Message) {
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
			turn.Reset(other.patience)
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

// holder is what a link knows of the controller that is in charge of its id.
type holder struct {
	identity *identity
	online   bool
	// patience is how long to wait for its next message before taking over.
	patience time.Duration
}

func (h *holder) hearStatus(m message.Message) {
	status := gjson.ParseBytes(m.Payload)
	away := status.Get("state").Str != "online"
	h.online = !away && !h.identity.mayReplace(status, m.Retained)
	switch {
	case away && h.identity.standingBy.Load():
		h.patience = restartTime
	case !h.online:
		h.patience = 0
	case status.Get("setpoint").Exists() && !status.Get("shadow").Bool():
		h.patience = commandingSilence
	default:
		h.patience = statusSilence
	}
}
