package joint

import (
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/edgerule/edgerule/internal/testkit/allocs"
)

// checkPlan holds a plan against its program's limits, and returns its cost.
func checkPlan(t *testing.T, seed uint64, p *Program) (cost float64) {
	t.Helper()
	const tolerance = 1e-3
	within := func(what string, slot int, value, low, high float64) {
		t.Helper()
		if !(value >= low-tolerance && value <= high+tolerance) {
			t.Fatalf("site %d, slot %d: %s is %v, outside %v to %v", seed, slot, what, value, low, high)
		}
	}
	levels := make([]float64, len(p.Stores))
	for k, store := range p.Stores {
		levels[k] = store.StartKWh
	}
	for i, slot := range p.Slots {
		flowKW := slot.SolarKW - slot.CurtailedKW
		gridKW := slot.LoadKW - flowKW
		for k, store := range p.Stores {
			step := store.Steps[i]
			gainKW := step.PowerKW * step.InGain
			if step.PowerKW < 0 {
				gainKW = step.PowerKW / step.OutGain
			}
			levels[k] = step.Retention*levels[k] + slot.Hours*gainKW - step.DrawKWh + step.ShortKWh
			within("the power", i, step.PowerKW, step.MinKW, step.MaxKW)
			within("the level", i, levels[k], step.MinKWh, step.MaxKWh)
			within("the planned level", i, step.LevelKWh, levels[k], levels[k])
			gridKW += step.PowerKW
			if store.BehindInverter {
				flowKW -= step.PowerKW
			}
			cost += slot.Hours*step.OutPrice*max(0, -step.PowerKW) + step.LevelPrice*levels[k] + step.ShortPrice*step.ShortKWh
		}
		within("the inverter's flow", i, flowKW, -slot.InverterKW, slot.InverterKW)
		within("the grid power", i, slot.GridKW, gridKW, gridKW)
		within("the curtailed power", i, slot.CurtailedKW, 0, max(slot.CurtailableKW, slot.SolarKW-slot.InverterKW))
		if slot.CurtailedKW > slot.CurtailableKW+tolerance {
			within("the flow of an inverter that clips", i, flowKW, slot.InverterKW, slot.InverterKW)
		}
		cost += slot.Cost(slot.GridKW)
	}
	return cost
}

func mustSolve(t *testing.T, s *Solver, p *Program) float64 {
	t.Helper()
	cost, err := s.Solve(p)
	if err != nil {
		t.Fatal(err)
	}
	return cost
}

// spread makes a site's load uncertain.
func spread(p *Program, seed uint64) *Program {
	random := rand.New(rand.NewPCG(seed, 1))
	for _, slot := range p.Slots[1:] {
		spreadKW := 2 * random.Float64()
		for i := range slot.Kinks {
			slot.Kinks[i].SpreadKW = spreadKW
		}
	}
	return p
}

func TestEveryPlanKeepsItsLimits(t *testing.T) {
	var s Solver
	for seed := uint64(1000); seed < 1120; seed++ {
		p := randomSite(seed)
		if seed%2 == 0 {
			spread(p, seed)
		}
		s.SkipSearch = seed%3 == 0
		reported, err := s.Solve(p)
		if err != nil {
			t.Fatalf("site %d: %v", seed, err)
		}
		cost := checkPlan(t, seed, p)
		if math.Abs(cost-reported) > 1e-6*(1+math.Abs(cost)) {
			t.Errorf("site %d costs %v, and Solve said %v", seed, cost, reported)
		}
	}
}

func TestWithoutTheSearchAPlanTakesFewSolves(t *testing.T) {
	s := Solver{SkipSearch: true}
	for seed := range uint64(40) {
		mustSolve(t, &s, randomSite(seed))
		if s.solves > 1+settleRounds {
			t.Errorf("site %d took %d solves", seed, s.solves)
		}
	}
}

func TestAPlanDependsOnItsProgramAlone(t *testing.T) {
	var used Solver
	for seed := range uint64(20) {
		first, second := randomSite(seed), randomSite(seed)
		mustSolve(t, &used, first)
		mustSolve(t, &Solver{}, second)
		if !reflect.DeepEqual(first, second) {
			t.Errorf("site %d has another plan from a solver that has been used", seed)
		}
	}
}

func TestAPlanAllocatesNothing(t *testing.T) {
	var s Solver
	for seed := range uint64(10) {
		p := randomSite(seed)
		allocations := allocs.Count(func() { mustSolve(t, &s, p) })
		if allocations > 0 {
			t.Errorf("site %d: %v allocations", seed, allocations)
		}
	}
}

func flatSlots(n int, importPrice, exportPrice float64) []Slot {
	slots := make([]Slot, n)
	for t := range slots {
		slots[t] = Slot{Hours: 1, InverterKW: math.Inf(1), LowestPrice: exportPrice, Kinks: []Kink{{Rise: importPrice - exportPrice}}}
	}
	return slots
}

func TestACarThatCannotBeFilledChargesUpToTheGridsLimit(t *testing.T) {
	slots := flatSlots(2, 0.3, 0.1)
	for i := range slots {
		slots[i].LoadKW = 2
		slots[i].Kinks = append(slots[i].Kinks, Kink{AtKW: 6, Rise: 50})
	}
	steps := []Step{
		{MaxKW: 11, InGain: 1, Retention: 1, MaxKWh: 30},
		{MaxKW: 11, InGain: 1, Retention: 1, MinKWh: 30, MaxKWh: 30, ShortPrice: 5},
	}
	mustSolve(t, &Solver{}, &Program{Slots: slots, Stores: []Store{{Steps: steps}}})
	if math.Abs(steps[0].PowerKW-4) > 1e-5 || math.Abs(steps[1].PowerKW-4) > 1e-5 || math.Abs(steps[1].ShortKWh-22) > 1e-4 {
		t.Errorf("the plan is %+v, and should draw 4 kW twice and lack 22 kWh", steps)
	}
}

func TestALevelOutsideItsBoundsReturnsAsFastAsItCan(t *testing.T) {
	step := Step{MinKW: -1, MaxKW: 1, InGain: 1, OutGain: 1, Retention: 1, MinKWh: 2.5, MaxKWh: 10}
	steps := []Step{step, step, step, step}
	mustSolve(t, &Solver{}, &Program{Slots: flatSlots(4, 0.3, 0.1), Stores: []Store{{Steps: steps}}})
	if steps[0].PowerKW != 1 || steps[1].PowerKW != 1 || math.Abs(steps[2].PowerKW-0.5) > 1e-9 || steps[3].PowerKW != 0 {
		t.Errorf("the plan is %+v, and should draw 1, 1, 0.5 and 0 kW", steps)
	}
}

// With a price that rises evenly from 0.1 at −1 kW to 0.3 at 1 kW, heat that is worth 0.25 is bought up to 0.5 kW.
func TestASpreadKinkIsMetWhereThePriceEqualsTheValue(t *testing.T) {
	slots := flatSlots(1, 0.3, 0.1)
	slots[0].SolarKW = 2
	slots[0].Kinks[0].SpreadKW = 1
	steps := []Step{{MaxKW: 5, InGain: 1, Retention: 1, MaxKWh: 10, LevelPrice: -0.25}}
	mustSolve(t, &Solver{}, &Program{Slots: slots, Stores: []Store{{Steps: steps}}})
	if math.Abs(slots[0].GridKW-0.5) > 1e-3 {
		t.Errorf("the grid power is %v kW, and should be 0.5", slots[0].GridKW)
	}
}

func TestAProgramWithoutNumbersIsRefused(t *testing.T) {
	for _, spoil := range []func(*Program){
		func(p *Program) { p.Slots = nil },
		func(p *Program) { p.Slots[3].LoadKW = math.NaN() },
		func(p *Program) { p.Slots[3].LowestPrice = math.Inf(1) },
		func(p *Program) { p.Stores[0].Steps[2].MinKW = 100 },
		func(p *Program) { p.Stores[0].Steps[2].LevelPrice = math.NaN() },
		func(p *Program) { p.Stores[0].Steps[2].MaxKWh = math.NaN() },
	} {
		p := randomSite(1)
		p.Stores = append(p.Stores, siteMaker{rand.New(rand.NewPCG(1, 1))}.battery(p.Slots))
		spoil(p)
		cost, err := new(Solver).Solve(p)
		if err == nil {
			t.Errorf("a spoilt program was planned at a cost of %v", cost)
		}
	}
}

func BenchmarkSolve(b *testing.B) {
	r := siteMaker{rand.New(rand.NewPCG(1, 1))}
	slots := flatSlots(36, 0.3, 0.1)
	for t := range slots {
		slots[t].LowestPrice += r.between(-0.05, 0.05)
		slots[t].LoadKW = r.between(0.3, 2)
		slots[t].SolarKW = max(0, -8*math.Cos(float64(t)*math.Pi/12))
		slots[t].CurtailableKW = slots[t].SolarKW
		slots[t].InverterKW = 7
	}
	p := &Program{Slots: slots, Stores: []Store{r.battery(slots), r.car(slots), r.tank(slots)}}
	var s Solver
	for b.Loop() {
		if _, err := s.Solve(p); err != nil {
			b.Fatal(err)
		}
	}
}
