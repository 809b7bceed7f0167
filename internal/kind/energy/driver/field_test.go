package driver_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/control/input"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
	"github.com/edgerule/edgerule/runtime/message"
)

// Each test here is a case that operators of other battery optimisers have reported.

func TestAChargeOutsideTheBandIsBroughtBack(t *testing.T) {
	r := running(t, control.Options{}, dearHour, 2)
	wantSetpoint(t, r, -800/0.95, "plan", "")
	r.Send(message.ChargeLimit, "300")
	wantSetpoint(t, r, -300, "plan", "outside its band")
	r.Send(message.Override, `{"power_w": 5000, "duration_s": 600}`)
	wantSetpoint(t, r, 0, "override", "cut to the limits")
}

func TestAnAbsurdValueIsSetAsideAndASpikeIsNot(t *testing.T) {
	r := running(t, control.Options{}, cheapHour, 50)
	r.Send(message.Soc, "6553.5")
	wantProblem(t, r, message.Soc, "set aside")
	r.Send("in/price", `[{"start": "2026-06-10T03:00:00+02:00", "value": 999999}]`)
	wantProblem(t, r, "in/price", "2026-06-10T01:00:00Z: 999999 is outside")
	r.Send(message.BatteryPower, "4294967295")
	wantProblem(t, r, message.BatteryPower, "set aside")
	wantSetpoint(t, r, fillW, "plan", "")
	r.Send("in/price", `[{"start": "2026-06-10T03:00:00+02:00", "value": 17500}]`)
	wantSetpoint(t, r, drainW, "plan", "")

	r = running(t, control.Options{Ranges: map[string]input.Range{"price": {Min: -500, Max: 4000}}}, cheapHour, 50)
	r.SendSeries("price", cheapHour, time.Hour, 17500)
	wantProblem(t, r, "in/price", "-500 to 4000")
}

func TestDaysOf23And25Hours(t *testing.T) {
	for hours, start := range map[int]time.Time{23: time.Date(2026, 3, 29, 0, 0, 0, 0, berlin), 25: time.Date(2026, 10, 25, 0, 0, 0, 0, berlin)} {
		r := newRig(t, control.Options{}, start)
		prices := slices.Repeat([]float64{80}, hours)
		prices[2], prices[3] = 10, 300 // in autumn, both are at 02:00
		r.SendSeries("price", start, time.Hour, prices...)
		r.SendAll(soc(50))
		if slots := r.Plan().Slots; len(slots) != hours || !slots[hours-1].End.Equal(start.AddDate(0, 0, 1)) {
			t.Fatalf("a day of %d hours has the plan %+v", hours, slots)
		}
		percent := obey(r, 50, 2*time.Hour, time.Hour)
		wantSetpoint(t, r, -5000, "plan", "")
		percent = obey(r, percent, time.Hour, time.Hour)
		wantSetpoint(t, r, 5000, "plan", "")
		percent = obey(r, percent, time.Duration(hours-3)*time.Hour, time.Hour)
		if math.Abs(percent-50) > 1e-6 {
			t.Fatalf("a day of %d hours ends at %v %%", hours, percent)
		}
	}
}

func TestTheMarketMovesToQuarterHours(t *testing.T) {
	r := running(t, control.Options{}, cheapHour, 50, "schedule.step_minutes=15")
	r.Send("in/price", `[{"start": "2026-06-10T03:00:00+02:00", "value": 900}, {"start": "2026-06-10T03:15:00+02:00", "value": 5}]`)
	wantSetpoint(t, r, 5000, "plan", "")
	obey(r, 50, 15*time.Minute, 15*time.Minute)
	wantSetpoint(t, r, -5000, "plan", "")
	var prices []float64
	for _, slot := range r.Plan().Slots[:4] {
		prices = append(prices, *slot.Price)
	}
	if !slices.Equal(prices, []float64{5, 10, 10, 80}) {
		t.Fatalf("the plan's prices are %v", prices)
	}
}

func TestValuesThatComeOneAtATimeKeepTheirStep(t *testing.T) {
	r := newRig(t, control.Options{}, cheapHour)
	for _, start := range []string{"03:00", "03:15", "03:30", "03:45", "04:00"} {
		r.Send("in/price", `[{"start": "2026-06-10T`+start+`:00+02:00", "value": 1}]`)
	}
	points, err := r.Store().Points("price", 0, math.MaxInt64)
	if err != nil || len(points) != 5 || points[0].End-points[0].Start != 900 || points[4].End-points[4].Start != 900 {
		t.Fatalf("the series is %v, %v", points, err)
	}
}

func TestNegativePricesPayForCharging(t *testing.T) {
	r := running(t, control.Options{}, cheapHour, 50)
	r.SendSeries("price", cheapHour, time.Hour, -200)
	wantSetpoint(t, r, fillW, "plan", "")
	percent := 50.0
	for _, slot := range r.Plan().Slots { // charging and discharging at once would show as a lost charge
		percent = socAfter(percent, slot.PowerW, slot.End.Sub(slot.Start))
		if math.Abs(percent-slot.SocPercent) > 1e-6 {
			t.Fatalf("%+v leads to %v %%", slot, percent)
		}
	}
}

func TestTheBatteryIsNotEmptiedAsTheHorizonEnds(t *testing.T) {
	lastHour := midnight.Add(23 * time.Hour)
	r := running(t, control.Options{}, lastHour, 60)
	r.SendSeries("price", lastHour, time.Hour, 1000)
	wantSetpoint(t, r, 950, "plan", "")
}

func TestADeadBandAndALeastTimeBetweenChanges(t *testing.T) {
	r := running(t, control.Options{DeadBandW: 500, MinChangeInterval: 10 * time.Minute}, cheapHour, 50)
	first := r.Setpoint()
	r.Wait(11*time.Minute, soc(54)) // 3 % behind the plan, which is 400 W
	wantSetpoint(t, r, first.PowerW, "plan", "")
	r.SendSeries("price", cheapHour, time.Hour, 900)
	if r.Setpoint().PowerW <= 0 {
		t.Fatalf("a large change was held back: %+v", r.Setpoint())
	}
	discharging := r.Setpoint().PowerW
	r.Wait(time.Minute)
	r.SendSeries("price", cheapHour, time.Hour, 10)
	wantSetpoint(t, r, discharging, "plan", "least time between changes")
	r.Send(message.DischargeLimit, "0") // a limit does not wait
	if r.Setpoint().PowerW > 0 {
		t.Fatalf("the limit is broken: %+v", r.Setpoint())
	}
	if matched := simulate.Replay(t, r.Options.StateDir); matched != len(r.Log()) {
		t.Fatalf("%d of %d decisions replay", matched, len(r.Log()))
	}
}

func TestAHeldChangeIsMadeWhenItsTimeHasCome(t *testing.T) {
	r := running(t, control.Options{MinChangeInterval: 10 * time.Minute}, cheapHour, 50)
	r.SendSeries("price", cheapHour, time.Hour, 900)
	percent := obey(r, 50, 9*time.Minute, time.Minute)
	wantSetpoint(t, r, fillW, "plan", "least time")
	obey(r, percent, time.Minute, time.Minute)
	if r.Setpoint().PowerW <= 0 {
		t.Fatalf("after ten minutes the setpoint is %+v", r.Setpoint())
	}
}

func TestWholePercentReadingsDoNotMakeTheSetpointFlap(t *testing.T) {
	r := running(t, control.Options{}, cheapHour, 50)
	before, percent := r.Status().Counts.Decisions, 50.0
	for range 719 {
		percent = socAfter(percent, r.Setpoint().PowerW, 5*time.Second)
		r.Wait(5*time.Second, soc(math.Round(percent)))
	}
	if changes := r.Status().Counts.Decisions - before; changes > 3 || percent < 88.5 || percent > 90.5 {
		t.Fatalf("an hour's charging took %d changes, and ends at %v %%", changes, percent)
	}
}

func TestLiveLimitsEnterThePlan(t *testing.T) {
	r := running(t, control.Options{}, cheapHour, 50)
	r.SendAll(retained(message.ChargeLimit, "1500"))
	wantSetpoint(t, r, -1500, "plan", "")
	r.Send(message.ChargeLimit, `{"value": 1500, "duration_s": 86400}`)
	if slices.ContainsFunc(r.Plan().Slots, func(slot message.PlanSlot) bool { return slot.PowerW < -1500 }) {
		t.Fatalf("the plan is %+v", r.Plan())
	}
	r.Send(message.ChargeLimit, "unavailable")
	wantSetpoint(t, r, -1500, "plan", "")
	r.Send(message.ChargeLimit, "none")
	wantSetpoint(t, r, fillW, "plan", "")
}

func TestALiveLimitThatChangedNoDecisionSurvivesAPowerCut(t *testing.T) {
	r := newRig(t, control.Options{}, cheapHour)
	r.Send(message.ChargeLimit, "1500")
	r.Kill()
	r.Start()
	r.SendSeries("price", midnight, time.Hour, dayPrices()...)
	r.SendAll(soc(50))
	wantSetpoint(t, r, -1500, "plan", "")
}

func TestAReserveAndAnOverrideThatExpires(t *testing.T) {
	r := running(t, control.Options{}, dearHour, 90)
	r.Send(message.Reserve, "70")
	wantSetpoint(t, r, 1900, "plan", "")
	r.Send(message.Override, `{"power_w": 0, "until": "2026-06-10T19:30:00+02:00"}`)
	wantSetpoint(t, r, 0, "override", "")
	r.Kill()
	r.Start()
	r.Wait(29*time.Minute, soc(90))
	wantSetpoint(t, r, 0, "override", "")
	r.Wait(time.Minute, soc(90))
	wantSetpoint(t, r, 3800, "plan", "")
}

func TestAPlanShowsItsGainAndIdlesWhenThatIsTooSmall(t *testing.T) {
	r := running(t, control.Options{}, cheapHour, 50)
	if plan := r.Plan(); plan.ExpectedGain == nil || *plan.ExpectedGain < 1 || plan.Model != r.Model().ID() || !plan.Active {
		t.Fatalf("the plan is %+v", plan)
	}
	r = running(t, control.Options{}, cheapHour, 50, "battery.wear_per_mwh=400")
	wantSetpoint(t, r, 0, "plan", "losses and wear")
}

func TestTheLogHoldsWhatSavingsAreCountedFrom(t *testing.T) {
	r := running(t, control.Options{}, cheapHour, 50)
	r.SendAll(simulate.Reading(message.BatteryPower, -4000), simulate.Reading(message.GridPower, 4500))
	r.Wait(time.Minute, simulate.Reading(message.BatteryPower, -3000))
	r.Wait(time.Minute, soc(51))
	r.Send(message.Override, `{"power_w": 0, "duration_s": 60}`)
	log := r.Log()
	got := log[len(log)-2]
	if !got.Until.Equal(cheapHour.Add(2*time.Minute)) || *got.MeasuredPowerW != -3500 || *got.GridPowerW != 4500 ||
		*got.Price != 10 || *got.PlannedPrice != 10 || got.PriceUnit != "EUR/MWh" || *got.Inputs.SocPercent != 50 || *got.EndSocPercent != 51 {
		t.Fatalf("the record is %+v", got.Command)
	}
}
