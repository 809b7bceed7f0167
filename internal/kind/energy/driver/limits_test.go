package driver_test

import (
	"context"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
	"github.com/edgerule/edgerule/runtime/message"
)

func TestALimitWithoutAnEndStillLetsTheBatteryCharge(t *testing.T) {
	r := running(t, control.Options{}, cheapHour, 50)
	r.Send(message.DischargeLimit, "0")
	wantSetpoint(t, r, fillW, "plan", "")
	r.Wait(time.Hour, soc(90))
	r.Wait(15*time.Hour, soc(90))
	wantSetpoint(t, r, 0, "plan", "")
}

func TestALimitEndsAtItsTime(t *testing.T) {
	r := running(t, control.Options{}, dearHour, 90)
	r.Send(message.DischargeLimit, `{"value": 0, "duration_s": 600}`)
	r.Kill()
	r.Start()
	r.Wait(9*time.Minute, soc(90))
	wantSetpoint(t, r, 0, "plan", "")
	r.Wait(time.Minute, soc(90))
	wantSetpoint(t, r, 5000, "plan", "")
	r.Send(message.DischargeLimit, `{"value": 0, "until": "2026-06-10T00:00:00Z"}`)
	wantProblem(t, r, message.DischargeLimit, "has passed")
}

func TestTheBatterysOwnFloorStopsADischargeAndBuysNothing(t *testing.T) {
	r := running(t, control.Options{}, dearHour, 60)
	r.SendAll(retained(message.MinSocLimit, "40"))
	wantSetpoint(t, r, 2000*0.95, "plan", "")
	r.Send(message.MinSocLimit, "80")
	wantSetpoint(t, r, 0, "plan", "")
}

func TestSelfConsumptionKeepsTheLimitsWhileTheChargeIsUnknown(t *testing.T) {
	var none message.SiteLimits
	narrow := message.SiteLimits{DischargeW: new(2000.0)}
	for name, c := range map[string]struct {
		site            message.SiteLimits
		limit           string
		percent, loadKW float64
		mode            string
	}{
		"no limit":                {none, "none", 60, 3, "follow_load"},
		"a live limit of 0":       {none, "0", 60, 3, "hold"},
		"a live limit that binds": {none, "1000", 60, 3, "hold"},
		"one that does not":       {none, "1000", 60, 0.5, "follow_load"},
		"the site's limit":        {narrow, "none", 60, 3, "hold"},
		"the end of the band":     {none, "none", 20, 3, "hold"},
	} {
		options := control.Options{Model: homeModel(t, "battery.soc_min_percent=20"), Site: c.site}
		r := runningSite(t, options, midnight.Add(21*time.Hour), c.percent, c.loadKW, 0)
		r.Send(message.DischargeLimit, c.limit)
		r.Send(message.Soc, "unavailable")
		got := r.Setpoint()
		if got.Mode != c.mode || got.Source != "fallback" || c.mode == "hold" && got.Limits.DischargeW >= 1000*c.loadKW {
			t.Errorf("%s: the setpoint is %+v", name, got)
		}
	}
}

func TestAFloodDropsNoLimit(t *testing.T) {
	r := running(t, control.Options{}, dearHour, 90)
	for i := range 20_000 {
		r.Deliver(simulate.Reading(message.BatteryPower, 5000))
		if i == 10_000 {
			r.Deliver(simulate.Reading(message.DischargeLimit, 0))
			r.Deliver(simulate.Reading(message.Reserve, 30))
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- r.Run(ctx) }()
	var status protocol.Status
	for status.Counts.Received < 4096 {
		if err := r.Do(ctx, func() { status = r.Status() }); err != nil {
			t.Fatal(err)
		}
	}
	cancel()
	if err := <-done; err != nil {
		t.Fatal(err)
	}
	inputs := status.Inputs
	if status.Counts.Dropped == 0 || status.Setpoint.PowerW != 0 || inputs.DischargeLimitW == nil || inputs.MinSocPercent == nil {
		t.Errorf("after %d dropped messages the setpoint is %+v, with %+v", status.Counts.Dropped, status.Setpoint, inputs)
	}
}

func TestAClockThatIsAheadEndsNoLimitAndNoOverrideForGood(t *testing.T) {
	r := running(t, control.Options{}, dearHour, 90)
	r.Send(message.DischargeLimit, `{"value": 1000, "duration_s": 1800}`)
	r.Send(message.Override, `{"power_w": 3000, "duration_s": 1800}`)
	r.Clock.Jump(dearHour.AddDate(0, 0, 20))
	r.Tick()
	r.Wait(2*time.Minute, soc(90))
	r.Clock.Jump(dearHour.Add(2 * time.Minute))
	r.Tick()
	r.Wait(20*time.Minute, soc(90))
	wantSetpoint(t, r, 1000, "override", "")
}
