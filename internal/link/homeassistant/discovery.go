// Package homeassistant describes a controller to Home Assistant's MQTT discovery.
package homeassistant

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/internal/support/cli"
	"github.com/edgerule/edgerule/runtime/message"
)

// Discovery makes one controller's discovery messages. Goroutines may share it.
type Discovery struct {
	Prefix, ID string
	// Topic returns the broker's name for one of the controller's topics.
	Topic func(string) string

	// mutex guards the fields below.
	mutex sync.Mutex
	// subject holds what the messages depend on, as the last status had it.
	subject  string
	messages []message.Message
}

// StatusTopic is where Home Assistant says that it has started.
func (d *Discovery) StatusTopic() string { return d.Prefix + "/status" }

// IsBirth reports whether m says that Home Assistant has just started.
func (d *Discovery) IsBirth(m message.Message) bool {
	return m.Topic == d.StatusTopic() && string(m.Payload) == "online" && !m.Retained
}

// notInNodeID matches what a discovery topic does not allow, and the _ that is used to escape it.
var notInNodeID = regexp.MustCompile(`[^a-zA-Z0-9-]`)

// Messages returns the retained message of each entity that the controller has.
func (d *Discovery) Messages() []message.Message {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return d.messages
}

// Follow takes the payload of each status. It returns the messages for what has changed, such as the assets after an update.
func (d *Discovery) Follow(payload []byte) []message.Message {
	subject := gjson.GetBytes(payload, "[model,savings.currency,assets.@keys]").Raw
	d.mutex.Lock()
	isNew := subject != d.subject
	d.subject = subject
	d.mutex.Unlock()
	var status protocol.Status
	if !isNew || json.Unmarshal(payload, &status) != nil || status.Model == "" {
		return nil
	}
	return d.Describe(status)
}

// Describe sets the entities to those of a controller with this status.
// It returns the messages that have changed, and an empty one for each entity that is gone.
func (d *Discovery) Describe(status protocol.Status) (changes []message.Message) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	before := d.messages
	d.messages = d.announce(entitiesOf(status))
	for _, old := range before {
		if !slices.ContainsFunc(d.messages, func(m message.Message) bool { return m.Topic == old.Topic }) {
			changes = append(changes, message.Message{Topic: old.Topic, Retained: true})
		}
	}
	for _, m := range d.messages {
		if !slices.ContainsFunc(before, func(old message.Message) bool { return bytes.Equal(m.Payload, old.Payload) }) {
			changes = append(changes, m)
		}
	}
	return changes
}

func (d *Discovery) announce(entities []entity) (messages []message.Message) {
	node := "edgerule_" + notInNodeID.ReplaceAllStringFunc(d.ID, func(character string) string { return fmt.Sprintf("_%x", character) })
	for _, e := range entities {
		config := settings{
			"name": e.name, "unique_id": node + "_" + e.key,
			"availability_topic": d.Topic(message.Status), "availability_template": "{{ value_json.state }}",
			"device": settings{"identifiers": []string{node}, "name": "edgerule " + d.ID, "model": "edgeruled", "sw_version": cli.Version()},
			"origin": settings{"name": "edgerule", "sw_version": cli.Version()},
		}
		maps.Copy(config, e.settings)
		attributes, _ := config["json_attributes_topic"].(string)
		for key, topic := range map[string]string{"state_topic": e.state, "command_topic": e.command, "json_attributes_topic": attributes} {
			if topic != "" {
				config[key] = d.Topic(topic)
			}
		}
		payload, _ := json.Marshal(config) // it holds only text and numbers
		topic := fmt.Sprintf("%s/%s/%s/%s/config", d.Prefix, e.component, node, e.key)
		messages = append(messages, message.Message{Topic: topic, Payload: payload, Retained: true})
	}
	return messages
}
