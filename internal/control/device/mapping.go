package device

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/link/homeassistant"
	"github.com/edgerule/edgerule/internal/link/mqtt"
	"github.com/edgerule/edgerule/runtime/message"
)

const (
	// unreadable is the controller's topic for what a mapping could not read, so that the status shows it.
	unreadable = "mapping"

	// lapseTime is how long a setpoint is valid at most.
	lapseTime = 30 * time.Second

	maxInputs     = 1024
	maxOutputs    = 32
	maxTopicBytes = 1024
)

// mapping is the file's topics, on top of the plain ones.
type mapping struct {
	plain      mqtt.Plain
	inputs     []*input
	terms      map[string][]*term
	outputs    []*output
	keepalives []Keepalive
	maxAge     time.Duration
	now        func() time.Time

	// discovery is nil without Home Assistant. Reborn is called when that has started, and must not block.
	discovery *homeassistant.Discovery
	reborn    func()

	// mutex guards the terms, the outputs and the fields below.
	mutex   sync.Mutex
	netLoad netLoad
	// commandedAt is the system's time at the last setpoint. It is zero while none is in force.
	commandedAt time.Time
}

// topicMaker returns the topic that a key's text stands for.
type topicMaker func(key, text string) (string, error)

func newMapping(c *Config) (*mapping, error) {
	m := &mapping{terms: map[string][]*term{}, maxAge: seconds(c.Control.SocMaxAgeSeconds), now: time.Now, reborn: func() {}}
	m.plain, _ = mqtt.NewPlain(c.ID) // the configuration is valid
	if err := cmp.Or(atMost("input", len(c.Inputs), maxInputs), atMost("output", len(c.Outputs), maxOutputs), atMost("keepalive", len(c.Keepalives), maxOutputs)); err != nil {
		return nil, err
	}
	for n, entry := range c.Inputs {
		in, err := newInput("input."+strconv.Itoa(n+1), entry, c.topic)
		if err != nil {
			return nil, err
		}
		m.inputs = append(m.inputs, in)
		for _, t := range in.terms {
			m.terms[t.topic] = append(m.terms[t.topic], t)
		}
	}
	if c.HomeAssistant != nil {
		prefix, err := c.topic("home_assistant.discovery_prefix", cmp.Or(c.HomeAssistant.DiscoveryPrefix, "homeassistant"))
		if err != nil {
			return nil, err
		}
		m.discovery = &homeassistant.Discovery{Prefix: strings.TrimSuffix(prefix, "/"), ID: c.ID, Topic: m.plain.Topic}
	}
	return m, m.addOutgoing(c)
}

func atMost(key string, sections, most int) error {
	if sections > most {
		return spec.Invalid(key, "may have at most %d sections", most)
	}
	return nil
}

func (m *mapping) addOutgoing(c *Config) error {
	topic := func(key, text string) (string, error) {
		topic, err := c.topic(key, text)
		switch {
		case err != nil:
		case m.terms[topic] != nil:
			err = spec.Invalid(key, "is also an input's, so the controller would hear itself")
		case strings.HasPrefix(topic, m.plain.Topic("")):
			err = spec.Invalid(key, "is under %s, where the controller has its own topics", m.plain.Topic(""))
		}
		return topic, err
	}
	for n, entry := range c.Outputs {
		out, err := newOutput("output."+strconv.Itoa(n+1), entry, topic)
		if err != nil {
			return err
		}
		m.outputs = append(m.outputs, out)
	}
	for n, keepalive := range c.Keepalives {
		key := "keepalive." + strconv.Itoa(n+1)
		keepalive.EverySeconds = cmp.Or(keepalive.EverySeconds, 30)
		var err error
		keepalive.Topic, err = topic(key+".topic", keepalive.Topic)
		if err := cmp.Or(err, spec.Within(key+".every_seconds", keepalive.EverySeconds, 1, 3600)); err != nil {
			return err
		}
		m.keepalives = append(m.keepalives, keepalive)
	}
	return nil
}

// topic puts the variables into a key's text, and checks that it is one topic.
func (c *Config) topic(key, text string) (string, error) {
	variables := map[string]string{"id": c.ID}
	maps.Copy(variables, c.Variables)
	topic, err := expand(text, func(name string) (string, error) {
		value, ok := variables[name]
		if !ok {
			return "", spec.Invalid(key, "has ${%.40s}, which [variables] lacks; the nearest is ${%s}", name, spec.Nearest(name, slices.Sorted(maps.Keys(variables))))
		}
		if value == "" {
			return "", spec.Invalid("variables."+name, "is empty, and %s needs it", key)
		}
		return value, nil
	})
	switch {
	case err != nil:
	case topic == "":
		err = spec.Invalid(key, "is missing")
	case checkPlaceholders(text) != nil:
		err = spec.Invalid(key, "%v", checkPlaceholders(text))
	case strings.ContainsAny(topic, "+#"):
		err = spec.Invalid(key, "must be one topic, without + or #, not %.60q", topic)
	case len(topic) > maxTopicBytes || strings.ContainsFunc(topic, unicode.IsControl) || strings.TrimSpace(topic) != topic:
		err = spec.Invalid(key, "must have at most %d bytes, no control character and no space at an end, unlike %.60q", maxTopicBytes, topic)
	}
	return topic, err
}

// Filters adds the file's topics to the plain ones.
func (m *mapping) Filters(topics []string) []string {
	filters := m.plain.Filters(slices.DeleteFunc(slices.Clone(topics), func(topic string) bool { return topic == unreadable }))
	for _, topic := range slices.Sorted(maps.Keys(m.terms)) {
		// A broker may send a message twice if it matches two filters.
		if series, ok := strings.CutPrefix(topic, m.plain.Topic(message.Input)); !ok || strings.Contains(series, "/") {
			filters = append(filters, topic)
		}
	}
	if m.discovery != nil {
		filters = append(filters, m.discovery.StatusTopic())
	}
	return filters
}

// Inbound reads a message as each input on its topic says, and as a plain one if there is none.
func (m *mapping) Inbound(in message.Message) (mapped []message.Message) {
	if m.discovery != nil && m.discovery.IsBirth(in) {
		m.reborn()
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	now := m.now()
	if m.terms[in.Topic] == nil {
		mapped = m.plain.Inbound(in)
	}
	for _, t := range m.terms[in.Topic] {
		read, err := t.read(in, now, m.maxAge)
		if err != nil {
			read = message.Message{Topic: unreadable, Payload: fmt.Appendf(nil, "%s from %s: %v", t.input.Name, in.Topic, err)}
		}
		mapped = append(mapped, read)
	}
	return mapped
}

// Outbound returns the plain message, and then each output's.
func (m *mapping) Outbound(out message.Message) []message.Message {
	mapped := m.plain.Outbound(out)
	m.mutex.Lock()
	defer m.mutex.Unlock()
	var c command
	if out.Topic == message.Setpoint && len(m.outputs) > 0 {
		c = newCommand(out.Payload, &m.netLoad, m.now())
		m.commandedAt = time.Now()
	}
	for _, o := range m.outputs {
		if o.Name != out.Topic {
			continue
		}
		text, due := "", true
		if o.Name == message.Setpoint {
			text, due = o.setpoint(c)
		} else {
			text = o.copyOf(out.Payload)
		}
		if due {
			mapped = append(mapped, message.Message{Topic: o.Topic, Payload: []byte(text), Retained: out.Retained, Perishable: out.Perishable})
		}
	}
	return mapped
}

func refuseUnreadable(m message.Message) error { return errors.New(string(m.Payload)) }

// resend has the next setpoint go out on every output, changed or not.
func (m *mapping) resend() {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	for _, o := range m.outputs {
		o.sentAt = time.Time{}
	}
}

// lapsed reports, once, that the controller has stopped renewing its setpoint.
func (m *mapping) lapsed(now time.Time) bool {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.commandedAt.IsZero() || now.Sub(m.commandedAt) <= lapseTime {
		return false
	}
	m.commandedAt = time.Time{}
	return true
}

// outputFault says why an inverter is not being commanded, or is empty.
func (m *mapping) outputFault() string {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	for _, o := range m.outputs {
		if o.failure != nil {
			return fmt.Sprintf("%s gets its release_payload and no setpoint: %v", o.Topic, o.failure)
		}
	}
	return ""
}
