package train

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/edgerule/edgerule/internal/kind/inventory"
	"github.com/edgerule/edgerule/internal/rule/network"
	"github.com/edgerule/edgerule/internal/train/learn"
)

// forecaster fits one design's forecasts, each once: the later methods start from the best of them.
type forecaster struct {
	*study
	targets *targets
	moments folded
	done    map[string]*forecast
}

// forecast is a forecast of demand with its errors on what was held out, and the cost of solving over those.
type forecast struct {
	*ensemble
	errors *inventory.Errors
	cost   float64
}

// The forecasts, the quickest first.
const (
	ridgeForecast   = "ridge"
	lassoForecast   = "lasso"
	networkForecast = "network"
)

// forecasts leaves the network out where nothing is held out, since its scenarios would be too narrow.
func (f *forecaster) forecasts() []string {
	if !f.validates {
		return []string{ridgeForecast, lassoForecast}
	}
	return []string{ridgeForecast, lassoForecast, networkForecast}
}

func (f *forecaster) try(name string) func(learn.Run) (learn.Trial, error) {
	return func(run learn.Run) (learn.Trial, error) {
		fit, err := f.fit(run, name)
		if err != nil {
			return learn.Trial{}, err
		}
		return f.trial(fit.ensemble, fit.cost, fit.errors)
	}
}

func (f *forecaster) trial(e *ensemble, cost float64, errors *inventory.Errors) (learn.Trial, error) {
	trial := learn.Trial{Curve: e.curve, Finish: func(run learn.Run) (learn.Fitted, error) {
		predictor, err := e.final(run)
		return f.fitted(predictor, errors), err
	}}
	if !f.validates {
		return trial, nil
	}
	if f.Dated() {
		var err error
		trial.Costs, err = f.replayCosts(f.designParts(errors), e.members)
		return trial, err
	}
	costs, err := f.heldCosts(f.heldPredictions(e), errors)
	// The members stopped at their own best epochs, which flatters them. Cost is the fair mean.
	floats.AddConst(cost-stat.Mean(costs, nil), costs)
	trial.Costs = costs
	return trial, err
}

// heldPredictions returns, by entry and item, what each member predicts for the examples that it has not seen.
func (f *forecaster) heldPredictions(e *ensemble) []float64 {
	predictions := make([]float64, f.cells())
	for fold, member := range e.members {
		f.design.predict(predictions, member, f.blocks[f.heldBlock(fold)])
	}
	return predictions
}

// best returns the cheapest of the named forecasts.
func (f *forecaster) best(run learn.Run, names ...string) (best *forecast, err error) {
	for _, name := range names {
		fit, err := f.fit(run.Share(0), name)
		if err != nil {
			return nil, err
		}
		if best == nil || fit.cost < best.cost {
			best = fit
		}
	}
	return best, nil
}

func (f *forecaster) fit(run learn.Run, name string) (fit *forecast, err error) {
	if f.done[name] != nil {
		return f.done[name], nil
	}
	if f.targets == nil {
		f.targets = newTargets(f.design, f.demand, f.examples)
		f.moments, err = f.foldMoments(run, f.targets)
		if err != nil {
			return nil, err
		}
	}
	fit = &forecast{}
	if name == networkForecast {
		fit.ensemble, err = f.fitNetwork(run)
	} else {
		fit.ensemble, err = f.fitLinear(run, name)
	}
	if err != nil {
		return nil, err
	}
	f.done[name] = fit
	return fit, f.addErrors(fit)
}

func (f *forecaster) fitLinear(run learn.Run, name string) (*ensemble, error) {
	defer run.Advance(1)
	method := f.moments.ridge
	if name == lassoForecast {
		method = f.moments.lasso
	}
	fits, err := method(run)
	if err != nil {
		return nil, err
	}
	return exactEnsemble(fits), nil
}

// addErrors takes the scenarios from the held-out errors. Whether they grow with the forecast is settled by the orders' cost.
func (f *forecaster) addErrors(fit *forecast) error {
	predictions := f.heldPredictions(fit.ensemble)
	powers := []float64{0, 0.5, 1}
	if f.Dated() {
		powers = []float64{1} // twice the sales must give twice the order
	}
	for _, power := range powers {
		errors := fitErrors(predictions, f.demand, f.held(), f.Items(), power)
		cost, err := f.validate(predictions, errors)
		if err != nil {
			return err
		}
		if fit.errors == nil || cost < fit.cost {
			fit.errors, fit.cost = errors, cost
		}
	}
	return nil
}

// fitNetwork adds hidden units to the better linear forecast, and trains both on a robust error.
func (f *forecaster) fitNetwork(run learn.Run) (*ensemble, error) {
	start, err := f.best(run, ridgeForecast, lassoForecast)
	if err != nil {
		return nil, err
	}
	loss := f.targets.loss
	e, err := f.teach(run, start.ensemble, f.settings(forecastSettings), func(run learn.Run, config learn.FitConfig) (learn.Result, error) {
		unused := make([]float64, f.Items())
		config.Score = func(y []float64, example int) (float64, error) { return loss(unused, y, example, 0) }
		return learn.Descend(run, config, loss)
	})
	if err != nil {
		return nil, err
	}
	if e.idle {
		return start.ensemble, nil
	}
	for i := range e.curve {
		e.curve[i].ValidationCost = 0 // it holds the forecast's error, which is no cost
	}
	return e, nil
}

// withUnits returns a copy of start that is shaped as the settings say, and predicts as start does if that is linear.
func withUnits(start *network.Network, settings learn.Settings, seed uint64) *network.Network {
	if start.Hidden > 0 {
		return start.Clone()
	}
	settings.LinearPath = settings.LinearPath || start.LinearWeights != nil
	n := settings.NewNetwork(start.Inputs, start.Outputs, seed)
	clear(n.OutputWeights)
	copy(n.LinearWeights, start.LinearWeights)
	copy(n.OutputBias, start.OutputBias)
	return n
}
