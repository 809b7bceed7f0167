package cpu

import (
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/internal/rule/network"
	"github.com/edgerule/edgerule/internal/testkit/allocs"
	"github.com/edgerule/edgerule/internal/train/backend"
)

var (
	adam     = backend.Optimizer{Adam: true, Beta1: 0.5, Beta2: 0.99, Seed: 7}
	everyday = backend.StepSize{Rate: 1e-2, Decay: 0.1, Noise: 1e-2, LinearRate: 3e-3}
)

// awkward shapes leave remainders in vectors, tiles, blocks, groups and chunks.
var awkward = []shape{
	{1, 1, 1, 1, network.ReLU, false},
	{5, 0, 3, 7, network.ReLU, false},
	{48, 0, 9, 33, network.ReLU, true},
	{47, 50, 2, 5, network.Sigmoid, true},
	{7, 13, 67, 131, network.Sigmoid, true},
	{3, 1601, 3, 9, network.ReLU, false},
	{263, 5, 1, 64, network.ReLU, true},
}

func TestForwardFollowsTheFormula(t *testing.T) {
	for _, s := range awkward {
		f := newFixture(s)
		l := f.learner(t, New(), adam)
		for _, count := range []int{s.batch, 1, 0, 2*s.batch + 1, s.batch} {
			rows, outputs := f.drawRows(count), make([]float32, count*s.outputs)
			check(t, l.Forward(outputs, rows))
			wantClose(t, s.String(), widen(outputs), f.outputsAt(flatten(f.start), rows), 1e-5)
		}
	}
}

func TestGradientsMatchFiniteDifferences(t *testing.T) {
	for _, s := range []shape{
		{5, 0, 3, 7, network.ReLU, false},
		{48, 0, 2, 3, network.ReLU, true},
		{4, 50, 3, 5, network.ReLU, false},
		{3, 7, 2, 131, network.Sigmoid, true},
	} {
		f := newFixture(s)
		rows, outputGradients := f.drawRows(s.batch), f.normal(s.batch*s.outputs, 1)
		loss := func(w []float64) float64 { return floats.Dot(f.outputsAt(w, rows), widen(outputGradients)) }
		want := fd.Gradient(nil, loss, flatten(f.start), &fd.Settings{Formula: fd.Central, Step: 1e-6})
		wantClose(t, s.String(), f.gradientAt(t, f.start, rows, outputGradients), want, 2e-5)
	}
}

func TestStepsFollowTheFormulas(t *testing.T) {
	frozen, quiet := everyday, everyday
	frozen.LinearRate, quiet.Noise = 0, 0
	for _, s := range awkward {
		for _, optimizer := range []backend.Optimizer{adam, {Seed: 8}} {
			f := newFixture(s)
			l, n := f.learner(t, New(), optimizer), f.start.Clone()
			reference := textbook{Optimizer: optimizer, mean: make([]float64, n.Parameters()), square: make([]float64, n.Parameters())}
			for i, size := range []backend.StepSize{everyday, frozen, quiet, everyday} {
				rows := f.drawRows(s.batch - i%2*s.batch/2)
				// Large gradients lose least in being read off a step; Adam ignores their scale.
				outputGradients := f.normal(len(rows)*s.outputs, map[bool]float64{true: 1e4, false: 1}[optimizer.Adam])
				want := reference.next(n, f.gradientAt(t, n, rows, outputGradients), size)
				check(t, l.Forward(make([]float32, len(outputGradients)), rows))
				check(t, l.Step(outputGradients, size))
				check(t, l.Weights(n))
				wantClose(t, s.String(), flatten(n), want, 1e-6)
			}
		}
	}
}

// train takes a few steps whose gradients are the outputs, so that every bit of those matters.
func train(t *testing.T, s shape, on backend.Device) []float64 {
	f := newFixture(s)
	l, outputs := f.learner(t, on, adam), make([]float32, s.batch*s.outputs)
	for range 3 {
		check(t, l.Forward(outputs, f.drawRows(s.batch)))
		check(t, l.Step(outputs, everyday))
	}
	return f.weightsOf(t, l)
}

func TestAnyNumberOfCoresGivesTheSameBits(t *testing.T) {
	s := shape{30, 700, 260, 140, network.Sigmoid, true}
	want := train(t, s, device{newTeam(1)})
	for _, cores := range []int{2, 3, 16} {
		shared := device{newTeam(cores)}
		var learners sync.WaitGroup
		for range 2 {
			learners.Go(func() {
				if !slices.Equal(train(t, s, shared), want) {
					t.Errorf("%d cores give other weights than one", cores)
				}
			})
		}
		learners.Wait()
	}
}

func TestJobRunsEachTaskOnceAndSharesNoWorkerNumber(t *testing.T) {
	const cores = 4
	j := newJob(newTeam(cores))
	var seated [cores]atomic.Bool
	for round := range 2000 {
		runs := make([]int, 1+round%9)
		j.run(len(runs), cores*workPerHelper, func(task, worker int) {
			if seated[worker].Swap(true) {
				t.Errorf("two tasks have worker number %d", worker)
			}
			runs[task]++
			if round%4 == 0 {
				runtime.Gosched()
			}
			seated[worker].Store(false)
		})
		if slices.Min(runs) != 1 || slices.Max(runs) != 1 {
			t.Fatalf("tasks ran %v times", runs)
		}
	}
}

func TestStepsAllocateNothing(t *testing.T) {
	f := newFixture(shape{20, 70, 5, 150, network.ReLU, true})
	l := f.learner(t, device{newTeam(1)}, adam)
	rows := f.drawRows(f.batch)
	outputs := make([]float32, f.batch*f.outputs)
	allocations := allocs.Count(func() {
		for _, count := range []int{f.batch, 11} {
			check(t, l.Forward(outputs, rows[:count]))
			check(t, l.Step(outputs, everyday))
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func TestMisuseIsAnError(t *testing.T) {
	f := newFixture(shape{4, 3, 2, 5, network.ReLU, true})
	l, outputs := f.learner(t, New(), adam), make([]float32, 4)
	d, err := New().Load(f.features, f.inputs)
	check(t, err)
	want := func(text string, err error) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("got %v, want an error with %q", err, text)
		}
	}
	_, err = New().Load(f.features, 7)
	want("rows of 7 inputs", err)
	_, err = d.NewLearner(network.New(5, 3, 2, network.ReLU, true), adam)
	want("has 5 inputs", err)
	_, err = d.NewLearner(f.start, backend.Optimizer{Adam: true, Beta2: 1})
	want("below 1", err)
	want("needs a forward pass", l.Step(outputs, everyday))
	want("row 10 ", l.Forward(outputs, []int32{0, 10}))
	want("row -1 ", l.Forward(outputs, []int32{-1}))
	want("do not fit", l.Forward(outputs, []int32{0, 1, 2}))
	check(t, l.Forward(outputs, []int32{0, 9}))
	want("too few", l.Step(outputs[:3], everyday))
	want("another shape", l.Weights(network.New(4, 3, 2, network.ReLU, false)))
}

func BenchmarkForwardAndStep(b *testing.B) {
	for _, s := range []shape{
		{30, 32, 1, 1024, network.ReLU, true},
		{250, 0, 24, 64, network.ReLU, true},
		{250, 32, 24, 32, network.ReLU, true},
		{250, 256, 96, 64, network.ReLU, true},
		{100, 6000, 10, 32, network.Sigmoid, false},
		{100, 6000, 1000, 128, network.Sigmoid, false},
	} {
		b.Run(s.String(), func(b *testing.B) {
			f := newFixture(s)
			l, rows := f.learner(b, New(), adam), f.drawRows(s.batch)
			outputs, gradients := make([]float32, s.batch*s.outputs), f.normal(s.batch*s.outputs, 1)
			for b.Loop() {
				check(b, l.Forward(outputs, rows))
				check(b, l.Step(gradients, backend.StepSize{Rate: 1e-6, LinearRate: 1e-6, Decay: 0.1, Noise: 1e-6}))
			}
		})
	}
}
