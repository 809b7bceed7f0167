// Package homeassistant describes a controller to Home Assistant's MQTT discovery.
package homeassistant

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/internal/support/cli"
	"github.com/edgerule/edgerule/runtime/message"
)

// Discovery makes one controller's discovery messages.
type Discovery struct {
	Prefix, ID string
	// Topic returns the broker's name for one of the controller's topics.
	Topic func(string) string
}

// StatusTopic is where Home Assistant says that it has started.
func (d *Discovery) StatusTopic() string { return d.Prefix + "/status" }

// IsBirth reports whether m says that Home Assistant has just started.
func (d *Discovery) IsBirth(m message.Message) bool {
	return m.Topic == d.StatusTopic() && string(m.Payload) == "online" && !m.Retained
}

type settings = map[string]any

type entity struct {
	component, key, name string
	// state and command are the controller's topics.
	state, command string
	settings       settings
}

// The last will has only a state, so no template may rely on another key. Home Assistant reads None as unknown.
const (
	ofSetpoint = "{% set s = value_json.get('setpoint', {}) %}"
	mode       = "(s.get('mode') or ('discharge' if s.power_w > 0 else 'charge' if s.power_w < 0 else 'hold'))"
)

// commonEntities are those of every kind of model.
var commonEntities = []entity{
	{"binary_sensor", "alarm", "Alarm", message.Status, "", settings{
		"device_class": "problem", "value_template": "{{ 'ON' if value_json.get('alarms') else 'OFF' }}",
		"json_attributes_topic": message.Status, "json_attributes_template": "{{ value_json.get('alarms', {}) | tojson }}",
	}},
	{"sensor", "model", "Model", message.Status, "", settings{"entity_category": "diagnostic", "value_template": "{{ value_json.get('model') }}"}},
}

// batteryEntities read the status where they can, so that they also work in shadow mode.
var batteryEntities = []entity{
	// The blueprint acts on this sensor. The whole command is in its state, since attributes are updated separately.
	// To spare the inverter writes, it leaves out forecast values, and rounds the limits down to 100 W.
	{"sensor", "command", "Command", message.Setpoint, "", settings{
		"expire_after": 30, "entity_category": "diagnostic",
		"value_template": "{% set s = value_json %}{% if s.get('release') %}release" +
			"{% elif s.get('mode') == 'follow_load' %}follow_load 0 {{ s.grid_target_w | round | int }}" +
			" {{ (s.limits.charge_w | round | int) // 100 * 100 }} {{ (s.limits.discharge_w | round | int) // 100 * 100 }}" +
			"{% else %}{{ " + mode + " }} {{ s.power_w | round(3) | int }} 0{% endif %}",
	}},
	{"sensor", "mode", "Mode", message.Status, "", settings{"value_template": ofSetpoint + "{{ " + mode + " if s else None }}"}},
	{"sensor", "power", "Battery setpoint", message.Status, "", watts("power_w")},
	{"sensor", "grid_target", "Grid target", message.Status, "", watts("grid_target_w")},
	{"sensor", "source", "Source", message.Status, "", settings{"value_template": ofSetpoint + "{{ s.get('source') }}"}},
	{"sensor", "reason", "Reason", message.Status, "", settings{"value_template": ofSetpoint + "{{ s.reason[:255] if s else None }}"}},
	{"number", "reserve", "Reserve", message.Status, message.Reserve, settings{
		"min": 0, "max": 100, "unit_of_measurement": "%", "value_template": "{{ value_json.get('inputs', {}).get('min_soc_percent', 0) }}",
	}},
	{"button", "hold", "Hold for an hour", "", message.Override, settings{"payload_press": `{"power_w": 0, "duration_s": 3600}`}},
	{"button", "resume", "Resume the plan", "", message.Override, settings{"payload_press": "none"}},
}

func watts(key string) settings {
	return settings{
		"device_class": "power", "state_class": "measurement", "unit_of_measurement": "W",
		"value_template": fmt.Sprintf("%s{{ s.%s | round | int if '%[2]s' in s else None }}", ofSetpoint, key),
	}
}

// notInNodeID matches what a discovery topic does not allow, and the _ that is used to escape it.
var notInNodeID = regexp.MustCompile(`[^a-zA-Z0-9-]`)

// Messages returns the retained message of each entity that a controller with this status has.
func (d *Discovery) Messages(status protocol.Status) (messages []message.Message) {
	node := "edgerule_" + notInNodeID.ReplaceAllStringFunc(d.ID, func(character string) string { return fmt.Sprintf("_%x", character) })
	entities := commonEntities
	if status.Inputs != nil {
		entities = slices.Concat(batteryEntities, commonEntities)
	}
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
