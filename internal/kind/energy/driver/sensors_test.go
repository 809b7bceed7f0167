package driver_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
	"github.com/edgerule/edgerule/runtime/message"
)

// sensorRun is the test battery behind a sensor of charge that may be wrong.
type sensorRun struct {
	*simulate.Rig
	percent, lowest, highest float64
	// metered sends the battery's power too, and stalled has the battery ignore its setpoint.
	metered, stalled bool
	alarmed          time.Duration
}

func newSensorRun(t *testing.T, percent float64, metered bool) *sensorRun {
	r := &sensorRun{Rig: newRig(t, control.Options{}, cheapHour), percent: percent, lowest: percent, highest: percent, metered: metered}
	for day := range 4 {
		r.SendSeries("price", midnight.AddDate(0, 0, day), time.Hour, dayPrices()...)
	}
	return r
}

func (r *sensorRun) run(duration time.Duration, sensor func(percent float64) float64) {
	for range duration / time.Minute {
		r.SendAll(soc(sensor(r.percent)))
		powerW := r.Setpoint().PowerW
		if r.stalled {
			powerW = 0
		}
		if r.metered {
			r.SendAll(simulate.Reading(message.BatteryPower, powerW))
		}
		if r.Status().Alarms["soc"] != "" {
			r.alarmed += time.Minute
		}
		r.percent = socAfter(r.percent, powerW, time.Minute)
		r.lowest = min(r.lowest, r.percent)
		r.highest = max(r.highest, r.percent)
		r.Clock.Advance(time.Minute)
	}
}

func honest(percent float64) float64 { return percent }

func TestAWrongChargeNeverLeadsFarOutOfTheBand(t *testing.T) {
	for _, start := range []float64{12, 50, 85, 90} {
		for name, sensor := range map[string]func(float64) float64{
			"frozen":     func(float64) float64 { return start },
			"a fraction": func(percent float64) float64 { return percent / 100 },
		} {
			r := newSensorRun(t, start, start != 50)
			r.run(22*time.Hour, sensor)
			r.Kill() // a restart must not forget what went in
			r.Start()
			r.run(8*time.Hour, sensor)
			if r.lowest < 5 || r.highest > 95 || r.Status().Alarms["soc"] == "" || r.Setpoint().Source != "fallback" {
				t.Errorf("%s from %v %%: the charge ran from %.1f to %.1f %%, with the alarms %q", name, start, r.lowest, r.highest, r.Status().Alarms)
			}
			r.run(5*time.Hour, honest)
			if alarm := r.Status().Alarms["soc"]; alarm != "" {
				t.Errorf("%s from %v %%: once mended, the alarm is still %q", name, start, alarm)
			}
		}
	}
}

func TestAChargeThatIsFrozenFromTheStartNeverLeadsFarOutOfTheBand(t *testing.T) {
	for _, c := range []struct {
		percent, frozen float64
		duration        time.Duration
	}{
		{90, 47, 40 * time.Hour}, {10, 63, 40 * time.Hour},
		// A coarse sensor or a flat stretch could give these, so the probes go further after half a day of alarm. The last has none before the evening.
		{89.5, 50, 12 * time.Hour}, {89.5, 0, 12 * time.Hour}, {10.5, 100, 27 * time.Hour},
	} {
		r := newSensorRun(t, c.percent, c.frozen != 63)
		frozen := func(float64) float64 { return c.frozen }
		r.run(c.duration/2, frozen)
		r.Kill()
		r.Start()
		r.run(c.duration/2, frozen)
		if r.lowest <= 5 || r.highest >= 95 || r.Status().Alarms["soc"] == "" {
			t.Errorf("%+v: the charge ran from %.1f to %.1f %%, with the alarms %q", c, r.lowest, r.highest, r.Status().Alarms)
		}
	}
}

func TestAFallToZeroDoesNotPassAFrozenChargesTrial(t *testing.T) {
	r := newSensorRun(t, 90, true)
	for _, percent := range []float64{47, 0, 0.5, 47} {
		r.run(40*time.Minute, func(float64) float64 { return percent })
		wantAlarm(t, r.Rig, "soc", true)
	}
	if r.highest >= 95 {
		t.Errorf("the charge reached %.1f %%", r.highest)
	}
	r.run(time.Hour, honest)
	wantAlarm(t, r.Rig, "soc", false)
}

func TestAChargeThatFrozeWhileNobodyWatchedIsOnTrialAgain(t *testing.T) {
	for _, restart := range []bool{false, true} {
		r := newSensorRun(t, 30, false)
		r.run(20*time.Minute, honest)
		r.Send(message.Soc, "47")
		r.Send(message.Soc, "unavailable")
		if restart {
			r.Kill()
		}
		r.Clock.Advance(24*time.Hour - 20*time.Minute)
		if restart {
			r.Start()
		}
		r.percent = 90
		r.run(6*time.Hour, func(float64) float64 { return 47 })
		if r.highest >= 95 {
			t.Errorf("restart %v: the charge reached %.1f %%", restart, r.highest)
		}
	}
}

func TestAHomeDoesNotFollowTheLoadOutOfTheBandOnAFrozenCharge(t *testing.T) {
	h := emptyHouse(t, control.Options{}, at(18), batteryPart)
	h.socPercent = 10
	h.loadW = 2000
	h.silent = []string{"in/soc"}
	h.Send("in/soc", "50")
	h.run(3*time.Hour, func() {
		h.Send("in/soc", "50")
		if h.socPercent < 4.8 {
			t.Fatalf("the charge is %.1f %%: %+v", h.socPercent, h.Setpoint())
		}
	})
	wantAlarm(t, h.Rig, "soc", true)
}

func TestABatteryThatTrailsItsChangingSetpointRaisesNoAlarm(t *testing.T) {
	r := running(t, control.Options{}, cheapHour, 50)
	lastW := 0.0
	for _, powerW := range []float64{-520, 430, 0, 520, 100} {
		r.Clock.Advance(time.Minute)
		r.SendAll(simulate.Reading(message.BatteryPower, 1.25*lastW), soc(50),
			message.Message{Topic: message.Override, Payload: fmt.Appendf(nil, `{"power_w": %v, "duration_s": 900}`, powerW)})
		wantAlarm(t, r, "power_departure", false)
		lastW = powerW
	}
}

func TestAFallToZeroIsNotBoughtBack(t *testing.T) {
	r := running(t, control.Options{}, dearHour.Add(-time.Hour), 60)
	for range 50 {
		r.Wait(time.Minute, soc(0))
		wantSetpoint(t, r, 0, "fallback", "from 60 to 0 %")
	}
	r.Wait(time.Minute, soc(60))
	wantAlarm(t, r, "soc", false)
}

func TestTrustInTheChargeReturns(t *testing.T) {
	for name, c := range map[string]struct {
		start   float64
		sensor  func(float64) float64
		atWorst time.Duration
	}{
		"steps of 10 points":        {55, func(percent float64) float64 { return 10 * math.Floor(percent/10) }, 0},
		"steps of 25 points":        {39, func(percent float64) float64 { return 25 * math.Round(percent/25) }, 6 * time.Hour},
		"flat over its last points": {50, func(percent float64) float64 { return min(percent, 82) }, 0},
		"flat over 15 points":       {30, flatNearFull, 4 * time.Hour},
		"flat from the start":       {90, flatNearFull, 13 * time.Hour},
		"25 points, in mid-step":    {50, func(percent float64) float64 { return 25 * math.Round(percent/25) }, 13 * time.Hour},
	} {
		r := newSensorRun(t, c.start, false)
		r.run(47*time.Hour, c.sensor)
		if r.alarmed > 2*c.atWorst || r.highest-r.lowest < 35 || r.Status().Alarms["soc"] != "" {
			t.Errorf("%s: %v of alarm, from %.0f to %.0f %%, and now %q", name, r.alarmed, r.lowest, r.highest, r.Status().Alarms["soc"])
		}
	}
}

func flatNearFull(percent float64) float64 {
	if percent > 75 {
		return 90
	}
	return percent
}

func TestARecalibrationStopsControlForAWhile(t *testing.T) {
	for to, atMost := range map[float64]time.Duration{30: 11 * time.Minute, 0: 80 * time.Minute} {
		r := newSensorRun(t, 50, true)
		r.run(10*time.Minute, honest)
		r.percent = to
		r.run(3*time.Hour, honest)
		if r.alarmed < 5*time.Minute || r.alarmed > atMost {
			t.Errorf("after a recalibration to %v %% the alarm stood for %v", to, r.alarmed)
		}
	}
}

func TestControlResumesWhenAnInverterObeysAgain(t *testing.T) {
	r := newSensorRun(t, 10, false)
	r.stalled = true
	r.run(60*time.Hour, honest)
	wantAlarm(t, r.Rig, "soc", true)
	r.stalled = false
	r.run(9*time.Hour, honest)
	wantAlarm(t, r.Rig, "soc", false)
}

func TestADeadGatewayThatIsStillOnlineFillsNothing(t *testing.T) {
	r := newSensorRun(t, 50, false)
	r.SendAll(retained(message.Availability, "online"), retained(message.Soc, "50"))
	for range 12 * 12 {
		r.percent = socAfter(r.percent, r.Setpoint().PowerW, 5*time.Minute)
		r.Wait(5 * time.Minute)
		if r.percent > 90 {
			t.Fatalf("the battery is at %v %%", r.percent)
		}
	}
	wantAlarm(t, r.Rig, "soc", true)
}

func TestAPowerReadingThatDoesNotFitIsSetAside(t *testing.T) {
	// The home takes 1.5 kW with 0.3 kW of sun, and its battery is held at 0 W or discharges 2 kW.
	for name, c := range map[string]struct {
		commandW, loadKW, solarKW, gridW, batteryW float64
		within                                     time.Duration
		alarm                                      string
	}{
		"all fit":                 {2000, 1.5, 0.3, -800, 2000, 5 * time.Minute, ""},
		"a wrapped meter":         {2000, 1.5, 0.3, 65536 - 800, 2000, 10 * time.Second, "grid_power is far more"},
		"the same in tenths":      {2000, 1.5, 0.3, 6553.6 - 800, 2000, 80 * time.Second, "grid_power looks like"},
		"the meter's sign":        {0, 1.5, 0.3, -1200, 0, 80 * time.Second, "grid_power has the wrong sign"},
		"the battery's sign":      {2000, 1.5, 0.3, -800, -2000, 80 * time.Second, "battery_power has the wrong sign"},
		"a load that is stuck":    {0, 0, 0.3, 1200, 0, 80 * time.Second, "load is stuck at 0"},
		"a load with a gap in it": {0, 0.4, 0.3, 1200, 0, 80 * time.Second, "load does not fit the meter"},
	} {
		r := runningHome(t, midnight.Add(12*time.Hour), 50, 1.5, 0.3)
		r.Send(message.Override, `{"duration_s": 900, "power_w": `+string(simulate.Reading("", c.commandW).Payload)+"}")
		send := func(loadKW, solarKW, gridW, batteryW float64) {
			meters := []message.Message{simulate.Reading(message.GridPower, gridW), simulate.Reading(message.BatteryPower, batteryW)}
			r.Wait(10*time.Second, append(readings(50, loadKW, solarKW), meters...)...)
		}
		for range c.within / (10 * time.Second) {
			send(c.loadKW, c.solarKW, c.gridW, c.batteryW)
		}
		alarm := r.Status().Alarms["power_balance"]
		measured := r.Setpoint().Measured
		if !strings.HasPrefix(alarm, c.alarm) || (alarm == "") != (c.alarm == "") || math.Abs(*measured.NetLoadW-1200) > 1e-6 {
			t.Errorf("%s: the alarm is %q, and the net load %v W", name, alarm, *measured.NetLoadW)
		}
		if strings.HasPrefix(c.alarm, "grid_power") && measured.GridW != nil {
			t.Errorf("%s: the setpoint passes on %v W", name, *measured.GridW)
		}
		for range 8 {
			send(1.5, 0.3, 1200-c.commandW, c.commandW)
		}
		wantAlarm(t, r, "power_balance", false)
	}
}

func TestANegativeLoadBesideSolarPowerIsRefused(t *testing.T) {
	r := runningHome(t, midnight.Add(3*time.Hour), 60, -0.4, 0)
	wantProblem(t, r, "in/load", "wrong sign")
	if reason := r.Setpoint().Reason; strings.Contains(reason, "surplus") {
		t.Errorf("at night the reason is %q", reason)
	}
}

func TestAnInverterThatStopsAtItsOwnFloorDoesNotDiscreditTheCharge(t *testing.T) {
	r := runningHome(t, midnight.Add(21*time.Hour), 40, 1.5, 0)
	for minute := range 150 {
		loadW := 1500 + float64(minute%7)
		meters := []message.Message{simulate.Reading(message.GridPower, loadW), simulate.Reading(message.BatteryPower, 0)}
		r.Wait(time.Minute, append(readings(40, loadW/1000, 0), meters...)...)
	}
	wantAlarm(t, r, "power_departure", true)
	wantAlarm(t, r, "soc", false)
}
