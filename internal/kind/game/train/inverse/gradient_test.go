package inverse

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/internal/kind/game"
	"github.com/edgerule/edgerule/internal/kind/game/utility"
	"github.com/edgerule/edgerule/internal/train/learn"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// randomData returns feasible play that no game explains, with limits that bind in some rows.
func randomData(count int) (*Data, []int) {
	rules := must(game.NewRules(game.Settings{Context: []string{"u", "v"}}, []game.Player{
		{Name: "p", Actions: []string{"p1", "p2"}, Min: []game.Bound{"0"}, Limits: []game.Limit{{Name: "sum", Max: "2.2"}}},
		{Name: "q", Actions: []string{"q1", "q2", "q3"}, Max: []game.Bound{"0.9"}},
	}))
	random := rand.New(rand.NewPCG(1, 2))
	var observations []Observation
	for range count {
		o := Observation{Situation: game.Situation{Inputs: []float64{random.NormFloat64(), random.NormFloat64()}}}
		for range rules.Actions {
			o.Actions = append(o.Actions, 0.9*random.Float64())
		}
		observations = append(observations, o)
	}
	return NewData(rules, observations), random.Perm(count)
}

// randomCosts returns monotone costs that are nothing like the data's.
func randomCosts(data *Data, width int) *utility.Costs {
	random := rand.New(rand.NewPCG(3, 4))
	costs := must(newQuadraticLearner(data, learn.Forecast, nil)).costs
	for i := range costs.Quadratic {
		if i%costs.Terms() < costs.Actions() {
			costs.Quadratic[i] += 0.1 * random.NormFloat64()
		} else {
			costs.Quadratic[i] += random.NormFloat64()
		}
	}
	constrain(costs.Quadratic, costs)
	if width > 0 {
		addNetworks(costs, width, random)
	}
	for _, weights := range costs.Networks {
		for i := range weights {
			weights[i] += 0.1 * random.Float64()
		}
	}
	return costs
}

// checkGradient compares gradient with central differences of value in weights, which value reads.
func checkGradient(t *testing.T, name string, gradient, weights []float64, value func() float64) {
	t.Helper()
	at := slices.Clone(weights)
	want := fd.Gradient(nil, func(x []float64) float64 { copy(weights, x); return value() }, at, &fd.Settings{Formula: fd.Central, Step: 1e-5})
	copy(weights, at)
	if size := floats.Norm(want, 2); size == 0 || !(floats.Distance(gradient, want, 2) <= 1e-4*size) {
		t.Errorf("%s: the gradient is %v, and finite differences give %v", name, gradient, want)
	}
}

func TestNetworkGradientsMatchFiniteDifferences(t *testing.T) {
	data, rows := randomData(6)
	for _, method := range []learn.Method{learn.Forecast, learn.Task} {
		l := must(newNetworkLearner(data, method, rows, randomCosts(data, 3), networkSettings{batch: len(rows)}, 0))
		halfSquares := func() float64 { return must(l.measureBatch()) * float64(len(l.pulls)) / 2 }
		halfSquares()
		checkGradient(t, string(method)+" quadratic", slices.Clone(l.quadratic.gradient), l.costs.Quadratic, halfSquares)
		for player, weights := range l.costs.Networks {
			halfSquares()
			if err := l.networkGradient(player); err != nil {
				t.Fatal(err)
			}
			for _, block := range l.graph.blocks {
				checkGradient(t, string(method)+" "+block.Name, block.Of(l.networks[player].gradient), block.Of(weights), halfSquares)
			}
		}
	}
}

func TestQuadraticGradientsMatchFiniteDifferences(t *testing.T) {
	data, rows := randomData(12)
	for _, method := range []learn.Method{learn.Forecast, learn.Task} {
		q, at := must(newQuadraticLearner(data, method, rows)), randomCosts(data, 0).Quadratic
		p := prior{strength: 0.3, anchor: 5}
		checkGradient(t, string(method), must(q.expand(at, p)).gradient, at, func() float64 { return must(q.expand(at, p)).value })
	}
}

func TestCurvatureIsTheSameAsProductAndAsBlock(t *testing.T) {
	data, rows := randomData(12)
	q := must(newQuadraticLearner(data, learn.Task, rows))
	e := must(q.expand(randomCosts(data, 0).Quadratic, prior{strength: 0.3, anchor: 5}))
	direction := slices.Clone(e.gradient)
	constrain(direction, q.costs)
	product, size := make([]float64, len(direction)), len(direction)
	e.multiply(product, direction, q.costs, 0.1)
	upper := e.block(q.costs, 0, q.costs.Actions(), 0.1).Data
	for i, got := range product {
		want := 0.0
		for j, d := range direction {
			want += upper[min(i, j)*size+max(i, j)] * d
		}
		if math.Abs(got-want) > 1e-9*(1+math.Abs(want)) {
			t.Errorf("coefficient %d: the product is %v, and the block gives %v", i, got, want)
		}
	}
}

func TestTrainingKeepsCostsConvexAndMonotone(t *testing.T) {
	data, rows := randomData(16)
	l := must(newNetworkLearner(data, learn.Task, rows, randomCosts(data, 0), networkSettings{width: 4, batch: 8, rate: 1}, 0))
	for range 60 {
		if err := l.step(); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := data.Rules.ReadLearnt(game.Networks, data.Learnt(l.average).Arrays()); err != nil {
		t.Fatal(err)
	}
}

func BenchmarkNetworkStep(b *testing.B) {
	data, rows := randomData(100)
	l := must(newNetworkLearner(data, learn.Task, rows, randomCosts(data, 0), networkSettings{width: 32, batch: 32, rate: 0.03}, 0))
	b.ReportAllocs()
	for b.Loop() {
		if err := l.step(); err != nil {
			b.Fatal(err)
		}
	}
}
