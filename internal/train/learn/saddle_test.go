package learn_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/edgerule/edgerule/internal/rule/network"
	"github.com/edgerule/edgerule/internal/train/backend/cpu"
	"github.com/edgerule/edgerule/internal/train/learn"
)

// knownSaddle minimises |y − target|²/2 under y₀ + y₁ ≤ 1, y₀ − y₁ ≤ 5 and y₂ = 0.5.
// The first limit binds for some contexts, and the second for none.
type knownSaddle struct{ features []float32 }

const saddleExamples = 256

func newKnownSaddle() knownSaddle {
	random, features := rand.New(rand.NewPCG(1, 2)), make([]float32, 2*saddleExamples)
	for i := range features {
		features[i] = 2*random.Float32() - 1
	}
	return knownSaddle{features}
}

func (s knownSaddle) target(example int) [3]float64 {
	a, b := float64(s.features[2*example]), float64(s.features[2*example+1])
	return [3]float64{1 + a, 0.5 + a, b - 0.5}
}

// multipliers follow from y = target − Σ Λ·∇(constraint).
func (s knownSaddle) multipliers(example int) [3]float64 {
	target := s.target(example)
	return [3]float64{max(0, target[0]+target[1]-1) / 2, 0, target[2] - 0.5}
}

func (knownSaddle) Counts() (inequalities, equalities int) { return 2, 1 }

func (s knownSaddle) Cost(gradient, y []float64, example int) (cost float64) {
	for j, target := range s.target(example) {
		gradient[j] = y[j] - target
		cost += gradient[j] * gradient[j] / 2
	}
	return cost
}

func (knownSaddle) Constraints(values, y []float64, _ int) {
	values[0], values[1], values[2] = y[0]+y[1]-1, y[0]-y[1]-5, y[2]-0.5
}

func (knownSaddle) AddConstraintGradients(gradient, weights, _ []float64, _ int) {
	gradient[0] += weights[0] + weights[1]
	gradient[1] += weights[0] - weights[1]
	gradient[2] += weights[2]
}

func (s knownSaddle) config(t *testing.T, settings learn.Settings) (learn.Run, learn.FitConfig) {
	device := cpu.New()
	data, err := device.Load(s.features, 2)
	if err != nil {
		t.Fatal(err)
	}
	config := learn.FitConfig{Data: data, Rows: 1, Start: settings.NewNetwork(2, 3, 1), Settings: settings}
	for example := range saddleExamples {
		config.Train = append(config.Train, example)
	}
	return learn.NewRun(t.Context(), device, 1, nil), config
}

// mean averages a measure of a network's outputs over the examples.
func (s knownSaddle) mean(n *network.Network, measure func(outputs []float64, example int) float64) (mean float64) {
	outputs := make([]float32, 3*saddleExamples)
	n.Forward(outputs, s.features, make([]float32, n.ScratchLen()))
	for example := range saddleExamples {
		y := outputs[3*example:]
		mean += measure([]float64{float64(y[0]), float64(y[1]), float64(y[2])}, example) / saddleExamples
	}
	return mean
}

func (s knownSaddle) violation(y []float64, example int) float64 {
	values := make([]float64, 3)
	s.Constraints(values, y, example)
	return max(0, values[0]) + max(0, values[1]) + math.Abs(values[2])
}

func (s knownSaddle) decisionError(y []float64, example int) float64 {
	target, multipliers := s.target(example), s.multipliers(example)
	return max(math.Abs(y[0]-target[0]+multipliers[0]), math.Abs(y[1]-target[1]+multipliers[0]), math.Abs(y[2]-0.5))
}

func (s knownSaddle) multiplierError(outputs []float64, example int) (largest float64) {
	for k, want := range s.multipliers(example) {
		largest = max(largest, math.Abs(outputs[k]-want))
	}
	return largest
}

func smallPenalty() learn.Settings {
	return learn.Settings{
		Hidden: 32, Activation: network.ReLU, Epochs: 150, Batch: 32, Rate: 0.01,
		Dual: learn.DualSettings{Hidden: 32, Rate: 0.005, Penalty: 1},
	}
}

func TestTheDualStepRecoversKnownMultipliers(t *testing.T) {
	for name, plain := range map[string]bool{"adam": false, "plain": true} {
		t.Run(name, func(t *testing.T) {
			problem, settings := newKnownSaddle(), smallPenalty()
			settings.Plain = plain
			if plain {
				settings.Rate, settings.Dual.Rate, settings.Epochs = 0.05, 0.05, 400
			}
			train := func() learn.Saddle {
				run, config := problem.config(t, settings)
				saddle, err := learn.DescendAscend(run, config, problem)
				if err != nil {
					t.Fatal(err)
				}
				return saddle
			}
			learnt := train()
			settings.Dual.Rate = 0
			frozen := train()

			multiplierError := problem.mean(learnt.Dual, problem.multiplierError)
			decisionError := problem.mean(learnt.Network, problem.decisionError)
			violation, frozenViolation := problem.mean(learnt.Network, problem.violation), problem.mean(frozen.Network, problem.violation)
			t.Logf("multipliers off by %.4f (frozen %.4f), decisions by %.4f, violation %.4f (frozen %.4f)",
				multiplierError, problem.mean(frozen.Dual, problem.multiplierError), decisionError, violation, frozenViolation)
			if !(multiplierError < 0.04 && decisionError < 0.03 && violation < frozenViolation/30) {
				t.Error("the dual step did not find the saddle point")
			}
		})
	}
}

func TestPrimalDualFindsTheSaddlePoint(t *testing.T) {
	problem, settings := newKnownSaddle(), smallPenalty()
	settings.Epochs = 200
	run, config := problem.config(t, settings)
	result, err := learn.PrimalDual(run, config, problem.features, problem)
	if err != nil {
		t.Fatal(err)
	}
	decisionError := problem.mean(result.Network, problem.decisionError)
	violation := problem.mean(result.Network, problem.violation)
	t.Logf("decisions off by %.4f, violation %.4f", decisionError, violation)
	if !(decisionError < 0.03 && violation < 0.01) {
		t.Error("the double loop did not find the saddle point")
	}
}
