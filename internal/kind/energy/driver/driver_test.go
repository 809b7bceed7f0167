package driver_test

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/control/statedir"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
	"github.com/edgerule/edgerule/runtime/message"
)

func TestIdlesNamingWhatItLacksAndPlansWhenThatArrives(t *testing.T) {
	r := newRig(t, control.Options{}, cheapHour)
	wantSetpoint(t, r, 0, "fallback", "lacks soc")
	if lacks := r.Status().Lacks; !slices.Equal(lacks, []string{"soc", "price"}) {
		t.Fatalf("it lacks %q", lacks)
	}
	r.SendAll(soc(50))
	wantSetpoint(t, r, 0, "fallback", "lacks price")
	r.SendSeries("price", midnight, time.Hour, dayPrices()...)
	wantSetpoint(t, r, fillW, "plan", "published prices")
}

func TestEachDecisionIsInTheLogBeforeItIsPublished(t *testing.T) {
	r := newRig(t, control.Options{}, cheapHour)
	published := 0
	r.OnPublish = func(m message.Message) {
		if m.Topic != message.Setpoint {
			return
		}
		published++
		log := r.Log()
		if last := log[len(log)-1]; !strings.Contains(string(m.Payload), last.Reason) || m.Retained || !m.Perishable {
			t.Errorf("%+v was published while the log ends with %q", m, last.Reason)
		}
	}
	r.SendAll(soc(50))
	r.SendSeries("price", midnight, time.Hour, dayPrices()...)
	if published != 2 {
		t.Fatalf("%d setpoints were published", published)
	}
}

func TestRenewingIsNoNewDecision(t *testing.T) {
	r := running(t, control.Options{}, cheapHour, 50)
	first, logged, renewals := r.Setpoint(), len(r.Log()), 0
	r.OnPublish = func(m message.Message) {
		if m.Topic == message.Setpoint {
			renewals++
		}
	}
	percent := obey(r, 50, time.Minute, time.Second)
	r.SendSeries("price", midnight, time.Hour, dayPrices()...)
	r.SendAll(soc(percent))
	if last := r.Setpoint(); renewals != 12 || last.DecisionID != first.DecisionID || last.ValidUntil.Sub(first.ValidUntil) != time.Minute || len(r.Log()) != logged {
		t.Fatalf("after %d renewals the setpoint went from %+v to %+v, and the log from %d to %d", renewals, first, last, logged, len(r.Log()))
	}
}

func TestASetpointIsNotValidPastTheBand(t *testing.T) {
	r := running(t, control.Options{}, cheapHour, 50)
	obey(r, 50, time.Hour-10*time.Second, 10*time.Second)
	if got := r.Setpoint(); got.PowerW >= 0 || !got.ValidUntil.Equal(cheapHour.Add(time.Hour)) {
		t.Fatalf("ten seconds before the battery is full, the setpoint is %+v", got)
	}
}

func TestPlansAgainFromTheMeasuredCharge(t *testing.T) {
	r := running(t, control.Options{}, cheapHour.Add(-time.Minute), 50)
	r.Wait(time.Minute, soc(51))
	wantSetpoint(t, r, -3900/0.95, "plan", "")
	r.Wait(30*time.Minute, soc(90)) // it filled sooner than expected
	wantSetpoint(t, r, 0, "plan", "")
}

func TestAnOldReadingDoesNotOverfillTheBattery(t *testing.T) {
	r := running(t, control.Options{}, cheapHour, 50)
	r.Send(message.Override, `{"power_w": -5000, "duration_s": 240}`)
	r.Wait(4 * time.Minute)
	if end := socAfter(socAfter(50, -5000, 4*time.Minute), r.Setpoint().PowerW, 56*time.Minute); math.Abs(end-90) > 1e-6 {
		t.Fatalf("the slot would end at %v %%", end)
	}
}

func TestALaterValueReplacesAnEarlierOne(t *testing.T) {
	r := running(t, control.Options{}, cheapHour, 50)
	r.Send("in/price", `[{"start": "2026-06-10T03:00:00+02:00", "value": 900}]`)
	wantSetpoint(t, r, drainW, "plan", "")
	if matched := simulate.Replay(t, r.Options.StateDir); matched != len(r.Log()) {
		t.Fatalf("%d of %d decisions replay", matched, len(r.Log()))
	}
}

func TestTomorrowsPricesAreNotReadBeforeTheyAreDue(t *testing.T) {
	r := running(t, control.Options{}, midnight.Add(12*time.Hour), 50, "schedule.rolling=true")
	r.SendSeries("price", midnight.AddDate(0, 0, 1), time.Hour, dayPrices()...)
	if slots := len(r.Plan().Slots); slots != 12 {
		t.Fatalf("at noon the plan has %d slots", slots)
	}
	r.Wait(time.Hour, soc(50))
	if slots := len(r.Plan().Slots); slots != 24 {
		t.Fatalf("after the publication the plan has %d slots", slots)
	}
}

func TestBareReadingsAreAveragedIntoTheirSlot(t *testing.T) {
	r := running(t, control.Options{}, cheapHour, 50, `series.temperature.known="afterwards"`)
	r.Send("in/temperature", "10")
	r.Wait(45*time.Minute, soc(80), simulate.Reading("in/temperature", 30))
	r.Wait(15*time.Minute, soc(90))
	points, err := r.Store().Points("temperature", cheapHour.Unix(), cheapHour.Add(time.Hour).Unix())
	if err != nil || len(points) != 1 || points[0].Value != 15 {
		t.Fatalf("the slot holds %v, %v", points, err)
	}
}

func TestHistoryPlanAndOrdersSurviveAPowerCut(t *testing.T) {
	r := running(t, control.Options{}, dearHour, 90)
	r.Send(message.Reserve, "60")
	before := r.Plan()
	r.Kill()
	r.Start()
	if after := r.Plan(); after.Active || len(after.Slots) != len(before.Slots) || after.Slots[0].PowerW != before.Slots[0].PowerW {
		t.Fatalf("the plan was %+v, and is %+v", before, after)
	}
	wantSetpoint(t, r, 0, "fallback", "lacks soc")
	r.SendAll(soc(90))
	wantSetpoint(t, r, 3000*0.95, "plan", "")
	if r.Setpoint().DecisionID <= before.DecisionID {
		t.Fatal("a decision's id came twice")
	}
}

func TestTheFallbackLadder(t *testing.T) {
	r := newRig(t, control.Options{}, cheapHour)
	r.SendAll(soc(50))
	r.SendSeries("price", midnight, time.Hour, dayPrices()[:21]...)
	wantSetpoint(t, r, fillW, "fallback", "filled in gaps in price")
	r.SendSeries("price", midnight, time.Hour, dayPrices()...)
	wantSetpoint(t, r, fillW, "plan", "")

	// A rolling plan reaches into tomorrow. A new model that reads no tomorrow yet has only that plan to go on.
	r = running(t, control.Options{}, midnight.Add(23*time.Hour), 50, "schedule.rolling=true")
	r.SendSeries("price", midnight.AddDate(0, 0, 1), time.Hour, dayPrices()...)
	blind := strings.Replace(simulate.PublishedPricesSpec, "published_at = \"13:00\"\n", "", 1)
	r.Kill()
	losePrices(t, r)
	r.Options.Model = simulate.Solver(t, blind)
	r.Start()
	r.Wait(4*time.Hour, soc(70))
	wantSetpoint(t, r, -2000/0.95, "fallback", "following the last plan: lacks price")
	r.Wait(time.Hour, soc(90))
	r.Wait(23*time.Hour, soc(90))
	wantSetpoint(t, r, 0, "fallback", "idle: lacks price")
	simulate.Replay(t, r.Options.StateDir)
}

// losePrices moves a killed rig to a state directory with its plan and without its series.
func losePrices(t *testing.T, r *simulate.Rig) {
	old, err := statedir.Open(r.Options.StateDir, statedir.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer old.Close()
	saved, err := old.Load()
	if err != nil {
		t.Fatal(err)
	}
	r.Options.StateDir = t.TempDir()
	fresh, err := statedir.Open(r.Options.StateDir, statedir.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer fresh.Close()
	if err := fresh.Commit(statedir.Batch{State: saved.State}); err != nil {
		t.Fatal(err)
	}
}

func TestAStaleChargeMeansIdle(t *testing.T) {
	r := running(t, control.Options{}, cheapHour, 50)
	r.Wait(5 * time.Minute)
	wantSetpoint(t, r, fillW, "plan", "")
	r.Wait(time.Second)
	wantSetpoint(t, r, 0, "fallback", "stale")
	wantAlarm(t, r, "soc", true)
	r.SendAll(soc(53))
	wantAlarm(t, r, "soc", false)
	r.Send(message.Soc, "unavailable")
	wantSetpoint(t, r, 0, "fallback", "lacks soc")
}

func TestAvailabilityVouchesForAReading(t *testing.T) {
	r := newRig(t, control.Options{}, cheapHour)
	r.SendSeries("price", midnight, time.Hour, dayPrices()...)
	r.SendAll(retained(message.Soc, "50"))
	wantSetpoint(t, r, 0, "fallback", "unknown age")
	r.SendAll(retained(message.Availability, "online"))
	r.Send(message.ChargeLimit, "1000") // too little to move the reading far
	r.Wait(10 * time.Minute)
	wantSetpoint(t, r, -1000, "plan", "")
	r.Send(message.Availability, "offline")
	wantSetpoint(t, r, 0, "fallback", "offline")
	r.Send(message.Availability, "online")
	wantSetpoint(t, r, 0, "fallback", "lacks soc")
}

func TestAVoucherEndsWithTheConnection(t *testing.T) {
	r := running(t, control.Options{}, cheapHour, 50)
	r.Send(message.Availability, "online")
	r.SendAll(message.ConnectionLost(), retained(message.Availability, "online"))
	wantSetpoint(t, r, 0, "fallback", "lacks soc") // it may have changed meanwhile
	r.SendAll(retained(message.Soc, "50"))
	wantSetpoint(t, r, fillW, "plan", "")
}

func TestRetainedCommandsAreNotObeyed(t *testing.T) {
	r := running(t, control.Options{}, dearHour, 90)
	for topic, payload := range map[string]string{message.Override: `{"power_w": -1000, "duration_s": 600}`, message.Reserve: "90"} {
		r.SendAll(retained(topic, payload))
		wantProblem(t, r, topic, "not obeyed")
		wantSetpoint(t, r, 5000, "plan", "")
	}
	r.SendAll(retained("in/price", "-500"))
	wantProblem(t, r, "in/price", "unknown age")
}

func TestAnUnsetOrJumpingClockMeansIdle(t *testing.T) {
	r := newRig(t, control.Options{}, time.Unix(20, 0))
	r.SendSeries("price", midnight, time.Hour, dayPrices()...)
	r.SendAll(soc(50))
	wantSetpoint(t, r, 0, "fallback", "clock is not set")
	r.Clock.Jump(cheapHour.Add(-time.Minute))
	r.Tick()
	wantSetpoint(t, r, 0, "fallback", "clock jumped")
	wantAlarm(t, r, "clock", true)
	r.Wait(time.Minute)
	wantSetpoint(t, r, fillW, "plan", "")

	logged := len(r.Log())
	for _, to := range []time.Time{cheapHour.AddDate(10, 0, 0), cheapHour.Add(-time.Minute)} {
		r.Clock.Jump(to)
		r.Tick()
		wantSetpoint(t, r, 0, "fallback", "clock jumped")
	}
	r.Wait(time.Minute, soc(50))
	wantSetpoint(t, r, fillW, "plan", "")
	if len(r.Log()) <= logged {
		t.Fatal("a clock that was years ahead emptied the log")
	}
}

func TestAClockBehindTheLogGetsTimeToBeSet(t *testing.T) {
	r := running(t, control.Options{}, dearHour, 50)
	r.Kill()
	r.Clock.Jump(cheapHour.Add(-15 * time.Minute))
	r.Start()
	r.SendAll(soc(50))
	wantSetpoint(t, r, 0, "fallback", "behind the last logged decision")
	r.Wait(15*time.Minute, soc(50))
	wantSetpoint(t, r, fillW, "plan", "")
}

func TestACleanStopHandsControlBack(t *testing.T) {
	r := running(t, control.Options{}, cheapHour, 50)
	if err := r.Close(); err != nil {
		t.Fatal(err)
	}
	got, log := r.Setpoint(), r.Log()
	if got.PowerW != 0 || !got.Release || got.ValidUntil.After(cheapHour) || got.DecisionID != log[len(log)-1].ID {
		t.Fatalf("the last setpoint is %+v", got)
	}
	if status, _ := r.Last(message.Status); string(status.Payload) != `{"state":"offline"}` || !status.Retained {
		t.Fatalf("the last status is %s", status.Payload)
	}
}

func TestPowerAlarms(t *testing.T) {
	for _, c := range []struct {
		measuredW       float64
		departure, sign bool
	}{{fillW + 100, false, false}, {fillW / 1000, true, false}, {-fillW, false, true}} {
		r := running(t, control.Options{}, cheapHour, 50)
		reading := simulate.Reading(message.BatteryPower, c.measuredW)
		r.SendAll(reading)
		r.Wait(20*time.Second, reading)
		wantAlarm(t, r, "power_departure", false)
		wantAlarm(t, r, "power_sign", false)
		r.Wait(20*time.Second, reading)
		wantAlarm(t, r, "power_departure", c.departure)
		wantAlarm(t, r, "power_sign", c.sign)
		r.SendAll(simulate.Reading(message.BatteryPower, fillW))
		if alarms := r.Status().Alarms; len(alarms) > 0 {
			t.Fatalf("the battery obeys, and the alarms are %q", alarms)
		}
	}
}

func TestNoMessageWidensTheSitesLimits(t *testing.T) {
	site := battery.NoLimits()
	site.DischargeW, site.MinSocPercent = 2000, 80
	r := running(t, control.Options{Site: siteLimits(site)}, dearHour, 90)
	r.Send(message.DischargeLimit, "9000")
	r.Send(message.Reserve, "0")
	wantSetpoint(t, r, 950, "plan", "")
	r.Send(message.Override, `{"power_w": 9000, "duration_s": 60}`)
	wantSetpoint(t, r, 2000, "override", "cut to the limits")
}

func TestShadowModeLogsWithoutCommanding(t *testing.T) {
	r := running(t, control.Options{Shadow: true}, cheapHour, 50)
	r.Wait(time.Minute, soc(50))
	if log := r.Log(); !log[len(log)-1].Shadow || math.Abs(log[len(log)-1].PowerW-fillW) > 1e-6 || r.Plan().Active {
		t.Fatalf("the log ends with %+v", log[len(log)-1].Command)
	}
	r.Close()
	if m, ok := r.Last(message.Setpoint); ok {
		t.Fatalf("it published %s", m.Payload)
	}
}

func TestStatusWarnsOfLatePrices(t *testing.T) {
	r := running(t, control.Options{}, midnight.Add(13*time.Hour), 50)
	wantAlarm(t, r, "late_price", false)
	r.Wait(15*time.Minute, soc(50))
	var status protocol.Status
	r.Decode(message.Status, &status)
	if !strings.Contains(status.Alarms["late_price"], "2026-06-11") {
		t.Fatalf("the alarms are %q", status.Alarms)
	}
	r.SendSeries("price", midnight.AddDate(0, 0, 1), time.Hour, dayPrices()...)
	r.Wait(time.Second)
	wantAlarm(t, r, "late_price", false)
}

func TestSwappingTheModelKeepsTheHistory(t *testing.T) {
	r := running(t, control.Options{}, cheapHour, 50)
	weaker := simulate.Solver(t, simulate.PublishedPricesSpec, "battery.charge_kw=2")
	var observed []protocol.Record
	r.Observe(func(record protocol.Record, failure error) {
		observed = append(observed, record)
		if failure != nil {
			t.Error(failure)
		}
	})
	if err := r.SetModel(weaker); err != nil {
		t.Fatal(err)
	}
	r.Tick()
	wantSetpoint(t, r, -2000, "plan", "")
	if len(observed) != 1 || observed[0].Model != weaker.ID() || simulate.Replay(t, r.Options.StateDir) != len(r.Log()) {
		t.Fatalf("it observed %+v", observed)
	}
}

func TestAFloodOfContraryReadingsBreaksNoLimitAndSparesTheFlash(t *testing.T) {
	r := running(t, control.Options{}, cheapHour, 50)
	for i := range 2000 {
		percent := float64(50 + 40*(i%2))
		r.Wait(5*time.Millisecond, soc(percent))
		if percent == 90 && r.Setpoint().PowerW < 0 {
			t.Fatalf("a full battery is told %+v", r.Setpoint())
		}
	}
	if decisions := r.Status().Counts.Decisions; decisions > 60 {
		t.Fatalf("%d decisions in ten seconds", decisions)
	}
}
