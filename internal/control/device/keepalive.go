package device

import (
	"math"
	"time"

	"github.com/edgerule/edgerule/runtime/message"
)

// quietTime is how long a reading may stay away before a refresh, which then comes before it is stale.
const quietTime = time.Minute

// Keepalive is a message that a gateway needs to go on publishing.
type Keepalive struct {
	Topic   string `toml:"topic"`
	Payload string `toml:"payload"`
	// RefreshPayload has the gateway send all its readings again. It takes Payload's place when they are missing.
	RefreshPayload *string `toml:"refresh_payload"`
	EverySeconds   int     `toml:"every_seconds"`
}

// keepalivesAt returns those that are due so many seconds after the start. Second 0 is any new connection.
func (m *mapping) keepalivesAt(second int) (due []message.Message) {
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
func (m *mapping) missesReadings() bool {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	heard := false
	for _, in := range m.inputs {
		for _, t := range in.terms {
			if t.at.IsZero() || math.IsNaN(t.value) {
				continue
			}
			if m.now().Sub(t.at) > quietTime {
				return true
			}
			heard = true
		}
	}
	return !heard
}
