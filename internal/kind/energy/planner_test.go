package energy

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
)

const plainSpec = `kind = "battery"
data.timezone = "Europe/Berlin"
series.price = {unit = "EUR/MWh", known = "afterwards"}
battery = {capacity_kwh = 1000, charge_kw = 500, discharge_kw = 250, charge_efficiency = 0.9, discharge_efficiency = 0.9}
`

func parse(sets ...string) (*Problem, error) {
	document, err := spec.Parse("spec.toml", []byte(plainSpec))
	if err != nil {
		return nil, err
	}
	for _, set := range sets {
		if err := document.Set(set); err != nil {
			return nil, err
		}
	}
	p := New().(*Problem)
	if err := document.Decode(p); err != nil {
		return nil, err
	}
	return p, p.Validate()
}

func mustParse(t *testing.T, sets ...string) *Problem {
	t.Helper()
	p, err := parse(sets...)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func planAt(p *Problem, decoder string, prediction []float64, now time.Time, state battery.State) (battery.Plan, error) {
	var plan battery.Plan
	d, err := p.NewDecoder(decoder, len(prediction), nil)
	if err != nil {
		return plan, err
	}
	planner, view := d.(Planner), series.NewHistory(p.Zone(), p.Sources()).AsOf(now)
	return plan, planner.Extend(&plan, planner.Periods(nil, view)[0], prediction, view, state)
}

func atCharge(percent float64) battery.State {
	return battery.State{SocPercent: percent, Limits: battery.NoLimits()}
}

// twoPrices is a cheap morning and a dear afternoon.
func twoPrices(cheap, dear float64) []float64 {
	prices := make([]float64, 24)
	for hour := range prices {
		prices[hour] = cheap
		if hour >= 12 {
			prices[hour] = dear
		}
	}
	return prices
}

func TestAnImpossibleBatteryIsNamed(t *testing.T) {
	for _, set := range []string{
		"battery.capacity_kwh=0", "battery.charge_kw=-1", "battery.charge_efficiency=95", "battery.soc_start_percent=120",
		"battery.soc_min_percent=100", "battery.soc_end_percent=101", "battery.power_penalty=-1", "battery.wear_per_mwh=nan",
		"battery.max_cycles_per_day=0", "schedule.step_minutes=7", "schedule.horizon_hours=12", "series.price.unit=EUR",
	} {
		key, _, _ := strings.Cut(set, "=")
		if _, err := parse(set); err == nil || !strings.Contains(err.Error(), key) {
			t.Errorf("%s: got %v", set, err)
		}
	}
}

func randomProblem(t *testing.T, random *rand.Rand) *Problem {
	p := mustParse(t)
	b := &p.Battery
	b.CapacityKWh = math.Pow(10, 6*random.Float64())
	b.ChargeKW, b.DischargeKW = b.CapacityKWh*(0.02+2*random.Float64()), b.CapacityKWh*(0.02+2*random.Float64())
	b.SocMinPercent, b.SocMaxPercent, b.SocStartPercent = 30*random.Float64(), 100-30*random.Float64(), 100*random.Float64()
	b.SelfDischargePercentPerDay, b.WearPerMWh = float64(5*random.IntN(2)), float64(10*random.IntN(2))
	if random.IntN(3) == 0 {
		b.MaxCyclesPerDay = new(0.3 + random.Float64())
	}
	p.Schedule.StepMinutes, p.Schedule.Rolling = []int{5, 15, 30, 60}[random.IntN(4)], random.IntN(2) == 0
	if err := p.Validate(); err != nil {
		t.Fatal(err)
	}
	return p
}

func TestEveryPlanKeepsItsLimits(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		p := randomProblem(t, random)
		b := &p.Battery
		prediction, size := make([]float64, 24), math.Pow(10, 8*random.Float64()-2)
		for i := range prediction {
			prediction[i] = size * (0.7 + random.NormFloat64())
		}
		state := atCharge(100 * random.Float64())
		state.Limits.ChargeW, state.Limits.DischargeW = 2000*b.ChargeKW*random.Float64(), 2000*b.DischargeKW*random.Float64()
		// The days around a change of the clocks.
		now := time.Date(2025, time.Month(3+7*random.IntN(2)), 25, 0, 0, random.IntN(6*24*3600), 0, p.Zone())
		plan, err := planAt(p, []string{battery.Project, battery.Solve}[seed%2], prediction, now, state)
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		soc := state.SocPercent
		for _, slot := range plan.Slots {
			held, next := b.SocAfter(soc, 0, slot.Duration), b.SocAfter(soc, slot.PowerW, slot.Duration)
			switch {
			case !slot.Start.Equal(now) || slot.Duration <= 0:
				t.Fatalf("seed %d: a slot of %v starts at %v, not %v", seed, slot.Duration, slot.Start, now)
			case !(-slot.PowerW <= min(state.Limits.ChargeW, 1000*b.ChargeKW) && slot.PowerW <= min(state.Limits.DischargeW, 1000*b.DischargeKW)):
				t.Fatalf("seed %d: %v W is past the limits", seed, slot.PowerW)
			case next > max(b.SocMaxPercent, held)+1e-7 || next < min(b.SocMinPercent, held)-1e-7 || math.Abs(next-slot.SocPercent) > 1e-7:
				t.Fatalf("seed %d: the charge goes from %v to %v, and the plan says %v", seed, soc, next, slot.SocPercent)
			}
			now, soc = slot.End(), next
		}
	}
}

func TestAPredictionThatIsNoNumberGivesNoPlan(t *testing.T) {
	p := mustParse(t)
	for _, decoder := range []string{battery.Project, battery.Solve} {
		for _, value := range []float64{math.NaN(), math.Inf(-1), 1e300} {
			if _, err := planAt(p, decoder, twoPrices(1, value), time.Unix(1e9, 0), atCharge(50)); err == nil {
				t.Errorf("%s planned on %v", decoder, value)
			}
		}
	}
}

func TestPlansInTheField(t *testing.T) {
	for name, c := range map[string]struct {
		sets        []string
		prices      []float64
		date, hour  int
		soc         float64
		slots       int
		endSoc      float64
		cycles      float64
		reasonHolds string
	}{
		"a plain day":          {nil, twoPrices(10, 100), 1, 0, 50, 24, 50, 0.5, "cheapest"},
		"a day of 23 hours":    {nil, twoPrices(10, 100), 30, 0, 50, 23, 50, 0.5, "cheapest"},
		"a day of 25 hours":    {[]string{"schedule.step_minutes=15"}, twoPrices(10, 100), 240, 0, 50, 100, 50, 0.5, "cheapest"},
		"less gain than wear":  {[]string{"battery.wear_per_mwh=90"}, twoPrices(10, 100), 1, 0, 50, 24, 50, 0, "holding"},
		"less gain than a fee": {[]string{"battery.charge_fee_per_mwh=80"}, twoPrices(10, 100), 1, 0, 50, 24, 50, 0, "holding"},
		"a cycle cap":          {[]string{"battery.max_cycles_per_day=0.2"}, twoPrices(10, 100), 1, 0, 50, 24, 50, 0.2, "cheapest"},
		"a floor at the end":   {[]string{"battery.soc_end_min_percent=20"}, twoPrices(10, 100), 1, 0, 50, 24, 20, 0.8, "cheapest"},
		"a value at the end":   {[]string{"battery.end_value_per_mwh=95"}, twoPrices(10, 100), 1, 0, 50, 24, 100, 0, "cheapest"},
		"an end out of reach":  {nil, twoPrices(10, 100), 1, 23, 0, 1, 45, 0, "out of reach"},
		"outside the band":     {[]string{"battery.soc_max_percent=60"}, twoPrices(10, 100), 1, 0, 100, 24, 50, 0.5, "cheapest"},
		"below the band":       {[]string{"battery.soc_min_percent=50"}, twoPrices(10, 100), 1, 23, 0, 1, 45, 0, "outside its band"},
	} {
		p := mustParse(t, c.sets...)
		plan, err := planAt(p, battery.Solve, c.prices, time.Date(2025, 3, c.date, c.hour, 0, 0, 0, p.Zone()), atCharge(c.soc))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		cycles := 0.0
		for _, slot := range plan.Slots {
			cycles -= min(0, p.Battery.Change(slot.PowerW, slot.Duration.Hours()))
		}
		end := plan.Slots[len(plan.Slots)-1].SocPercent
		if len(plan.Slots) != c.slots || math.Abs(end-c.endSoc) > 1e-7 || math.Abs(cycles-c.cycles) > 1e-9 || !strings.Contains(plan.Reason, c.reasonHolds) {
			t.Errorf("%s: %d slots, %v cycles, ending at %v %%, because %q", name, len(plan.Slots), cycles, end, plan.Reason)
		}
	}
}

func TestNegativePricesPayForLosses(t *testing.T) {
	p := mustParse(t)
	plan, err := planAt(p, battery.Solve, twoPrices(-100, -100), time.Date(2025, 6, 1, 0, 0, 0, 0, p.Zone()), atCharge(50))
	// 9 hours take 4.5 MWh, and 15 give 81 % of it back: the 0.855 MWh that are lost earn 100 each.
	if err != nil || math.Abs(plan.ExpectedGain-85.5) > 1e-6 || plan.Gap > 1e-6 {
		t.Errorf("the gain is %v with a gap of %v: %v", plan.ExpectedGain, plan.Gap, err)
	}
}
