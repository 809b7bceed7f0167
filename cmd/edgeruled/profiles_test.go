package main

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/testkit/testbroker"
	"github.com/edgerule/edgerule/runtime/message"
)

// uncommented returns the plain profile with its example of a gateway in use.
func uncommented(t *testing.T, brokerURL string) string {
	text, example, _ := strings.Cut(profile(t, "plain", brokerURL, "# charge_kw = 5", "charge_kw = 2"), "# For a gateway with topics of its own:")
	return text + strings.ReplaceAll(example, "\n#", "\n")
}

func TestPlainProfileCommandsAGateway(t *testing.T) {
	t.Parallel()
	broker := testbroker.Mosquitto(t)
	gateway := listenToAll(t, broker)
	d, _ := prepared(t, uncommented(t, broker.URL()), gridSpec)
	stop := start(t, d)
	gateway.status("site1", "online")

	gateway.send("edgerule/site1/in/price", asJSON(t, slots("value", 10, 200)))
	gateway.send("inverter/state", `{"battery": {"soc": 20, "power": 0}}`)
	gateway.await("inverter/set", `{"mode": "charge", "watts": 2000}`) // the model has 5 kW
	gateway.await("edgerule/site1/setpoint", `"power_w":-2000`)

	gateway.send("inverter/state", `{"battery": {"charge": 20, "power": 2}}`)
	gateway.status("site1", "has nothing at battery.soc")
	gateway.send("inverter/connection", "lost")
	gateway.await("inverter/set", `{"mode": "hold", "watts": 0}`)
	stop()
	gateway.await("inverter/set", `{"mode": "auto"}`)

	late := listenToAll(t, broker)
	late.status("site1", "offline")
	if len(late.all("inverter/set")) > 0 {
		t.Error("a command was retained")
	}
}

func TestShadowModeCommandsNothing(t *testing.T) {
	t.Parallel()
	broker := testbroker.Mosquitto(t)
	gateway := listenToAll(t, broker)
	d, _ := prepared(t, strings.Replace(uncommented(t, broker.URL()), "shadow = false", "shadow = true", 1), gridSpec)
	stop := start(t, d)
	gateway.status("site1", "online")
	gateway.send("edgerule/site1/in/price", asJSON(t, slots("value", 10, 200)))
	gateway.send("inverter/state", `{"battery": {"soc": 20, "power": 0}}`)
	gateway.status("site1", `"power_w":-2000`)
	stop()
	gateway.status("site1", "offline")
	if len(gateway.all("inverter/set")) > 0 {
		t.Errorf("it sent %s", gateway.last("inverter/set"))
	}
}

const (
	venusKeepalive = "R/c0ffee/keepalive"
	venusSetpoint  = "W/c0ffee/hub4/0/Overrides/Setpoint"
)

// venus is a GX device on two phases, whose ESS holds the grid at its setpoint.
type venus struct {
	*peer
	loadW, solarW float64
}

// batteryW returns what the battery gives under the last setpoint, or by self-consumption without one.
func (v venus) batteryW() float64 {
	var setpoint struct{ Value float64 }
	_ = json.Unmarshal([]byte(v.last(venusSetpoint)), &setpoint)
	return v.loadW - v.solarW - setpoint.Value
}

func (v venus) publishAll(soc any) {
	battery := v.batteryW()
	grid := v.loadW - v.solarW - battery
	for _, reading := range []struct {
		path  string
		value any
	}{
		{"Ac/Consumption/L1/Power", v.loadW - 200}, {"Ac/Consumption/L2/Power", 200}, {"Ac/Consumption/L3/Power", nil},
		{"Ac/Grid/L1/Power", grid - 200}, {"Ac/Grid/L2/Power", 200}, {"Ac/Grid/L3/Power", nil},
		{"Ac/PvOnGrid/L1/Power", nil}, {"Dc/Pv/Power", v.solarW}, {"Dc/Battery/Power", -battery}, {"Dc/Battery/Soc", soc},
	} {
		v.send("N/c0ffee/system/0/"+reading.path, asJSON(v.t, map[string]any{"value": reading.value}))
	}
}

func victronProfile(t *testing.T, brokerURL string) string {
	return profile(t, "victron", brokerURL, `portal = ""`, `portal = "c0ffee"`, "every_seconds = 30", "every_seconds = 1")
}

func TestVictronProfile(t *testing.T) {
	t.Parallel()
	broker := testbroker.Mosquitto(t)
	gx := venus{listenToAll(t, broker), 900, 300}
	d, clock := prepared(t, victronProfile(t, broker.URL()), homeSpec)
	stop := start(t, d)
	gx.await(venusSetpoint, `{"value": null}`) // nothing is measured yet
	eventually(t, func() bool { return len(gx.all(venusKeepalive)) >= 2 }, func() string { return "the keepalive does not repeat" })
	gx.status("home", "needs a grid_power and a battery_power")

	// Without prices the battery covers the load.
	gx.publishAll(50)
	gx.await("edgerule/home/setpoint", `"mode":"follow_load"`)
	gx.await(venusSetpoint, `{"value": 0}`)

	gx.send("edgerule/home/set/override", `{"power_w": -1500, "duration_s": 600}`)
	gx.await(venusSetpoint, `{"value": 2100}`)

	// A cloud passes, and the battery keeps its power.
	gx.solarW = 0
	gx.publishAll(50)
	gx.sync("home")
	clock.Advance(5 * time.Second)
	gx.sync("home")
	gx.await(venusSetpoint, `{"value": 2400}`)
	eventually(t, func() bool { return !strings.Contains(gx.last("edgerule/home/status"), "needs a grid_power") }, func() string { return "the alarm stays" })

	gx.send("edgerule/home/set/override", "none")
	gx.send("edgerule/home/in/price", asJSON(t, slots("value", 10, 200)))
	eventually(t, func() bool {
		var setpoint message.SetpointPayload
		_ = json.Unmarshal([]byte(gx.last("edgerule/home/setpoint")), &setpoint)
		return setpoint.Source != "override" && setpoint.Mode == "charge" && setpoint.PowerW < -1000 && math.Abs(gx.batteryW()-setpoint.PowerW) <= 1
	}, func() string {
		return fmt.Sprint("the battery gives ", gx.batteryW(), " W for ", gx.last("edgerule/home/setpoint"))
	})

	gx.publishAll(nil)
	if status := gx.status("home", "lacks soc"); len(status.Problems) > 0 {
		t.Errorf("it refused %v", status.Problems)
	}
	stop()
	gx.await(venusSetpoint, `{"value": null}`)
}

func TestTheBrokerReleasesTheInverterOfAControllerThatVanishes(t *testing.T) {
	t.Parallel()
	broker := testbroker.Mosquitto(t)
	line := testbroker.NewProxy(t, broker)
	gx := venus{listenToAll(t, broker), 900, 300}
	d, _ := prepared(t, victronProfile(t, line.URL()), homeSpec)
	start(t, d)
	eventually(t, func() bool { return len(gx.all(venusKeepalive)) >= 2 }, func() string { return "it does not connect" })
	gx.publishAll(50)
	gx.send("edgerule/home/set/override", `{"power_w": -1500, "duration_s": 600}`)
	gx.await(venusSetpoint, `{"value": 2100}`)
	line.Silence()
	gx.await(venusSetpoint, `{"value": null}`)
}

func TestTheHomeProfilesFitTheSpotExampleAsShipped(t *testing.T) {
	example, err := os.ReadFile("../../examples/home-spot.toml")
	must(t, err)
	for _, name := range []string{"home-assistant", "victron"} {
		t.Run(name, func(t *testing.T) {
			prepared(t, profile(t, name, "mqtt://127.0.0.1:1", `portal = ""`, `portal = "c0ffee"`), string(example))
		})
	}
}

func TestTheSitesGridRulesReachTheController(t *testing.T) {
	text := profile(t, "victron", "mqtt://127.0.0.1:1", `portal = ""`, `portal = "c0ffee"`, "# import_limit", "import_limit", "# export_", "export_")
	d, _ := prepared(t, text, homeSpec)
	g := d.options.Site
	if *g.ImportW != 11_000 || *g.ExportW != 6000 || g.NoChargeFromGrid || !g.NoExportFromBattery {
		t.Errorf("the grid's limits are %+v", g)
	}
	if !strings.Contains(d.summary, "  imports up to 11 kW, exports up to 6 kW, does not export from the battery\n") {
		t.Errorf("check says %s", d.summary)
	}
}

func TestASolarForecastThatTheSpecLacksHasTheUnitOfSolar(t *testing.T) {
	inWatts := strings.Replace(homeSpec, "[series.solar]", "[series.solar]\nunit = 'W'", 1)
	d, _ := prepared(t, head+"[[input]]\nname = 'solar_forecast'\ntopic = 'a'\nunit = 'kW'", inWatts)
	if got := hear(d, "a", "1.5"); got != "in/solar_forecast 1500" {
		t.Error(got)
	}
}
