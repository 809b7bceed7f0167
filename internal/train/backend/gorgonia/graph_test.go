package gorgonia_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/edgerule/edgerule/internal/rule/network"
	"github.com/edgerule/edgerule/internal/train/backend"
	"github.com/edgerule/edgerule/internal/train/backend/cpu"
	"github.com/edgerule/edgerule/internal/train/backend/gorgonia"
)

// Sizes of 1 are where Gorgonia's matrices turn into vectors and scalars.
func TestLearnsAsTheCPUDoes(t *testing.T) {
	for code := range 3 * 2 * 2 * 2 * 2 {
		inputs, outputs, hidden := []int{1, 3}[code&1], []int{1, 2}[code>>1&1], []int{0, 1, 5}[code>>4]
		activation := []network.Activation{network.ReLU, network.Sigmoid}[code>>2&1]
		start := network.New(inputs, hidden, outputs, activation, code>>3&1 == 1)
		start.Randomize(1)
		t.Run(fmt.Sprint(inputs, hidden, outputs, activation, start.LinearWeights != nil), func(t *testing.T) {
			features := normals(8*inputs, 2)
			reference, err := cpu.New().Load(features, inputs)
			if err != nil {
				t.Fatal(err)
			}
			want, got := train(t, reference, start), train(t, gorgonia.Load(features), start)
			for i := range want {
				if !(math.Abs(float64(got[i]-want[i])) < 1e-4) {
					t.Fatalf("output %d is %g, want %g", i, got[i], want[i])
				}
			}
		})
	}
}

func normals(count int, seed uint64) []float32 {
	random, values := rand.New(rand.NewPCG(seed, 0)), make([]float32, count)
	for i := range values {
		values[i] = float32(random.NormFloat64())
	}
	return values
}

// train returns the outputs of every step on batches of changing size.
func train(t *testing.T, data backend.Data, start *network.Network) (all []float32) {
	learner, err := data.NewLearner(start, backend.Optimizer{Adam: true, Beta1: 0.5, Beta2: 0.99})
	if err != nil {
		t.Fatal(err)
	}
	defer learner.Close()
	for step, rows := range [][]int32{{0, 1, 2}, {3}, {4, 5, 6}, {7}, {1, 5, 7}, {2, 3}} {
		outputs := make([]float32, len(rows)*start.Outputs)
		size := backend.StepSize{Rate: 0.05, LinearRate: 0.05, Decay: 0.1}
		if err := cmp.Or(learner.Forward(outputs, rows), learner.Step(normals(len(outputs), uint64(step)), size)); err != nil {
			t.Fatal(err)
		}
		all = append(all, outputs...)
	}
	return all
}
