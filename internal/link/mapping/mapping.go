// Package mapping translates between a controller's messages and a gateway's topics, payloads, units and signs.
// docs/deployment.md describes its configuration.
package mapping

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/edgerule/edgerule/internal/link/homeassistant"
	"github.com/edgerule/edgerule/internal/link/mqtt"
	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/runtime/message"
)

// ErrorTopic carries the reason why a payload could not be read to the controller, which shows it in its status.
const ErrorTopic = "mapping"

// SetpointLifetime is the longest time for which a setpoint is valid.
const SetpointLifetime = 30 * time.Second

// Mapping is an mqtt.Mapping that adds a gateway's topics to the plain ones.
type Mapping struct {
	// Now is time.Now. It may be replaced before the first message.
	Now func() time.Time

	plain     mqtt.Plain
	variables map[string]string
	maxAge    time.Duration
	inputs    []*input
	// terms holds the inputs' terms by their topics.
	terms      map[string][]*term
	outputs    []*output
	keepalives []Keepalive

	// discovery is nil without Home Assistant.
	discovery         *homeassistant.Discovery
	discoveryMessages []message.Message
	publish           func(message.Message)

	// mutex guards the terms, the outputs and the fields below.
	mutex   sync.Mutex
	netLoad netLoad
	// commandedAt is the time of the last setpoint. It is zero while none is in force.
	commandedAt time.Time
}

// Attach lets the mapping send its own messages through publish, which must not block.
// The status decides which entities Home Assistant gets. Call it before Connected.
func (m *Mapping) Attach(publish func(message.Message), status protocol.Status) {
	m.publish = publish
	if m.discovery != nil {
		m.discoveryMessages = m.discovery.Messages(status)
	}
}

// Connected sends what a new connection needs: discovery, the keepalives, and the next setpoint on every output.
func (m *Mapping) Connected() {
	m.resend()
	m.publishAll(m.discoveryMessages)
	m.publishAll(m.KeepalivesAt(0))
}

func (m *Mapping) publishAll(messages []message.Message) {
	for _, out := range messages {
		m.publish(out)
	}
}

// Prefix returns what the controller's plain topics start with.
func (m *Mapping) Prefix() string { return m.plain.Topic("") }

// Outputs returns the outputs, with their defaults and variables filled in.
func (m *Mapping) Outputs() []Output {
	outputs := make([]Output, len(m.outputs))
	for i, o := range m.outputs {
		outputs[i] = o.Output
	}
	return outputs
}

// Filters adds the gateway's topics to the plain ones.
func (m *Mapping) Filters(topics []string) []string {
	topics = slices.DeleteFunc(slices.Clone(topics), func(topic string) bool { return topic == ErrorTopic })
	filters := m.plain.Filters(topics)
	for _, topic := range slices.Sorted(maps.Keys(m.terms)) {
		// A broker may send a message twice if it matches two filters.
		name, isInput := strings.CutPrefix(topic, m.plain.Topic(message.Input))
		if !isInput || strings.Contains(name, "/") {
			filters = append(filters, topic)
		}
	}
	if m.discovery != nil {
		filters = append(filters, m.discovery.StatusTopic())
	}
	return filters
}

// Inbound returns a message for each input on the topic. A topic without inputs is read as a plain one.
func (m *Mapping) Inbound(in message.Message) []message.Message {
	if m.discovery != nil && m.discovery.IsBirth(in) {
		m.publishAll(m.discoveryMessages)
	}
	if m.terms[in.Topic] == nil {
		return m.plain.Inbound(in)
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	now := m.Now()
	var mapped []message.Message
	for _, t := range m.terms[in.Topic] {
		read, err := t.read(in, now, m.maxAge)
		if err != nil {
			read = message.Message{Topic: ErrorTopic, Payload: fmt.Appendf(nil, "%s from %s: %v", t.input.Name, in.Topic, err)}
		}
		mapped = append(mapped, read)
	}
	return mapped
}

// Outbound returns the plain message, and then each output's.
func (m *Mapping) Outbound(out message.Message) []message.Message {
	mapped := m.plain.Outbound(out)
	m.mutex.Lock()
	defer m.mutex.Unlock()
	var c command
	if out.Topic == message.Setpoint && len(m.outputs) > 0 {
		c = newCommand(out.Payload, &m.netLoad, m.Now())
		m.commandedAt = c.now
	}
	for _, o := range m.outputs {
		if o.Name != out.Topic {
			continue
		}
		copied := out
		copied.Topic = o.Topic
		if o.Name != message.Setpoint {
			copied.Payload = []byte(o.copyOf(out.Payload))
			mapped = append(mapped, copied)
			continue
		}
		text, due := o.setpoint(c)
		if due {
			copied.Payload = []byte(text)
			mapped = append(mapped, copied)
		}
	}
	return mapped
}

// resend makes every output send the next setpoint, even if it is unchanged.
func (m *Mapping) resend() {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	for _, o := range m.outputs {
		o.sentAt = time.Time{}
	}
}

// Lapsed reports, once, that the controller has stopped renewing its setpoint.
// The caller then releases the inverters, so every output sends the next setpoint.
func (m *Mapping) Lapsed() bool {
	m.mutex.Lock()
	lapsed := !m.commandedAt.IsZero() && m.Now().Sub(m.commandedAt) > SetpointLifetime
	if lapsed {
		m.commandedAt = time.Time{}
	}
	m.mutex.Unlock()
	if lapsed {
		m.resend()
	}
	return lapsed
}

// OutputFault says why an inverter is not being commanded, or is empty.
func (m *Mapping) OutputFault() string {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	for _, o := range m.outputs {
		if o.failure != nil {
			return fmt.Sprintf("%s gets its release_payload and no setpoint: %v", o.Topic, o.failure)
		}
	}
	return ""
}
