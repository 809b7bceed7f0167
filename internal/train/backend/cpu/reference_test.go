package cpu

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/edgerule/edgerule/internal/rule/kernel"
	"github.com/edgerule/edgerule/internal/rule/network"
	"github.com/edgerule/edgerule/internal/train/backend"
)

type shape struct {
	inputs, hidden, outputs, batch int
	activation                     network.Activation
	linear                         bool
}

func (s shape) String() string {
	return fmt.Sprintf("%d-%d-%d_%s_linear=%t_batch=%d", s.inputs, s.hidden, s.outputs, s.activation, s.linear, s.batch)
}

// fixture is a random network with data, twice as many rows as a batch.
type fixture struct {
	shape
	random   *rand.Rand
	start    *network.Network
	features []float32
}

func newFixture(s shape) *fixture {
	f := &fixture{shape: s, random: rand.New(rand.NewPCG(1, 2)), start: network.New(s.inputs, s.hidden, s.outputs, s.activation, s.linear)}
	f.start.Randomize(3)
	copy(f.start.LinearWeights, f.normal(len(f.start.LinearWeights), 0.1))
	copy(f.start.OutputBias, f.normal(s.outputs, 1))
	f.features = f.normal(2*s.batch*s.inputs, 1)
	return f
}

func (f *fixture) normal(count int, deviation float64) []float32 {
	values := make([]float32, count)
	for i := range values {
		values[i] = float32(deviation * f.random.NormFloat64())
	}
	return values
}

func (f *fixture) drawRows(count int) []int32 {
	rows := make([]int32, count)
	for i := range rows {
		rows[i] = f.random.Int32N(int32(2 * f.batch))
	}
	return rows
}

func (f *fixture) learner(t testing.TB, on backend.Device, optimizer backend.Optimizer) backend.Learner {
	t.Helper()
	d, err := on.Load(f.features, f.inputs)
	check(t, err)
	l, err := d.NewLearner(f.start, optimizer)
	check(t, err)
	return l
}

func (f *fixture) weightsOf(t testing.TB, l backend.Learner) []float64 {
	t.Helper()
	n := f.start.Clone()
	check(t, l.Weights(n))
	return flatten(n)
}

func check(t testing.TB, err error) {
	if err != nil {
		t.Helper()
		t.Fatal(err)
	}
}

func widen(values []float32) []float64 {
	wide := make([]float64, len(values))
	for i, v := range values {
		wide[i] = float64(v)
	}
	return wide
}

// flatten lists the weights in the order of the noise's index.
func flatten(n *network.Network) []float64 {
	return widen(slices.Concat(n.HiddenWeights, n.HiddenBias, n.OutputWeights, n.LinearWeights, n.OutputBias))
}

func wantClose(t *testing.T, what string, got, want []float64, tolerance float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s: %d values, want %d", what, len(got), len(want))
	}
	for i := range want {
		if !(math.Abs(got[i]-want[i]) <= tolerance*(1+math.Abs(want[i]))) {
			t.Fatalf("%s[%d] = %v, want %v", what, i, got[i], want[i])
		}
	}
}

// outputsAt is the network's formula in float64, for flattened weights.
func (f *fixture) outputsAt(w []float64, rows []int32) []float64 {
	bias := f.inputs * f.hidden
	output := bias + f.hidden
	linear := output + f.hidden*f.outputs
	var all []float64
	for _, row := range rows {
		x, y := widen(f.features[int(row)*f.inputs:][:f.inputs]), slices.Clone(w[len(w)-f.outputs:])
		add := func(scale float64, from int) {
			for o := range y {
				y[o] += scale * w[from+o]
			}
		}
		for unit := range f.hidden {
			sum := w[bias+unit]
			for i, v := range x {
				sum += v * w[i*f.hidden+unit]
			}
			if f.activation == network.Sigmoid {
				add(1/(1+math.Exp(-sum)), output+unit*f.outputs)
			} else {
				add(max(sum, 0), output+unit*f.outputs)
			}
		}
		for i := range len(f.start.LinearWeights) / f.outputs {
			add(x[i], linear+i*f.outputs)
		}
		all = append(all, y...)
	}
	return all
}

// gradientAt reads a gradient off one plain step of rate 1 from the given network.
func (f *fixture) gradientAt(t *testing.T, n *network.Network, rows []int32, outputGradients []float32) []float64 {
	at := *f
	at.start = n
	l := at.learner(t, New(), backend.Optimizer{})
	check(t, l.Forward(make([]float32, len(outputGradients)), rows))
	check(t, l.Step(outputGradients, backend.StepSize{Rate: 1, LinearRate: 1}))
	gradient := flatten(n)
	for i, w := range at.weightsOf(t, l) {
		gradient[i] -= w
	}
	return gradient
}

// textbook follows the formulas in package backend's comments, one weight at a time.
type textbook struct {
	backend.Optimizer
	mean, square []float64
	step         float64
}

func (o *textbook) next(n *network.Network, gradient []float64, size backend.StepSize) []float64 {
	w, beta1, beta2 := flatten(n), float64(o.Beta1), float64(o.Beta2)
	o.step++
	key, bias := kernel.NewNoiseKey(o.Seed, uint64(o.step)), len(w)-n.Outputs
	for i, g := range gradient {
		s := size
		if i >= bias {
			s.Decay, s.Noise = 0, 0
		} else if i >= bias-len(n.LinearWeights) {
			s.Rate = s.LinearRate
			if s.Rate == 0 {
				continue
			}
		}
		if o.Adam {
			o.mean[i] = beta1*o.mean[i] + (1-beta1)*g
			o.square[i] = beta2*o.square[i] + (1-beta2)*g*g
			g = o.mean[i] / (1 - math.Pow(beta1, o.step)) / (math.Sqrt(o.square[i]/(1-math.Pow(beta2, o.step))) + 1e-8)
		}
		w[i] += -float64(s.Rate)*(g+float64(s.Decay)*w[i]) + float64(s.Noise*kernel.Noise(key, uint32(i)))
	}
	return w
}
