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
	assets     map[string]Asset

	// discovery is nil without Home Assistant.
	discovery *homeassistant.Discovery
	publish   func(message.Message)

	// mutex guards the terms, the outputs and the fields below.
	mutex   sync.Mutex
	netLoad netLoad
}

// Attach lets the mapping send its own messages through publish, which must not block.
// The status decides which entities Home Assistant gets. Call it before Connected.
func (m *Mapping) Attach(publish func(message.Message), status protocol.Status) {
	m.publish = publish
	if m.discovery != nil {
		m.discovery.Describe(status)
	}
}

// Connected sends what a new connection needs: discovery, the keepalives, and the next setpoint on every output.
func (m *Mapping) Connected() {
	m.resend()
	if m.discovery != nil {
		m.publishAll(m.discovery.Messages())
	}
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
		if !slices.ContainsFunc(filters, func(filter string) bool { return matches(filter, topic) }) {
			filters = append(filters, topic)
		}
	}
	if m.discovery != nil {
		filters = append(filters, m.discovery.StatusTopic())
	}
	return filters
}

// matches reports whether a filter, in which + stands for one level, takes in a topic.
func matches(filter, topic string) bool {
	return slices.EqualFunc(strings.Split(filter, "/"), strings.Split(topic, "/"), func(wanted, level string) bool { return wanted == "+" || wanted == level })
}

// Inbound returns a message for each input on the topic. A topic without inputs is read as a plain one.
func (m *Mapping) Inbound(in message.Message) []message.Message {
	if m.discovery != nil && m.discovery.IsBirth(in) {
		m.publishAll(m.discovery.Messages())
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
	if out.Topic == message.Status && m.discovery != nil {
		mapped = append(mapped, m.discovery.Follow(out.Payload)...)
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	var c command
	asset, isAssets := strings.CutPrefix(out.Topic, message.AssetSetpoint.Of(""))
	switch {
	case len(m.outputs) == 0:
	case out.Topic == message.Setpoint:
		c = newCommand(out.Payload, &m.netLoad, m.Now())
	case isAssets:
		c = newAssetCommand(m.assets[asset], out.Payload, m.Now())
	}
	for _, o := range m.outputs {
		if o.source != out.Topic {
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

// Lapsed returns, once, the release of each output whose setpoint the controller has stopped renewing.
// Such an output sends the next setpoint, even if it is unchanged.
func (m *Mapping) Lapsed() (releases []message.Message) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	for _, o := range m.outputs {
		if o.commandedAt.IsZero() || m.Now().Sub(o.commandedAt) <= SetpointLifetime {
			continue
		}
		o.commandedAt = time.Time{}
		o.sentAt = time.Time{}
		if o.ReleasePayload != nil {
			releases = append(releases, message.Message{Topic: o.Topic, Payload: []byte(*o.ReleasePayload)})
		}
	}
	return releases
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
