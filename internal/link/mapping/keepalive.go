package mapping

import (
	"math"
	"time"

	"github.com/edgerule/edgerule/runtime/message"
)

// quietTime is how long a reading may be missing before a refresh. It is shorter than the age at which a reading is stale.
const quietTime = time.Minute

// Keepalive is a message that a gateway needs to go on publishing.
type Keepalive struct {
	Topic   string `toml:"topic"`
	Payload string `toml:"payload"`
	// RefreshPayload asks the gateway for all its readings. It is sent instead of Payload while some are missing.
	RefreshPayload *string `toml:"refresh_payload"`
	EverySeconds   int     `toml:"every_seconds"`
}

// KeepalivesAt returns the keepalives that are due so many seconds after the start. Second 0 is any new connection.
func (m *Mapping) KeepalivesAt(second int) (due []message.Message) {
	for _, k := range m.keepalives {
		if second%k.EverySeconds != 0 {
			continue
		}
		payload := k.Payload
		if k.RefreshPayload != nil && (second == 0 || m.missesReadings()) {
			payload = *k.RefreshPayload
		}
		due = append(due, message.Message{Topic: k.Topic, Payload: []byte(payload), Perishable: true})
	}
	return due
}

// missesReadings reports whether a topic that had a value has fallen quiet, or none has been heard.
func (m *Mapping) missesReadings() bool {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	heard := false
	for _, in := range m.inputs {
		for _, t := range in.terms {
			if t.at.IsZero() || math.IsNaN(t.value) {
				continue
			}
			if m.Now().Sub(t.at) > quietTime {
				return true
			}
			heard = true
		}
	}
	return !heard
}
