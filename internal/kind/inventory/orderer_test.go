package inventory

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/internal/testkit/allocs"
)

// The cost is convex, so orders are the best if no step towards another feasible point lowers it.
func TestSolveHasTheLeastExpectedCost(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for trial := range 150 {
		p := randomInstance(random, 1+random.IntN(8), random.IntN(5), false)
		orders := p.order(NewSolution(p.catalog, p.errors), p.forecasts)
		projection := must(NewProjection(p.catalog))
		least := p.cost(orders)
		for range 40 {
			levels := floats.AddTo(make([]float64, len(orders)), orders, p.bounds.Stock)
			step := math.Pow(10, -2*random.Float64())
			for j := range levels {
				levels[j] += step * p.forecasts[j] * random.NormFloat64()
			}
			// A linear cost's solver draws a line through the scenarios, which costs a little on them.
			if cost := p.cost(p.order(projection, levels)); cost < least*(1-3e-4) {
				t.Fatalf("trial %d: %v costs %g, and other orders %g", trial, orders, least, cost)
			}
		}
	}
}

func TestAnyPredictionGivesWholePacksWithinEveryLimit(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	wild := []float64{math.NaN(), math.Inf(1), math.Inf(-1), 1e300, -1e11, 1e11, 0}
	for trial := range 400 {
		p := randomInstance(random, 1+random.IntN(12), random.IntN(6), true)
		for range trial % 3 {
			p.forecasts[random.IntN(len(p.forecasts))] = wild[random.IntN(len(wild))]
		}
		for name, o := range p.orderers() {
			orders := p.order(o, p.forecasts)
			o.Pack(orders, p.bounds)
			if !p.feasible(orders) {
				t.Fatalf("trial %d, %s: %v is past a limit", trial, name, orders)
			}
			for j, item := range p.catalog.Items {
				if item.Pack > 0 && math.Abs(math.Remainder(orders[j], item.Pack)) > 1e-9*item.Pack {
					t.Fatalf("trial %d, %s: %g is not in packs of %g", trial, name, orders[j], item.Pack)
				}
			}
		}
	}
}

func TestPacksGoWhereTheySaveMost(t *testing.T) {
	c := must(parseCatalog(`item = [{name = "cheap", shortage_cost = 2}, {name = "dear", shortage_cost = 9}]
		resource = [{name = "van", limit = 20}]
		inventory = {holding_cost = 1, case_pack = 6}`))
	p := instance{catalog: c, bounds: c.NewBounds()}
	for name, o := range p.orderers() {
		orders := p.order(o, []float64{10, 10})
		if binds := o.Pack(orders, p.bounds); !slices.Equal(orders, []float64{6, 12}) || !binds.Limits[0] {
			t.Errorf("%s: got %v, want 6 and 12 with the van full", name, orders)
		}
	}
}

func TestLimitBindsWhenItRefusesAPackThatWouldPay(t *testing.T) {
	c := must(parseCatalog(`item = [{name = "crate", case_pack = 12}, {name = "single", case_pack = 1}]
		resource = [{name = "van", limit = 25}]
		inventory = {shortage_cost = 3, holding_cost = 1}`))
	p := instance{catalog: c, bounds: c.NewBounds()}
	for name, o := range p.orderers() {
		for crates, want := range map[float64]bool{13: false, 19: true, 40: true} {
			if orders := p.order(o, []float64{crates, 3}); o.Pack(orders, p.bounds).Limits[0] != want {
				t.Errorf("%s: for a demand of %g, the van binds at %v: want %v", name, crates, orders, want)
			}
		}
	}
}

func TestBackwardMatchesFiniteDifferences(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	for trial := range 150 {
		p := randomInstance(random, 2+random.IntN(6), random.IntN(4), false)
		weights := make([]float64, len(p.forecasts))
		for j := range weights {
			weights[j] = random.NormFloat64()
		}
		for name, o := range p.orderers() {
			gradient := slices.Clone(weights)
			here := floats.Dot(weights, p.order(o, p.forecasts))
			o.Backward(gradient)
			for j, forecast := range p.forecasts {
				slope := func(step float64) float64 {
					moved := slices.Clone(p.forecasts)
					moved[j] += step
					return (floats.Dot(weights, p.order(o, moved)) - here) / step
				}
				// A kink may lie on one side.
				if up, down := slope(2e-5*forecast), slope(-2e-5*forecast); min(math.Abs(up-gradient[j]), math.Abs(down-gradient[j])) > 5e-3 {
					t.Errorf("trial %d, %s, item %d: the gradient is %g, and the differences %g and %g", trial, name, j, gradient[j], up, down)
				}
			}
		}
	}
}

func TestOrderingAllocatesNothing(t *testing.T) {
	p := randomInstance(rand.New(rand.NewPCG(4, 4)), 1000, 3, true)
	for name, o := range p.orderers() {
		orders := p.order(o, p.forecasts)
		n := allocs.Count(func() { _ = o.Order(orders, p.forecasts, p.bounds); o.Pack(orders, p.bounds) })
		if n > 0 {
			t.Errorf("%s allocates %v times", name, n)
		}
	}
}

func BenchmarkOrder1000Items(b *testing.B) {
	p := randomInstance(rand.New(rand.NewPCG(4, 4)), 1000, 3, false)
	for name, o := range p.orderers() {
		b.Run(name, func(b *testing.B) {
			orders := p.order(o, p.forecasts)
			for b.Loop() {
				_ = o.Order(orders, p.forecasts, p.bounds)
			}
		})
	}
}
