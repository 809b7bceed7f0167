//go:build gpu

package cuda

import (
	"cmp"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/edgerule/edgerule/internal/rule/network"
	"github.com/edgerule/edgerule/internal/train/backend"
	"github.com/edgerule/edgerule/internal/train/backend/compare"
	"github.com/edgerule/edgerule/internal/train/backend/cpu"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// open's device is closed with the test, which on the stand-in fails if anything leaked.
func open(t *testing.T) *Device {
	t.Helper()
	device, err := Open()
	must(t, err)
	t.Cleanup(func() { must(t, device.Close()) })
	return device
}

func needStandIn(t *testing.T) {
	t.Helper()
	device := open(t)
	must(t, device.Close())
	if !strings.HasPrefix(device.Name(), "stand-in") {
		t.Skip("needs the stand-in for the driver")
	}
}

func normals(count int) []float32 {
	random := rand.New(rand.NewPCG(5, 6))
	values := make([]float32, count)
	for i := range values {
		values[i] = float32(random.NormFloat64())
	}
	return values
}

func load(t *testing.T, device backend.Device, rows, inputs int) backend.Data {
	t.Helper()
	data, err := device.Load(normals(rows*inputs), inputs)
	must(t, err)
	t.Cleanup(func() { must(t, data.Close()) })
	return data
}

var (
	adam     = backend.Optimizer{Adam: true, Beta1: 0.5, Beta2: 0.99, Seed: 7}
	someStep = backend.StepSize{Rate: 0.01, Decay: 0.1, Noise: 0.001, LinearRate: 0.01}
)

func newLearner(t *testing.T, data backend.Data, start *network.Network) backend.Learner {
	t.Helper()
	learner, err := data.NewLearner(start, adam)
	must(t, err)
	t.Cleanup(func() { must(t, learner.Close()) })
	return learner
}

func TestStepsMatchTheCPU(t *testing.T) {
	device := open(t)
	primal, dual := compare.Newsvendor(6000, 10, 32)
	long := compare.Case{Inputs: 3, Hidden: 200, Outputs: 2, Activation: network.Sigmoid, Batches: []int{8500}}
	for _, c := range append(compare.OddCases(), primal, dual, long) {
		t.Run(c.String(), func(t *testing.T) { must(t, compare.Steps(cpu.New(), device, c)) })
	}
}

func TestRandomShapesMatchTheCPU(t *testing.T) {
	device := open(t)
	random := rand.New(rand.NewPCG(7, 8))
	for range 25 {
		c := compare.Case{
			Inputs: 1 + random.IntN(140), Hidden: random.IntN(140), Outputs: 1 + random.IntN(140),
			Activation: network.Sigmoid, LinearPath: random.IntN(2) == 0,
			Batches: []int{1 + random.IntN(140), 1 + random.IntN(140)},
		}
		t.Run(c.String(), func(t *testing.T) { must(t, compare.Steps(cpu.New(), device, c)) })
	}
}

// train feeds outputs back as gradients, with batches that grow while a step is
// still queued, and two steps on each pass.
func train(data backend.Data) (*network.Network, error) {
	n := network.New(70, 150, 66, network.Sigmoid, true)
	n.Randomize(1)
	learner, err := data.NewLearner(n, backend.Optimizer{Seed: 7})
	if err != nil {
		return nil, err
	}
	for _, batch := range []int{20, 20, 100} {
		rows, outputs := make([]int32, batch), make([]float32, batch*n.Outputs)
		for i := range rows {
			rows[i] = int32(i * 7 % 50)
		}
		err = cmp.Or(err, learner.Forward(outputs, rows), learner.Step(outputs, backend.StepSize{Rate: 1e-4, Noise: 1e-3, LinearRate: 1e-4}))
		clear(outputs)
		err = cmp.Or(err, learner.Step(outputs, someStep))
	}
	return n, cmp.Or(err, learner.Weights(n), learner.Close())
}

func TestQueuedStepsMatchTheCPU(t *testing.T) {
	got, err := train(load(t, open(t), 50, 70))
	must(t, err)
	want, err := train(load(t, cpu.New(), 50, 70))
	must(t, err)
	near := func(a, b float32) bool { return max(a-b, b-a) < 1e-6 }
	if !slices.EqualFunc(got.OutputWeights, want.OutputWeights, near) || !slices.EqualFunc(got.HiddenWeights, want.HiddenWeights, near) {
		t.Error("the weights differ from the CPU's")
	}
}

func TestOrderOfThreadsChangesNoBit(t *testing.T) {
	needStandIn(t)
	data := load(t, open(t), 50, 70)
	forwards, err := train(data)
	must(t, err)
	t.Setenv("STANDIN_BACKWARDS", "1")
	backwards, err := train(data)
	must(t, err)
	if !reflect.DeepEqual(forwards, backwards) {
		t.Error("the weights depend on the order of threads: a barrier is missing")
	}
}

func TestLearnersRunInDifferentGoroutines(t *testing.T) {
	data := load(t, open(t), 50, 70)
	alone, err := train(data)
	must(t, err)
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			if got, err := train(data); err != nil || !reflect.DeepEqual(got, alone) {
				t.Errorf("other weights than when run alone, or an error: %v", err)
			}
		})
	}
	group.Wait()
}

func TestLargeDataArrivesWhole(t *testing.T) {
	const rows = uploadWords/4 + 3
	identity := network.New(1, 0, 1, network.ReLU, true)
	identity.LinearWeights[0] = 1
	got, features := make([]float32, 3), normals(rows)
	must(t, newLearner(t, load(t, open(t), rows, 1), identity).Forward(got, []int32{0, rows - 4, rows - 1}))
	want := []float32{features[0], features[rows-4], features[rows-1]}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
