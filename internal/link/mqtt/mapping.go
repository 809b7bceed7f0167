package mqtt

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/runtime/message"
)

// Mapping translates between a controller's messages and a broker's. Its methods may be called from several goroutines.
type Mapping interface {
	// Filters returns what to subscribe to, for a controller that reads these topics.
	Filters(topics []string) []string
	// Inbound returns the controller's messages for one of the broker's. A payload may be just over message.MaxPayload.
	Inbound(message.Message) []message.Message
	// Outbound returns the broker's messages for one of the controller's.
	// The first of those for message.Offline is the last will.
	Outbound(message.Message) []message.Message
}

// AllStatuses is the filter for the status of every controller on a broker.
const AllStatuses = "edgerule/+/" + message.Status

// Plain is the Mapping that keeps payloads as they are, and puts topics under edgerule/<id>/.
type Plain struct {
	prefix string
}

// NewPlain returns the plain mapping for a controller's id.
func NewPlain(id string) (Plain, error) {
	if !spec.IsTopicLevel(id) || !utf8.ValidString(id) {
		return Plain{}, fmt.Errorf("the id %.40q is part of a topic, so it needs 1 to 128 characters without /, + or #", id)
	}
	return Plain{"edgerule/" + id + "/"}, nil
}

// Topic returns the broker's name for one of the controller's topics.
func (p Plain) Topic(topic string) string { return p.prefix + topic }

// Filters puts each topic under the prefix.
func (p Plain) Filters(topics []string) []string {
	filters := make([]string, len(topics))
	for i, topic := range topics {
		filters[i] = p.Topic(topic)
	}
	return filters
}

// Inbound removes the prefix, and ignores a message without it.
func (p Plain) Inbound(m message.Message) []message.Message {
	topic, ok := strings.CutPrefix(m.Topic, p.prefix)
	if !ok {
		return nil
	}
	m.Topic = topic
	return []message.Message{m}
}

// Outbound adds the prefix.
func (p Plain) Outbound(m message.Message) []message.Message {
	m.Topic = p.Topic(m.Topic)
	return []message.Message{m}
}
