package driver_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
	"github.com/edgerule/edgerule/runtime/message"
)

// withFCR gives the test battery a product of which each kW takes 1.25 kW each way, and 5 % at each end of the band.
var withFCR = []string{
	"series.fcr.unit=EUR/MW/h", "series.fcr.known=day-ahead", "series.fcr.published_at=09:00",
	"reserve.fcr.direction=both", "reserve.fcr.block_minutes=240", "reserve.fcr.offer_at=08:00",
	"reserve.fcr.power_factor=1.25", "reserve.fcr.energy_minutes=30",
}

func awardOf(from time.Time, length time.Duration, powerW float64) string {
	return fmt.Sprintf(`{"start": %q, "end": %q, "power_w": %v}`, from.Format(time.RFC3339), from.Add(length).Format(time.RFC3339), powerW)
}

func TestAnAwardLimitsThePlanAnOverrideAndAFallbackAcrossARestart(t *testing.T) {
	r := running(t, control.Options{}, dearHour, 75, withFCR...)
	wantSetpoint(t, r, 5000, "plan", "")
	r.Send(message.Award, awardOf(dearHour, 4*time.Hour, 2000))
	wantSetpoint(t, r, 2500, "plan", "")

	r.Kill()
	r.Start()
	r.SendAll(soc(75))
	wantSetpoint(t, r, 2500, "plan", "")
	if got := r.Setpoint(); got.Reserve != (message.HeldReserve{UpW: 2000, DownW: 2000}) || got.Limits.DischargeW != 5000 {
		t.Errorf("the setpoint leaves no way to answer a call: %+v", got)
	}
	r.Send(message.Override, `{"power_w": 5000, "duration_s": 600}`)
	wantSetpoint(t, r, 2500, "override", "cut to the limits")
	r.Send(message.Override, `{"power_w": -5000, "duration_s": 3600}`)
	wantSetpoint(t, r, -500/0.95, "override", "cut to the limits") // up to 80 %
	wantAlarm(t, r, "award", false)

	r.Send(message.Award, awardOf(dearHour, 4*time.Hour, 0))
	wantSetpoint(t, r, -1500/0.95, "override", "")
	if awards := r.Status().Awards; len(awards) != 0 {
		t.Errorf("an award that was taken back is still owed: %+v", awards)
	}
}

func TestWithoutPricesTheBatteryStillMakesRoomInTime(t *testing.T) {
	r := newRig(t, control.Options{}, cheapHour, withFCR...)
	r.SendAll(soc(10))
	r.Send(message.Award, awardOf(cheapHour.Add(2*time.Hour), 4*time.Hour, 4000))
	wantSetpoint(t, r, 0, "fallback", "idle")
	percent := obey(r, 10, 2*time.Hour, time.Minute)
	if math.Abs(percent-30) > 0.01 {
		t.Errorf("the block starts at %v %%, and needs 30 %%", percent)
	}
	wantAlarm(t, r, "award", false)
}

func TestOnlyTheLimitsComeBeforeAnAwardAndTheAlarmComesFirst(t *testing.T) {
	r := running(t, control.Options{}, dearHour, 75, withFCR...)
	r.Send(message.Award, awardOf(dearHour, 4*time.Hour, 2000))
	r.Send(message.Reserve, "90")
	wantAlarm(t, r, "award", false)
	if percent := obey(r, 75, 30*time.Minute, time.Minute); percent > 80.01 {
		t.Errorf("the owner's reserve took the charge to %v %%, into the award's room", percent)
	}
	r.Send(message.Reserve, "0")

	var heard []string
	r.OnPublish = func(m message.Message) {
		if m.Topic == message.Setpoint || m.Topic == message.Status && strings.Contains(string(m.Payload), "cannot be kept") {
			heard = append(heard, m.Topic)
		}
	}
	r.Send(message.DischargeLimit, "1000")
	wantSetpoint(t, r, 0, "plan", "")
	if len(heard) < 2 || heard[0] != message.Status {
		t.Errorf("the order is %q, want the alarm and then the setpoint", heard)
	}
	r.Send(message.DischargeLimit, "none")
	wantAlarm(t, r, "award", false)
}

func TestTheAlarmComesHoursBeforeABlockThatCannotBeKept(t *testing.T) {
	for _, c := range []struct{ topic, payload, cause string }{
		{message.DischargeLimit, "4000", "needs 5000 W of discharge"},
		{message.ChargeLimit, `{"value": 100, "duration_s": 36000}`, "at least 30 %, which is out of reach"},
		{message.MinSocLimit, "60", "needs 40 % of the capacity"},
		{message.Soc, "unavailable", "lacks soc"},
	} {
		r := running(t, control.Options{}, cheapHour, 12, withFCR...)
		r.Send(message.Award, awardOf(cheapHour.Add(10*time.Hour), 4*time.Hour, 4000))
		wantAlarm(t, r, "award", false)
		r.Send(c.topic, c.payload)
		if alarm := r.Status().Alarms["award"]; !strings.Contains(alarm, c.cause) {
			t.Errorf("after %s %s the alarm is %q, want %q", c.topic, c.payload, alarm, c.cause)
		}
	}
}

func TestTheChargeIsRestoredAfterACallWithinTheMargin(t *testing.T) {
	start := midnight.Add(8 * time.Hour)
	for callW, metered := range map[float64]bool{4000: true, -4000: true, 3900: false, -3900: false} {
		r := running(t, control.Options{}, start, 50, withFCR...)
		r.Send(message.Award, awardOf(start, 16*time.Hour, 4000))
		percent, restored := 50.0, false
		for minute := range 240 {
			setpoint := r.Setpoint()
			powerW := setpoint.PowerW
			if minute < 40 {
				powerW += callW
			}
			if math.Abs(setpoint.PowerW) > 1000.001 {
				t.Fatalf("minute %d: %+v leaves no room for a call of 4000 W", minute, setpoint)
			}
			restored = restored || strings.Contains(setpoint.Reason, "restoring the charge")
			percent = socAfter(percent, powerW, time.Minute)
			readings := []message.Message{soc(percent)}
			if metered {
				readings = append(readings, simulate.Reading(message.BatteryPower, powerW))
			}
			r.Wait(time.Minute, readings...)
			for _, key := range []string{"soc", "power_departure", "power_sign"} {
				wantAlarm(t, r, key, false)
			}
		}
		if !restored || percent < 30 || percent > 70 {
			t.Errorf("after a call of %v W the charge is %v %%; restoring was announced: %v", callW, percent, restored)
		}
		wantAlarm(t, r, "award", false)
	}
}

func TestNeitherABackupChargeNorACycleCapBarsACall(t *testing.T) {
	r := running(t, control.Options{}, dearHour, 40, slices.Concat(withFCR, []string{"battery.max_cycles_per_day=0.01"})...)
	percent := obey(r, 40, time.Hour, time.Minute)
	r.Send(message.Reserve, "50")
	r.Send(message.Award, awardOf(dearHour, 4*time.Hour, 2000))
	if got := r.Setpoint(); got.Limits.DischargeW < got.PowerW+2000 || got.Limits.DischargeW == 0 {
		t.Errorf("at %v %% the setpoint is %+v", percent, got)
	}
	r.Wait(5*time.Second, simulate.Reading(message.MinSocLimit, 60))
	if got := r.Setpoint(); got.Limits.DischargeW != 0 {
		t.Errorf("a call may pass the battery's own floor: %+v", got)
	}
}

func TestAnAwardOutlastsItsModel(t *testing.T) {
	r := running(t, control.Options{}, dearHour, 75, withFCR...)
	r.Send(message.Award, awardOf(dearHour, 4*time.Hour, 2000))
	r.Kill()
	r.Options.Model = simulate.Solver(t, simulate.PublishedPricesSpec)
	r.Start()
	r.SendAll(soc(75))
	wantSetpoint(t, r, 2500, "plan", "")
}

func TestABadAwardChangesNothing(t *testing.T) {
	r := running(t, control.Options{}, dearHour, 75, withFCR...)
	good := awardOf(dearHour, time.Hour, 2000)
	for payload, cause := range map[string]string{
		"2000":                                           "must be a list",
		"[" + good + `, {"start": "noon"}]`:              `award 2: it needs "power_w"`,
		awardOf(dearHour, time.Hour, -1):                 "power_w must be from 0",
		awardOf(dearHour, -time.Hour, 1):                 "end must be after its start",
		awardOf(dearHour.AddDate(1, 0, 0), time.Hour, 1): "over a month ahead",
		`{"product": "afrr",` + good[1:]:                 "not one of the model's: fcr",
		"[" + strings.Repeat(good+",", 500) + good + "]": "KiB",
		`{"start": "0000-01-01T00:00:00+01:00", "end": "0000-01-01T04:00:00Z", "power_w": 1}`: "is not a time",
	} {
		r.Send(message.Award, payload)
		wantProblem(t, r, message.Award, cause)
		wantSetpoint(t, r, 5000, "plan", "")
	}
	plain := running(t, control.Options{}, dearHour, 75)
	plain.Send(message.Award, good)
	wantProblem(t, plain, message.Award, "no [reserve] product")
}

func TestAwardsThatComeOneByOneAreAllKept(t *testing.T) {
	const blocks = 96
	r := running(t, control.Options{}, cheapHour, 50, withFCR...)
	for i := range blocks {
		payload := awardOf(dearHour.Add(time.Duration(i)*15*time.Minute), 15*time.Minute, 1000)
		r.Deliver(message.Message{Topic: message.Award, Payload: []byte(payload)})
	}
	before := r.Status().Counts.Received
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- r.Run(ctx) }()
	var status protocol.Status
	for status.Counts.Received+status.Counts.Dropped < before+blocks {
		if err := r.Do(ctx, func() { status = r.Status() }); err != nil {
			t.Fatal(err)
		}
	}
	cancel()
	if err := <-done; err != nil || len(status.Awards) != blocks {
		t.Errorf("%d of %d awards are kept: %v", len(status.Awards), blocks, err)
	}
}

func offeredW(r *simulate.Rig) (powers []float64) {
	var offer message.OfferPayload
	r.Decode(message.Offer, &offer)
	for _, block := range offer.Products[0].Blocks {
		powers = append(powers, block.PowerW)
	}
	return powers
}

func TestOffersLeaveRoomToTradeAndStandFromTheGateOn(t *testing.T) {
	start := midnight.Add(7 * time.Hour)
	r := running(t, control.Options{}, start, 50, slices.Concat(withFCR, []string{"reserve.fcr.step_kw=1"})...)
	wantAlarm(t, r, "offer", true)
	if got := offeredW(r); slices.Max(got) != 0 {
		t.Fatalf("without a price the offers are %v", got)
	}
	r.SendSeries("fcr", midnight, 4*time.Hour, 20, 20, 20, 20, 20, 20)
	wantAlarm(t, r, "offer", false)
	standing := offeredW(r)
	if standing[2] != 4000 || standing[4] >= 4000 {
		t.Fatalf("the offers are %v, want all at flat prices and less at the evening's peak", standing)
	}

	r.Send(message.Soc, "unavailable")
	if got := offeredW(r); slices.Max(got) != 0 {
		t.Errorf("without a state of charge the offers are %v", got)
	}
	r.SendAll(soc(50))
	obey(r, 50, time.Hour, time.Minute)
	r.Send(message.DischargeLimit, `{"value": 0, "duration_s": 200000}`)
	r.Kill()
	r.Start()
	if got := offeredW(r); !slices.Equal(got, standing) {
		t.Errorf("after the gate and a restart the offers are %v, want %v", got, standing)
	}
}

func TestAYearsCyclesAreCountedAcrossARestartAndNeverPassed(t *testing.T) {
	// From 10 June, 205 of 365 days are left, so the budget is 0.5 cycles.
	r := running(t, control.Options{}, midnight, 90, fmt.Sprint("battery.max_cycles_per_year=", 0.5*365/205))
	r.Send(message.Override, `{"power_w": 3000, "duration_s": 36000}`)
	percent := obey(r, 90, time.Hour, time.Minute)
	r.Kill()
	r.Start()
	r.SendAll(soc(percent))
	percent = obey(r, percent, 3*time.Hour, time.Minute)
	cycles := r.Status().Cycles
	if math.Abs(percent-40) > 0.1 || cycles.Left > 1e-6 || math.Abs(cycles.Used-0.5) > 1e-3 {
		t.Errorf("the charge is %v %%, with %+v", percent, cycles)
	}
}

// TestNoRunOfEventsBreaksAnAwardOrARamp sends only awards that fit, and no limit that could outrank them.
func TestNoRunOfEventsBreaksAnAwardOrARamp(t *testing.T) {
	for seed := range *seeds / 2 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { runAwardChaos(t, seed) })
	}
}

func runAwardChaos(t *testing.T, seed uint64) {
	const rampW, rounding = 1500, 0.01
	c := &chaos{t: t, random: rand.New(rand.NewPCG(seed, 1)), percent: 50}
	set := []string{pick(c, "schedule.step_minutes=15", "schedule.step_minutes=60"), pick(c, "schedule.rolling=true", "schedule.horizon_hours=24", "schedule.horizon_hours=48")}
	ramped := seed%2 == 1
	if ramped {
		set = append(set, fmt.Sprint("battery.max_ramp_kw_per_slot=", rampW/1000.0))
	}
	c.Rig = newRig(t, control.Options{DeadBandW: pick(c, 0., 400), MinChangeInterval: pick(c, 0, 7*time.Minute)}, midnight, slices.Concat(withFCR, set)...)
	awardsW := make([]float64, 5)
	for block := range awardsW {
		awardsW[block] = pick(c, 0., 1000, 2500, 4000)
		c.Send(message.Award, awardOf(midnight.Add(time.Duration(block)*4*time.Hour), 4*time.Hour, awardsW[block]))
	}
	c.sendPrices(0, 24)
	c.report()
	lastW := c.Setpoint().PowerW
	c.OnPublish = func(m message.Message) {
		var setpoint message.SetpointPayload
		if m.Topic != message.Setpoint || json.Unmarshal(m.Payload, &setpoint) != nil {
			return
		}
		if ramped && math.Abs(setpoint.PowerW-lastW) > rampW+rounding {
			t.Errorf("at %v the power goes from %v W to %v W: %s", c.Clock.Time(), lastW, setpoint.PowerW, setpoint.Reason)
		}
		lastW = setpoint.PowerW
	}
	for tick := range 16 * 20 {
		switch c.random.IntN(30) {
		case 0:
			c.sendPrices(0, 3)
		case 1, 2:
			c.Send(message.Override, fmt.Sprintf(`{"power_w": %v, "duration_s": %d}`, pick(c, -1e6, 0, 1e6), 180*(1+c.random.IntN(40))))
		case 3:
			if !ramped { // restoring the charge outranks a ramp
				c.Send(message.Reserve, pick(c, "0", "0", "40", "100"))
			}
		case 4:
			if ramped {
				break // a restart stops the battery at once, in the middle of a ramp
			}
			c.Kill()
			c.Start()
			c.report()
		}
		awardW, powerW := awardsW[tick/80], c.Setpoint().PowerW
		after := socAfter(c.percent, powerW, 3*time.Minute)
		if math.Abs(powerW)+awardW > 5000+rounding || min(c.percent, after) < 10+awardW/200-rounding || max(c.percent, after) > 90-awardW/200+rounding {
			t.Fatalf("%v: at %v, %+v from %v %% breaks the awards %v", set, c.Clock.Time(), c.Setpoint(), c.percent, awardsW)
		}
		wantAlarm(t, c.Rig, "award", false)
		wantAlarm(t, c.Rig, "model", false)
		c.percent = after
		c.Wait(3*time.Minute, soc(after))
	}
	c.Kill()
	if simulate.Replay(t, c.Options.StateDir) == 0 {
		t.Error("no decision was replayed")
	}
}
