package train

import (
	"math"
	"slices"

	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/network"
	"github.com/edgerule/edgerule/internal/train/learn"
)

// ensemble is a predictor fitted once for each fold.
type ensemble struct {
	members []*network.Network
	// gain is a linear network: what the exact fit at the root of the members gains by seeing every example.
	gain *network.Network
	// cost is the mean validation score, and curve the mean of the members' curves.
	cost  float64
	curve []model.CurvePoint
	// idle says that training did not improve on its start.
	idle bool
	// final returns the predictor that has learnt from every example.
	final func(learn.Run) (*network.Network, error)
}

// exactEnsemble takes linear fits: one for each fold, and then one of all examples.
func exactEnsemble(fits []*network.Network) *ensemble {
	folds := len(fits) - 1
	weights := append(slices.Repeat([]float32{-1 / float32(folds)}, folds), 1)
	return &ensemble{
		members: fits[:folds], gain: network.Merge(fits, weights),
		final: func(learn.Run) (*network.Network, error) { return fits[folds], nil },
	}
}

// shifted returns the ensemble with offsets added to its outputs.
func (e *ensemble) shifted(offsets []float32) *ensemble {
	shift := func(n *network.Network) *network.Network {
		n = n.Clone()
		for j, offset := range offsets {
			n.OutputBias[j] += offset
		}
		return n
	}
	moved := &ensemble{gain: e.gain, final: func(run learn.Run) (*network.Network, error) {
		n, err := e.final(run)
		if err != nil {
			return nil, err
		}
		return shift(n), nil
	}}
	for _, member := range e.members {
		moved.members = append(moved.members, shift(member))
	}
	return moved
}

// teacher runs one fit, and sets its Score. Several run at once.
type teacher func(learn.Run, learn.FitConfig) (learn.Result, error)

// teach trains each of start's members further, on its own fold.
func (f *forecaster) teach(run learn.Run, start *ensemble, settings learn.Settings, teach teacher) (*ensemble, error) {
	if !f.validates {
		whole, err := f.teachAll(run, start, settings, teach, nil)
		return &ensemble{cost: math.NaN(), curve: whole.Curve, final: func(learn.Run) (*network.Network, error) { return whole.Network, nil }}, err
	}
	data, err := run.Device.Load(f.design.features, f.design.shape.Inputs)
	if err != nil {
		return nil, err
	}
	defer data.Close()
	results, err := learn.Each(run, f.folds, func(run learn.Run, fold int) (learn.Result, error) {
		config := learn.FitConfig{Data: data, Rows: f.design.shape.Rows, Start: withUnits(start.members[fold], settings, run.Seed), Settings: settings}
		config.Train, config.Validation = f.fold(fold)
		return teach(run, config)
	})
	if err != nil {
		return nil, err
	}
	e := &ensemble{gain: start.gain, cost: f.fairCost(results), curve: meanCurve(results)}
	startCost := 0.0
	for fold, result := range results {
		startCost += result.StartCost * f.heldShare(fold)
		e.members = append(e.members, result.Network)
		if result.Epochs == 0 {
			e.members[fold] = start.members[fold] // without units that add nothing
		}
	}
	e.idle = e.cost >= startCost*(1-1e-6)
	e.final = func(run learn.Run) (*network.Network, error) {
		switch {
		case f.folds > 1 || run.Stopped():
			return e.merged(), nil
		case results[0].Epochs == 0:
			return start.final(run)
		}
		settings.StopAfter = results[0].Epochs
		// The same number of epochs can end on a bad step, so the refit must match the member on what that held out.
		whole, err := f.teachAll(run, start, settings, teach, f.held())
		if err == nil && (run.Stopped() || whole.Cost > results[0].Cost) {
			return e.merged(), nil
		}
		return whole.Network, err
	}
	return e, nil
}

// merged returns the members' mean as one wider network.
func (e *ensemble) merged() *network.Network {
	weights := append(slices.Repeat([]float32{1 / float32(len(e.members))}, len(e.members)), 1)
	return network.Merge(append(slices.Clone(e.members), e.gain), weights)
}

func (f *forecaster) teachAll(run learn.Run, start *ensemble, settings learn.Settings, teach teacher, checked []int) (learn.Result, error) {
	first, err := start.final(run.Share(0))
	if err != nil {
		return learn.Result{}, err
	}
	data, err := run.Device.Load(f.design.features, f.design.shape.Inputs)
	if err != nil {
		return learn.Result{}, err
	}
	defer data.Close()
	first = withUnits(first, settings, run.Seed)
	return teach(run, learn.FitConfig{Data: data, Rows: f.design.shape.Rows, Start: first, Settings: settings, Train: f.examples, Validation: checked})
}

// costAt returns a result's validation cost after so many epochs, or at its end.
func costAt(result learn.Result, epochs int) float64 {
	epochs = min(epochs, len(result.Curve))
	if epochs == 0 {
		return result.StartCost
	}
	return float64(result.Curve[epochs-1].ValidationCost)
}

// fairCost scores each fold at the epoch that was best for the others. Its own
// best of many would flatter a network beside a linear fit, which has no such choice.
func (s *study) fairCost(results []learn.Result) (mean float64) {
	if len(results) == 1 {
		return results[0].Cost
	}
	epochs := len(slices.MaxFunc(results, func(a, b learn.Result) int { return len(a.Curve) - len(b.Curve) }).Curve)
	for fold, result := range results {
		best, least := 0, math.Inf(1)
		for epoch := range epochs + 1 {
			others := 0.0
			for k := range results {
				if k != fold {
					others += costAt(results[k], epoch)
				}
			}
			if others < least {
				best, least = epoch, others
			}
		}
		mean += costAt(result, best) * s.heldShare(fold)
	}
	return mean
}

func meanCurve(results []learn.Result) []model.CurvePoint {
	shortest := slices.MinFunc(results, func(a, b learn.Result) int { return len(a.Curve) - len(b.Curve) })
	curve := make([]model.CurvePoint, len(shortest.Curve))
	count := float32(len(results))
	for i := range curve {
		curve[i].Epoch = i + 1
		for _, result := range results {
			curve[i].Loss += result.Curve[i].Loss / count
			curve[i].Violation += result.Curve[i].Violation / count
			curve[i].ValidationCost += result.Curve[i].ValidationCost / count
		}
	}
	return curve
}
