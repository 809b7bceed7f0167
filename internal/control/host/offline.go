package host

import (
	"github.com/edgerule/edgerule/internal/control/input"
	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/runtime/message"
)

// Offline is a Host without a broker or a log. Its user sets the clock.
type Offline struct {
	Now input.Moment
	// Handlers holds the driver's by topic, and Published its latest payloads.
	Handlers  map[string]func(message.Message) error
	Published map[string]any
}

// NewOffline returns a host whose clock is not set yet.
func NewOffline() *Offline {
	return &Offline{Handlers: map[string]func(message.Message) error{}, Published: map[string]any{}}
}

// Time implements Host.
func (h *Offline) Time() *input.Moment { return &h.Now }

// Handle implements Host.
func (h *Offline) Handle(topic string, handler func(message.Message) error) {
	h.Handlers[topic] = handler
}

// PublishJSON implements Host.
func (h *Offline) PublishJSON(m message.Message, payload any) { h.Published[m.Topic] = payload }

// SetAlarm does nothing.
func (*Offline) SetAlarm(_, _ string) {}

// PublishStatus does nothing.
func (*Offline) PublishStatus() {}

// SaveSoon does nothing.
func (*Offline) SaveSoon() {}

// Log does nothing.
func (*Offline) Log(*protocol.Record, any) {}

// Amend does nothing.
func (*Offline) Amend(*protocol.Record) {}

// Logged is always false.
func (*Offline) Logged(*protocol.Record) bool { return false }

// Decided does nothing.
func (*Offline) Decided(protocol.Record, error) {}
