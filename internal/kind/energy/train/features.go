package train

import (
	"gonum.org/v1/gonum/stat"

	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/network"
	"github.com/edgerule/edgerule/internal/rule/recipe"
	"github.com/edgerule/edgerule/internal/train/backend"
	"github.com/edgerule/edgerule/internal/train/learn"
)

// featureSet is a recipe's rows for every period, standardised for training.
type featureSet struct {
	*periods
	recipe  recipe.Recipe
	shape   recipe.Shape
	decoder string
	rows    []float32
	scaler
	// newScorer returns a function, for one goroutine, that gives the daily cost of a period's outputs.
	newScorer func() scorer
}

type scorer = func(outputs []float64, period int) (float64, error)

func (p *periods) read(r recipe.Recipe, decoder string, newScorer func() scorer) (*featureSet, error) {
	f := &featureSet{periods: p, recipe: r, shape: r.Shape(), decoder: decoder, newScorer: newScorer}
	f.rows = make([]float32, len(p.all)*f.shape.Rows*f.shape.Inputs)
	reader := r.NewReader()
	for i, period := range p.all {
		if _, err := reader.Read(f.of(i), p.input(period)); err != nil {
			return nil, err
		}
	}
	f.scaler = standardise(f.rows, f.shape.Inputs)
	return f, nil
}

func (f *featureSet) of(period int) []float32 {
	size := f.shape.Rows * f.shape.Inputs
	return f.rows[period*size:][:size]
}

// outputs returns a network's outputs for a period.
func (f *featureSet) outputs(n *network.Network, period int, scratch []float32) []float64 {
	narrow := make([]float32, f.shape.Rows*f.shape.Outputs)
	n.Forward(narrow, f.of(period), scratch)
	wide := make([]float64, len(narrow))
	for i, value := range narrow {
		wide[i] = float64(value)
	}
	return wide
}

// score returns a network's mean daily cost over periods, each planned from the starting charge. It steers a fit, and chooses no candidate.
func (f *featureSet) score(n *network.Network, periods []int) (float64, error) {
	total := 0.0
	score := f.newScorer()
	scratch := make([]float32, n.ScratchLen())
	for _, period := range periods {
		cost, err := score(f.outputs(n, period, scratch), period)
		if err != nil {
			return 0, err
		}
		total += cost
	}
	return total / float64(len(periods)), nil
}

// withData runs work with the rows on the run's device.
func withData[T any](run learn.Run, f *featureSet, work func(backend.Data) (T, error)) (T, error) {
	data, err := run.Device.Load(f.rows, f.shape.Inputs)
	if err != nil {
		var none T
		return none, err
	}
	defer data.Close()
	return work(data)
}

// parts returns the rule around a network that takes the features as the recipe writes them.
func (f *featureSet) parts(n *network.Network) model.Parts {
	return model.Parts{Problem: f.Problem, Recipe: f.recipe, Predictor: n.Folded(), Decoder: f.decoder}
}

// fitted returns the rule around a trained network.
func (f *featureSet) fitted(n *network.Network) learn.Fitted {
	fitted := learn.Fitted{Parts: f.parts(f.absorb(n)), Features: f.restore(f.rows)}
	if len(f.folds) > 0 {
		fitted.Score = func(n *network.Network) (float64, error) {
			costs, err := f.replay(f.folds[len(f.folds)-1:], f.parts(n))
			return stat.Mean(costs, nil), err
		}
	}
	return fitted
}

// fitter makes a network from the periods in train. Index is the fold's, or one past the last for the final fit.
type fitter func(run learn.Run, data backend.Data, index int, train []int) (learn.Result, error)

// try validates a fitter on each fold, and finishes by fitting on all periods.
func (f *featureSet) try(run learn.Run, fit fitter) (learn.Trial, error) {
	return withData(run, f, func(data backend.Data) (learn.Trial, error) {
		results, err := learn.Each(run, len(f.folds), func(run learn.Run, i int) (learn.Result, error) {
			return fit(run, data, i, f.folds[i].Train)
		})
		trial := learn.Trial{Finish: func(run learn.Run) (learn.Fitted, error) { return f.finish(run, fit, results) }}
		if err != nil || len(results) == 0 {
			return trial, err
		}
		var rules []model.Parts
		for _, result := range results {
			rules = append(rules, f.parts(f.absorb(result.Network)))
		}
		trial.Costs, err = f.replay(f.folds, rules...)
		trial.Curve = results[len(results)-1].Curve
		return trial, err
	})
}

// finish fits on all periods. If that is cut short, the last fold's network stands.
func (f *featureSet) finish(run learn.Run, fit fitter, folds []learn.Result) (learn.Fitted, error) {
	result, err := withData(run, f, func(data backend.Data) (learn.Result, error) {
		return fit(run, data, len(f.folds), learn.Indices(len(f.all)))
	})
	if err != nil {
		return learn.Fitted{}, err
	}
	if run.Stopped() && len(folds) > 0 {
		result = folds[len(folds)-1]
	}
	return f.fitted(result.Network), nil
}
