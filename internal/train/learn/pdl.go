package learn

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/edgerule/edgerule/internal/rule/network"
	"github.com/edgerule/edgerule/internal/train/backend/gorgonia"
)

// The outer loop of primal-dual learning. The penalty's schedule is that of the paper's Table 5.
const (
	pdlRounds = 10
	// The penalty grows by penaltyGrowth after a round that leaves more than enoughProgress of the violation.
	penaltyGrowth, enoughProgress = 10, 0.5
	largestPenalty                = 1000
)

// PrimalDualSettings returns the paper's Table 5, with the one hidden layer that a model file holds.
func PrimalDualSettings() Settings {
	return Settings{
		Hidden: 120, Activation: network.Sigmoid, Epochs: 300, Batch: 32, Rate: 1e-4, ConstantRate: true,
		Dual: DualSettings{Hidden: 120, Rate: 1e-4, Penalty: 1},
	}
}

// PrimalDual is primal-dual learning (Park and Van Hentenryck), the double loop
// that ALM-SGDA replaces. Each round trains the rule against fixed multipliers,
// then fits the multipliers' network to their update, then raises the penalty if
// need be. It runs on Gorgonia whatever the device, so it reads the row-major
// features and not config.Data.
func PrimalDual(run Run, config FitConfig, features []float32, problem Constrained) (Result, error) {
	config.Data = gorgonia.Load(features)
	primal, dual, _, err := newPrimalAndDual(run, config, problem)
	if err != nil {
		return Result{}, err
	}
	defer primal.Close()
	defer dual.Close()
	inequalities, equalities := problem.Counts()
	count := inequalities + equalities
	l := &doubleLoop{
		run: run, settings: config.Settings, problem: problem, inequalities: inequalities, primal: primal, dual: dual,
		examples: slices.Clone(config.Train), shuffler: rand.New(rand.NewPCG(run.Seed, 1)),
		roundEpochs: max(1, config.Settings.Epochs/pdlRounds),
		penalty:     config.Settings.Dual.Penalty, violation: math.Inf(1),
		multipliers: make([]float64, len(features)/config.Start.Inputs/config.Rows*count),
		gradient:    make([]float64, primal.width), values: make([]float64, count), weights: make([]float64, count),
	}
	return runEpochs(run, config, primal, l.step)
}

type doubleLoop struct {
	run          Run
	settings     Settings
	problem      Constrained
	inequalities int
	primal, dual *batchLearner
	examples     []int
	shuffler     *rand.Rand

	round, roundEpochs int
	penalty, violation float64
	// multipliers are each example's, as the last round left them.
	multipliers               []float64
	gradient, values, weights []float64
}

func (l *doubleLoop) multipliersOf(example int) []float64 {
	return l.multipliers[example*len(l.values):][:len(l.values)]
}

// step descends on Ψ + Λ·g + ρ/2·|violations|².
func (l *doubleLoop) step(examples []int, at schedulePoint) (loss, violation float64, err error) {
	round := at.epoch / l.roundEpochs
	if round > l.round && len(l.values) > 0 {
		l.round = round
		if err := l.endRound(); err != nil {
			return 0, 0, err
		}
	}
	if err := l.primal.forward(examples); err != nil {
		return 0, 0, err
	}
	for i, example := range examples {
		y := l.primal.output(i)
		loss += l.problem.Cost(l.gradient, y, example)
		l.problem.Constraints(l.values, y, example)
		for k, multiplier := range l.multipliersOf(example) {
			excess := l.positiveIfInequality(k, l.values[k])
			l.weights[k] = multiplier + l.penalty*excess
			violation += math.Abs(excess) / float64(len(l.values))
		}
		l.problem.AddConstraintGradients(l.gradient, l.weights, y, example)
		l.primal.setGradient(i, l.gradient)
	}
	return loss, violation, l.primal.Step(l.primal.gradients, l.settings.stepSize(l.settings.Rate, at.progress))
}

func (l *doubleLoop) positiveIfInequality(k int, value float64) float64 {
	if k < l.inequalities {
		return max(0, value)
	}
	return value
}

func (l *doubleLoop) endRound() error {
	violation, err := l.updateMultipliers()
	if err != nil {
		return err
	}
	if violation > enoughProgress*l.violation {
		l.penalty = max(l.penalty, min(l.penalty*penaltyGrowth, largestPenalty))
	}
	l.violation = violation
	return cmp.Or(l.fitDual(), l.readDual())
}

// updateMultipliers moves each example's multipliers to Λ + ρ·g, and returns the
// largest move over ρ, which counts both violation and slack under a multiplier.
func (l *doubleLoop) updateMultipliers() (violation float64, err error) {
	for batch := range slices.Chunk(l.examples, l.settings.Batch) {
		if err := l.primal.forward(batch); err != nil {
			return 0, err
		}
		for i, example := range batch {
			l.problem.Constraints(l.values, l.primal.output(i), example)
			multipliers := l.multipliersOf(example)
			for k, old := range multipliers {
				multipliers[k] = l.positiveIfInequality(k, old+l.penalty*l.values[k])
				violation = max(violation, math.Abs(multipliers[k]-old)/l.penalty)
			}
		}
	}
	return violation, nil
}

// fitDual is the second inner loop: least squares from the dual network to the updated multipliers.
func (l *doubleLoop) fitDual() error {
	gradient := make([]float64, l.dual.width)
	size := l.settings.stepSize(l.settings.Dual.Rate, 0)
	for epoch := 0; epoch < l.roundEpochs && !l.run.Stopped(); epoch++ {
		l.shuffler.Shuffle(len(l.examples), func(i, j int) { l.examples[i], l.examples[j] = l.examples[j], l.examples[i] })
		for batch := range slices.Chunk(l.examples, l.settings.Batch) {
			if err := l.dual.forward(batch); err != nil {
				return err
			}
			for i, example := range batch {
				readMultipliers(l.weights, l.dual, i, l.settings)
				for j := range gradient {
					k := j % len(l.weights)
					gradient[j] = l.weights[k] - l.multipliersOf(example)[k]
				}
				l.dual.setGradient(i, gradient)
			}
			if err := l.dual.Step(l.dual.gradients, size); err != nil {
				return err
			}
		}
	}
	return nil
}

// readDual takes the next round's multipliers from the dual network.
func (l *doubleLoop) readDual() error {
	for batch := range slices.Chunk(l.examples, l.settings.Batch) {
		if err := l.dual.forward(batch); err != nil {
			return err
		}
		for i, example := range batch {
			multipliers := l.multipliersOf(example)
			readMultipliers(multipliers, l.dual, i, l.settings)
			for k, multiplier := range multipliers {
				multipliers[k] = l.positiveIfInequality(k, multiplier)
			}
		}
	}
	return nil
}
