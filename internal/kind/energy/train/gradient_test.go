package train

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/internal/kind/energy"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/features"
)

func normals(random *rand.Rand, count int, centre, deviation float64) []float64 {
	values := make([]float64, count)
	for i := range values {
		values[i] = centre + deviation*random.NormFloat64()
	}
	return values
}

// randomPlanner has one period, and on odd seeds a cycle cap and a free end.
func randomPlanner(seed uint64) (*planner, *rand.Rand) {
	random, p := rand.New(rand.NewPCG(seed, 0)), energy.New().(*energy.Problem)
	p.Battery = battery.Battery{
		CapacityKWh: 2000, ChargeKW: 900, DischargeKW: 600, ChargeEfficiency: 0.9, DischargeEfficiency: 0.95, SelfDischargePercentPerDay: 3,
		SocMaxPercent: 100, SocStartPercent: 40, WearPerMWh: 2, SocPenalty: 0.5, PowerPenalty: 1,
	}
	p.Schedule.HorizonHours = 24
	if seed%2 == 1 {
		p.Battery.MaxCyclesPerDay, p.Battery.EndValuePerMWh = new(1.0), new(90.0)
	}
	one := period{centre: 100, scale: 20, prices: normals(random, 24, 100, 20)}
	return (&periods{market: market{Problem: p}, scalers: features.Market{Hours: 24}, all: []period{one}}).newPlanner(), random
}

func checkGradient(t *testing.T, seed uint64, at []float64, f func(gradient, x []float64) float64) {
	t.Helper()
	got, unused := make([]float64, len(at)), make([]float64, len(at))
	f(got, at)
	want := fd.Gradient(nil, func(x []float64) float64 { return f(unused, x) }, at, &fd.Settings{Formula: fd.Central, Step: 1e-6})
	if !floats.EqualApprox(got, want, 1e-4) || floats.Norm(want, 2) < 1e-3 {
		t.Errorf("seed %d:\n got %.5f\nwant %.5f", seed, got, want)
	}
}

func TestGradientThroughTheSolve(t *testing.T) {
	for seed := range uint64(8) {
		p, random := randomPlanner(seed)
		checkGradient(t, seed, normals(random, 48, 0, 0.6), func(gradient, outputs []float64) float64 {
			cost, err := p.planCost(gradient, outputs, 0, 15)
			if err != nil {
				t.Fatal(err)
			}
			return cost
		})
	}
}

func TestGradientOfTheLagrangian(t *testing.T) {
	for seed := range uint64(4) {
		planner, random := randomPlanner(seed)
		p := levelProblem{planner}
		inequalities, equalities := p.Counts()
		weights := normals(random, inequalities+equalities, 0, 1)
		values := make([]float64, inequalities+equalities)
		checkGradient(t, seed, normals(random, 24, 0.5, 0.3), func(gradient, levels []float64) float64 {
			cost := p.Cost(gradient, levels, 0)
			p.Constraints(values, levels, 0)
			p.AddConstraintGradients(gradient, weights, levels, 0)
			return cost + floats.Dot(weights, values)
		})
	}
}

func TestGradientOfTheShapeLoss(t *testing.T) {
	random := rand.New(rand.NewPCG(0, 0))
	target := normals(random, 48, 0, 0.4)
	loss := shapeLoss(func(int) []float64 { return target })
	checkGradient(t, 0, normals(random, 48, 0.1, 0.2), func(gradient, y []float64) float64 {
		value, _ := loss(gradient, y, 0, 0)
		return value
	})
}
