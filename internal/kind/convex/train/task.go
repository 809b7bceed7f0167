package train

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/edgerule/edgerule/internal/rule/network"
	"github.com/edgerule/edgerule/internal/train/learn"
)

// tryTask trains through the projection, from a linear rule that imitates forecast-then-solve.
func (s *trainingSet) tryTask(run learn.Run) (learn.Trial, error) {
	settings := s.settings()
	settings.Rate = 0.01
	settings.Patience = max(10, settings.Epochs/3)
	settings = settings.With(s.problem.Train)
	start := s.fromConstant(settings, run.Seed)
	if s.code.Cost == nil {
		push := math.NaN()
		start = func(examples []int) (*network.Network, error) {
			linear, err := s.imitateForecast(examples, &push)
			return s.newNetwork(settings, len(s.constant), run.Seed, linear), err
		}
	}
	return s.tryDirect(run, settings, start, func(run learn.Run, config learn.FitConfig) (learn.Result, error) {
		return learn.Descend(run, config, s.newScorer(s.frame).projectedLoss)
	})
}

// projectedLoss is the cost of the projected outputs, plus a smoothing: a
// multiple of the squared distance that the projection moved them. In a corner
// of the limits a linear cost has no gradient, and the smoothing draws the outputs
// back to where it has one. It is annealed away.
func (j *scorer) projectedLoss(gradient, outputs []float64, example int, progress float64) (float64, error) {
	cost, err := j.feasibleCost(j.decision(outputs), example)
	if err != nil {
		return 0, err
	}
	floats.Scale(1/j.costScale, floats.MulTo(gradient, j.gradient, j.frame.Scale))
	j.now.Derivative(gradient)
	loss := cost / j.costScale
	smoothing := 0.03 * (1 - progress) * (1 - progress)
	for k, output := range outputs {
		moved := output - (j.y[k]-j.frame.Center[k])/j.frame.Scale[k]
		loss += smoothing * moved * moved / 2
		gradient[k] += smoothing * moved
	}
	return loss, nil
}

// imitateForecast fits a linear rule to the ridge forecast's decisions, each
// pushed down its cost's gradient. The projection takes any such push back, and
// a long one straightens the corners that a linear cost leads to. Where *push is
// NaN it is chosen on validation data.
func (s *trainingSet) imitateForecast(examples []int, push *float64) (*network.Network, error) {
	const mostSolves = 1000
	forecast, err := s.plainForecast(examples)
	if err != nil {
		return nil, err
	}
	examples = evenSample(examples, mostSolves)
	decisions, gradients, err := s.forecastDecisions(forecast, examples)
	if err != nil {
		return nil, err
	}
	pushes := []float64{*push}
	if math.IsNaN(*push) {
		pushes = []float64{0, 1, 3, 10, 30}
	}
	var best *network.Network
	least := math.Inf(1)
	targets := make([]float64, len(decisions))
	for _, length := range pushes {
		floats.AddScaledTo(targets, decisions, -length, gradients)
		linear, err := learn.NewMoments(s.features, s.width(), targets, len(s.constant), examples, nil).Ridge(1e-3)
		if err != nil {
			return nil, err
		}
		costs, err := s.validate(s.projected(linear))
		cost := stat.Mean(costs, nil)
		if err != nil {
			return nil, err
		}
		if best == nil || cost < least {
			best = linear
			least = cost
			*push = length
		}
	}
	return best, nil
}

// forecastDecisions returns, in the frame and by example, a forecast's decisions and the gradients of their expected costs.
func (s *trainingSet) forecastDecisions(forecast rule, examples []int) (decisions, gradients []float64, err error) {
	decide, err := s.decide(forecast)
	if err != nil {
		return nil, nil, err
	}
	n := len(s.constant)
	outcomes := len(s.program.Outcomes)
	j := s.newScorer(s.frame)
	predict := s.predict(forecast)
	decisions = make([]float64, n*len(s.all))
	gradients = make([]float64, n*len(s.all))
	scenarios := max(1, len(forecast.errors)/max(1, outcomes))
	outcome := make([]float64, outcomes)
	for _, example := range examples {
		y, err := decide(example)
		if err != nil {
			return nil, nil, err
		}
		decision := decisions[example*n:][:n]
		gradient := gradients[example*n:][:n]
		prediction := predict(example)
		floats.Div(floats.SubTo(decision, y, s.frame.Center), s.frame.Scale)
		for scenario := range scenarios {
			copy(outcome, prediction)
			if forecast.errors != nil {
				floats.Add(outcome, forecast.errors[scenario*outcomes:][:outcomes])
			}
			j.now.Set(s.inputs[example], outcome)
			cost := j.now.Cost(j.gradient, y)
			if !math.IsNaN(cost - cost) {
				floats.AddScaled(gradient, 1/(s.costScale*float64(scenarios)), j.gradient)
			}
		}
		floats.Mul(gradient, s.frame.Scale)
	}
	return decisions, gradients, nil
}
