package train

import (
	"math"
	"slices"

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
	recipe        recipe.Recipe
	shape         recipe.Shape
	decoder       string
	rows          []float32
	means, scales []float32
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
	f.standardise()
	return f, nil
}

func (f *featureSet) of(period int) []float32 {
	size := f.shape.Rows * f.shape.Inputs
	return f.rows[period*size:][:size]
}

func (f *featureSet) standardise() {
	// A feature that hardly moved in training, such as the season in a short history, must not be magnified.
	const leastScale = 0.1
	inputs := f.shape.Inputs
	count := float64(len(f.rows) / f.shape.Inputs)
	sums := make([]float64, inputs)
	squares := make([]float64, inputs)
	for row := range slices.Chunk(f.rows, inputs) {
		for j, value := range row {
			sums[j] += float64(value)
			squares[j] += float64(value) * float64(value)
		}
	}
	for j, sum := range sums {
		f.means = append(f.means, float32(sum/count))
		f.scales = append(f.scales, float32(math.Sqrt(max(squares[j]/count-sum*sum/count/count, leastScale*leastScale))))
	}
	for row := range slices.Chunk(f.rows, inputs) {
		for j := range row {
			row[j] = (row[j] - f.means[j]) / f.scales[j]
		}
	}
}

// absorb returns the network that gives the same outputs from features as the recipe writes them.
func (f *featureSet) absorb(n *network.Network) *network.Network {
	n = n.Clone()
	rescale := func(weights, bias []float32) {
		for at := range weights {
			j := at / len(bias)
			weights[at] /= f.scales[j]
			bias[at%len(bias)] -= weights[at] * f.means[j]
		}
	}
	rescale(n.HiddenWeights, n.HiddenBias)
	rescale(n.LinearWeights, n.OutputBias)
	return n
}

// plain returns the rows as the recipe writes them.
func (f *featureSet) plain() *featureSet {
	plain := *f
	plain.rows = make([]float32, len(f.rows))
	for at, value := range f.rows {
		j := at % f.shape.Inputs
		plain.rows[at] = value*f.scales[j] + f.means[j]
	}
	return &plain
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

// costs returns a network's daily cost in each of the periods.
func (f *featureSet) costs(n *network.Network, periods []int) ([]float64, error) {
	costs := make([]float64, len(periods))
	score := f.newScorer()
	scratch := make([]float32, n.ScratchLen())
	for i, period := range periods {
		var err error
		costs[i], err = score(f.outputs(n, period, scratch), period)
		if err != nil {
			return nil, err
		}
	}
	return costs, nil
}

// score returns a network's mean daily cost over periods.
func (f *featureSet) score(n *network.Network, periods []int) (float64, error) {
	costs, err := f.costs(n, periods)
	return stat.Mean(costs, nil), err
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
	return model.Parts{Problem: f.Problem, Recipe: f.recipe, Predictor: n, Decoder: f.decoder}
}

// fitted returns the rule around a trained network.
func (f *featureSet) fitted(n *network.Network) learn.Fitted {
	fitted := learn.Fitted{Parts: f.parts(f.absorb(n)), Features: f.plain().rows}
	if len(f.folds) > 0 {
		fitted.Score = func(n *network.Network) (float64, error) {
			costs, err := f.replay(f.folds[len(f.folds)-1:], []model.Parts{f.parts(n)})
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
		trial.Costs, err = f.replay(f.folds, rules)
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
