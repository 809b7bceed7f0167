package learn_test

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/edgerule/edgerule/internal/rule/network"
	"github.com/edgerule/edgerule/internal/train/learn"
)

func normalFeatures(seed uint64, count int) []float32 {
	random, values := rand.New(rand.NewPCG(seed, 5)), make([]float32, count)
	for i := range values {
		values[i] = float32(random.NormFloat64())
	}
	return values
}

func wideNetwork(inputs, hidden, outputs int, activation network.Activation, linearPath bool) *network.Network {
	n := network.New(inputs, hidden, outputs, activation, linearPath)
	n.Randomize(uint64(hidden))
	for i, w := range normalFeatures(1, len(n.LinearWeights)) {
		n.LinearWeights[i] = w / 100
	}
	copy(n.OutputBias, normalFeatures(2, outputs))
	return n
}

// thinningError is the root mean square of the two networks' difference, over that of wide's variation.
func thinningError(wide, thin *network.Network, features []float32) float64 {
	outputs := func(n *network.Network) []float32 {
		y := make([]float32, len(features)/n.Inputs*n.Outputs)
		n.Forward(y, features, make([]float32, n.ScratchLen()))
		return y
	}
	want, got := outputs(wide), outputs(thin)
	var difference, variation float64
	for i := wide.Outputs; i < len(want); i++ {
		difference += math.Pow(float64(got[i]-want[i]), 2)
		variation += math.Pow(float64(want[i]-want[i-wide.Outputs]), 2) / 2
	}
	return math.Sqrt(difference / variation)
}

func TestThinMatchesOnRowsThatItHasNotSeen(t *testing.T) {
	copies := wideNetwork(12, 20, 3, network.ReLU, true)
	for name, c := range map[string]struct {
		wide         *network.Network
		rows, hidden int
		limit        float64
	}{
		"copies of the same units": {network.Merge([]*network.Network{copies, copies, copies}, []float32{0.5, 0.3, 0.2}), 500, 20, 0.002},
		"fewer rows than inputs":   {wideNetwork(60, 1500, 4, network.Sigmoid, false), 40, 60, 0.15},
		"nearly collinear units":   {wideNetwork(2, 900, 2, network.Sigmoid, true), 3000, 200, 0.003},
		"many ReLU units":          {wideNetwork(5, 600, 2, network.ReLU, false), 3000, 100, 0.08},
		"a linear path alone":      {wideNetwork(10, 300, 2, network.Sigmoid, true), 500, 0, 0.08},
	} {
		t.Run(name, func(t *testing.T) {
			before, features := c.wide.Clone(), normalFeatures(3, c.rows*c.wide.Inputs)
			thin, err := learn.Thin(c.wide, features, c.hidden)
			if err != nil {
				t.Fatal(err)
			}
			missed := thinningError(c.wide, thin, normalFeatures(4, 1000*c.wide.Inputs))
			t.Logf("%d units, error %.4f", thin.Hidden, missed)
			if thin.Hidden > c.hidden || !(missed <= c.limit) {
				t.Errorf("%d units miss by %.4f, want at most %d and %v", thin.Hidden, missed, c.hidden, c.limit)
			}
			if again, _ := learn.Thin(c.wide, features, c.hidden); !reflect.DeepEqual(again, thin) || !reflect.DeepEqual(c.wide, before) {
				t.Error("a second run gives another network, or the wide one has changed")
			}
		})
	}
}

func TestThinTakesConstantAndRepeatedFeatures(t *testing.T) {
	wide, features := wideNetwork(6, 200, 2, network.ReLU, true), normalFeatures(3, 2000*6)
	for row := range slices.Chunk(features, 6) {
		row[0], row[1], row[3] = 0, 2, row[2]
	}
	thin, err := learn.Thin(wide, features, 60)
	if err != nil {
		t.Fatal(err)
	}
	if missed := thinningError(wide, thin, features); !(missed < 0.05) {
		t.Errorf("it misses by %v", missed)
	}
}

func TestThinNamesWhatItCannotUse(t *testing.T) {
	for cause, features := range map[string][]float32{"without training rows": nil, "not finite": {1, float32(math.NaN())}} {
		if _, err := learn.Thin(wideNetwork(2, 9, 1, network.ReLU, false), features, 3); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}

func BenchmarkThin(b *testing.B) {
	wide, features := wideNetwork(100, 6000, 10, network.Sigmoid, false), normalFeatures(3, 40000*100)
	for b.Loop() {
		if _, err := learn.Thin(wide, features, 550); err != nil {
			b.Fatal(err)
		}
	}
}
