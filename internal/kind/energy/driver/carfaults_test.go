package driver_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
)

const (
	commuterPart = "car = {max_kw = 7.4, schedule = [{leave = \"07:00\", energy_kwh = 3}]}\n"
	targetPart   = "car = {max_kw = 7.4, capacity_kwh = 50, target_soc_percent = 80}\n"
)

func (h *house) wantNeed(kWh float64) {
	h.t.Helper()
	wantNear(h.t, "the car's need", *h.Status().Assets["car"].Need.EnergyKWh, kWh, 0.1)
}

func TestWhatAnEmptyChargerWasOfferedDoesNotCountForTheCar(t *testing.T) {
	h := newHouse(t, control.Options{}, at(0), commuterPart, "car.in_load=false")
	h.silent = []string{"in/car/plugged", "in/car/power"} // the plug reports only its changes
	h.run(50*time.Minute, nil)
	h.want("car", 7400, "fallback", "whether it is plugged in")
	h.Send("in/car/plugged", "on")
	h.wantNeed(3)
}

func TestEachScheduledDepartureHasItsEnergyThoughThePlugSensorHangs(t *testing.T) {
	h := newHouse(t, control.Options{}, at(5.5), commuterPart)
	h.plugged = true
	h.run(85*time.Minute, nil)
	h.wantNeed(0)
	h.silent = []string{"in/car/plugged"}
	h.plugged = false
	h.run(10*time.Minute, nil)
	h.wantNeed(3)
}

func TestACarLeavesChargedThoughItsPlugSensorHangsAtUnplugged(t *testing.T) {
	for name, c := range map[string]struct {
		parts, silent     string
		ordered           bool
		leastKWh, mostKWh float64
	}{
		"a schedule":       {commuterPart, "", false, 3, 3.3},
		"a message":        {carPart, "", true, 3, 3.3},
		"no need":          {carPart, "", false, 15, 19},
		"no power reading": {commuterPart, "in/car/power", false, 9, 10},
	} {
		h := newHouse(t, control.Options{}, at(4.5), c.parts, "grid.import_limit_kw=8")
		h.silent = []string{c.silent}
		h.plugHangs = true
		h.run(2*time.Minute, nil)
		h.plugged = true
		if c.ordered {
			h.arrive(3, at(7))
		}
		h.run(time.Hour, nil)
		h.Kill()
		h.Start()
		h.run(88*time.Minute, nil)
		if h.carKWh < c.leastKWh || h.carKWh > c.mostKWh || h.Status().Counts.Decisions > 20 {
			t.Errorf("%s: the car got %.2f kWh, in %d decisions", name, h.carKWh, h.Status().Counts.Decisions)
		}
		if strings.Contains(h.Status().Alarms["input_car"], "set aside") != (c.silent == "") {
			t.Errorf("%s: the alarms are %q", name, h.Status().Alarms)
		}
		h.plugHangs = false
		h.arrive(3, at(12))
		wantAlarm(t, h.Rig, "input_car", false)
		simulate.Replay(t, h.Options.StateDir)
	}
}

func TestAnEmptyChargersStandbyKeepsTheLimits(t *testing.T) {
	h := newHouse(t, control.Options{}, at(0), carPart, "grid.import_limit_kw=5")
	for _, c := range []struct{ loadW, standbyW float64 }{{3500, 1400}, {3800, 0}, {500, 1400}} {
		h.loadW = c.loadW
		h.run(time.Minute, nil)
		h.want("car", c.standbyW, "plan", "not plugged in")
	}
	wantNear(t, "the net load", *h.Setpoint().Measured.NetLoadW, 500, 1)
	h.Send("limit/car/power_w", "0")
	h.want("car", 0, "plan", "not plugged in")
	h.Send("limit/car/power_w", "none")
	h.Send("set/car/override", `{"power_w": 0, "duration_s": 900}`)
	h.want("car", 0, "plan", "not plugged in")
}

func TestASlowPlugSensorOrAHangingPowerRaisesNoDoubt(t *testing.T) {
	h := newHouse(t, control.Options{}, at(2), commuterPart)
	h.plugHangs = true
	h.plugged = true
	h.run(10*time.Minute, func() { wantAlarm(t, h.Rig, "input_car", false) })
	h.plugHangs = false
	h.run(time.Minute, nil)

	h.plugged = false
	h.silent = []string{"in/car/power", "in/load"}
	lastW := fmt.Sprint(h.carW)
	h.run(20*time.Minute, func() { h.Send("in/car/power", lastW) })
	h.want("car", 1400, "plan", "not plugged in")
	wantAlarm(t, h.Rig, "input_car", false)
}

func TestAStateOfChargeThatNoTripMovesDoesNotMeetTheNeed(t *testing.T) {
	for away, powerW := range map[time.Duration]float64{10 * time.Minute: 0, 2 * time.Hour: 7400} {
		h := newHouse(t, control.Options{}, at(8), targetPart)
		stay := func(plugged bool, duration time.Duration, soc string) {
			h.plugged = plugged
			h.run(duration, func() { h.Send("in/car/soc", soc) })
		}
		stay(true, time.Minute, "80")
		stay(false, away, "80")
		stay(true, 6*time.Minute, "80")
		wantNear(t, fmt.Sprint("the power after ", away), h.carW, powerW, 1)
		stay(true, time.Minute, "81")
		h.want("car", 0, "plan", "need is met")
	}
}

func TestTheExportLimitDoesNotCountOnAChargerThatHasNotStarted(t *testing.T) {
	h := newHouse(t, control.Options{}, at(10), carPart+solarPart, "grid.export_limit_kw=2")
	h.sunW = 9000
	h.run(time.Minute, nil)
	h.stuckCarW = new(0.0)
	h.arrive(20, at(13))
	h.run(time.Minute, func() { wantNear(t, "the grid's power", h.gridW, -2000, 50) })
	h.stuckCarW = nil
	h.run(2*time.Minute, nil)
	wantNear(t, "the solar power", h.solarW, 9000, 1)
	simulate.Replay(t, h.Options.StateDir)
}

func TestAnOldStateOfChargeDoesNotKeepTheChargerOff(t *testing.T) {
	h := newHouse(t, control.Options{}, at(0), targetPart)
	h.silent = []string{"in/car/plugged"}
	h.Send("in/car/plugged", "unavailable")
	h.Send("in/car/soc", "80")
	h.run(6*time.Minute, nil)
	h.want("car", 0, "plan", "need is met")
	h.Send("in/car/soc", "unavailable")
	h.run(6*time.Minute, nil)
	h.want("car", 7400, "fallback", "need is not known")
}

func TestAnUnreadablePlugStateIsNotAway(t *testing.T) {
	h := newHouse(t, control.Options{}, at(2), commuterPart)
	h.Send("availability", "online")
	h.report()
	h.want("car", 1400, "plan", "not plugged in")
	h.Send("in/car/plugged", "waiting for car")
	wantProblem(t, h.Rig, "in/car/plugged", "neither")
	h.want("car", 3000, "plan", "charging")
}

func TestAFrozenPowerReadingDoesNotMeetTheNeed(t *testing.T) {
	h := newHouse(t, control.Options{}, at(0), carPart)
	h.arrive(5, at(7))
	h.silent = []string{"in/car/power"}
	h.run(10*time.Minute, func() { h.Send("in/car/power", "7400") })
	h.wantNeed(5)
}

func TestAnOverrideHoldsForACarWithoutADeparture(t *testing.T) {
	for soc, powerW := range map[string]float64{"40": 0, "80": 3000} {
		h := newHouse(t, control.Options{}, at(0), targetPart)
		h.plugged = true
		h.report()
		h.Send("in/car/soc", soc)
		h.Send("set/car/override", fmt.Sprintf(`{"power_w": %v, "duration_s": 900}`, powerW))
		h.run(6*time.Minute, nil)
		h.want("car", powerW, "override", "")
	}
}

func TestAHotTankLeavesTheImportLimitToTheCar(t *testing.T) {
	const bigCar = "car = {max_kw = 11}\n"
	h := newHouse(t, control.Options{}, at(2), bigCar+tankPart, "grid.import_limit_kw=7")
	h.celsius = 67 // its thermostat has cut out
	h.silent = []string{"in/tank/temperature"}
	h.Send("in/tank/temperature", "unavailable")
	h.arrive(20, at(5))
	h.run(12*time.Minute, nil)
	h.want("tank", 3000, "fallback", "no temperature")
	if h.carW < 6000 {
		t.Errorf("the car has %v W", h.carW)
	}

	h.celsius = 50
	h.run(40*time.Second, nil)
	if h.tankW != 3000 || h.gridW > 7000 {
		t.Errorf("the heater has %v W, and the grid gives %v W", h.tankW, h.gridW)
	}
	simulate.Replay(t, h.Options.StateDir)
}

func TestWithoutPricesAWarmTankGivesWayToACarThatCannotWait(t *testing.T) {
	const parts = "car = {max_kw = 11}\n" + tankPart
	r := simulate.NewRig(t, control.Options{Model: siteModel(t, parts, "grid.import_limit_kw=7")}, at(2))
	h := &house{Rig: r, t: t, parts: parts, loadW: 500, celsius: 60}
	h.silent = []string{"in/tank/power"}
	h.arrive(20, at(4))
	h.run(7*time.Minute, nil)
	h.want("car", 6500, "fallback", "")
}

func TestAnAssetSaysWhatItDoesAndWhy(t *testing.T) {
	h := newHouse(t, control.Options{}, at(2), carPart+tankPart)
	h.celsius = 44
	h.plugged = true
	h.report()
	h.want("car", 1400, "plan", "to be told its need")
	h.arrive(7.4, at(7))
	h.want("car", 7400, "plan", "among the cheapest times")
	h.want("tank", 3000, "plan", "above its lowest temperature")

	h = newHouse(t, control.Options{}, at(12), carPart)
	h.sunW = 9000
	h.arrive(7.4, at(20))
	h.want("car", 7400, "plan", "solar surplus")
}

func TestWithoutAnyReadingsACarAndATankTakeTurns(t *testing.T) {
	const parts = "car = {max_kw = 11}\n" + tankPart
	r := simulate.NewRig(t, control.Options{Model: siteModel(t, parts, "grid.import_limit_kw=8")}, at(2))
	h := &house{Rig: r, t: t, parts: parts, loadW: 500, celsius: 50}
	h.silent = []string{"in/load", "in/solar", "in/grid_power", "in/tank/power", "in/tank/temperature", "in/car/power"}
	h.arrive(4, at(4))
	h.run(2*time.Hour, func() {
		if h.carW+h.tankW > 6000 {
			t.Fatalf("the car has %v W and the tank %v W", h.carW, h.tankW)
		}
	})
	wantNear(t, "the car's energy", h.carKWh, 4, 0.1)
	if h.celsius < 55 {
		t.Errorf("the water has %.1f °C", h.celsius)
	}
}

// The cheap hours are the last, and the import limit lets them hold a little less than the needs.
func TestCarsUnderAnImportLimitStartInTime(t *testing.T) {
	for _, c := range []struct {
		parts, limit string
		needs        map[string]float64
	}{
		{`car = {max_kw = 11}`, "grid.import_limit_kw=7", map[string]float64{"car": 14}},
		{`car = [{name = "a", max_kw = 11}, {name = "b", max_kw = 11}]`, "grid.import_limit_kw=12", map[string]float64{"a": 13, "b": 11}},
	} {
		h := &house{Rig: simulate.NewRig(t, control.Options{Model: siteModel(t, c.parts, c.limit)}, at(0)), t: t}
		prices := slices.Repeat([]float64{0.3}, 24)
		prices[1], prices[2] = 0.1, 0.1
		h.SendSeries("import_price", midnight, time.Hour, prices...)
		h.SendSeries("export_price", midnight, time.Hour, make([]float64, 24)...)
		h.SendAll(simulate.Reading("in/load", 500), simulate.Reading("in/solar", 0))
		for name, kWh := range c.needs {
			h.Send("in/"+name+"/plugged", "on")
			h.Send("set/"+name+"/need", fmt.Sprintf(`{"energy_kwh": %v, "leave": %q}`, kWh, at(3).Format(time.RFC3339)))
		}
		for range 3 * 60 {
			loadW := 500.0
			for name := range c.needs {
				powerW := h.asset(name).PowerW
				loadW += powerW
				c.needs[name] -= powerW / 1000 / 60
				h.SendAll(simulate.Reading("in/"+name+"/power", powerW))
			}
			h.SendAll(simulate.Reading("in/load", loadW), simulate.Reading("in/solar", 0))
			h.Wait(time.Minute)
		}
		for name, kWh := range c.needs {
			if kWh > 0.1 {
				t.Errorf("%s leaves %.2f kWh short", name, kWh)
			}
		}
	}
}
