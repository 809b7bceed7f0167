package mapping

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/link/homeassistant"
	"github.com/edgerule/edgerule/internal/link/mqtt"
)

const (
	maxInputs     = 1024
	maxOutputs    = 32
	maxKeepalives = 32
	maxTopicBytes = 1024
)

// Config is the sections of a device's configuration that describe its gateway.
type Config struct {
	Variables     map[string]string `toml:"variables"`
	Inputs        []Input           `toml:"input"`
	Outputs       []Output          `toml:"output"`
	Keepalives    []Keepalive       `toml:"keepalive"`
	HomeAssistant *HomeAssistant    `toml:"home_assistant"`
}

// HomeAssistant turns MQTT discovery on.
type HomeAssistant struct {
	DiscoveryPrefix string `toml:"discovery_prefix"`
}

// topicResolver returns the topic that the text of a key stands for.
type topicResolver func(key, text string) (string, error)

// New checks config, and returns the mapping for the controller id. In a sum, a topic's value counts for maxAge.
// A mistake in config is a spec.KeyError.
func New(id string, config Config, maxAge time.Duration) (*Mapping, error) {
	plain, err := mqtt.NewPlain(id)
	if err != nil {
		return nil, err
	}
	err = cmp.Or(
		atMost("input", len(config.Inputs), maxInputs),
		atMost("output", len(config.Outputs), maxOutputs),
		atMost("keepalive", len(config.Keepalives), maxKeepalives),
	)
	if err != nil {
		return nil, err
	}
	m := &Mapping{Now: time.Now, plain: plain, terms: map[string][]*term{}, maxAge: maxAge}
	m.variables = map[string]string{"id": id}
	maps.Copy(m.variables, config.Variables)
	// The inputs come first, since no output may use their topics.
	if err := m.addInputs(config.Inputs); err != nil {
		return nil, err
	}
	err = cmp.Or(m.addDiscovery(id, config.HomeAssistant), m.addOutputs(config.Outputs), m.addKeepalives(config.Keepalives))
	if err != nil {
		return nil, err
	}
	return m, nil
}

func atMost(key string, sections, limit int) error {
	if sections > limit {
		return spec.Invalid(key, "may have at most %d sections", limit)
	}
	return nil
}

func (m *Mapping) addInputs(inputs []Input) error {
	for n, entry := range inputs {
		in, err := newInput("input."+strconv.Itoa(n+1), entry, m.resolveTopic)
		if err != nil {
			return err
		}
		m.inputs = append(m.inputs, in)
		for _, t := range in.terms {
			m.terms[t.topic] = append(m.terms[t.topic], t)
		}
	}
	return nil
}

func (m *Mapping) addDiscovery(id string, section *HomeAssistant) error {
	if section == nil {
		return nil
	}
	prefix, err := m.resolveTopic("home_assistant.discovery_prefix", cmp.Or(section.DiscoveryPrefix, "homeassistant"))
	if err != nil {
		return err
	}
	m.discovery = &homeassistant.Discovery{Prefix: strings.TrimSuffix(prefix, "/"), ID: id, Topic: m.plain.Topic}
	return nil
}

func (m *Mapping) addOutputs(outputs []Output) error {
	for n, entry := range outputs {
		out, err := newOutput("output."+strconv.Itoa(n+1), entry, m.resolveOutgoingTopic)
		if err != nil {
			return err
		}
		m.outputs = append(m.outputs, out)
	}
	return nil
}

func (m *Mapping) addKeepalives(keepalives []Keepalive) error {
	for n, keepalive := range keepalives {
		key := "keepalive." + strconv.Itoa(n+1)
		topic, err := m.resolveOutgoingTopic(key+".topic", keepalive.Topic)
		if err != nil {
			return err
		}
		keepalive.Topic = topic
		keepalive.EverySeconds = cmp.Or(keepalive.EverySeconds, 30)
		if err := spec.Within(key+".every_seconds", keepalive.EverySeconds, 1, 3600); err != nil {
			return err
		}
		m.keepalives = append(m.keepalives, keepalive)
	}
	return nil
}

func (m *Mapping) resolveOutgoingTopic(key, text string) (string, error) {
	topic, err := m.resolveTopic(key, text)
	switch {
	case err != nil:
		return "", err
	case m.terms[topic] != nil:
		return "", spec.Invalid(key, "is also an input's, so the controller would hear itself")
	case strings.HasPrefix(topic, m.Prefix()):
		return "", spec.Invalid(key, "is under %s, where the controller has its own topics", m.Prefix())
	}
	return topic, nil
}

// resolveTopic substitutes the variables in text, and checks that the result is one topic.
func (m *Mapping) resolveTopic(key, text string) (string, error) {
	topic, err := expand(text, func(name string) (string, error) {
		value, ok := m.variables[name]
		if !ok {
			nearest := spec.Nearest(name, slices.Sorted(maps.Keys(m.variables)))
			return "", spec.Invalid(key, "has ${%.40s}, which [variables] lacks; the nearest is ${%s}", name, nearest)
		}
		if value == "" {
			return "", spec.Invalid("variables."+name, "is empty, and %s needs it", key)
		}
		return value, nil
	})
	if err != nil {
		return "", err
	}
	if err := checkPlaceholders(text); err != nil {
		return "", spec.Invalid(key, "%v", err)
	}
	switch {
	case topic == "":
		return "", spec.Invalid(key, "is missing")
	case strings.ContainsAny(topic, "+#"):
		return "", spec.Invalid(key, "must be one topic, without + or #, not %.60q", topic)
	case len(topic) > maxTopicBytes || strings.ContainsFunc(topic, unicode.IsControl) || strings.TrimSpace(topic) != topic:
		return "", spec.Invalid(key, "must have at most %d bytes, no control character and no space at an end, unlike %.60q", maxTopicBytes, topic)
	}
	return topic, nil
}
