package compare

import (
	"math"
	"strings"
	"testing"

	"github.com/edgerule/edgerule/internal/rule/network"
	"github.com/edgerule/edgerule/internal/train/backend"
	"github.com/edgerule/edgerule/internal/train/backend/cpu"
)

// faulty is the CPU with one thing wrong. It is its own Data and Learner.
type faulty struct {
	backend.Data
	backend.Learner
	optimizer func(*backend.Optimizer)
	size      func(*backend.StepSize)
	outputs   func([]float32)
	weights   func(*network.Network)
}

func apply[T any](fault func(T), value T) {
	if fault != nil {
		fault(value)
	}
}

func (faulty) Close() error { return nil }

func (f faulty) Load(features []float32, inputs int) (_ backend.Data, err error) {
	f.Data, err = cpu.New().Load(features, inputs)
	return f, err
}

func (f faulty) NewLearner(start *network.Network, optimizer backend.Optimizer) (_ backend.Learner, err error) {
	apply(f.optimizer, &optimizer)
	f.Learner, err = f.Data.NewLearner(start, optimizer)
	return f, err
}

func (f faulty) Forward(outputs []float32, rows []int32) error {
	defer apply(f.outputs, outputs)
	return f.Learner.Forward(outputs, rows)
}

func (f faulty) Step(gradients []float32, size backend.StepSize) error {
	apply(f.size, &size)
	return f.Learner.Step(gradients, size)
}

func (f faulty) Weights(dst *network.Network) error {
	defer apply(f.weights, dst)
	return f.Learner.Weights(dst)
}

func TestStepsNoticesEachFault(t *testing.T) {
	smooth := Case{Inputs: 9, Hidden: 70, Outputs: 5, Activation: network.Sigmoid, LinearPath: true, Batches: []int{8, 5, 8}}
	kinked := smooth
	kinked.Activation, kinked.Adam = network.ReLU, true
	for _, c := range []Case{smooth, kinked} {
		if err := Steps(cpu.New(), faulty{}, c); err != nil {
			t.Fatalf("%v without a fault: %v", c, err)
		}
	}
	for name, test := range map[string]struct {
		c      Case
		device faulty
	}{
		"other noise":       {kinked, faulty{optimizer: func(o *backend.Optimizer) { o.Seed++ }}},
		"other momentum":    {kinked, faulty{optimizer: func(o *backend.Optimizer) { o.Beta1 = 0.55 }}},
		"no decay":          {kinked, faulty{size: func(s *backend.StepSize) { s.Decay = 0 }}},
		"rate 1 % off":      {smooth, faulty{size: func(s *backend.StepSize) { s.Rate *= 1.01 }}},
		"path never frozen": {smooth, faulty{size: func(s *backend.StepSize) { s.LinearRate = 0.003 }}},
		"one output":        {kinked, faulty{outputs: func(y []float32) { y[len(y)-1] += 0.01 }}},
		"one weight":        {smooth, faulty{weights: func(n *network.Network) { n.HiddenWeights[69] += 1e-5 }}},
		"one NaN":           {kinked, faulty{weights: func(n *network.Network) { n.HiddenBias[0] = float32(math.NaN()) }}},
	} {
		if Steps(cpu.New(), test.device, test.c) == nil {
			t.Errorf("%s went unnoticed", name)
		}
	}
}

func TestReportFailsOnAMismatchAndTimesNothing(t *testing.T) {
	var out strings.Builder
	err := Report(t.Context(), &out, cpu.New(), faulty{size: func(s *backend.StepSize) { s.Noise = 0 }}, 2)
	if err == nil || !strings.Contains(out.String(), "FAIL") || strings.Contains(out.String(), "items") {
		t.Errorf("got %v after\n%s", err, &out)
	}
}
