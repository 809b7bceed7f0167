package driver_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
	"github.com/edgerule/edgerule/runtime/message"
)

func at(hours float64) time.Time { return midnight.Add(time.Duration(hours * float64(time.Hour))) }

func wantNear(t *testing.T, what string, got, want, margin float64) {
	t.Helper()
	if !(math.Abs(got-want) <= margin) {
		t.Errorf("%s is %.4g, want %.4g", what, got, want)
	}
}

// stored returns the mean that the state directory holds of a series in the hour from start.
func (h *house) stored(name string, start time.Time) float64 {
	h.t.Helper()
	points, err := h.Store().Recent(name, h.Now(), 48*time.Hour)
	if err != nil {
		h.t.Fatal(err)
	}
	var mean [1]float64
	series.Resample(mean[:], points, []int64{start.Unix(), start.Add(time.Hour).Unix()})
	return mean[0]
}

func TestACarChargesInTheCheapHoursAndStaysOutOfTheLoad(t *testing.T) {
	for _, silent := range []string{"", "in/car/power"} {
		h := newHouse(t, control.Options{}, at(1.5), carPart)
		h.silent = []string{silent}
		h.arrive(12, at(7))
		h.want("car", 0, "plan", "waiting")
		h.run(time.Hour, nil)
		h.want("car", 7400, "plan", "charging")
		h.Kill()
		h.Start()
		h.run(90*time.Minute, nil)
		h.want("car", 0, "plan", "need is met")
		// What was taken since the last write is charged again.
		if h.carKWh < 11.99 || h.carKWh > 12+7.4/6+0.1 {
			t.Errorf("the car got %.2f kWh of 12", h.carKWh)
		}
		wantNear(t, "the load while the car charged", h.stored("load", at(3)), 500, 20)
		if status := h.Status(); len(status.Alarms) > 0 || status.Inputs.SocPercent != nil {
			t.Errorf("a site without a battery has the alarms %v and the inputs %+v", status.Alarms, status.Inputs)
		}
		simulate.Replay(t, h.Options.StateDir)
	}
}

func TestBetweenEqualPricesACarChargesAtOnce(t *testing.T) {
	for _, parts := range []string{carPart, carPart + batteryPart} {
		h := newHouse(t, control.Options{}, at(18), parts)
		h.arrive(10, at(24))
		h.want("car", 7400, "plan", "charging")
	}
}

func TestAChargerThatIsOnIsNotSwitchedOffToWaitForANeed(t *testing.T) {
	h := newHouse(t, control.Options{}, at(2), carPart)
	h.silent = []string{"in/car/plugged"}
	h.run(16*time.Minute, nil)
	h.want("car", 7400, "fallback", "need is not known")
	h.Send("in/car/plugged", "on")
	h.want("car", 7400, "fallback", "need is not known")
}

func TestEachAssetHasItsSavingsAndItsLogEntry(t *testing.T) {
	h := newHouse(t, control.Options{}, at(1), carPart)
	h.arrive(7, at(7))
	h.run(2*time.Hour+time.Minute, nil)
	wantNear(t, "what the car saved", h.Status().Assets["car"].Saved, 7*(0.3-0.1), 0.02)
	wantNear(t, "the bill", h.Status().Savings.Bill, 0.5*0.3+7.5*0.1, 0.02)
	var kWh, saved float64
	for _, record := range h.Log() {
		car := record.Assets["car"]
		if car.MeasuredPowerW != nil {
			kWh += *car.MeasuredPowerW / 1000 * record.Until.Sub(record.Time).Hours()
		}
		if record.Settlement != nil {
			saved += record.Settlement.Assets["car"].Saved
		}
	}
	wantNear(t, "the energy in the log", kWh, 7, 0.05)
	wantNear(t, "the savings in the log", saved, 1.4, 0.02)
	var plan message.AssetPlanPayload
	h.Decode("plan/car", &plan)
	if !plan.Active || len(plan.Slots) != 24 || *plan.Slots[23].NeedKWh != 0 {
		t.Errorf("the plan is %+v", plan)
	}
}

func TestChargeNowAnOverrideAndALimit(t *testing.T) {
	h := newHouse(t, control.Options{}, at(0), carPart)
	h.arrive(20, at(7))
	h.Send("set/car/charge_now", "ON")
	h.want("car", 7400, "plan", "charging now")
	h.Send("limit/car/power_w", "3000")
	h.want("car", 3000, "plan", "charging now")
	h.Send("set/car/charge_now", "off")
	h.Send("limit/car/power_w", "none")
	h.want("car", 1400, "plan", "least time between switches")
	h.run(5*time.Minute, nil)
	h.want("car", 0, "plan", "waiting")
	h.Send("set/car/override", `{"power_w": 9000, "duration_s": 900}`)
	h.want("car", 0, "override", "cut to the limits")
	h.run(5*time.Minute, nil)
	h.want("car", 7400, "override", "cut to the limits")
	h.Send("limit/car/power_w", "1000")
	h.want("car", 0, "override", "cut to the limits")
	h.run(11*time.Minute, nil)
	if h.asset("car").Source != "plan" {
		t.Error("the override has not ended")
	}

	h.Send("set/car/charge_now", "true")
	h.plugged = false
	h.report()
	if status := h.Status().Assets["car"]; status.ChargeNow || status.Need != nil {
		t.Errorf("the car has left, and its status is %+v", status)
	}
}

func TestBadAssetMessagesAreRefused(t *testing.T) {
	h := newHouse(t, control.Options{}, at(0), "car = {max_kw = 11}\n"+tankPart)
	for _, bad := range [][3]string{
		{"set/car/need", `{"energy_kwh": 5}`, `has a "leave"`},
		{"set/car/need", `{"energy_kwh": -5, "leave": "2026-06-10T07:00:00Z"}`, "from 0 to"},
		{"set/car/need", `{"energy_kwh": 5, "leave": "2026-06-01T07:00:00Z"}`, "must leave within"},
		{"set/car/need", `{"soc_percent": 80, "leave": "2026-06-10T07:00:00Z"}`, "capacity_kwh"},
		{"set/car/charge_now", "soon", "neither"},
		{"in/car/power", "-7000", "wrong sign"},
		{"in/car/power", "740000", "plausible range"},
		{"in/tank/temperature", "-127", "plausible range"},
		{"in/car/plug", "1", "in/car/plugged"},
	} {
		h.Send(bad[0], bad[1])
		wantProblem(t, h.Rig, bad[0], bad[2])
	}
	h.SendAll(retained("set/car/charge_now", "on"))
	wantProblem(t, h.Rig, "set/car/charge_now", "retained")
	if !slices.Contains(h.Topics(), "in/car/plugged") {
		t.Errorf("the controller subscribes to %v", h.Topics())
	}
}

func TestANeedFromAScheduleAndAStateOfCharge(t *testing.T) {
	const scheduled = `car = {max_kw = 7.4, capacity_kwh = 50, efficiency = 1, schedule = [
		{days = ["wed"], leave = "06:30", energy_kwh = 8, soc_percent = 80}, {days = ["thu"], leave = "09:00", energy_kwh = 30}]}
`
	for _, c := range []struct {
		soc string
		kWh float64
	}{{"unknown", 8}, {"60", 10}} {
		h := newHouse(t, control.Options{}, at(1.9), scheduled)
		h.plugged = true
		h.report()
		h.Send("in/car/soc", c.soc) // and never again
		if need := h.Status().Assets["car"].Need; !need.Leave.Equal(at(6.5)) || math.Abs(*need.EnergyKWh-c.kWh) > 1e-9 {
			t.Errorf("the need is %v kWh at %v", *need.EnergyKWh, need.Leave)
		}
		h.run(150*time.Minute, nil)
		wantNear(t, "the car's energy", h.carKWh, c.kWh, 0.1)
	}
}

func TestANeedThatCannotBeMetIsChargedAtTheLimitAndReported(t *testing.T) {
	h := newHouse(t, control.Options{Site: message.SiteLimits{ImportW: new(6000.0)}}, at(0), carPart)
	h.arrive(30, at(2))
	h.want("car", 5500, "plan", "")
	wantAlarm(t, h.Rig, "short_car", true)
	if short := h.Status().Assets["car"].ShortKWh; short < 15 || short > 21 {
		t.Errorf("%.1f kWh are reported short, of about 19", short)
	}
	h.run(time.Minute, nil)
	h.loadW = 2500
	h.report()
	h.want("car", 3500, "plan", "")
	h.run(time.Minute, nil) // until then, the load's reading may still hold the car's earlier power
	h.loadW = 5000
	h.report()
	h.want("car", 0, "plan", "")
}

func TestWhenInputsFailTheCarIsChargedAndTheWaterHot(t *testing.T) {
	h := newHouse(t, control.Options{}, at(0), batteryPart+carPart+tankPart)
	h.plugged = true
	h.run(6*time.Minute, nil)
	h.want("car", 7400, "fallback", "need is not known")
	wantAlarm(t, h.Rig, "input_car", true)

	// Without the battery's charge, the others are still planned.
	h.arrive(10, at(7))
	h.silent = []string{"in/soc", "in/tank/temperature"}
	h.run(62*time.Minute, nil)
	h.want("car", 0, "plan", "waiting")
	h.want("tank", 3000, "fallback", "no temperature")
	wantAlarm(t, h.Rig, "input_tank", true)

	// Without prices there is no plan.
	r := simulate.NewRig(t, control.Options{Model: h.Options.Model}, at(0))
	h = &house{Rig: r, t: t, parts: h.parts, socPercent: 50, celsius: 55}
	h.run(6*time.Minute, nil)
	h.arrive(3, at(7))
	h.want("tank", 3000, "fallback", "import_price")
	h.run(time.Hour, nil)
	wantNear(t, "the car's energy", h.carKWh, 3, 0.1)
}

func TestAFrozenThermometerLeavesTheTankToItsThermostat(t *testing.T) {
	h := newHouse(t, control.Options{}, at(2), tankPart)
	h.silent = []string{"in/tank/temperature"}
	h.drawW = 3000
	h.run(80*time.Minute, func() { h.Send("in/tank/temperature", "44") })
	h.want("tank", 3000, "fallback", "stuck at 44")
}

func TestTheWaterStaysHotBehindAThermometerThatFreezesBeforeTheShowers(t *testing.T) {
	for _, frozen := range []float64{47, 55} {
		h := newHouse(t, control.Options{}, at(18), tankPart)
		h.celsius = frozen
		h.silent = []string{"in/tank/temperature"}
		h.drawW = 2500
		h.run(4*time.Hour, func() {
			h.Send("in/tank/temperature", fmt.Sprint(frozen))
			if h.celsius < 43 {
				t.Fatalf("frozen at %v °C, the water has %.1f °C at %v", frozen, h.celsius, h.Now())
			}
		})
	}
}

func TestAnHonestThermometerWithWholeDegreesCostsNothingOnceTheDrawsAreKnown(t *testing.T) {
	h := newHouse(t, control.Options{}, at(17), tankPart)
	h.SendSeries("tank_draws", at(-7*24), time.Hour, slices.Repeat([]float64{0.2}, 7*24)...)
	h.silent = []string{"in/tank/temperature"}
	h.run(7*time.Hour, func() {
		h.Send("in/tank/temperature", fmt.Sprint(math.Round(h.celsius)))
		wantAlarm(t, h.Rig, "input_tank", false)
	})
	wantNear(t, "the temperature", h.celsius, 55, 1)
}

func TestASlowMeterOfAnAssetRaisesNoAlarm(t *testing.T) {
	h := newHouse(t, control.Options{}, at(0), carPart, "car.in_load=false")
	h.arrive(20, at(7))
	h.run(time.Minute, nil)
	h.silent = []string{"in/car/power"}
	h.Send("set/car/charge_now", "on")
	h.run(2*time.Minute, func() { wantAlarm(t, h.Rig, "power_departure_car", false) })
}

func TestATanksDrawsAreLearntFromItsTemperature(t *testing.T) {
	h := newHouse(t, control.Options{}, at(18), tankPart)
	h.drawW = 2000
	h.run(2*time.Hour+time.Minute, func() {
		if h.celsius < 44.5 {
			t.Fatalf("the water has %.1f °C", h.celsius)
		}
	})
	wantNear(t, "the draw in kW", h.stored("tank_draws", at(19)), 2, 0.05)
}

func TestCurtailedPowerIsNoCloudyDay(t *testing.T) {
	h := newHouse(t, control.Options{}, at(11.9), solarPart)
	h.sunW = 6000
	for day := range 3 {
		h.SendSeries("solar", at(float64(9-24*(day+1))), time.Hour, 6000, 6000, 6000, 6000, 6000, 6000)
	}
	h.run(time.Minute, nil)
	h.want("solar", 10000, "plan", "all that it can")
	h.run(70*time.Minute, nil)
	h.want("solar", 500, "plan", "exporting nothing")
	if !h.asset("solar").On || len(h.Status().Alarms) > 0 {
		t.Errorf("the setpoint is %+v, with the alarms %v", h.asset("solar"), h.Status().Alarms)
	}
	wantNear(t, "the solar power in the history", h.stored("solar", at(12)), 6000, 900)
	wantNear(t, "what curtailing saved", h.Status().Assets["solar"].Saved, 5.5*0.05, 0.05)
}

func TestABatteryIsNotEmptiedIntoACarThatSomethingElseControls(t *testing.T) {
	h := newHouse(t, control.Options{}, at(3), batteryPart+"car = {max_kw = 7.4, controlled = false}\n", "grid.charge_from_grid=false")
	h.plugged = true
	h.run(time.Minute, nil)
	h.stuckCarW = new(7000.0)
	h.run(time.Hour, nil)
	if _, sent := h.Last("setpoint/car"); sent || h.socPercent < 48 {
		t.Errorf("the charge is %.1f %%, and a setpoint was sent: %v", h.socPercent, sent)
	}
	wantNear(t, "the load", h.stored("load", at(3)), 500, 20)
}

func TestAChargerThatIgnoresItsSetpoint(t *testing.T) {
	h := newHouse(t, control.Options{}, at(2), batteryPart+carPart)
	h.stuckCarW = new(0.0)
	h.arrive(20, at(5))
	h.run(3*time.Minute, nil)
	wantAlarm(t, h.Rig, "power_departure_car", true)
	wantNear(t, "the need", *h.Status().Assets["car"].Need.EnergyKWh, 20, 1e-9)
	wantNear(t, "the net load", *h.Setpoint().Measured.NetLoadW, 500, 1)
	h.stuckCarW = nil
	h.run(time.Minute, nil)
	wantAlarm(t, h.Rig, "power_departure_car", false)
}

func TestShadowModeAndACleanStop(t *testing.T) {
	h := newHouse(t, control.Options{Shadow: true}, at(2), carPart)
	h.arrive(20, at(5))
	if _, sent := h.Last("setpoint/car"); sent || h.Status().Assets["car"].Setpoint.PowerW != 7400 {
		t.Errorf("a setpoint was sent: %v, and the status is %+v", sent, h.Status().Assets)
	}

	h = newHouse(t, control.Options{}, at(0), carPart+solarPart+extraPart)
	h.arrive(5, at(7))
	if err := h.Close(); err != nil {
		t.Fatal(err)
	}
	for name, powerW := range map[string]float64{"car": 7400, "solar": 10000, "shed": 0} {
		h.want(name, powerW, "fallback", "has stopped")
		if got := h.asset(name); !got.Release || got.ValidUntil.After(h.Now()) {
			t.Errorf("the last setpoint of %s is %+v", name, got)
		}
	}
	simulate.Replay(t, h.Options.StateDir)
}

// switchWatch checks that a device is off or within its powers, and that it waits before it is switched on again.
type switchWatch struct {
	name         string
	leastW, maxW float64
	on           bool
	switched     time.Time
}

func (w *switchWatch) check(h *house) {
	powerW := h.asset(w.name).PowerW
	if powerW != 0 && (powerW < w.leastW || powerW > w.maxW) {
		h.t.Fatalf("%v: %s has %v W", h.Now(), w.name, powerW)
	}
	if (powerW != 0) == w.on {
		return
	}
	if powerW != 0 && h.Now().Sub(w.switched) < 5*time.Minute-20*time.Second {
		h.t.Fatalf("%v: %s is switched on after %v", h.Now(), w.name, h.Now().Sub(w.switched))
	}
	w.on = powerW != 0
	w.switched = h.Now()
}

var siteSeeds = flag.Uint64("sites", 3, "how many random sites to run")

func TestRandomSitesKeepEveryLimit(t *testing.T) {
	for seed := range *siteSeeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { runRandomSite(t, rand.New(rand.NewPCG(seed, 18))) })
	}
}

func runRandomSite(t *testing.T, random *rand.Rand) {
	const importLimitW, exportLimitW, hours = 8000, 3000, 6
	parts := carPart + tankPart + solarPart
	for _, part := range []string{batteryPart, extraPart} {
		if random.IntN(3) > 0 {
			parts += part
		}
	}
	set := []string{"grid.import_limit_kw=8", "grid.export_limit_kw=3"}
	for _, key := range []string{"tariff.peak_per_kw=5", "grid.export_from_battery=false", "grid.charge_from_grid=false", "tank.min_kw=0", "inverter.limit_kw=9"} {
		if random.IntN(3) == 0 {
			set = append(set, key)
		}
	}
	start := at(float64(random.IntN(2) * 9))
	h := newHouse(t, control.Options{}, start, parts, set...)
	h.random = random
	needKWh := 3 + 15*random.Float64()
	h.arrive(needKWh, start.Add(hours*time.Hour))
	watches := []*switchWatch{{name: "car", leastW: 1400, maxW: 7400}, {name: "tank", leastW: 3000, maxW: 3000}}
	if slices.Contains(set, "tank.min_kw=0") {
		watches[1].leastW = 0
	}
	steady := 0
	h.run(hours*time.Hour, func() {
		steady++
		failed := h.celsius < 44 || h.celsius > 65.2 || min(h.socPercent, h.shedPercent) < 9.5 || max(h.socPercent, h.shedPercent) > 100.2
		// The controller gets a minute to follow a change.
		if failed || steady > 3 && (h.gridW > importLimitW+150 || h.gridW < -exportLimitW-150) {
			t.Fatalf("%v, %v: grid %.0f W, load %.0f W, sun %.0f W, %.1f °C, charges %.1f and %.1f %%\n%+v\n%+v",
				h.Now(), set, h.gridW, h.loadW, h.sunW, h.celsius, h.socPercent, h.shedPercent, h.Setpoint(), h.Status().Assets)
		}
		for _, watch := range watches {
			watch.check(h)
		}
		if random.IntN(30) == 0 {
			steady = 0
			h.loadW = 200 + 3000*math.Pow(random.Float64(), 3)
			h.drawW = 2000 * math.Pow(random.Float64(), 3)
			h.sunW = 8000 * random.Float64() * float64(start.Hour()/9)
		}
	})
	wantNear(t, "the car's energy", h.carKWh, needKWh+0.2, 0.25)
	if status := h.Status(); len(status.Alarms) > 0 || status.Counts.Decisions > 400 {
		t.Errorf("%v: the alarms are %v, after %d decisions", set, status.Alarms, status.Counts.Decisions)
	}
	if simulate.Replay(t, h.Options.StateDir) < hours {
		t.Error("too few decisions were replayed")
	}
	t.Logf("%d decisions", h.Status().Counts.Decisions)
}
