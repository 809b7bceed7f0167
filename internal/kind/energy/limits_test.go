package energy

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
)

// mostCycles returns the most that a plan discharges on one day, with what its first day had used before.
func mostCycles(b *battery.Battery, plan battery.Plan, state battery.State) (most float64) {
	cycles := state.DischargedPercent / 100
	for t, slot := range plan.Slots {
		if t > 0 && series.SinceMidnight(slot.Start) == 0 {
			cycles = 0
		}
		cycles -= min(0, b.Change(slot.PowerW, slot.Duration.Hours()))
		most = max(most, cycles)
	}
	return most
}

// looseLimits are the limits that a market and a home share. Each is set just beyond what plan could meet.
var looseLimits = map[string]func(b *battery.Battery, state *battery.State, plan battery.Plan){
	"a cycle cap": func(b *battery.Battery, state *battery.State, plan battery.Plan) {
		if b.MaxCyclesPerDay == nil {
			b.MaxCyclesPerDay = new(mostCycles(b, plan, *state) + 0.01)
		}
	},
	"live limits above the rating": func(b *battery.Battery, state *battery.State, plan battery.Plan) {
		state.Limits.ChargeW = 1001 * b.ChargeKW
		state.Limits.DischargeW = 1001 * b.DischargeKW
		state.Limits.LaterCharge = battery.LaterLimit{From: plan.Slots[0].End().Unix(), Watts: 2000 * b.ChargeKW}
	},
	"a band out of reach": func(b *battery.Battery, state *battery.State, _ battery.Plan) {
		const hours, margin = 49, 10
		if b.SocMinPercent < state.SocPercent && state.SocPercent < b.SocMaxPercent {
			state.Limits.MinSocPercent = b.SocAfter(state.SocPercent, 1000*b.DischargeKW, hours*time.Hour) - margin
			state.Limits.MaxSocPercent = b.SocAfter(state.SocPercent, -1000*b.ChargeKW, hours*time.Hour) + margin
			state.Limits.MinSocPercent = min(state.Limits.MinSocPercent, 100*endFloor(b))
			state.Limits.MaxSocPercent = max(state.Limits.MaxSocPercent, b.SocStartPercent)
		}
	},
}

func endFloor(b *battery.Battery) float64 {
	low, _ := b.EndLevels()
	return low
}

func sameFirstPower(b *battery.Battery, plan, other battery.Plan) bool {
	return math.Abs(plan.Slots[0].PowerW-other.Slots[0].PowerW) <= 1e-4*1000*max(b.ChargeKW, b.DischargeKW)
}

func TestALimitThatNeverBindsChangesNoMarketDecision(t *testing.T) {
	for seed := range uint64(100) {
		plan := func(change func(*battery.Battery, *battery.State)) (*battery.Battery, battery.Plan) {
			random := rand.New(rand.NewPCG(seed, 3))
			p := randomProblem(t, random)
			p.Schedule.StepMinutes = 60 // slots that share a price would tie
			if seed%4 < 2 {
				p.Battery.CapacityKWh *= 200
			}
			prediction := make([]float64, 24)
			for i := range prediction {
				prediction[i] = 0.7 + 0.5*random.NormFloat64()
			}
			state := atCharge(100 * random.Float64())
			change(&p.Battery, &state)
			now := time.Date(2025, 6, 1, random.IntN(24), 0, 0, 0, p.Zone())
			made, err := planAt(p, []string{battery.Project, battery.Solve}[seed%2], prediction, now, state)
			if err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
			return &p.Battery, made
		}
		b, free := plan(func(*battery.Battery, *battery.State) {})
		_, leaky := plan(func(b *battery.Battery, _ *battery.State) { b.SelfDischargePercentPerDay += 1e-9 })
		if !sameFirstPower(b, free, leaky) {
			t.Errorf("seed %d: a tiny self-discharge changes %v W to %v W", seed, free.Slots[0].PowerW, leaky.Slots[0].PowerW)
		}
		for name, set := range looseLimits {
			_, limited := plan(func(b *battery.Battery, state *battery.State) { set(b, state, free) })
			if !sameFirstPower(b, free, limited) {
				t.Errorf("seed %d: %s changes %v W to %v W", seed, name, free.Slots[0].PowerW, limited.Slots[0].PowerW)
			}
		}
	}
}

func TestALimitThatNeverBindsChangesNoHomeDecision(t *testing.T) {
	for seed := range uint64(100) {
		plan := func(change func(*randomHome), sets ...string) (*randomHome, battery.Plan) {
			h := newRandomHome(t, rand.New(rand.NewPCG(seed, 4)), sets...)
			change(h)
			var made battery.Plan
			if err := h.planner.Extend(&made, h.planner.Periods(nil, h.view)[0], h.predicted, h.view, h.state); err != nil {
				t.Fatalf("seed %d, %v: %v", seed, h.sets, err)
			}
			return h, made
		}
		h, free := plan(func(*randomHome) {})
		check := func(name string, free, limited battery.Plan) {
			if !sameFirstPower(&h.Battery, free, limited) {
				t.Errorf("seed %d, %v: %s changes %v W to %v W", seed, h.sets, name, free.Slots[0].PowerW, limited.Slots[0].PowerW)
			}
		}
		for name, set := range looseLimits {
			_, limited := plan(func(h *randomHome) { set(&h.Battery, &h.state, free) })
			check(name, free, limited)
		}
		// No load that a plan reckons with is further than 6 spreads from its forecast.
		largestW := max(slices.Max(h.predicted), -slices.Min(h.predicted), math.Abs(h.state.NetLoadW)) + 6*1500 + h.Site().RatingW()
		_, limited := plan(func(h *randomHome) {
			if h.state.Limits.Grid == (battery.GridLimits{}) {
				h.state.Limits.Grid = battery.GridLimits{ImportW: &largestW, ExportW: &largestW}
			}
		})
		check("a wide grid connection", free, limited)

		// Even a tiny cost rightly decides between slots with equal prices, so these cases have none.
		untied := []string{
			"schedule.step_minutes=60", "tariff.peak_per_kw=0",
			"tariff.import.fixed_per_kwh=0.15", "tariff.export.spot_factor=1", "tariff.export.fixed_per_kwh=0",
		}
		_, free = plan(func(*randomHome) {}, untied...)
		if free.Slots[0].Price == free.Slots[1].Price {
			continue
		}
		_, limited = plan(func(h *randomHome) { h.Battery.SelfDischargePercentPerDay += 1e-9 }, untied...)
		check("a tiny self-discharge", free, limited)
		_, limited = plan(func(*randomHome) {}, append(untied, "tariff.peak_per_kw=1e-12")...)
		check("a tiny peak price", free, limited)
	}
}
