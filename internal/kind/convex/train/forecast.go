package train

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/edgerule/edgerule/internal/kind/convex"
	"github.com/edgerule/edgerule/internal/rule/network"
	"github.com/edgerule/edgerule/internal/rule/recipe"
	"github.com/edgerule/edgerule/internal/train/learn"
)

// forecaster fits the outcomes, standardised on the training rows.
type forecaster struct {
	*trainingSet
	recipe  *recipe.Context
	targets []float64
	// penalty is the ridge's, chosen on validation data, and ridge its fit to the training rows.
	penalty float64
	ridge   *network.Network
}

func (s *trainingSet) newForecaster() (*forecaster, error) {
	count := len(s.program.Outcomes)
	f := &forecaster{trainingSet: s, recipe: s.newRecipe(nil, nil), targets: make([]float64, count*len(s.all))}
	column := make([]float64, len(s.all))
	for k := range count {
		for example, outcome := range s.outcomes {
			column[example] = outcome[k]
		}
		center, scale := stat.PopMeanStdDev(column[:len(s.train)], nil)
		scale = positiveOrOne(scale)
		f.recipe.Centers = append(f.recipe.Centers, center)
		f.recipe.Scales = append(f.recipe.Scales, scale)
		for example, value := range column {
			f.targets[example*count+k] = (value - center) / scale
		}
	}
	moments := f.moments(s.train)
	least := math.Inf(1)
	// Without validation data the first stays.
	for _, penalty := range []float64{float64(s.width()) / float64(len(s.train)), 1e-5, 1e-3, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 100} {
		ridge, err := moments.Ridge(penalty)
		if err != nil {
			return nil, err
		}
		miss := f.meanSquaredError(ridge, s.validation)
		if f.ridge == nil || miss < least {
			f.penalty = penalty
			f.ridge = ridge
			least = miss
		}
	}
	return f, nil
}

func (f *forecaster) moments(examples []int) *learn.Moments {
	return learn.NewMoments(f.features, f.width(), f.targets, len(f.program.Outcomes), examples, nil)
}

func (f *forecaster) meanSquaredError(predictor *network.Network, examples []int) float64 {
	predict := f.predict(rule{recipe: f.recipe, predictor: predictor})
	total := 0.0
	for _, example := range examples {
		for k, value := range predict(example) {
			miss := (value - f.outcomes[example][k]) / f.recipe.Scales[k]
			total += miss * miss
		}
	}
	return total / float64(len(examples))
}

// errorGrowth returns how much larger a predictor's errors are on new rows than on those that it was fitted to.
func (f *forecaster) errorGrowth(predictor *network.Network) float64 {
	ratio := math.Sqrt(f.meanSquaredError(predictor, f.validation) / f.meanSquaredError(predictor, f.train))
	if ratio > 1 {
		return min(ratio, 4)
	}
	return 1
}

// solving returns the rule that solves over a predictor's errors on the examples, widened by optimism.
func (f *forecaster) solving(predictor *network.Network, examples []int, errorGrowth float64) rule {
	r := rule{recipe: f.recipe, predictor: predictor, decoder: convex.Solve}
	if !f.program.NeedsScenarios() {
		return r
	}
	const mostValues = 4096 // a quarter of a model file's usual budget
	count := len(f.program.Outcomes)
	predict := f.predict(r)
	misses := make([][]float64, count)
	for _, example := range examples {
		for k, value := range predict(example) {
			misses[k] = append(misses[k], errorGrowth*(f.outcomes[example][k]-value))
		}
	}
	scenarios := min(len(examples), f.program.MaxScenarios(), max(16, mostValues/count))
	r.errors = make([]float64, scenarios*count)
	for k, column := range misses {
		for scenario, miss := range representatives(column, scenarios) {
			r.errors[scenario*count+k] = miss
		}
	}
	return r
}

// representatives returns count of the values, evenly spaced, and moves each to
// the mean of the slice of all values that its rank stands for. A few scenarios
// then have each outcome's whole distribution, and keep how outcomes go together.
func representatives(values []float64, count int) []float64 {
	sorted := slices.Sorted(slices.Values(values))
	order := make([]int, count)
	chosen := make([]float64, count)
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(values[a*len(values)/count], values[b*len(values)/count]) })
	for rank, i := range order {
		chosen[i] = stat.Mean(sorted[rank*len(values)/count:(rank+1)*len(values)/count], nil)
	}
	return chosen
}

func (f *forecaster) ridgeRule(examples []int) (rule, error) {
	ridge, err := f.moments(examples).Ridge(f.penalty)
	if err != nil {
		return rule{}, err
	}
	return f.solving(ridge, examples, f.errorGrowth(f.ridge)), nil
}

// plainForecast returns the ridge's rule for some examples or, without outcomes, the solve alone.
func (s *trainingSet) plainForecast(examples []int) (rule, error) {
	if len(s.program.Outcomes) == 0 {
		return rule{decoder: convex.Solve}, nil
	}
	f, err := s.newForecaster()
	if err != nil {
		return rule{}, err
	}
	return f.ridgeRule(examples)
}

func (s *trainingSet) tryPlainForecast(run learn.Run) (learn.Trial, error) {
	defer run.Advance(1)
	r, err := s.plainForecast(s.train)
	if err != nil {
		return learn.Trial{}, err
	}
	return s.trial(r, nil, func(learn.Run) (rule, error) { return s.plainForecast(s.all) })
}

// tryNetworkForecast starts from the ridge, and stops where the forecast's own error is least.
func (s *trainingSet) tryNetworkForecast(run learn.Run) (learn.Trial, error) {
	f, err := s.newForecaster()
	if err != nil {
		return learn.Trial{}, err
	}
	count := len(s.program.Outcomes)
	settings := s.settings()
	settings.Rate = 0.01
	settings.Decay = 0.3
	settings.FinalDecay = 0.01
	settings.Patience = max(10, settings.Epochs/3)
	settings = settings.With(s.problem.Train)
	loss := func(gradient, outputs []float64, example int, _ float64) (total float64, _ error) {
		for k, output := range outputs {
			var loss float64
			loss, gradient[k] = learn.Huber(output-f.targets[example*count+k], 3)
			total += loss
		}
		return total, nil
	}
	method := func(run learn.Run, config learn.FitConfig) (learn.Result, error) {
		return learn.Descend(run, config, loss)
	}
	unused := make([]float64, count)
	config := learn.FitConfig{
		Start: s.newNetwork(settings, count, run.Seed, f.ridge), Settings: settings, Train: s.train, Validation: s.validation,
		Score: func(outputs []float64, example int) (float64, error) { return loss(unused, outputs, example, 0) },
	}
	result, err := s.fit(run, config, method)
	if err != nil {
		return learn.Trial{}, err
	}
	for i := range result.Curve {
		result.Curve[i].ValidationCost = 0 // it is the forecast's error, not a cost
	}
	errorGrowth := f.errorGrowth(result.Network)
	return s.trial(f.solving(result.Network, s.train, errorGrowth), result.Curve, func(run learn.Run) (rule, error) {
		predictor, err := s.refit(run, config, method, result)
		if err != nil {
			return rule{}, err
		}
		return f.solving(predictor, s.all, errorGrowth), nil
	})
}
