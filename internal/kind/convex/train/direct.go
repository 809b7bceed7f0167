package train

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/internal/kind/convex"
	"github.com/edgerule/edgerule/internal/rule/network"
	"github.com/edgerule/edgerule/internal/train/learn"
)

// settings returns the defaults of the networks, with about the same number of steps for any number of rows.
func (s *trainingSet) settings() learn.Settings {
	const steps = 3000
	batch := max(16, min(256, len(s.train)/16))
	return learn.Settings{
		Hidden: max(32, min(128, 4*len(s.program.Variables))), Activation: network.ReLU, LinearPath: true,
		Epochs: max(3, min(400, steps*batch/len(s.train))), Batch: batch,
		Rate: 0.02, LinearShare: 0.3, Decay: 0.03, FinalDecay: 0.001,
		Dual: learn.DualSettings{Hidden: 32, Rate: 0.002, Penalty: 10},
	}
}

// projected returns the rule whose predictor gives the decision itself.
func (s *trainingSet) projected(predictor *network.Network) rule {
	return rule{recipe: s.newRecipe(s.frame.Center, s.frame.Scale), predictor: predictor, decoder: convex.Project}
}

// fitMethod trains a network, for example by ALM-SGDA.
type fitMethod func(learn.Run, learn.FitConfig) (learn.Result, error)

// fit loads the features onto the device, and runs a method on them.
func (s *trainingSet) fit(run learn.Run, config learn.FitConfig, method fitMethod) (learn.Result, error) {
	data, err := run.Device.Load(s.features, s.width())
	if err != nil {
		return learn.Result{}, err
	}
	defer data.Close()
	config.Data = data
	config.Rows = 1
	return method(run, config)
}

// refit repeats a validated fit on all rows, for the number of epochs that was best.
func (s *trainingSet) refit(run learn.Run, config learn.FitConfig, method fitMethod, first learn.Result) (*network.Network, error) {
	if first.Epochs == 0 {
		return config.Start, nil
	}
	config.Train = s.all
	config.Validation = nil
	config.Settings.StopAfter = first.Epochs
	result, err := s.fit(run, config, method)
	return result.Network, err
}

// tryDirect trains a network that gives the decision. Start returns its first weights for some examples.
func (s *trainingSet) tryDirect(run learn.Run, settings learn.Settings, start func(examples []int) (*network.Network, error), method fitMethod) (learn.Trial, error) {
	j := s.newScorer(s.frame)
	config := learn.FitConfig{
		Settings: settings, Train: s.train, Validation: s.validation,
		Score: func(outputs []float64, example int) (float64, error) {
			return j.feasibleCost(j.decision(outputs), example)
		},
	}
	var err error
	config.Start, err = start(s.train)
	if err != nil {
		return learn.Trial{}, err
	}
	result, err := s.fit(run, config, method)
	if err != nil {
		return learn.Trial{}, err
	}
	return s.trial(s.projected(result.Network), result.Curve, func(run learn.Run) (rule, error) {
		config.Start, err = start(s.all)
		if err != nil {
			return rule{}, err
		}
		predictor, err := s.refit(run, config, method, result)
		return s.projected(predictor), err
	})
}

// newNetwork returns a network of the settings' shape that starts close to a linear fit, or to 0 for nil.
func (s *trainingSet) newNetwork(settings learn.Settings, outputs int, seed uint64, linear *network.Network) *network.Network {
	n := settings.NewNetwork(s.width(), outputs, seed)
	for i := range n.OutputWeights {
		n.OutputWeights[i] *= 0.1
	}
	if linear != nil {
		copy(n.LinearWeights, linear.LinearWeights)
		copy(n.OutputBias, linear.OutputBias)
	}
	return n
}

func (s *trainingSet) fromConstant(settings learn.Settings, seed uint64) func([]int) (*network.Network, error) {
	return func([]int) (*network.Network, error) { return s.newNetwork(settings, len(s.constant), seed, nil), nil }
}

func (s *trainingSet) tryDescentAscent(run learn.Run) (learn.Trial, error) {
	settings := s.settings().With(s.problem.Train)
	return s.tryDirect(run, settings, s.fromConstant(settings, run.Seed), func(run learn.Run, config learn.FitConfig) (learn.Result, error) {
		saddle, err := learn.DescendAscend(run, config, s.newLagrangian())
		return saddle.Result, err
	})
}

func (s *trainingSet) tryPrimalDual(run learn.Run) (learn.Trial, error) {
	settings := s.settings()
	settings.Epochs = max(10, settings.Epochs)
	settings.Rate = 0.01
	settings.Dual.Rate = 0.01
	settings.Dual.Penalty = 1
	settings = settings.With(s.problem.Train)
	return s.tryDirect(run, settings, s.fromConstant(settings, run.Seed), func(run learn.Run, config learn.FitConfig) (learn.Result, error) {
		return learn.PrimalDual(run, config, s.features, s.newLagrangian())
	})
}

// lagrangian is the problem in the frame's coordinates, with gradients of order one.
type lagrangian struct {
	*scorer
	// order lists the limits, inequalities first.
	order        []int
	inequalities int
}

func (s *trainingSet) newLagrangian() *lagrangian {
	l := &lagrangian{scorer: s.newScorer(s.frame)}
	for k := range l.now.Limits() {
		if l.now.IsEquality(k) {
			l.order = append(l.order, k)
		} else {
			l.order = slices.Insert(l.order, l.inequalities, k)
			l.inequalities++
		}
	}
	return l
}

func (l *lagrangian) Counts() (inequalities, equalities int) {
	return l.inequalities, len(l.order) - l.inequalities
}

func (l *lagrangian) Cost(gradient, outputs []float64, example int) float64 {
	cost := l.cost(l.decision(outputs), example)
	floats.Scale(1/l.costScale, floats.MulTo(gradient, l.gradient, l.frame.Scale))
	return cost / l.costScale
}

func (l *lagrangian) Constraints(values, outputs []float64, example int) {
	y := l.decision(outputs)
	now := l.at(example)
	for i, k := range l.order {
		values[i] = now.Limit(k, y, nil, 0) / l.limitScales[k]
	}
}

func (l *lagrangian) AddConstraintGradients(gradient, weights, outputs []float64, example int) {
	y := l.decision(outputs)
	now := l.at(example)
	clear(l.gradient)
	for i, k := range l.order {
		if weights[i] != 0 {
			now.Limit(k, y, l.gradient, weights[i]/l.limitScales[k])
		}
	}
	floats.Add(gradient, floats.MulTo(l.gradient, l.gradient, l.frame.Scale))
}
