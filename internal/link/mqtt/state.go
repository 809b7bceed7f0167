package mqtt

import (
	"cmp"
	"sync"
	"time"

	"github.com/edgerule/edgerule/internal/link"
)

// ConnectionName is the broker's name among a daemon's connections.
const ConnectionName = "broker"

// alarmDelay lets a broker restart without an alarm.
const alarmDelay = time.Minute

// outage is the time for which a link has had no connection.
type outage struct {
	mutex sync.Mutex
	// heard is when the last connection ended, and since when the first try after it failed.
	heard, since time.Time
	cause        string
}

// note records that a try to connect has failed, or a connection has ended.
func (o *outage) note(wasConnected bool, cause error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if wasConnected {
		o.heard = time.Now()
	}
	if wasConnected || o.since.IsZero() {
		o.since = time.Now()
	}
	o.cause = cause.Error()
}

// Connections returns the state of the link's one connection.
func (l *Link) Connections() []link.Connection {
	connection := link.Connection{Name: ConnectionName, Online: l.Online(), Heard: time.Now(), Detail: l.broker.String()}
	if !connection.Online {
		l.outage.mutex.Lock()
		defer l.outage.mutex.Unlock()
		conflict := l.Conflict()
		connection.Heard = l.outage.heard
		connection.Detail = cmp.Or(conflict, l.outage.cause, "connecting to "+l.broker.String())
		if conflict == "" && !l.outage.since.IsZero() && time.Since(l.outage.since) > alarmDelay {
			connection.Alarm = "there is no connection to the broker"
		}
	}
	connection.Heard = connection.Heard.UTC().Truncate(time.Second)
	return []link.Connection{connection}
}

// InCharge reports whether this controller may command devices: it has looked for another with its id, and does not stand by.
// A broker that cannot be reached at the start means yes.
func (l *Link) InCharge() bool {
	return l.identity.looked.Load() && !l.identity.standingBy.Load() && !l.identity.yielding.Load()
}

// yieldToStandby is called when a connection is lost. A controller that stood by may still reach the broker, and will then take over.
func (l *Link) yieldToStandby() {
	notice := l.identity.lastNotice.Load()
	if notice != nil && time.Since(*notice) < 3*noticeInterval+linkIdleTimeout {
		l.identity.yielding.Store(true)
	}
}
