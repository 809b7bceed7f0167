package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/control/daemon"
	"github.com/edgerule/edgerule/internal/link/homeassistant"
	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/internal/testkit/testbroker"
	"github.com/edgerule/edgerule/runtime/message"
)

const siteSpec = homeSpec + `[car]
max_kw = 11
capacity_kwh = 60
[tank]
litres = 300
min_c = 45
max_c = 65
heater_kw = 3
[solar]
peak_kw = 8
`

// useAssetBlueprint makes the assistant run the asset's blueprint from now on.
func (h *assistant) useAssetBlueprint(name string, sensors object) {
	h.inputs = object{"asset": name, "command_sensor": "sensor.command"}
	for _, action := range []string{"start", "stop", "release"} {
		h.inputs["on_"+action] = []object{{"action": action, "data": object{"payload": "{{ power_w }} {{ current_a }}"}}}
	}
	for input, state := range sensors {
		h.inputs[input] = "sensor." + input
		h.states["sensor."+input] = state
	}
	h.request["blueprint"] = firmware + "home-assistant/asset.yaml"
	h.request["inputs"] = h.inputs
}

// wantAction waits for an asset's setpoint with some text, and has the blueprint act on it.
func (h *assistant) wantAction(name, text, want string) {
	h.t.Helper()
	setpoint := h.await("edgerule/home/setpoint/"+name, text)
	h.states["sensor.command"] = h.render(h.config("sensor." + name + "-command")["value_template"], setpoint)
	if got := h.trigger("command"); got != want {
		h.t.Errorf("%s gives %q, want %q", setpoint, got, want)
	}
}

// press sends what one of an entity's keys holds to its command topic.
func (h *assistant) press(entity, key string) {
	config := h.config(entity)
	h.send(fmt.Sprint(config["command_topic"]), fmt.Sprint(config[key]))
}

func (h *assistant) planOf(entity string) (columns map[string]any) {
	h.t.Helper()
	config := h.config(entity)
	must(h.t, json.Unmarshal([]byte(h.render(config["json_attributes_template"], h.last(fmt.Sprint(config["json_attributes_topic"])))), &columns))
	return columns
}

func TestHomeAssistantDrivesASiteThroughTheAccessList(t *testing.T) {
	t.Parallel()
	as := guarded(t, "home", "homeassistant")
	h := newAssistantAs(t, connect(t, as("homeassistant"), "#"))
	d, clock := prepared(t, profile(t, "home-assistant", "mqtt://127.0.0.1:1"), siteSpec)
	d.Config.Broker = daemon.Broker(as("home"))
	stop := start(t, d)
	h.status("home", "online")
	const switchTime = 5 * time.Minute
	clock.Advance(switchTime) // until its first readings, each asset is left on
	prices := slots("value", 0.3, 0.3)
	prices[2]["value"] = 0.01
	for topic, payload := range map[string]string{"soc": "20", "load": "500", "solar": "0", "prices": asJSON(t, prices)} {
		h.send("edgerule/home/ha/"+topic, payload)
	}

	h.useAssetBlueprint("tank", object{"temperature": "104"})
	h.request["attributes"] = object{"sensor.temperature": object{"unit_of_measurement": "°F"}, "sensor.amount": object{"unit_of_measurement": "%"}}
	h.trigger("tick")
	h.wantAction("tank", `"temperature_c":40`, "start 3000 4")

	h.useAssetBlueprint("car", object{"plugged": "Charging", "soc": "70", "departure": "04:00:00", "amount": "80"})
	h.request["from_state"] = "Available"
	h.trigger("plugged")
	h.wantAction("car", "cheaper before it leaves", "stop 0 0")
	h.status("home", `"soc_percent":80`)
	h.await("edgerule/home/plan/car", "need_kwh")
	h.expect("sensor.car-leave", "2026-01-15T03:00:00Z")
	h.expect("binary_sensor.car-short", "OFF")
	h.expect("sensor.car-plan", "2026-01-15T02:00:00+01:00")
	plan := h.planOf("sensor.car-plan")
	if starts, _ := plan["start"].([]any); len(starts) == 0 || len(plan["need_kwh"].([]any)) != len(starts) || len(h.planOf("sensor.plan")["soc_percent"].([]any)) != len(starts) {
		t.Errorf("the plan's attributes are %v", plan)
	}
	clock.Advance(switchTime)
	h.request["from_state"] = "Connected"
	h.trigger("plugged")
	h.press("switch.car-charge_now", "payload_on")
	h.wantAction("car", "as asked", "start 11000 16")
	h.status("home", `"charge_now":true`)
	h.expect("switch.car-charge_now", "true")
	if needs := h.all("edgerule/home/set/car/need"); len(needs) != 1 {
		t.Errorf("a change of status without an arrival sent the need again: %v", needs)
	}
	clock.Advance(switchTime)
	h.press("button.car-pause", "payload_press")
	h.wantAction("car", `"override"`, "stop 0 0")

	h.useAssetBlueprint("solar", nil)
	h.wantAction("solar", `"power_w":8000`, "stop 8000 11")
	h.send("edgerule/home/set/solar/override", `{"power_w": 2000, "duration_s": 60}`)
	h.wantAction("solar", `"override"`, "start 2000 3")
	clock.Advance(5 * time.Second)
	if status := h.status("home", `"power_w":2000`); len(status.Problems) > 0 {
		t.Errorf("it refused %v", status.Problems)
	}

	stop()
	h.wantAction("car", `"release":true`, "release 0 0")
	h.states["sensor.command"] = "unavailable" // as after 30 s without a setpoint
	h.request["failing"] = "release"
	if h.trigger("command"); !slices.Equal(h.again, []string{"retry"}) {
		t.Errorf("a failed hand-back fires %q", h.again)
	}
	h.status("home", "offline")
	for _, entity := range []string{"sensor.car-power", "sensor.car-lacks", "sensor.car-leave", "sensor.tank-reason"} {
		h.expect(entity, "None")
	}
}

func TestDiscoveryFollowsTheStatus(t *testing.T) {
	t.Parallel()
	h := newAssistant(t, testbroker.Mosquitto(t))
	discovery := homeassistant.Discovery{Prefix: "homeassistant", ID: "home", Topic: func(topic string) string { return "edgerule/home/" + topic }}
	status := protocol.Status{State: "online", Time: time.Now(), Model: "a", Inputs: &protocol.Inputs{}, Assets: map[string]protocol.AssetStatus{
		"van": {Setpoint: message.AssetSetpointPayload{Sort: message.CarAsset}, Saved: 2.5},
	}}
	follow := func() (changes []string) {
		for _, m := range discovery.Follow([]byte(asJSON(t, status))) {
			h.send(m.Topic, string(m.Payload))
			changes = append(changes, fmt.Sprint(strings.Split(m.Topic, "/")[3], len(m.Payload) > 0))
		}
		return changes
	}
	if first := follow(); !slices.Contains(first, "van-plantrue") || slices.Contains(first, "van-commandtrue") || follow() != nil {
		t.Errorf("a car that is only watched gets %v", first)
	}

	status.Savings = &protocol.Savings{Currency: "EUR", Bill: 10, OverNoBattery: 4}
	follow()
	h.send("edgerule/home/status", asJSON(t, status))
	h.await("edgerule/home/status", "savings")
	for entity, want := range map[string]string{"bill": "10", "saved": "6.5", "battery_saved": "4", "van-saved": "2.5"} {
		h.expect("sensor."+entity, want)
	}

	status.Model = "without a battery"
	status.NoBattery = true
	gone := follow()
	if !slices.Contains(gone, "holdfalse") || !slices.Contains(gone, "battery_savedfalse") || slices.Contains(gone, "commandfalse") {
		t.Errorf("a model without a battery changes %v", gone)
	}

	status.Model = "without the car"
	status.Assets = nil
	if changes := follow(); !slices.Contains(changes, "van-planfalse") || slices.Contains(changes, "modetrue") {
		t.Errorf("a model without the car changes %v", changes)
	}
}
