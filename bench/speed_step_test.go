//go:build bench

package bench

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/internal/rule/kernel"
	"github.com/edgerule/edgerule/internal/rule/network"
	"github.com/edgerule/edgerule/internal/train/backend/cpu"
	"github.com/edgerule/edgerule/internal/train/learn"
)

// The paper's newsvendor networks, as peers/torch_step.py has them.
const (
	stepFeatures  = 100
	stepUnits     = 6000
	stepResources = 3
	stepThreads   = 2
)

func TestStepSpeedBesidePyTorch(t *testing.T) {
	const rounds = 5 // the two take turns, so that a busy moment does not fall on one alone
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(stepThreads))
	level, _ := kernel.Level()
	for _, c := range []struct {
		items, batch           int
		leastRatio, leastShare float64
	}{{10, 32, 3, 0.3}, {1000, 128, 1.2, 0.5}} {
		var peerTimes, ownTimes []time.Duration
		peak := 0.0
		for range rounds {
			peerTimes = append(peerTimes, PeerTime(t, "torch_step.py", c.items, c.batch))
			ownTimes = append(ownTimes, ownStepTime(t, c.items, c.batch))
			peak = max(peak, peakOperationsPerSecond())
		}
		// Other work on the machine only adds time, so the fastest rounds are the steadiest.
		peer := slices.Min(peerTimes)
		own := slices.Min(ownTimes)
		atPeak := stepOperations(c.items, c.batch) / peak
		ratio := peer.Seconds() / own.Seconds()
		t.Logf("%d items, batch %d: edgerule %v (%.0f%% of peak), PyTorch %v (%.0f%%): %.2f times; peak %.0f GFLOP/s with %s on %d threads",
			c.items, c.batch, own.Round(time.Microsecond), 100*atPeak/own.Seconds(), peer.Round(time.Microsecond), 100*atPeak/peer.Seconds(),
			ratio, peak/1e9, level, stepThreads)
		if ratio < c.leastRatio {
			t.Errorf("want at least %v times PyTorch's speed", c.leastRatio)
		}
		if atPeak/own.Seconds() < c.leastShare {
			t.Errorf("want at least %.0f%% of the peak", 100*c.leastShare)
		}
	}
}

func medianTime(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

// stepOperations counts the matrix products alone: two passes of the rule, one of the multipliers, and a backward pass of each.
func stepOperations(items, batch int) float64 {
	forward := func(outputs int) int { return stepFeatures + outputs }
	backward := func(outputs int) int { return stepFeatures + 2*outputs }
	return 2 * float64(batch*stepUnits) * float64(2*forward(items)+backward(items)+forward(stepResources)+backward(stepResources))
}

// peakOperationsPerSecond is the best rate of multiply-adds on registers alone, on all the threads at once.
func peakOperationsPerSecond() (peak float64) {
	for range 20 {
		var threads sync.WaitGroup
		var operations [stepThreads]float64
		began := time.Now()
		for i := range operations {
			threads.Go(func() { operations[i] = float64(kernel.Saturate(5_000_000)) })
		}
		threads.Wait()
		peak = max(peak, floats.Sum(operations[:])/time.Since(began).Seconds())
	}
	return peak
}

// ownStepTime is the median step of the trainer's own loop, costs and constraints included.
func ownStepTime(t *testing.T, items, batch int) time.Duration {
	const warmUp, timed = 10, 50
	problem, contexts := newStepProblem(items, batch)
	data, err := cpu.New().Load(contexts, stepFeatures)
	if err != nil {
		t.Fatal(err)
	}
	settings := learn.Settings{
		Hidden: stepUnits, Activation: network.Sigmoid, Epochs: warmUp + timed + 1, Batch: batch, ConstantRate: true,
		Rate: 1e-5, Decay: 1e-2, Noise: 3e-5, Dual: learn.DualSettings{Hidden: stepUnits, Rate: 5e-5, Penalty: 1000},
	}
	lesson := learn.FitConfig{Data: data, Rows: 1, Start: settings.NewNetwork(stepFeatures, items, 1), Settings: settings, Train: rand.Perm(batch)}
	// An epoch is one batch, so progress is reported after each step.
	var times []time.Duration
	last := time.Now()
	run := learn.NewRun(t.Context(), nil, 1, func(float64) {
		times, last = append(times, time.Since(last)), time.Now()
	})
	if _, err := learn.DescendAscend(run, lesson, problem); err != nil {
		t.Fatal(err)
	}
	return medianTime(times[warmUp:][:timed])
}

// stepProblem is the peer script's made-up newsvendor.
type stepProblem struct {
	demands, usage [][]float64 // for each example, and each resource
}

func newStepProblem(items, batch int) (p stepProblem, contexts []float32) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(rows int, value func() float64) [][]float64 {
		matrix := make([][]float64, rows)
		for i := range matrix {
			for range items {
				matrix[i] = append(matrix[i], value())
			}
		}
		return matrix
	}
	for range batch * stepFeatures {
		contexts = append(contexts, float32(random.NormFloat64()))
	}
	return stepProblem{draw(batch, func() float64 { return 10 + random.NormFloat64() }), draw(stepResources, random.Float64)}, contexts
}

func (stepProblem) Counts() (inequalities, equalities int) { return stepResources, 0 }

func (p stepProblem) Cost(gradient, orders []float64, example int) (cost float64) {
	const shortageCost, holdingCost = 15, 5
	share := 1 / float64(len(orders))
	for item, order := range orders {
		excess, price := order-p.demands[example][item], float64(holdingCost)
		if excess < 0 {
			price = shortageCost
		}
		gradient[item] = 2 * share * price * price * excess
		cost += gradient[item] * excess / 2
	}
	return cost
}

func (p stepProblem) Constraints(values, orders []float64, _ int) {
	for resource, usage := range p.usage {
		values[resource] = floats.Dot(usage, orders) - 4*float64(len(orders))
	}
}

func (p stepProblem) AddConstraintGradients(gradient, weights, _ []float64, _ int) {
	for resource, usage := range p.usage {
		floats.AddScaled(gradient, weights[resource], usage)
	}
}
