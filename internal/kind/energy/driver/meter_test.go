package driver_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/control/statedir"
	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/backtest"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/earnings"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/testkit/models"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
	"github.com/edgerule/edgerule/internal/train"
	"github.com/edgerule/edgerule/runtime/message"
)

const homeSpec = "../../../../examples/home-battery.toml"

// homeModel is a 10 kWh, 5 kW battery behind a meter, made from the spec alone.
func homeModel(t *testing.T, set ...string) *model.Model {
	t.Helper()
	m, err := train.Train(t.Context(), homeSpec, nil, train.Options{Set: append(set, "data.timezone=Europe/Berlin", "battery.capacity_kwh=10")})
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// runningHome has no history, a night that is cheap from 2 to 5, and an evening that pays for exports from 19 to 20.
func runningHome(t *testing.T, at time.Time, socPercent, loadKW, solarKW float64, set ...string) *simulate.Rig {
	t.Helper()
	return runningSite(t, control.Options{Model: homeModel(t, set...)}, at, socPercent, loadKW, solarKW)
}

func runningSite(t *testing.T, options control.Options, at time.Time, socPercent, loadKW, solarKW float64) *simulate.Rig {
	t.Helper()
	r := simulate.NewRig(t, options, at)
	imports, exports := slices.Repeat([]float64{0.3}, 24), slices.Repeat([]float64{0.05}, 24)
	imports[2], imports[3], imports[4], imports[19], exports[19] = 0.1, 0.11, 0.12, 0.7, 0.5
	r.SendSeries("import_price", midnight, time.Hour, slices.Repeat(imports, 2)...)
	r.SendSeries("export_price", midnight, time.Hour, slices.Repeat(exports, 2)...)
	r.SendAll(readings(socPercent, loadKW, solarKW)...)
	return r
}

func readings(socPercent, loadKW, solarKW float64) []message.Message {
	return []message.Message{simulate.Reading("in/load", loadKW), simulate.Reading("in/solar", solarKW), soc(socPercent)}
}

func wantMode(t *testing.T, r *simulate.Rig, mode string, gridTargetW float64) {
	t.Helper()
	if got := r.Setpoint(); got.Mode != mode || math.Abs(*got.GridTargetW-gridTargetW) > 0.5 {
		t.Fatalf("the setpoint is %s at %.0f W for a grid of %.0f W (%s), want %s and %.0f W", got.Mode, got.PowerW, *got.GridTargetW, got.Reason, mode, gridTargetW)
	}
}

// inverter runs the battery for one tick under the setpoint, and returns its power.
func inverter(r *simulate.Rig, socPercent, netW float64, tick time.Duration) float64 {
	setpoint := r.Setpoint()
	powerW := setpoint.PowerW
	if setpoint.Mode == "follow_load" {
		powerW = netW - *setpoint.GridTargetW
	}
	return min(max(powerW, -5000, (socPercent-100)*100/0.95/tick.Hours()), 5000, socPercent*100*0.95/tick.Hours())
}

func TestAHomePlansOnItsFirstDay(t *testing.T) {
	r := runningHome(t, midnight.Add(2*time.Hour), 10, 0.5, 0)
	wantSetpoint(t, r, -5000, "plan", "charging from the grid")
	wantMode(t, r, "charge", 5500)
	if plan := r.Plan(); len(plan.Slots) != 192 || *plan.Slots[1].NetLoadW != 500 || *plan.ExpectedGain <= 0 {
		t.Errorf("the plan has %d slots, expects %v W and gains %v", len(plan.Slots), *plan.Slots[1].NetLoadW, *plan.ExpectedGain)
	}
	wantAlarm(t, r, "late_solar_forecast", false)
	wantMode(t, runningHome(t, midnight.Add(19*time.Hour), 90, 0.5, 0), "discharge", -4500)
	wantMode(t, runningHome(t, midnight.Add(21*time.Hour), 90, 0.5, 0), "follow_load", 0)
}

func TestACloudDoesNotMakeAHomeBuy(t *testing.T) {
	r := runningHome(t, midnight.Add(12*time.Hour), 30, 1.5, 2)
	wantMode(t, r, "follow_load", 0)
	r.Wait(10*time.Second, readings(30, 1.5, 0.2)...)
	if powerW := inverter(r, 30, 1300, time.Second); powerW < 0 {
		t.Errorf("under a cloud the battery charges at %.0f W", -powerW)
	}
}

func TestAHomeTakesASolarForecastThatTrainingLacked(t *testing.T) {
	r := runningHome(t, midnight.Add(2*time.Hour), 40, 0.5, 0)
	wantMode(t, r, "charge", 5500)
	r.SendSeries("solar_forecast", midnight.Add(6*time.Hour), time.Hour, slices.Repeat([]float64{3}, 12)...)
	if got := r.Setpoint(); got.PowerW < 0 || got.Source != "plan" {
		t.Errorf("with a sunny day ahead the setpoint is %+v", got)
	}
}

func TestAHomeFallsBackToSelfConsumption(t *testing.T) {
	r := simulate.NewRig(t, control.Options{Model: homeModel(t)}, midnight)
	wantSetpoint(t, r, 0, "fallback", "self-consumption: lacks soc")
	wantMode(t, r, "follow_load", 0)
	if lacks := r.Status().Lacks; slices.Contains(lacks, "solar_forecast") || !slices.Contains(lacks, "load") {
		t.Errorf("it lacks %v", lacks)
	}
	r.SendAll(readings(50, 0.8, 0)...)
	wantSetpoint(t, r, 800, "fallback", "self-consumption: lacks import_price")
	wantMode(t, r, "follow_load", 0)
	r.Send(message.Reserve, "50")
	wantMode(t, r, "hold", 800)
}

func TestChargingGivesWayToALoadAtTheImportLimit(t *testing.T) {
	r := runningHome(t, midnight.Add(2*time.Hour), 10, 0.5, 0, "grid.import_limit_kw=6")
	r.Wait(10*time.Second, readings(10, 4, 0)...)
	wantMode(t, r, "charge", 6000)
	r.Wait(10*time.Second, readings(10, 7, 0)...)
	wantSetpoint(t, r, 1000, "plan", "hold the import down")
	wantMode(t, r, "follow_load", 6000)
}

func TestNoModelOrOverrideWidensTheSitesGridRules(t *testing.T) {
	for _, c := range []struct {
		grid                  battery.GridLimits
		hour                  time.Duration
		soc, overrideW, gridW float64
	}{
		{battery.GridLimits{ImportW: new(3000.)}, 4, 10, -5000, 3000},
		{battery.GridLimits{NoChargeFromGrid: true}, 4, 0, -5000, 500},
		{battery.GridLimits{ExportW: new(1000.)}, 19, 90, 5000, -1000},
		{battery.GridLimits{NoExportFromBattery: true}, 19, 90, 5000, 0},
	} {
		site := battery.NoLimits()
		site.Grid = c.grid
		r := runningSite(t, control.Options{Model: homeModel(t, "grid.import_limit_kw=20"), Site: siteLimits(site)}, midnight.Add(c.hour*time.Hour), c.soc, 0.5, 0)
		for _, slot := range r.Plan().Slots {
			if gridW := *slot.NetLoadW - slot.PowerW; (gridW-c.gridW)*c.overrideW < -5000 {
				t.Fatalf("under %+v the plan has the grid at %.0f W", c.grid, gridW)
			}
		}
		r.Send(message.Override, fmt.Sprintf(`{"power_w": %v, "duration_s": 60}`, c.overrideW))
		wantSetpoint(t, r, 500-c.gridW, "override", "cut to the limits")
		simulate.Replay(t, r.Options.StateDir)
	}
}

func TestTheImportLimitOutlastsTheLoadSensor(t *testing.T) {
	r := runningHome(t, midnight.Add(2*time.Hour), 10, 0.5, 0, "grid.import_limit_kw=6")
	for range 3 {
		r.Wait(time.Minute, soc(10), simulate.Reading(message.GridPower, 9000), simulate.Reading(message.BatteryPower, -5000))
	}
	if got := r.Setpoint(); got.PowerW < -2000.5 {
		t.Errorf("beside a load of 4 kW the setpoint is %+v", got)
	}
}

func TestAHomeDoesNotFollowALargeLoadThroughItsReserve(t *testing.T) {
	r := runningHome(t, midnight.Add(19*time.Hour), 20.1, 5, 0, "battery.soc_min_percent=20")
	if got := r.Setpoint(); got.Mode != "discharge" || got.PowerW > 40 {
		t.Errorf("with 10 Wh above the reserve and a load of 5 kW, the setpoint is %+v", got)
	}
}

func TestAReserveIsHeldWhileTheChargeIsUnknown(t *testing.T) {
	r := runningHome(t, midnight.Add(21*time.Hour), 90, 0.5, 0)
	r.Send(message.Reserve, "60")
	r.Send(message.Soc, "unavailable")
	wantSetpoint(t, r, 0, "fallback", "holding, to keep the limits: lacks soc")
	wantMode(t, r, "hold", 0)
	r.Send(message.Reserve, "0")
	wantMode(t, r, "follow_load", 0)
	simulate.Replay(t, r.Options.StateDir)
}

func TestTheFallbackKeepsTheModelsLowestChargeWithoutALoad(t *testing.T) {
	r := simulate.NewRig(t, control.Options{Model: homeModel(t, "battery.soc_min_percent=20")}, midnight)
	r.SendAll(soc(20))
	wantMode(t, r, "hold", 0)
}

func TestFollowingTheLoadCountsTowardsTheCycleCap(t *testing.T) {
	const tick = 20 * time.Second
	r := runningHome(t, midnight.Add(6*time.Hour), 90, 0.1, 0, "battery.max_cycles_per_day=0.1", "grid.export_from_battery=false")
	socPercent := 90.0
	for i := range int(17 * time.Hour / tick) {
		loadKW := 0.1
		if i%45 > 5 && i%45 < 15 { // never when a slot is decided
			loadKW = 1
		}
		r.Wait(tick, readings(socPercent, loadKW, 0)...)
		socPercent = socAfter(socPercent, inverter(r, socPercent, 1000*loadKW, tick), tick)
	}
	if socPercent < 79.9 || socPercent > 82 {
		t.Errorf("a tenth of a cycle took the charge from 90 to %.2f %%", socPercent)
	}
}

func TestAHomesWrongReadingsAreNamed(t *testing.T) {
	r := runningHome(t, midnight, 50, 0.5, 0)
	r.Send("in/load", "480")
	wantProblem(t, r, "in/load", "looks like W where kW was declared")
	r.Send("in/solar", "-2.5")
	wantProblem(t, r, "in/solar", "wrong sign")
}

// Under a restless load, an inverter that does as told keeps the reserve and the grid's rules, and the savings are the real ones.
func TestAHomeUnderARestlessLoad(t *testing.T) {
	const tick = 20 * time.Second
	random := rand.New(rand.NewPCG(7, 0))
	r := runningHome(t, midnight, 50, 0.5, 0, "tariff.peak_per_kw=0.5", "battery.soc_min_percent=20", "grid.export_from_battery=false")
	socPercent, loadKW, solarKW := 50.0, 0.5, 0.0
	var slotGridW, peakW float64
	for i := range int(24 * time.Hour / tick) {
		netW := 1000 * (loadKW - solarKW)
		powerW := inverter(r, socPercent, netW, tick)
		socPercent = socAfter(socPercent, powerW, tick)
		if socPercent < 20-1e-6 || powerW > max(netW, 0)+1e-6 {
			t.Fatalf("at tick %d the battery gives %.0f W for a net load of %.0f W, at %.2f %%: %+v", i, powerW, netW, socPercent, r.Setpoint())
		}
		slotGridW += (netW - powerW) / 45
		if (i+1)%45 == 0 {
			peakW, slotGridW = max(peakW, slotGridW), 0
		}
		if random.IntN(20) == 0 {
			loadKW = 0.3 + random.ExpFloat64()
			solarKW = max(0, -4*math.Cos(float64(i)*tick.Hours()*math.Pi/12)) * random.Float64()
		}
		r.Wait(tick, readings(socPercent, loadKW, solarKW)...)
	}
	before := *r.Status().Savings
	if math.Abs(before.PeakW-peakW) > 20 || before.OverNoBattery <= 0 || r.Status().Counts.Decisions > 600 {
		t.Errorf("the savings are %+v after %d decisions, and the real peak %.0f W", before, r.Status().Counts.Decisions, peakW)
	}
	r.Kill()
	r.Start()
	if after := r.Status().Savings; after == nil || after.PeakW != before.PeakW || after.Bill != before.Bill {
		t.Errorf("after a restart the savings are %+v, want %+v", after, before)
	}
	simulate.Replay(t, r.Options.StateDir)
	wantReportedBill(t, r, before.Bill)
}

func TestThePeakSurvivesARestartAndEndsWithItsBillingPeriod(t *testing.T) {
	r := runningHome(t, midnight.Add(23*time.Hour), 0, 3, 0, "tariff.peak_per_kw=5", fmt.Sprint("tariff.billing_day=", midnight.Day()+1))
	run := func(minutes int, loadKW, wantPeakW float64) {
		t.Helper()
		r.SendAll(readings(0, loadKW, 0)...)
		r.Send(message.ChargeLimit, "0")
		for range minutes {
			r.Wait(time.Minute, readings(0, loadKW, 0)...)
		}
		if got := r.Status().Savings; got == nil || math.Abs(got.PeakW-wantPeakW) > 1 {
			t.Fatalf("the savings are %+v, want a peak of %v W", got, wantPeakW)
		}
	}
	run(15, 3, 3000)
	r.Kill()
	r.Start()
	run(40, 1, 3000)
	run(10, 1, 0)
	run(15, 1, 1000)
}

func wantReportedBill(t *testing.T, r *simulate.Rig, bill float64) {
	t.Helper()
	var export strings.Builder
	var log earnings.Log
	reader, err := statedir.OpenReader(r.Options.StateDir)
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	if reader.WriteJSONLines(&export) != nil || log.Read("log", strings.NewReader(export.String())) != nil {
		t.Fatal("the log cannot be exported and read")
	}
	statement, err := log.Statement(nil, berlin)
	for _, cost := range statement.Rule.Cost {
		bill -= cost
	}
	if err != nil || math.Abs(bill) > 1e-9 || statement.Write(&export) != nil || !strings.Contains(export.String(), "Savings against no battery") {
		t.Errorf("the report's bill is %v off that of the status: %v", bill, err)
	}
}

func TestAHomeMakesTheBacktestsDecisions(t *testing.T) {
	data, err := models.Sample(t.TempDir(), "home", 24*24, "--start=2026-03-07") // the clocks change on the 29th
	if err != nil {
		t.Fatal(err)
	}
	m, history, err := models.Train(t.Context(), homeSpec, data, "data.timezone=Europe/Berlin", "data.test_from=2026-03-27", "tariff.peak_per_kw=1")
	if err != nil {
		t.Fatal(err)
	}
	start := series.Midnight(time.Date(2026, time.March, 27, 12, 0, 0, 0, berlin), 0)
	edges := make([]int64, 73)
	for i := range edges {
		edges[i] = start.Unix() + int64(i)*3600
	}
	steps, err := backtest.Run(m, history, edges, 50)
	if err != nil {
		t.Fatal(err)
	}
	r := simulate.NewRig(t, control.Options{Model: m}, start)
	market := simulate.NewMarket(m, history, start.AddDate(0, -1, 0))
	socPercent := 50.0
	for i, step := range steps {
		r.SendAll(market.Due(step.Start)...)
		r.Wait(min(time.Duration(i), 1)*time.Hour, soc(min(max(socPercent, 0), 100)))
		if got := r.Setpoint(); math.Abs(got.PowerW-step.PowerW) > 1e-3 {
			t.Fatalf("at %v the controller sets %+v, and the backtest %v W", step.Start, got, step.PowerW)
		}
		socPercent = step.SocPercent
	}
}

// spotHomeModel is the same battery on one spot price, with a band of 10 to 90 % and hourly slots.
func spotHomeModel(t *testing.T) *model.Model {
	t.Helper()
	set := []string{"data.timezone=Europe/Berlin", "battery.capacity_kwh=10", "battery.soc_min_percent=10", "battery.soc_max_percent=90", "schedule.step_minutes=60"}
	m, err := train.Train(t.Context(), "../../../../examples/home-spot.toml", nil, train.Options{Set: set})
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestTheControllerGoesOnAsBeforeWhenItsClockComesBack(t *testing.T) {
	const week, year = 7 * 24 * time.Hour, 365 * 24 * time.Hour
	for _, test := range []struct {
		name                      string
		ahead                     time.Duration
		restartAhead, restartBack bool
	}{
		{"running", 9 * year, false, false},
		{"wrong from a start", 5 * week, true, false},
		{"right again from a start", 2 * year, true, true},
	} {
		t.Run(test.name, func(t *testing.T) {
			r := runningHome(t, midnight.Add(7*time.Hour), 0, 3, 0, "tariff.peak_per_kw=5")
			r.Send(message.ChargeLimit, "0")
			r.SendSeries("load", midnight.AddDate(0, 0, -60), time.Hour, make([]float64, 60*24)...)
			run := func(d time.Duration, loadKW float64) {
				for range d / (3 * time.Minute) {
					r.Wait(3*time.Minute, readings(0, loadKW, 0)...)
				}
			}
			jump := func(by time.Duration, restart bool) {
				if restart {
					r.Kill()
				}
				r.Clock.Jump(r.Clock.Time().Add(by))
				if restart {
					r.Start()
				}
			}
			run(30*time.Minute, 3)
			run(30*time.Minute, 1)
			before, log := *r.Status().Savings, r.Log()
			jump(test.ahead, test.restartAhead)
			run(2*time.Hour, 1)
			jump(-test.ahead, test.restartBack)
			run(6*time.Minute, 1)

			if got := r.Setpoint(); got.Source != "plan" || r.Status().Alarms["clock"] != "" {
				t.Errorf("the setpoint is %+v", got)
			}
			if after := r.Status().Savings; before.PeakW < 2999 || after.PeakW != before.PeakW {
				t.Errorf("the savings were %+v, and are %+v", before, after)
			}
			points, err := r.Store().Points("load", math.MinInt64, midnight.Unix())
			if err != nil || len(points) != 60*24 || r.Log()[0].ID != log[0].ID {
				t.Errorf("%d old loads are left, and the log starts with %v: %v", len(points), r.Log()[0].Time, err)
			}
		})
	}
}
