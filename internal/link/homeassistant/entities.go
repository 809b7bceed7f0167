package homeassistant

import (
	"fmt"
	"maps"
	"slices"

	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/runtime/message"
)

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

// entitiesOf returns those of a controller with this status.
func entitiesOf(status protocol.Status) []entity {
	entities := slices.Clone(commonEntities)
	if status.Inputs != nil {
		entities = append(entities, commandEntity)
	}
	if status.Inputs != nil && !status.NoBattery {
		entities = append(entities, batteryEntities...)
	}
	currency := ""
	if status.Savings != nil {
		currency = status.Savings.Currency
		entities = append(entities, savingsEntities(status)...)
	}
	for _, name := range slices.Sorted(maps.Keys(status.Assets)) {
		entities = append(entities, assetEntities(name, status.Assets[name], currency)...)
	}
	return entities
}

// commonEntities are those of every kind of model.
var commonEntities = []entity{
	{"binary_sensor", "alarm", "Alarm", message.Status, "", settings{
		"device_class": "problem", "value_template": "{{ 'ON' if value_json.get('alarms') else 'OFF' }}",
		"json_attributes_topic": message.Status, "json_attributes_template": "{{ value_json.get('alarms', {}) | tojson }}",
	}},
	{"sensor", "model", "Model", message.Status, "", settings{"entity_category": "diagnostic", "value_template": "{{ value_json.get('model') }}"}},
}

// commandEntity is the sensor that the blueprint acts on. The whole command is in its state, since attributes are updated separately.
// To spare the inverter writes, it leaves out forecast values, and rounds the limits down to 100 W.
var commandEntity = entity{"sensor", "command", "Command", message.Setpoint, "", settings{
	"expire_after": 30, "entity_category": "diagnostic",
	"value_template": "{% set s = value_json %}{% if s.get('release') %}release" +
		"{% elif s.get('mode') == 'follow_load' %}follow_load 0 {{ s.grid_target_w | round | int }}" +
		" {{ (s.limits.charge_w | round | int) // 100 * 100 }} {{ (s.limits.discharge_w | round | int) // 100 * 100 }}" +
		"{% else %}{{ " + mode + " }} {{ s.power_w | round(3) | int }} 0{% endif %}",
}}

// batteryEntities read the status where they can, so that they also work in shadow mode.
var batteryEntities = []entity{
	{"sensor", "mode", "Mode", message.Status, "", settings{"value_template": ofSetpoint + "{{ " + mode + " if s else None }}"}},
	{"sensor", "power", "Battery setpoint", message.Status, "", watts(ofSetpoint, "power_w")},
	{"sensor", "grid_target", "Grid target", message.Status, "", watts(ofSetpoint, "grid_target_w")},
	{"sensor", "source", "Source", message.Status, "", settings{"value_template": ofSetpoint + "{{ s.get('source') }}"}},
	{"sensor", "reason", "Reason", message.Status, "", settings{"value_template": ofSetpoint + "{{ s.reason[:255] if s else None }}"}},
	{"sensor", "plan", "Planned gain", message.Plan, "", withPlan(message.Plan, settings{
		"value_template": "{{ value_json.expected_gain | round(2) if 'expected_gain' in value_json else None }}",
	}, "power_w", "soc_percent", "price")},
	{"number", "reserve", "Reserve", message.Status, message.Reserve, settings{
		"min": 0, "max": 100, "unit_of_measurement": "%", "value_template": "{{ value_json.get('inputs', {}).get('min_soc_percent', 0) }}",
	}},
	{"button", "hold", "Hold for an hour", "", message.Override, settings{"payload_press": `{"power_w": 0, "duration_s": 3600}`}},
	{"button", "resume", "Resume the plan", "", message.Override, settings{"payload_press": "none"}},
}

// watts is a power under a key of s, which prelude sets.
func watts(prelude, key string) settings {
	return settings{
		"device_class": "power", "state_class": "measurement", "unit_of_measurement": "W",
		"value_template": fmt.Sprintf("%s{{ s.%s | round | int if '%[2]s' in s else None }}", prelude, key),
	}
}

// withPlan gives a sensor a plan's columns as attributes. Each is one list, since Home Assistant records no more than 16 KiB of attributes.
func withPlan(topic string, config settings, columns ...string) settings {
	template := "{% set slots = value_json.slots or [] %}{{ {'active': value_json.active, 'start': slots | map(attribute='start') | list"
	for _, column := range columns {
		template += fmt.Sprintf(", '%s': slots | selectattr('%[1]s', 'defined') | map(attribute='%[1]s') | map('round', 4) | list", column)
	}
	config["json_attributes_topic"] = topic
	config["json_attributes_template"] = template + "} | tojson }}"
	return config
}

func savingsEntities(status protocol.Status) []entity {
	const (
		ofSavings = "{% set s = value_json.get('savings', {}) %}"
		total     = "(s.over_no_battery + value_json.get('assets', {}).values() | sum(attribute='saved'))"
	)
	currency := status.Savings.Currency
	entities := []entity{
		{"sensor", "bill", "Bill", message.Status, "", money(ofSavings, "s.bill", currency)},
		{"sensor", "saved", "Saved", message.Status, "", money(ofSavings, total, currency)},
	}
	switch {
	case status.NoBattery:
		return entities
	case len(status.Assets) > 0:
		return append(entities, entity{"sensor", "battery_saved", "Battery saved", message.Status, "", money(ofSavings, "s.over_no_battery", currency)})
	}
	return append(entities, entity{"sensor", "saved_over_self_consumption", "Saved over self-consumption", message.Status, "", money(ofSavings, "s.over_self_consumption", currency)})
}

// money is a running total that an expression takes from s, which prelude sets.
func money(prelude, expression, currency string) settings {
	return settings{
		"device_class": "monetary", "state_class": "total", "unit_of_measurement": currency, "suggested_display_precision": 2,
		"value_template": fmt.Sprintf("%s{{ %s | round(3) if s else None }}", prelude, expression),
	}
}
