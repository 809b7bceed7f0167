package homeassistant

import (
	"fmt"
	"math"
	"strings"

	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/runtime/message"
)

// asset makes the entities of one of a site's assets.
type asset struct {
	name string
	protocol.AssetStatus
}

func assetEntities(name string, status protocol.AssetStatus, currency string) []entity {
	a := asset{name, status}
	entities := []entity{a.plan()}
	if currency != "" {
		entities = append(entities, entity{"sensor", "saved", "saved", message.Status, "", money(a.ofStatus(), "s.saved", currency)})
	}
	if a.Controlled {
		entities = append(entities, a.controls()...)
	}
	if a.Setpoint.Sort == message.CarAsset {
		entities = append(entities, a.need()...)
	}
	title := strings.ToUpper(name[:1]) + strings.ReplaceAll(name[1:], "_", " ")
	for i := range entities {
		// No asset's name has a hyphen, so no two keys are the same.
		entities[i].key = name + "-" + entities[i].key
		entities[i].name = title + " " + entities[i].name
	}
	return entities
}

// ofStatus sets s to the asset's part of the status.
func (a asset) ofStatus() string {
	return "{% set s = value_json.get('assets', {}).get('" + a.name + "', {}) %}"
}

// plan shows the start of the first slot in which the asset is to do something.
func (a asset) plan() entity {
	topic := message.AssetPlan.Of(a.name)
	columns := map[string][]string{
		message.CarAsset:     {"power_w", "need_kwh"},
		message.TankAsset:    {"power_w", "temperature_c"},
		message.BatteryAsset: {"power_w", "soc_percent"},
		message.SolarAsset:   {"curtailed_w", "power_w"},
	}[a.Setpoint.Sort]
	name := "next start"
	active := "power_w"
	if a.Setpoint.Sort == message.SolarAsset {
		name = "next curtailment"
		active = "curtailed_w"
	}
	return entity{"sensor", "plan", name, topic, "", withPlan(topic, settings{
		"device_class": "timestamp",
		"value_template": fmt.Sprintf("{%% for slot in value_json.slots or [] if slot.get('%s', 0) | abs >= 1 %%}", active) +
			"{{ slot.start if loop.first else '' }}{% else %}None{% endfor %}",
	}, columns...)}
}

func (a asset) controls() []entity {
	ofSetpoint := a.ofStatus() + "{% set s = s.get('setpoint', {}) %}"
	override := func(key, name string, powerW float64) entity {
		payload := fmt.Sprintf(`{"power_w": %.0f, "duration_s": 3600}`, math.Floor(powerW))
		return entity{"button", key, name, "", message.AssetOverride.Of(a.name), settings{"payload_press": payload}}
	}
	isOn := "s.power_w != 0"
	if a.Setpoint.Sort == message.SolarAsset {
		// A limit must be in place before the sun comes out.
		isOn = fmt.Sprintf("s.power_w < %v", a.MaxPowerW)
	}
	entities := []entity{
		// The blueprint acts on this sensor. It lapses as the battery's does.
		{"sensor", "command", "command", message.AssetSetpoint.Of(a.name), "", settings{
			"expire_after": 30, "entity_category": "diagnostic",
			"value_template": "{% set s = value_json %}{% if s.get('release') %}release{% else %}" +
				"{{ 'on' if " + isOn + " else 'off' }} {{ s.power_w | round(3) | int }}{% endif %}",
		}},
		{"sensor", "power", "setpoint", message.Status, "", watts(ofSetpoint, "power_w")},
		{"sensor", "reason", "reason", message.Status, "", settings{"value_template": ofSetpoint + "{{ s.reason[:255] if s else None }}"}},
		{"button", "resume", "resume the plan", "", message.AssetOverride.Of(a.name), settings{"payload_press": "none"}},
	}
	switch a.Setpoint.Sort {
	case message.CarAsset:
		return append(entities, override("pause", "pause for an hour", 0), entity{"switch", "charge_now", "charge now", message.Status, message.AssetChargeNow.Of(a.name), settings{
			"payload_on": "true", "payload_off": "false",
			"value_template": a.ofStatus() + "{{ 'true' if s.get('charge_now') else 'false' }}",
		}})
	case message.TankAsset:
		return append(entities, override("heat", "heat for an hour", a.MaxPowerW))
	case message.SolarAsset:
		return append(entities, override("uncurtail", "full power for an hour", a.MaxPowerW))
	}
	return append(entities, override("hold", "hold for an hour", 0))
}

// need shows what a car lacks, and lets its owner say what it needs.
func (a asset) need() []entity {
	ofNeed := a.ofStatus() + "{% set need = s.get('need', {}) %}"
	return []entity{
		{"sensor", "lacks", "energy to charge", message.Status, "", settings{
			"device_class": "energy", "unit_of_measurement": "kWh",
			"value_template": ofNeed + "{{ need.energy_kwh | round(1) if 'energy_kwh' in need else None }}",
		}},
		{"sensor", "leave", "departure", message.Status, "", settings{"device_class": "timestamp", "value_template": ofNeed + "{{ need.get('leave') }}"}},
		{"binary_sensor", "short", "will leave short", message.Status, "", settings{
			"device_class": "problem", "value_template": a.ofStatus() + "{{ 'ON' if s.get('short_kwh') else 'OFF' }}",
		}},
	}
}
