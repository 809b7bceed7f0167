package driver_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
	"github.com/edgerule/edgerule/internal/train"
	"github.com/edgerule/edgerule/runtime/message"
)

// The parts of a whole site's spec.
const (
	meterPart = `kind = "battery"
data.timezone = "Europe/Berlin"
schedule = {step_minutes = 60, horizon_hours = 24}
series.load = {unit = "W", known = "live"}
series.solar = {unit = "W", known = "live"}
series.import_price = {unit = "EUR/kWh", known = "day-ahead", published_at = "13:00"}
series.export_price = {unit = "EUR/kWh", known = "day-ahead", published_at = "13:00"}
`
	batteryPart = "battery = {capacity_kwh = 10, charge_kw = 5, discharge_kw = 5, soc_min_percent = 10}\n"
	carPart     = "car = {max_kw = 7.4, capacity_kwh = 50}\n"
	tankPart    = "tank = {litres = 300, min_c = 45, max_c = 65, heater_kw = 3, loss_kwh_per_day = 0}\n"
	solarPart   = "solar = {peak_kw = 10}\n"
	extraPart   = "extra_battery = {name = \"shed\", capacity_kwh = 10, charge_kw = 2, discharge_kw = 2, soc_min_percent = 10}\n"

	tankKWhPerKelvin = 300 * 4186 / 3.6e6
)

func siteModel(t *testing.T, parts string, set ...string) *model.Model {
	t.Helper()
	path := filepath.Join(t.TempDir(), "site.toml")
	if err := os.WriteFile(path, []byte(meterPart+parts), 0o600); err != nil {
		t.Fatal(err)
	}
	m, err := train.Train(t.Context(), path, nil, train.Options{Set: set})
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// house is the physics of a whole site, written apart from the product's. Its devices follow the last setpoints.
type house struct {
	*simulate.Rig
	t     *testing.T
	parts string
	// loadW, sunW and drawW are what the weather and the people do.
	loadW, sunW, drawW float64
	// While plugHangs, the sensor says that no car is there.
	plugged, plugHangs bool
	// stuckCarW, if set, is what the charger gives whatever it is told.
	stuckCarW *float64
	// silent holds the topics that are not sent.
	silent []string
	// random, if set, shuffles the readings, and has the controller act on each.
	random *rand.Rand

	socPercent, shedPercent, celsius, carKWh    float64
	carW, tankW, solarW, batteryW, shedW, gridW float64
}

// newHouse starts a site on prices that are cheap from 2 to 5, and at which exports cost money from 12 to 14.
func newHouse(t *testing.T, options control.Options, at time.Time, parts string, set ...string) *house {
	t.Helper()
	h := emptyHouse(t, options, at, parts, set...)
	h.report()
	return h
}

// emptyHouse is newHouse before its first readings.
func emptyHouse(t *testing.T, options control.Options, at time.Time, parts string, set ...string) *house {
	t.Helper()
	options.Model = siteModel(t, parts, set...)
	h := &house{Rig: simulate.NewRig(t, options, at), t: t, parts: parts, loadW: 500, socPercent: 50, shedPercent: 50, celsius: 55}
	imports, exports := slices.Repeat([]float64{0.3}, 24), slices.Repeat([]float64{0.05}, 24)
	imports[2], imports[3], imports[4], exports[12], exports[13] = 0.1, 0.11, 0.12, -0.05, -0.05
	h.SendSeries("import_price", midnight, time.Hour, slices.Repeat(imports, 4)...)
	h.SendSeries("export_price", midnight, time.Hour, slices.Repeat(exports, 4)...)
	return h
}

func (h *house) has(part string) bool { return strings.Contains(h.parts, part) }

func (h *house) asset(name string) (setpoint message.AssetSetpointPayload) {
	h.t.Helper()
	h.Decode(message.AssetSetpoint.Of(name), &setpoint)
	return setpoint
}

func (h *house) want(name string, powerW float64, source, reason string) {
	h.t.Helper()
	got := h.asset(name)
	if got.PowerW < powerW-1 || got.PowerW > powerW+1 || got.Source != source || !strings.Contains(got.Reason, reason) {
		h.t.Fatalf("%s: %s has %.1f W (%s: %s), want %.1f W (%s: %s)", h.Now(), name, got.PowerW, got.Source, got.Reason, powerW, source, reason)
	}
}

// arrive plugs the car in, with a need.
func (h *house) arrive(kWh float64, leave time.Time) {
	h.plugged = true
	h.carKWh = 0
	h.report()
	h.Send("set/car/need", fmt.Sprintf(`{"energy_kwh": %v, "leave": %q}`, kWh, leave.Format(time.RFC3339)))
}

// follow sets each device's power from its setpoint.
func (h *house) follow(tick time.Duration) {
	command := func(part, name string, otherwise float64) float64 {
		_, sent := h.Last(message.AssetSetpoint.Of(name))
		if !h.has(part) || !sent {
			return otherwise
		}
		return h.asset(name).PowerW
	}
	h.carW = 0
	if h.plugged {
		h.carW = command("car =", "car", 0)
	}
	if h.stuckCarW != nil {
		h.carW = *h.stuckCarW
	}
	h.tankW = command("tank =", "tank", 0)
	if h.celsius >= 66 {
		h.tankW = 0 // its thermostat
	}
	h.shedW = command("shed", "shed", 0)
	h.solarW = min(h.sunW, command("solar =", "solar", h.sunW))
	netW := h.loadW + h.carW + h.tankW - h.solarW - h.shedW
	_, sent := h.Last(message.Setpoint)
	if h.has(batteryPart) && sent {
		limits := h.Setpoint().Limits
		h.batteryW = min(max(inverter(h.Rig, h.socPercent, netW, tick), -limits.ChargeW), limits.DischargeW)
	}
	h.gridW = netW - h.batteryW
}

func (h *house) report() {
	h.follow(time.Second)
	plugged := 0.0
	if h.plugged && !h.plugHangs {
		plugged = 1
	}
	var messages []message.Message
	for _, r := range []struct {
		part, topic string
		value       float64
	}{
		{"", "in/load", h.loadW + h.carW + h.tankW}, {"", "in/solar", h.solarW}, {"", "in/grid_power", h.gridW},
		{batteryPart, "in/soc", h.socPercent}, {batteryPart, "in/battery_power", h.batteryW},
		{"car =", "in/car/power", h.carW}, {"car =", "in/car/plugged", plugged},
		{"tank =", "in/tank/power", h.tankW}, {"tank =", "in/tank/temperature", h.celsius},
		{"shed", "in/shed/power", h.shedW}, {"shed", "in/shed/soc", h.shedPercent},
	} {
		if h.has(r.part) && !slices.Contains(h.silent, r.topic) {
			messages = append(messages, simulate.Reading(r.topic, r.value))
		}
	}
	if h.random == nil {
		h.SendAll(messages...)
		return
	}
	h.random.Shuffle(len(messages), func(i, j int) { messages[i], messages[j] = messages[j], messages[i] })
	for _, m := range messages {
		h.SendAll(m)
	}
}

// run lets time pass in ticks, and calls check after each.
func (h *house) run(duration time.Duration, check func()) {
	const tick = 20 * time.Second
	for range duration / tick {
		h.report()
		h.socPercent = socAfter(h.socPercent, h.batteryW, tick)
		h.shedPercent = socAfter(h.shedPercent, h.shedW, tick)
		h.carKWh += h.carW / 1000 * tick.Hours()
		h.celsius += (h.tankW - h.drawW) / 1000 * tick.Hours() / tankKWhPerKelvin
		h.Wait(tick)
		if check != nil {
			check()
		}
	}
}
