package device

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/edgerule/edgerule/internal/testbroker"
	"github.com/edgerule/edgerule/runtime/message"
)

type object = map[string]any

// assistant is Home Assistant with the blueprint, as testdata/homeassistant.py stands in for it.
type assistant struct {
	*peer
	ask func(request object, answer any)
	// request holds the blueprint's inputs and the entities.
	request, inputs, states object
}

func newAssistant(t *testing.T, broker *testbroker.Broker) *assistant {
	const python = "/usr/bin/python3"
	if exec.Command(python, "-c", "import jinja2, yaml").Run() != nil {
		t.Skip("python3-jinja2 and python3-yaml are not installed")
	}
	command := exec.CommandContext(t.Context(), python, "testdata/homeassistant.py")
	command.Stderr = t.Output()
	in, err := command.StdinPipe()
	must(t, err)
	out, err := command.StdoutPipe()
	must(t, err)
	must(t, command.Start())
	t.Cleanup(func() { _ = command.Wait() })

	h := &assistant{peer: listenToAll(t, broker), states: object{}, inputs: object{"command_sensor": "sensor.command", "soc": "sensor.soc"}}
	for _, mode := range append([]string{"release"}, modes...) {
		h.inputs["on_"+mode] = []object{{"action": mode, "data": object{"payload": "{{ power_w }} {{ charge_w }} {{ discharge_w }} {{ grid_target_w }}"}}}
	}
	h.request = object{"blueprint": firmware + "home-assistant/blueprint.yaml", "inputs": h.inputs, "states": h.states, "attributes": object{}, "now": "2026-01-15T00:00:00+01:00"}
	answers := json.NewDecoder(out)
	h.ask = func(request object, answer any) {
		t.Helper()
		must(t, json.NewEncoder(in).Encode(request))
		must(t, answers.Decode(answer))
	}
	return h
}

// trigger runs the blueprint, publishes what that does, and returns the inverter's actions.
func (h *assistant) trigger(id string) (actions string) {
	h.t.Helper()
	var answer struct {
		Calls []struct{ Action, Topic, Payload, Retain string }
	}
	h.request["trigger"] = id
	h.ask(h.request, &answer)
	for _, call := range answer.Calls {
		if call.Action != "mqtt.publish" {
			actions += call.Action + " " + call.Payload
			continue
		}
		must(h.t, h.session.Publish(h.t.Context(), message.Message{Topic: call.Topic, Payload: []byte(call.Payload), Retained: call.Retain == "True"}))
	}
	return actions
}

func (h *assistant) render(template any, payload string) string {
	h.t.Helper()
	var answer struct{ Text string }
	h.ask(object{"template": template, "payload": payload}, &answer)
	return answer.Text
}

func configTopic(entity string) string {
	component, key, _ := strings.Cut(entity, ".")
	return "homeassistant/" + component + "/edgerule_home/" + key + "/config"
}

func (h *assistant) config(entity string) (config object) {
	h.t.Helper()
	must(h.t, json.Unmarshal([]byte(h.await(configTopic(entity), "")), &config))
	return config
}

// state returns what a discovered entity shows.
func (h *assistant) state(entity string) string {
	h.t.Helper()
	config := h.config(entity)
	return h.render(config["value_template"], h.last(fmt.Sprint(config["state_topic"])))
}

func (h *assistant) expect(entity, want string) {
	h.t.Helper()
	if got := h.state(entity); got != want {
		h.t.Errorf("%s shows %q, want %q", entity, got, want)
	}
}

// apply has the blueprint act on the last setpoint.
func (h *assistant) apply() string {
	h.states["sensor.command"] = h.state("sensor.command")
	return h.trigger("command")
}

func TestHomeAssistantProfileAndBlueprint(t *testing.T) {
	t.Parallel()
	broker := testbroker.Mosquitto(t)
	h := newAssistant(t, broker)
	d, _ := prepared(t, profile(t, "home-assistant", broker.URL(), "# charge_kw = 5", "charge_kw = 2"), homeSpec)
	stop := start(t, d)
	h.status("home", "online")

	for _, name := range []string{"load", "solar", "battery_power", "grid_power"} {
		h.inputs[name] = "sensor." + name
	}
	h.inputs["nordpool_entry"] = "01ABC"
	h.states["sensor.soc"], h.states["sensor.load"], h.states["sensor.solar"], h.states["sensor.grid_power"] = "20", "0.75", "unavailable", "750"
	h.request["attributes"] = object{"sensor.load": object{"unit_of_measurement": "kW"}}
	h.request["nordpool"] = object{"2026-01-15": object{"SE3": slots("price", 10, 200)}} // and tomorrow's call fails
	if got := h.trigger("start"); got != "release 0 0 0 0" {
		t.Errorf("without a setpoint the inverter gets %q", got)
	}
	h.await("edgerule/home/ha/load", "750")
	h.await("edgerule/home/setpoint", `"power_w":-2000`)
	if status := h.status("home", `"power_w":-2000`); len(status.Problems) > 0 {
		t.Errorf("it refused %v", status.Problems)
	}
	if got := h.apply(); got != "charge -2000 2000 0 0" {
		t.Errorf("the inverter gets %q", got)
	}
	h.expect("sensor.mode", "charge")
	h.expect("sensor.power", "-2000")
	h.expect("sensor.grid_target", "2750")
	h.expect("binary_sensor.alarm", "OFF")
	if got := h.trigger("tick"); got != "" {
		t.Errorf("an unchanged setpoint gives %q", got)
	}
	if h.inputs["repeat_command"] = true; !strings.HasPrefix(h.trigger("tick"), "charge") {
		t.Error("the command is not repeated")
	}

	hold := h.config("button.hold")
	h.send(fmt.Sprint(hold["command_topic"]), fmt.Sprint(hold["payload_press"]))
	h.send(fmt.Sprint(h.config("number.reserve")["command_topic"]), "15")
	h.status("home", `"min_soc_percent":15`)
	h.await("edgerule/home/setpoint", "override")
	h.expect("number.reserve", "15")
	h.expect("sensor.source", "override")
	if got := h.apply(); !strings.HasPrefix(got, "hold 0 0 0") {
		t.Errorf("the button gives %q", got)
	}

	h.states["sensor.soc"] = "unknown"
	h.trigger("tick")
	h.status("home", "lacks soc")
	h.expect("binary_sensor.alarm", "ON")
	h.await("edgerule/home/setpoint", "lacks soc")
	if got := h.apply(); got != "hold 0 0 0 0" {
		t.Errorf("the fallback with a reserve gives %q", got)
	}
	h.send(fmt.Sprint(h.config("number.reserve")["command_topic"]), "0")
	h.await("edgerule/home/setpoint", "self-consumption")
	if got := h.apply(); got != "follow_load 0 0 0 0" {
		t.Errorf("the fallback gives %q", got)
	}

	stop()
	h.await("edgerule/home/setpoint", "release")
	if got := h.apply(); got != "release 0 0 0 0" {
		t.Errorf("a stop gives %q", got)
	}
	h.status("home", "offline")
	for _, entity := range []string{"sensor.mode", "sensor.power", "sensor.grid_target", "sensor.source", "sensor.reason", "sensor.model"} {
		h.expect(entity, "None")
	}
	if got := h.render(hold["availability_template"], h.last(fmt.Sprint(hold["availability_topic"]))); got != "offline" {
		t.Errorf("the entities are %q", got)
	}

	for setpoint, want := range map[string]string{
		`{"power_w": 310.2}`: "discharge 310 0 310 0",
		`{"power_w": 310.2, "mode": "follow_load", "grid_target_w": -49.7}`: "follow_load 0 0 0 -50",
	} {
		h.send("edgerule/home/setpoint", setpoint)
		if h.await("edgerule/home/setpoint", setpoint); h.apply() != want {
			t.Errorf("%s gives %q", setpoint, h.apply())
		}
	}
}

func TestBlueprintPublishesAPriceSensorsList(t *testing.T) {
	t.Parallel()
	h := newAssistant(t, testbroker.Mosquitto(t))
	d, _ := prepared(t, profile(t, "home-assistant", "mqtt://127.0.0.1:1"), homeSpec)
	h.inputs["price_sensor"] = "sensor.nordpool"
	today := slots("value", 0.0101, 0.2)
	today[2]["value"] = nil
	h.request["attributes"] = object{"sensor.nordpool": object{"raw_today": today[:1], "raw_tomorrow": today[1:3]}}
	h.trigger("prices")
	const topic, want = "edgerule/home/ha/prices", `in/price [{"start":"2026-01-14T23:00:00+00:00","end":"2026-01-15T00:00:00+00:00","value":10.1},` +
		`{"start":"2026-01-15T00:00:00+00:00","end":"2026-01-15T01:00:00+00:00","value":200}]`
	if got := hear(d, topic, h.await(topic, "")); got != want {
		t.Errorf("the controller gets %s", got)
	}
}

func TestDiscoveryIsRetainedAndSentAgainWhenHomeAssistantStarts(t *testing.T) {
	t.Parallel()
	broker := testbroker.Mosquitto(t)
	d, _ := prepared(t, strings.Replace(head, "mqtt://127.0.0.1:1", broker.URL(), 1)+"[home_assistant]", gridSpec)
	start(t, d)
	const topic = "homeassistant/sensor/edgerule_site1/mode/config"
	listenToAll(t, broker).await(topic, "")
	late := listenToAll(t, broker)
	late.await(topic, `"state_topic":"edgerule/site1/status"`)
	late.send("homeassistant/status", "offline")
	late.send("homeassistant/status", "online")
	late.sync("site1")
	if all := late.all(topic); len(all) != 2 || !all[0].Retained {
		t.Errorf("it came as %s", shown(all))
	}
}
