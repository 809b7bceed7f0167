package energy

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/home"
	"github.com/edgerule/edgerule/internal/testkit/allocs"
	"github.com/edgerule/edgerule/runtime/message"
)

// randomHome is a site, a moment and a forecast, with the planner that decides on them.
type randomHome struct {
	*Problem
	sets      []string
	planner   Planner
	view      series.View
	state     battery.State
	predicted []float64
}

func newRandomHome(t *testing.T, random *rand.Rand, sets ...string) *randomHome {
	t.Helper()
	pick := func(values ...float64) float64 { return values[random.IntN(len(values))] }
	h := &randomHome{state: atCharge(pick(0, 100, 100*random.Float64(), 50))}
	set := func(key string, values ...float64) { h.sets = append(h.sets, fmt.Sprint(key, "=", pick(values...))) }
	sometimes := func(key string, values ...float64) {
		if random.IntN(4) == 0 {
			set(key, values...)
		}
	}
	h.sets = []string{"series.load.known=live", "series.price.known=day-ahead", "series.price.published_at=13:00"}
	set("schedule.step_minutes", 15, 30, 60, 60)
	set("battery.capacity_kwh", 0.5, 10, 300)
	set("battery.charge_kw", 0.8, 5, 50)
	set("battery.discharge_kw", 0.8, 5, 50)
	set("tariff.import.spot_factor", 1, 1.25)
	set("tariff.import.fixed_per_kwh", -0.2, 0, 0.15, 0.15)
	set("tariff.export.spot_factor", 0, 1)
	set("tariff.export.fixed_per_kwh", -0.1, 0, 0.08, 0.3)
	sometimes("tariff.peak_per_kw", 0.5, 15)
	sometimes("grid.import_limit_kw", 0, 2, 11)
	sometimes("grid.export_limit_kw", 0, 1)
	sometimes("battery.max_cycles_per_day", 0.2, 1)
	sometimes("battery.soc_min_percent", 10, 40)
	sometimes("battery.soc_end_percent", 50)
	sometimes("battery.self_discharge_percent_per_day", 0.1, 10)
	sometimes("battery.power_penalty", 1000)
	for _, key := range []string{"grid.charge_from_grid", "grid.export_from_battery"} {
		h.sets = append(h.sets, fmt.Sprint(key, "=", random.IntN(4) > 0))
	}
	h.Problem = mustParse(t, append(h.sets, sets...)...)

	// The horizon holds a change of the clocks, and of the billing period.
	days := []time.Time{time.Date(2026, 3, 27, 0, 0, 0, 0, time.UTC), time.Date(2026, 10, 23, 0, 0, 0, 0, time.UTC), time.Date(2026, 6, 29, 0, 0, 0, 0, time.UTC)}
	day, history := days[random.IntN(len(days))], series.NewHistory(h.Zone(), h.Sources())
	for hour, swing := int64(-72), pick(0, 50, 400); hour < 120; hour++ {
		start := day.Unix() + 3600*hour
		history.Series("price").Put(series.Point{Start: start, End: start + 3600, Value: 80 + swing*random.NormFloat64()})
	}
	h.view = history.AsOf(day.Add(time.Duration(random.IntN(2*24*3600)) * time.Second))
	for range 48 * 60 / h.Schedule.StepMinutes {
		h.predicted = append(h.predicted, 500+2000*random.NormFloat64(), pick(0, 1500*random.Float64()))
	}
	h.state.NetLoadW, h.state.NetLoadKnown, h.state.PeakW = 3000*random.NormFloat64(), true, pick(0, 3000)
	h.state.DischargedPercent = pick(0, 15, 120)
	if random.IntN(4) == 0 {
		h.state.Limits.Grid = battery.GridLimits{ImportW: new(3000.), ExportW: new(500.)}
	}
	decoder, err := h.NewDecoder(home.Decoder, len(h.predicted), nil)
	if err != nil {
		t.Fatal(err)
	}
	h.planner = decoder.(Planner)
	return h
}

// breach names a limit that the plan breaks, or is empty.
func (h *randomHome) breach(plan *battery.Plan) string {
	const slack = 1e-5
	b, grid := &h.Battery, h.Site().Within(h.state.Limits.Grid)
	soc, discharged := h.state.SocPercent, h.state.DischargedPercent
	for t, slot := range plan.Slots {
		if t > 0 && series.SinceMidnight(slot.Start) == 0 {
			discharged = 0
		}
		after, gridW := b.SocAfter(soc, slot.PowerW, slot.Duration), slot.NetLoadW-slot.PowerW
		charges, discharges := slot.PowerW < -slack, slot.PowerW > slack
		discharged -= 100 * min(0, b.Change(slot.PowerW, slot.Duration.Hours()))
		for limit, broken := range map[string]bool{
			"the rating":          !(slot.PowerW >= -1000*b.ChargeKW && slot.PowerW <= 1000*b.DischargeKW),
			"the charge":          math.Abs(after-slot.SocPercent) > slack || discharges && after < b.SocMinPercent-slack,
			"the cycle cap":       discharges && b.MaxCyclesPerDay != nil && discharged > 100**b.MaxCyclesPerDay+slack,
			"the import limit":    charges && gridW > grid.ImportLimitW+slack,
			"the export limit":    discharges && gridW < -grid.ExportLimitW-slack,
			"charge_from_grid":    charges && gridW > slack && !*h.Grid.ChargeFromGrid,
			"export_from_battery": discharges && gridW < -slack && !*h.Grid.ExportFromBattery,
		} {
			if broken {
				return fmt.Sprintf("%s in slot %d, %+v", limit, t, slot)
			}
		}
		soc = after
	}
	return ""
}

func TestEveryHomesPlanKeepsEveryLimit(t *testing.T) {
	for seed := range uint64(400) {
		h := newRandomHome(t, rand.New(rand.NewPCG(seed, 9)))
		var plan battery.Plan
		period := h.planner.Periods(nil, h.view)[0]
		extend := func() {
			plan.Reset()
			if err := h.planner.Extend(&plan, period, h.predicted, h.view, h.state); err != nil {
				t.Fatalf("seed %d, %v: %v", seed, h.sets, err)
			}
		}
		allocations := allocs.Count(extend)
		if allocations > 0 {
			t.Errorf("seed %d, %v: each later plan allocates %v times", seed, h.sets, allocations)
		}
		if breach := h.breach(&plan); breach != "" || math.IsNaN(plan.ExpectedGain+plan.Gap) {
			t.Fatalf("seed %d, %v: the plan gains %v, and breaks %s", seed, h.sets, plan.ExpectedGain, breach)
		}
		// The battery keeps the import limit now if it can, whatever that costs later.
		first, limitW := plan.Slots[0], h.Site().Within(h.state.Limits.Grid).ImportLimitW
		if neededW := first.NetLoadW - limitW; neededW > 0 && first.PowerW < h.planner.Clip(neededW, first.Duration, h.state)-1e-3 {
			t.Errorf("seed %d, %v: the battery gives %v W of the %v W above the import limit", seed, h.sets, first.PowerW, neededW)
		}
		neededW := first.NetLoadW + h.Site().Within(h.state.Limits.Grid).ExportLimitW
		if neededW < 0 && first.PowerW > h.planner.Clip(neededW, first.Duration, h.state)+1e-3 {
			t.Errorf("seed %d, %v: the battery takes %v W of the %v W above the export limit", seed, h.sets, -first.PowerW, -neededW)
		}
	}
}

func TestAnUpdateCannotBlindTheGridsRules(t *testing.T) {
	site := func(sets ...string) *Problem {
		return mustParse(t, append(sets, "tariff.import.spot_factor=1", "tariff.export.spot_factor=1", "series.solar.known=live")...)
	}
	const load = "series.load.known=live"
	running := site(load, "grid.import_limit_kw=10")
	bounded := message.SiteLimits{ImportW: new(10_000.)}
	for name, c := range map[string]struct {
		next *Problem
		own  message.SiteLimits
		fits bool
	}{
		"a wider limit":                   {site(load), message.SiteLimits{}, false},
		"a wider limit within the site's": {site(load), bounded, true},
		"no load":                         {site(), bounded, false},
		"the load in W":                   {site(load, "series.load.unit=W"), bounded, false},
	} {
		if err := c.next.MayReplace(running, running, c.own); (err == nil) != c.fits {
			t.Errorf("%s: %v", name, err)
		}
	}
}
