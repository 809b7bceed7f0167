package network

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/edgerule/edgerule/internal/testkit/allocs"
)

func normal(seed uint64, count int) []float32 {
	random, values := rand.New(rand.NewPCG(seed, 1)), make([]float32, count)
	for i := range values {
		values[i] = float32(random.NormFloat64())
	}
	return values
}

func example(inputs, hidden, outputs int, activation Activation, linearPath bool) *Network {
	n := New(inputs, hidden, outputs, activation, linearPath)
	n.Randomize(uint64(hidden))
	copy(n.LinearWeights, normal(1, len(n.LinearWeights)))
	copy(n.OutputBias, normal(2, outputs))
	return n
}

func outputsOf(n *Network, features []float32) []float32 {
	dst := make([]float32, len(features)/n.Inputs*n.Outputs)
	n.Forward(dst, features, slices.Repeat([]float32{float32(math.NaN())}, n.ScratchLen()))
	return dst
}

func formula(n *Network, x []float32, output int) float64 {
	y := float64(n.OutputBias[output])
	for unit, bias := range n.HiddenBias {
		sum := float64(bias)
		for i, v := range x {
			sum += float64(v) * float64(n.HiddenWeights[i*n.Hidden+unit])
		}
		if n.Activation == Sigmoid {
			sum = 1 / (1 + math.Exp(-sum))
		}
		y += max(sum, 0) * float64(n.OutputWeights[unit*n.Outputs+output])
	}
	for i := range len(n.LinearWeights) / n.Outputs {
		y += float64(x[i]) * float64(n.LinearWeights[i*n.Outputs+output])
	}
	return y
}

func TestForward(t *testing.T) {
	const rows = blockRows + 3
	for _, n := range []*Network{
		example(1, 1, 1, ReLU, false), example(3, 0, 2, ReLU, false), example(9, 0, 24, ReLU, true),
		example(17, 37, 10, Sigmoid, true), example(4, 2*blockUnits+1, 3, ReLU, true),
	} {
		features := normal(3, rows*n.Inputs)
		all := outputsOf(n, features)
		for row := range rows {
			x, y := features[row*n.Inputs:][:n.Inputs], all[row*n.Outputs:][:n.Outputs]
			alone := outputsOf(n, x)
			if !slices.Equal(alone, y) {
				t.Fatalf("%d units: row %d gives %v alone, and %v in a batch", n.Hidden, row, alone, y)
			}
			for output, got := range y {
				want := formula(n, x, output)
				if !(math.Abs(float64(got)-want) < 1e-5) {
					t.Fatalf("%d units: row %d, output %d is %v, want %v", n.Hidden, row, output, got, want)
				}
			}
		}
	}
}

func TestForwardWithoutInputsIsConstant(t *testing.T) {
	n, got := example(0, 5, 1, Sigmoid, true), make([]float32, 2)
	n.Forward(got, nil, make([]float32, n.ScratchLen()))
	want := formula(n, nil, 0)
	if got[0] != got[1] || !(math.Abs(float64(got[0])-want) < 1e-6) {
		t.Errorf("got %v, want %v twice", got, want)
	}
}

func TestForwardDoesNotHideNaN(t *testing.T) {
	for _, activation := range []Activation{ReLU, Sigmoid} {
		y := outputsOf(example(2, 16, 1, activation, false), []float32{1, float32(math.NaN())})
		if !math.IsNaN(float64(y[0])) {
			t.Errorf("%s gives %v", activation, y)
		}
	}
}

func TestForwardAllocatesNothing(t *testing.T) {
	n := example(17, 37, 10, Sigmoid, true)
	dst := make([]float32, 3*n.Outputs)
	features := normal(1, 3*n.Inputs)
	scratch := make([]float32, n.ScratchLen())
	allocations := allocs.Count(func() { n.Forward(dst, features, scratch) })
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func TestMergeIsTheWeightedSum(t *testing.T) {
	nets := []*Network{example(5, 0, 3, ReLU, true), example(5, 7, 3, Sigmoid, false), example(5, 2, 3, Sigmoid, true)}
	weights, x := []float32{0.5, -2, 0.25}, normal(4, 5)
	for output, got := range outputsOf(Merge(nets, weights), x) {
		var want float64
		for i, n := range nets {
			want += float64(weights[i]) * formula(n, x, output)
		}
		if !(math.Abs(float64(got)-want) < 1e-5) {
			t.Errorf("output %d is %v, want %v", output, got, want)
		}
	}
}

func TestFoldingChangesNoOutput(t *testing.T) {
	features := normal(3, 5*7)
	for outputs := 1; outputs <= 3; outputs++ {
		for _, activation := range []Activation{ReLU, Sigmoid} {
			n := example(7, 6, outputs, activation, true)
			folded := n.Folded()
			if (folded.LinearWeights == nil) != (outputs <= 2 && activation == ReLU) {
				t.Errorf("%d outputs of %s: the linear path has %d weights", outputs, activation, len(folded.LinearWeights))
			}
			want := outputsOf(n, features)
			for i, got := range outputsOf(folded, features) {
				if !(math.Abs(float64(got-want[i])) < 1e-5) {
					t.Fatalf("%d outputs of %s: got %v, want %v", outputs, activation, got, want[i])
				}
			}
		}
	}
}

func TestCloneSharesNothing(t *testing.T) {
	for linearPath, parameters := range map[bool]int{false: 26, true: 32} {
		n := example(3, 4, 2, ReLU, linearPath)
		c := n.Clone()
		if !reflect.DeepEqual(c, n) || c.Parameters() != parameters {
			t.Fatalf("the clone is %+v, with %d parameters", c, c.Parameters())
		}
		for _, weights := range [][]float32{c.HiddenWeights, c.HiddenBias, c.OutputWeights, c.LinearWeights, c.OutputBias} {
			clear(weights)
		}
		if !reflect.DeepEqual(n, example(3, 4, 2, ReLU, linearPath)) {
			t.Error("clearing the clone changed the original")
		}
	}
}

func TestRandomizeStartsSmallButNotFlat(t *testing.T) {
	for _, hidden := range []int{32, 2000} {
		n := New(20, hidden, 8, ReLU, false)
		n.Randomize(1)
		var squares float64
		outputs := outputsOf(n, normal(1, 20*n.Inputs))
		for _, y := range outputs {
			squares += float64(y * y)
		}
		size := math.Sqrt(squares / float64(len(outputs)))
		if size < 0.03 || size > 0.15 {
			t.Errorf("%d units give outputs of size %v", hidden, size)
		}
	}
}

func BenchmarkForward(b *testing.B) {
	for _, c := range []struct{ rows, inputs, hidden, outputs int }{
		{24, 90, 64, 2}, {96, 90, 64, 2}, {24, 90, 0, 2}, {1, 250, 128, 24}, {1, 250, 0, 24}, {1, 250, 128, 96}, {1, 100, 160, 10},
	} {
		b.Run(fmt.Sprintf("%+v", c), func(b *testing.B) {
			n := example(c.inputs, c.hidden, c.outputs, ReLU, true)
			dst := make([]float32, c.rows*n.Outputs)
			features := normal(1, c.rows*n.Inputs)
			scratch := make([]float32, n.ScratchLen())
			for b.Loop() {
				n.Forward(dst, features, scratch)
			}
		})
	}
}
