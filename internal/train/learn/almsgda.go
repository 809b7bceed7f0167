package learn

import (
	"cmp"
	"math"

	"github.com/edgerule/edgerule/internal/rule/network"
)

// Constrained is a problem as the augmented Lagrangian sees it: a convex cost Ψ,
// inequalities g(y) ≤ 0 and equalities Ay − b = 0, all scaled to order one.
type Constrained interface {
	// Counts returns the numbers of inequalities and of equalities.
	Counts() (inequalities, equalities int)
	// Cost returns Ψ, and overwrites gradient with ∇Ψ.
	Cost(gradient, y []float64, example int) float64
	// Constraints overwrites values with g(y), then Ay − b.
	Constraints(values, y []float64, example int)
	// AddConstraintGradients adds Σ weights[k]·∇(constraint k) to gradient.
	AddConstraintGradients(gradient, weights, y []float64, example int)
}

// Saddle is the result of ALM-SGDA: the rule, and the last network of the multipliers.
type Saddle struct {
	Result
	// Dual gives the multipliers once its outputs are averaged over an example's
	// rows and multiplied by the dual scale.
	Dual *network.Network
}

// DescendAscend is the paper's Algorithm 1, ALM-SGDA. Each batch makes one descent
// step on the rule and then one ascent step on the multipliers' network at the
// updated rule, both with weight decay and noise. Nothing is projected but the
// decisions that are scored.
func DescendAscend(run Run, config FitConfig, problem Constrained) (Saddle, error) {
	primal, dual, dualStart, err := newPrimalAndDual(run, config, problem)
	if err != nil {
		return Saddle{}, err
	}
	defer primal.Close()
	defer dual.Close()
	inequalities, equalities := problem.Counts()
	g := &descentAscent{
		settings: config.Settings, problem: problem, inequalities: inequalities, primal: primal, dual: dual,
		gradient: make([]float64, primal.width), dualGradient: make([]float64, dual.width),
		values: make([]float64, inequalities+equalities), multipliers: make([]float64, dualStart.Outputs),
		weights: make([]float64, inequalities+equalities),
	}
	result, err := runEpochs(run, config, primal, g.step)
	return Saddle{Result: result, Dual: dualStart}, cmp.Or(err, dual.Weights(dualStart))
}

// newPrimalAndDual starts the rule's learner, and that of the multipliers from a network that gives 0.
func newPrimalAndDual(run Run, config FitConfig, problem Constrained) (primal, dual *batchLearner, dualStart *network.Network, err error) {
	inequalities, equalities := problem.Counts()
	dualStart = network.New(config.Start.Inputs, config.Settings.Dual.Hidden, max(1, inequalities+equalities), network.ReLU, false)
	dualStart.Randomize(run.Branch(1).Seed)
	clear(dualStart.OutputWeights)
	primal, err = newBatchLearner(config, config.Start, run.Seed)
	if err != nil {
		return nil, nil, nil, err
	}
	dual, err = newBatchLearner(config, dualStart, run.Branch(2).Seed)
	if err != nil {
		primal.Close()
		return nil, nil, nil, err
	}
	dual.unbounded = true
	return primal, dual, dualStart, nil
}

// descentAscent holds the two networks of the augmented Lagrangian, equation (3). With the
// penalty ρ and m = max(0, Λ + ρ·g) for an inequality, Λ + ρ·(Ay − b) for an equality:
//
//	∂L/∂y = ∇Ψ + Σ m·∇(constraint)        ∂L/∂Λ = (m − Λ)/ρ
type descentAscent struct {
	settings     Settings
	problem      Constrained
	inequalities int
	primal, dual *batchLearner

	gradient, dualGradient       []float64
	values, multipliers, weights []float64
}

func (g *descentAscent) step(examples []int, at schedulePoint) (loss, violation float64, err error) {
	penalty := g.settings.Dual.Penalty * math.Pow(cmp.Or(g.settings.Dual.PenaltyDecay, 1), float64(at.epoch))
	if err := cmp.Or(g.dual.forward(examples), g.primal.forward(examples)); err != nil {
		return 0, 0, err
	}
	for i, example := range examples {
		y := g.primal.output(i)
		loss += g.problem.Cost(g.gradient, y, example)
		violation += g.setWeights(i, y, example, penalty)
		g.problem.AddConstraintGradients(g.gradient, g.weights, y, example)
		g.primal.setGradient(i, g.gradient)
	}
	if err := g.primal.Step(g.primal.gradients, g.settings.stepSize(g.settings.Rate, at.progress)); err != nil {
		return 0, 0, err
	}
	return loss, violation, g.ascend(examples, at, penalty)
}

func (g *descentAscent) ascend(examples []int, at schedulePoint, penalty float64) error {
	if len(g.values) == 0 {
		return nil
	}
	if err := g.primal.forward(examples); err != nil {
		return err
	}
	share := dualShare(g.dual, g.settings)
	for i, example := range examples {
		g.setWeights(i, g.primal.output(i), example, penalty)
		for row := 0; row < len(g.dualGradient); row += len(g.multipliers) {
			for k, weight := range g.weights {
				// Negated, since the back end descends.
				g.dualGradient[row+k] = share * (g.multipliers[k] - weight) / penalty
			}
		}
		g.dual.setGradient(i, g.dualGradient)
	}
	return g.dual.Step(g.dual.gradients, g.settings.stepSize(g.settings.Dual.Rate, at.progress))
}

// dualShare is what one row's output adds to a multiplier.
func dualShare(dual *batchLearner, settings Settings) float64 {
	return cmp.Or(settings.Dual.Scale, 1) / float64(dual.rowsPerExample)
}

// readMultipliers overwrites dst with the multipliers of the batch's example i.
func readMultipliers(dst []float64, dual *batchLearner, i int, settings Settings) {
	clear(dst)
	outputs := dual.output(i)
	share := dualShare(dual, settings)
	for row := 0; row < len(outputs); row += len(dst) {
		for k := range dst {
			dst[k] += share * outputs[row+k]
		}
	}
}

// setWeights sets the multipliers Λ and the weights m of the batch's example i, and returns its mean violation.
func (g *descentAscent) setWeights(i int, y []float64, example int, penalty float64) (violation float64) {
	readMultipliers(g.multipliers, g.dual, i, g.settings)
	g.problem.Constraints(g.values, y, example)
	for k, value := range g.values {
		g.weights[k] = g.multipliers[k] + penalty*value
		if k < g.inequalities {
			g.weights[k] = max(0, g.weights[k])
			value = max(0, value)
		}
		violation += math.Abs(value)
	}
	return violation / float64(len(g.multipliers))
}
