package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/testkit/testbroker"
	"github.com/edgerule/edgerule/runtime/message"
)

type object = map[string]any

// assistant is Home Assistant with the blueprints, as testdata/homeassistant.py stands in for it.
type assistant struct {
	*peer
	ask func(request object, answer any)
	// request holds the blueprint's inputs and the entities.
	request, inputs, states object
	// again holds the triggers that the last run has fired, and notice the last notification.
	again  []string
	notice string
}

func newAssistant(t *testing.T, broker *testbroker.Broker) *assistant {
	return newAssistantAs(t, listenToAll(t, broker))
}

func newAssistantAs(t *testing.T, connection *peer) *assistant {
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

	h := &assistant{peer: connection, states: object{}, inputs: object{"command_sensor": "sensor.command", "soc": "sensor.soc"}}
	for _, mode := range []string{"release", message.FollowLoad, message.Hold, message.Charge, message.Discharge} {
		h.inputs["on_"+mode] = []object{{"action": mode, "data": object{"payload": "{{ power_w }} {{ charge_w }} {{ discharge_w }} {{ grid_target_w }}"}}}
	}
	h.inputs["on_follow_load"] = []object{{"action": "follow_load", "data": object{"payload": "{{ grid_target_w }} {{ charge_limit_w }} {{ discharge_limit_w }}"}}}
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
		Calls []struct{ Action, Topic, Payload, Retain, Message string }
		Again []string
	}
	h.request["trigger"] = id
	h.ask(h.request, &answer)
	h.again = answer.Again
	for _, call := range answer.Calls {
		if strings.HasPrefix(call.Action, "persistent_notification.") {
			h.notice = call.Message
			continue
		}
		if call.Action != "mqtt.publish" {
			actions += call.Action + " " + call.Payload
			continue
		}
		must(h.t, h.session.Publish(h.t.Context(), message.Message{Topic: call.Topic, Payload: []byte(call.Payload), Retained: call.Retain == "True"}))
	}
	return actions
}

// publishPrices runs the prices' blueprint with those inputs.
func (h *assistant) publishPrices(inputs object) {
	h.t.Helper()
	saved := maps.Clone(h.request)
	h.request["blueprint"] = firmware + "home-assistant/prices.yaml"
	h.request["inputs"] = inputs
	h.trigger("prices")
	h.request = saved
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
	h.states["sensor.soc"] = "20"
	h.states["sensor.load"] = "0.75"
	h.states["sensor.solar"] = "unavailable"
	h.states["sensor.grid_power"] = "750"
	h.request["attributes"] = object{"sensor.load": object{"unit_of_measurement": "kW"}}
	h.request["nordpool"] = object{"2026-01-15": object{"SE3": slots("price", 10, 200)}} // and tomorrow's call fails
	h.publishPrices(object{"currency": "EUR", "nordpool_entry": "01ABC"})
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
	h.inputs["repeat_command"] = true
	if !strings.HasPrefix(h.trigger("tick"), "charge") {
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
	if got := h.apply(); got != "follow_load 0 2000 5000" {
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
		`{"power_w": 310.2, "mode": "follow_load", "grid_target_w": -49.7, "limits": {"charge_w": 1599.4, "discharge_w": 0}}`: "follow_load -50 1500 0",
	} {
		h.send("edgerule/home/setpoint", setpoint)
		h.await("edgerule/home/setpoint", setpoint)
		if h.apply() != want {
			t.Errorf("%s gives %q", setpoint, h.apply())
		}
	}
}

func TestBlueprintRetriesAFailedActionOrHandBack(t *testing.T) {
	t.Parallel()
	h := newAssistant(t, testbroker.Mosquitto(t))
	wantRetry := func(trigger, wantAction string, retry bool) {
		t.Helper()
		got := h.trigger(trigger)
		if got != wantAction || slices.Equal(h.again, []string{"retry"}) != retry {
			t.Errorf("%s runs %q and fires %q, want %q and a retry: %v", trigger, got, h.again, wantAction, retry)
		}
	}
	for state, action := range map[string]string{"charge -2000 0": "charge -2000 2000 0 0", "unavailable": "release 0 0 0 0"} {
		h.states["sensor.command"] = state
		h.request["failing"], _, _ = strings.Cut(action, " ")
		wantRetry("command", "", true)
		wantRetry("retry", "", true)
		delete(h.request, "failing")
		h.states["sensor.soc"] = "unavailable" // so Home Assistant would skip the action
		wantRetry("retry", action, true)
		h.states["sensor.soc"] = "50"
		wantRetry("retry", action, false)
	}
}

// Each sensor has the attributes of its integration, for 100 EUR/MWh and then 200, before VAT.
func TestBlueprintReadsEachPriceSensorInItsUnit(t *testing.T) {
	t.Parallel()
	h := newAssistant(t, testbroker.Mosquitto(t))
	d, _ := prepared(t, profile(t, "home-assistant", "mqtt://127.0.0.1:1"), homeSpec)
	const first, second, third = "2026-01-15T23:00:00+01:00", "2026-01-16T00:00:00+01:00", "2026-01-16T01:00:00+01:00"
	for i, test := range []struct {
		vatPercent float64
		attributes string
	}{
		{25.5, `{"unit_of_measurement": "c/kWh", "currency": "EUR", "raw_today": [{"start": "T1", "end": "T2", "value": 12.55}],
			"raw_tomorrow": [{"start": "T2", "end": "T3", "value": 25.1}, {"start": "T3", "end": "T3", "value": null}]}`},
		{25, `{"unit_of_measurement": "EUR/MWh", "raw_today": [{"hour": "T1", "price": 125}, {"hour": "T2", "price": 250}], "raw_tomorrow": null}`},
		{0, `{"unit_of_measurement": "€/kWh", "prices": [{"time": "2026-01-15 23:00:00+01:00", "price": 0.1}, {"time": "T2", "price": 0.2}]}`},
		{0, `{"unit_of_measurement": "€/kWh", "data": [{"start_time": "T1", "end_time": "T2", "price_per_kwh": 0.1}, {"start_time": "T2", "end_time": "T3", "price_per_kwh": 0.2}]}`},
		{0, `{"unit_of_measurement": "EUR/MWh", "data": [{"start_time": "T1", "price_ct_per_kwh": 10}, {"start_time": "T2", "price_eur_per_mwh": 200}]}`},
	} {
		text := strings.NewReplacer(`"T1`, `"`+first, `"T2`, `"`+second, `"T3`, `"`+third).Replace(test.attributes)
		h.request["attributes"] = object{"sensor.price": json.RawMessage(text)}
		id := fmt.Sprint("case", i)
		h.publishPrices(object{"controller_id": id, "currency": "eur", "spot_sensors": []string{"sensor.price"}, "spot_vat_percent": test.vatPercent})
		heard := hear(d, "edgerule/home/ha/prices", h.await("edgerule/"+id+"/ha/prices", ""))
		var values []message.Value
		must(t, json.Unmarshal([]byte(strings.TrimPrefix(heard, "in/price ")), &values))
		if len(values) != 2 || *values[0].Value != 100 || *values[1].Value != 200 || values[0].Start.Format(time.RFC3339) != first {
			t.Errorf("%s gives %s", text, heard)
		}
	}
}

func TestBlueprintPublishesWholePricesAndASolarForecast(t *testing.T) {
	t.Parallel()
	h := newAssistant(t, testbroker.Mosquitto(t))
	const start, end = "2026-01-15T12:00:00+00:00", "2026-01-15T12:30:00+00:00"
	rates := func(value float64) object {
		return object{"rates": []object{{"start": start, "end": end, "value_inc_vat": value}}}
	}
	h.request["attributes"] = object{
		"event.today": rates(0.245), "event.tomorrow": object{"rates": []object{}}, "event.export": rates(0.15),
		"sensor.solcast": object{"detailedForecast": []object{{"period_start": start, "pv_estimate": 1.5}}},
		"sensor.east":    object{"wh_period": object{start: 400}},
		"sensor.west":    object{"wh_period": object{start: 300}},
	}
	h.publishPrices(object{
		"currency": "GBP", "spot_vat_percent": 5, "solar_sensors": []string{"sensor.solcast"},
		"import_sensors": []string{"event.today", "event.tomorrow"}, "export_sensors": []string{"event.export"},
	})
	h.await("edgerule/home/ha/import_price", `[{"start": "`+start+`", "value": 0.245, "end": "`+end+`"}]`)
	h.await("edgerule/home/ha/export_price", `"value": 0.15,`)
	const topic = "edgerule/home/ha/solar_forecast"
	d, _ := prepared(t, profile(t, "home-assistant", "mqtt://127.0.0.1:1"), homeSpec)
	if got := hear(d, topic, h.await(topic, "")); got != `in/solar_forecast [{"start":"`+start+`","value":1.5}]` {
		t.Errorf("the controller gets %s", got)
	}
	h.publishPrices(object{"currency": "GBP", "solar_sensors": []string{"sensor.east", "sensor.west"}})
	h.await(topic, `"value": 700`)
}

func TestBlueprintGuessesNoUnitAndNoVAT(t *testing.T) {
	t.Parallel()
	h := newAssistant(t, testbroker.Mosquitto(t))
	for _, test := range []struct {
		attributes object
		vatPercent any
		cause      string
	}{
		{object{"unit_of_measurement": "EUR/kWh"}, nil, "how much VAT"},
		{object{"unit_of_measurement": "SEK/kWh"}, 0, "SEK/kWh"},
		{object{"unit_of_measurement": "Öre/kWh", "currency": "SEK"}, 0, "Öre/kWh"},
		{object{"unit_of_measurement": "snt/kWh", "currency": "EUR"}, 0, "snt/kWh"},
		{object{}, 0, `is in ""`},
		{object{"raw_today": nil}, 0, "No list"},
	} {
		attributes := object{"raw_today": slots("value", 0.1, 0.2)}
		maps.Copy(attributes, test.attributes)
		h.request["attributes"] = object{"sensor.price": attributes}
		h.publishPrices(object{"currency": "EUR", "spot_sensors": []string{"sensor.price"}, "spot_vat_percent": test.vatPercent})
		if !strings.Contains(h.notice, test.cause) {
			t.Errorf("%v gives the notice %q", test.attributes, h.notice)
		}
	}
	h.send("edgerule/home/ha/prices", "last")
	h.await("edgerule/home/ha/prices", "last")
	if all := h.all("edgerule/home/ha/prices"); len(all) != 1 {
		t.Errorf("it published %v", all)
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
		t.Errorf("it came as %v", all)
	}
}
