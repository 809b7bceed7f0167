package mapping

import (
	"cmp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
	"github.com/edgerule/edgerule/runtime/message"
)

// mappedSite is like mapped, for a site with assets.
func mappedSite(text string) (*Mapping, *simulate.Clock, error) {
	document, err := spec.Parse("site.toml", []byte(text))
	if err != nil {
		return nil, nil, err
	}
	var config Config
	if err := document.Decode(&config); err != nil {
		return nil, nil, err
	}
	m, err := New("site1", config, 5*time.Minute)
	if err != nil {
		return nil, nil, err
	}
	clock := simulate.NewClock(time.Date(2026, 1, 14, 23, 0, 0, 0, time.UTC))
	m.Now = clock.Time
	assets := map[string]Asset{
		"car": {message.CarAsset, true, 11000}, "guest": {message.CarAsset, false, 3700}, "tank": {message.TankAsset, true, 3000},
		"shed": {message.BatteryAsset, true, 2000}, "roof": {message.SolarAsset, true, 8000},
	}
	return m, clock, cmp.Or(m.SetAssets(assets), m.SetUnits(nil, true))
}

func TestAssetInputs(t *testing.T) {
	const status = "name = 'car/plugged'\npath = 'car'\nunplugged = [1, 'idle']"
	for _, c := range [][3]string{
		{"name = 'car/power'\nunit = 'kW'", "7.4", "in/car/power 7400"},
		{"name = 'Tank/Temperature'\nscale = 0.1\nunit = '°C'", "553", "in/tank/temperature 55.3"},
		{"name = 'shed/soc'", "unavailable", "in/shed/soc null"},
		{"name = 'car/limit_w'\nscale = 690", "16", "limit/car/power_w 11040"},
		{"name = 'car/limit_w'", "none", "limit/car/power_w none"},
		{"name = 'car/charge_now'", "true", "set/car/charge_now true"},
		{status, `{"car": 1}`, "in/car/plugged false"},
		{status, `{"car": "Idle"}`, "in/car/plugged false"},
		{status, `{"car": 2}`, "in/car/plugged true"},
		{status, `{"car": null}`, "in/car/plugged null"},
	} {
		m, _, err := mappedSite("[[input]]\ntopic = 'a'\n" + c[0])
		must(t, err)
		if got := hear(m, "a", c[1]); got != c[2] {
			t.Errorf("%s\nreads %s as %q, want %q", c[0], c[1], got, c[2])
		}
	}
	m, _, err := mappedSite("[[input]]\nname = 'car/power'\nunit = 'kW'\ntopic = 'edgerule/site1/in/car/power'")
	must(t, err)
	if got := m.Filters([]string{"in/+/+"}); !slices.Equal(got, []string{"edgerule/site1/in/+/+"}) {
		t.Errorf("it subscribes to %v, and so would hear the topic twice", got)
	}
}

func TestEachAssetIsCommandedAndLapsesAlone(t *testing.T) {
	m, clock, err := mappedSite(`
[[output]]
asset = "car"
topic = "charger"
payload = "${mode} ${current_a}"
phases = 3
modes = { on = "start" }
release_payload = "auto"
repeat_seconds = 600
[[output]]
asset = "shed"
topic = "shed"
payload = "${mode} ${charge_w} ${power_w}"
sign = -1
release_payload = "free"
[[output]]
asset = "roof"
topic = "roof"
payload = "${mode} ${power_w} ${valid_seconds}"
scale = 0.0125
`)
	must(t, err)
	command := func(name, payload, want string) {
		t.Helper()
		got := shown(m.Outbound(message.Message{Topic: message.AssetSetpoint.Of(name), Payload: []byte(payload)})[1:])
		if got != want {
			t.Errorf("%s gives %q, want %q", payload, got, want)
		}
	}
	const fullPower = `{"sort": "car", "on": true, "power_w": 11000}`
	command("car", `{"sort": "car", "on": true, "power_w": 5200}`, "charger start 7")
	command("car", `{"sort": "car", "power_w": 0}`, "charger off 0")
	command("car", `{"sort": "car", "release": true}`, "charger auto")
	command("car", fullPower, "charger start 16")
	command("car", fullPower, "")
	command("roof", `{"sort": "solar", "power_w": 8000}`, "roof off 100 0")
	command("roof", `{"sort": "solar", "power_w": 6000}`, "roof on 75 0")
	command("tank", `{"sort": "tank", "on": true, "power_w": 3000}`, "")

	clock.Advance(SetpointLifetime)
	command("shed", `{"sort": "battery", "power_w": -1500.7}`, "shed charge 1500 1500")
	clock.Advance(time.Second)
	if got := shown(append(m.Lapsed(), m.Lapsed()...)); got != "charger auto" {
		t.Errorf("the lapses are %q", got)
	}
	command("car", fullPower, "charger start 16")
}

func TestAssetMistakesAreNamed(t *testing.T) {
	const input, output = "[[input]]\ntopic = 'a'\n", "[[output]]\ntopic = 'b'\nrelease_payload = 'x'\n"
	for text, cause := range map[string]string{
		input + "name = 'van/power'":                                    "car/power",
		input + "name = 'tank/plugged'":                                 "does not read",
		input + "name = 'tank/temperature'\nunit = 'F'":                 `in "°C"`,
		input + "name = 'car/power'\nunplugged = 'A'":                   "only for an input such as car/plugged",
		output + "asset = 'van'":                                        "its assets are car, guest, roof, shed, tank",
		output + "asset = 'guest'":                                      "only watches",
		output + "asset = 'car'\npayload = '${current_a}'":              "needs the charger's phases",
		output + "payload = '${current_a}'\nphases = 1":                 "in an asset's payload",
		output + "asset = 'car'\npayload = '${charge_w}'":               "use ${power_w}",
		output + "asset = 'car'\npayload = '${grid_target_w}'":          "an asset's setpoint lacks",
		output + "asset = 'car'\npayload = '${mode}'\nmodes.hold = 'a'": "is no mode",
		"[[output]]\ntopic = 'b'\nasset = 'tank'\npayload = '${mode}'":  "in force for good",
	} {
		_, _, err := mappedSite(text)
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s\ngives %v, want %q", text, err, cause)
		}
	}
}
