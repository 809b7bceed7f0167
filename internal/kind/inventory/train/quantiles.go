package train

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/edgerule/edgerule/internal/kind/inventory"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/network"
	"github.com/edgerule/edgerule/internal/train/learn"
)

// quantileFit fits the default rule for sales with dates: the quantiles of each period's demand, for the decoder Paths.
type quantileFit struct {
	*study
	// split holds each fold's rows.
	split []learn.Fold
	// linear holds a linear fit for each fold, and then one of all rows. It is nil until it is needed.
	linear      []*network.Network
	correlation float64
}

func (s *study) newQuantileFit() *quantileFit {
	q := &quantileFit{study: s, split: make([]learn.Fold, s.folds)}
	firstHeld := s.held()[0]
	for i, row := range s.periodRows.rows {
		entry := int(row.cell) / s.Items()
		for fold := range q.split {
			if fold == s.foldOf(s.Number(entry)) && (s.folds > 1 || entry >= firstHeld) {
				q.split[fold].Validation = append(q.split[fold].Validation, i)
			} else {
				q.split[fold].Train = append(q.split[fold].Train, i)
			}
		}
	}
	return q
}

// fitLinear fits a ridge forecast of the mean, and adds the quantiles of its held-out errors.
func (q *quantileFit) fitLinear(run learn.Run) error {
	p := q.periodRows
	if q.linear != nil {
		return nil
	}
	if slices.ContainsFunc(q.split, func(fold learn.Fold) bool { return len(fold.Train) == 0 }) {
		// Hardly anything sold, so each forecast stays at the item's own level.
		q.linear = slices.Repeat([]*network.Network{withQuantiles(network.New(p.inputs, 0, 1, network.ReLU, true), nil)}, q.folds+1)
		return nil
	}
	var f folded
	sampled := func(rows []int) *learn.Moments {
		return p.moments(spread(rows, mostLinearRows*len(rows)/len(p.rows)+1))
	}
	for _, fold := range q.split {
		f.held = append(f.held, sampled(fold.Validation))
	}
	for fold := range q.split {
		if q.folds == 1 {
			f.train = append(f.train, sampled(q.split[fold].Train))
		} else {
			f.train = append(f.train, learn.SumMoments(slices.Delete(slices.Clone(f.held), fold, fold+1)...))
		}
	}
	f.train = append(f.train, learn.SumMoments(f.train[0], f.held[0]))
	fits, err := f.ridge(run)
	if err != nil {
		return err
	}
	residuals := make([]float64, len(p.rows))
	var held []int
	for k, fold := range q.split {
		for n, residual := range p.residuals(fits[k], fold.Validation) {
			residuals[fold.Validation[n]] = residual
		}
		held = append(held, fold.Validation...)
	}
	q.correlation = p.correlation(residuals, held, q.Items())
	errors := make([]float64, len(held))
	for n, i := range held {
		errors[n] = residuals[i]
	}
	slices.Sort(errors)
	for _, fit := range fits {
		q.linear = append(q.linear, withQuantiles(fit, errors))
	}
	return nil
}

// withQuantiles returns a linear network whose outputs are a fit's plus the quantiles of its sorted errors.
func withQuantiles(fit *network.Network, errors []float64) *network.Network {
	n := network.New(fit.Inputs, 0, len(inventory.QuantileScores), network.ReLU, true)
	for k, score := range inventory.QuantileScores {
		offset := score
		if len(errors) > 0 {
			offset = stat.Quantile(distuv.UnitNormal.CDF(score), stat.LinInterp, errors, nil)
		}
		n.OutputBias[k] = fit.OutputBias[0] + float32(offset)
		for input, weight := range fit.LinearWeights {
			n.LinearWeights[input*n.Outputs+k] = weight
		}
	}
	return n
}

// correlation returns that between the residuals of any two periods of one forecast.
func (p *periodRows) correlation(residuals []float64, rows []int, items int) float64 {
	const farthest = 3
	var products, pairs, squares, sum float64
	count := 0.0
	for n, i := range rows {
		if n > 0 && (p.rows[i].order != p.rows[rows[n-1]].order || int(p.rows[i].cell-p.rows[rows[n-1]].cell)%items != 0) {
			sum = 0
			count = 0
		}
		residual := max(-farthest, min(farthest, residuals[i]))
		products += sum * residual
		pairs += count
		squares += residual * residual / float64(len(rows))
		sum += residual
		count++
	}
	if pairs == 0 || squares == 0 {
		return 0
	}
	return max(0, min(0.95, products/pairs/squares))
}

// pinball returns a learn.Loss: the mean over the quantiles of what ordering that quantile would cost.
func (p *periodRows) pinball() learn.Loss {
	var shares [len(inventory.QuantileScores)]float64
	for k, score := range inventory.QuantileScores {
		shares[k] = distuv.UnitNormal.CDF(score)
	}
	return func(gradient, y []float64, row int, _ float64) (total float64, _ error) {
		for k, output := range y {
			miss := output - p.targets[row]
			slope := -shares[k]
			if miss > 0 {
				slope++
			}
			gradient[k] = p.weights[row] * slope / float64(len(y))
			total += gradient[k] * miss
		}
		return total, nil
	}
}

func (q *quantileFit) tryLinear(run learn.Run) (learn.Trial, error) {
	defer run.Advance(1)
	if err := q.fitLinear(run); err != nil {
		return learn.Trial{}, err
	}
	return q.trial(q.linear[:q.folds], nil, func(learn.Run) (*network.Network, error) { return q.linear[q.folds], nil })
}

// tryNetworks trains a network on each fold, from its linear fit. Their mean depends little on the seed.
func (q *quantileFit) tryNetworks(run learn.Run) (learn.Trial, error) {
	p := q.periodRows
	if err := q.fitLinear(run); err != nil {
		return learn.Trial{}, err
	}
	if slices.ContainsFunc(q.split, func(fold learn.Fold) bool { return len(fold.Train) == 0 }) {
		return q.tryLinear(run)
	}
	settings := q.quantileSettings()
	everything := []learn.Fold{{Train: learn.Indices(len(p.rows))}}
	if !q.validates {
		results, err := q.descend(run, settings, everything, q.linear[q.folds:])
		if err != nil {
			return learn.Trial{}, err
		}
		return q.trial(nil, results[0].Curve, func(learn.Run) (*network.Network, error) { return results[0].Network, nil })
	}
	results, err := q.descend(run, settings, q.split, q.linear)
	if err != nil {
		return learn.Trial{}, err
	}
	var members []*network.Network
	for _, result := range results {
		members = append(members, result.Network)
	}
	curve := meanCurve(results)
	for i := range curve {
		curve[i].ValidationCost = 0 // it holds the forecast's error, which is no cost
	}
	return q.trial(members, curve, func(run learn.Run) (*network.Network, error) {
		final := members
		// A single fold has not seen the latest periods, so a network that has joins it.
		if q.folds == 1 && !run.Stopped() {
			whole, err := q.descend(run, settings, everything, q.linear[q.folds:])
			if err != nil {
				return nil, err
			}
			final = append(final, whole[0].Network)
		}
		return network.Merge(final, slices.Repeat([]float32{1 / float32(len(final))}, len(final))), nil
	})
}

// quantileSettings sizes the training to the data. Few rows get a wider network, larger steps and more decay.
func (q *quantileFit) quantileSettings() learn.Settings {
	const fewRows, steps, fewestEpochs, mostEpochs = 10_000, 4000, 5, 30
	rows := len(q.periodRows.rows)
	scarcity := fewRows / float64(rows)
	s := learn.Settings{Hidden: 32, Activation: network.ReLU, LinearPath: true, LinearShare: 0.3}
	if rows <= fewRows {
		s.Hidden = 64
	}
	s.Batch = max(32, min(256, rows/64))
	s.Epochs = max(fewestEpochs, min(mostEpochs, steps*s.Batch/rows))
	// A problem that is too large to keep whole has more to teach, so its sample is read up to twice as often.
	s.Epochs = int(float64(s.Epochs) * min(2, 1/math.Sqrt(q.periodRows.share)))
	s.Rate = 0.015 * min(1, math.Pow(scarcity, 0.45))
	s.Decay = 0.15 * math.Sqrt(scarcity)
	return s.With(q.Problem.Train)
}

func (q *quantileFit) descend(run learn.Run, settings learn.Settings, folds []learn.Fold, starts []*network.Network) ([]learn.Result, error) {
	const mostChecked = 8000
	p := q.periodRows
	data, err := run.Device.Load(p.features, p.inputs)
	if err != nil {
		return nil, err
	}
	defer data.Close()
	loss := p.pinball()
	return learn.Each(run, len(folds), func(run learn.Run, k int) (learn.Result, error) {
		unused := make([]float64, len(inventory.QuantileScores))
		return learn.Descend(run, learn.FitConfig{
			Data: data, Rows: 1, Start: withUnits(starts[k], settings, run.Seed), Settings: settings,
			Train: folds[k].Train, Validation: spread(folds[k].Validation, mostChecked),
			Score: func(y []float64, row int) (float64, error) { return loss(unused, y, row, 0) },
		}, loss)
	})
}

// trial validates the folds' members. Only the candidate that is chosen gets its overage tuned.
func (q *quantileFit) trial(members []*network.Network, curve []model.CurvePoint, final func(learn.Run) (*network.Network, error)) (trial learn.Trial, err error) {
	partsFor := func(factor float64) model.Parts {
		return q.parts(q.forecast, inventory.Paths, inventory.PathSettings{Correlation: q.correlation, OverageFactor: factor}.Arrays())
	}
	trial.Curve = curve
	if q.validates {
		trial.Costs, err = q.replayCosts(partsFor(usualOverageFactor), members)
	}
	trial.Finish = func(run learn.Run) (learn.Fitted, error) {
		factor, err := q.tuneOverage(run, partsFor, members, floats.Sum(trial.Costs))
		if err != nil {
			return learn.Fitted{}, err
		}
		fitted := learn.Fitted{Parts: partsFor(factor), Features: q.periodRows.features}
		fitted.Parts.Predictor, err = final(run)
		return fitted, err
	}
	return trial, err
}
