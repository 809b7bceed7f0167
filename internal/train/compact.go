package train

import (
	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/train/learn"
)

const (
	defaultSizeKiB = 128
	// spareBytes leaves room in the header for the compaction's own figures.
	spareBytes = 128
	// A network is not thinned below fewestUnits to meet the default budget. The model is larger instead.
	fewestUnits = 16
)

// compact makes the model, within its size budget: first with float16 weights, then with fewer units.
func compact(fitted learn.Fitted, maxSizeKiB *int, options Options) (*model.Model, error) {
	budget := spec.Or(maxSizeKiB, defaultSizeKiB)<<10 - spareBytes
	parts := fitted.Parts
	wide := fitted.Parts.Predictor
	m, err := model.New(parts)
	if err != nil || budget < 0 || len(m.Bytes()) <= budget {
		return m, err
	}
	parts.HalfPrecision = true
	m, err = model.New(parts)
	if err != nil {
		return nil, err
	}
	excess := len(m.Bytes()) - budget
	if excess > 0 {
		units := unitsWithout(excess, parts)
		switch {
		case maxSizeKiB == nil && units < fewestUnits:
			options.Warnf("the model takes %d KiB: this problem is too large for the usual %d KiB", len(m.Bytes())>>10, defaultSizeKiB)
		case units < 0:
			return nil, spec.Invalid("train.max_size_kib", "is too small for this model, which takes %d KiB before it is thinned", len(m.Bytes())>>10)
		default:
			parts.Predictor, err = learn.Thin(wide, fitted.Features, units)
			if err != nil {
				return nil, err
			}
			m, err = model.New(parts)
			if err != nil {
				return nil, err
			}
		}
	}
	if wide == nil || fitted.Score == nil {
		return m, nil
	}
	return recordCompactionCost(fitted, parts, m, options)
}

// unitsWithout returns how many hidden units are left once excess bytes of float16
// weights are saved. It is negative if dropping them all does not save enough.
func unitsWithout(excess int, parts model.Parts) int {
	n := parts.Predictor
	if n == nil {
		return -1
	}
	if n.LinearWeights == nil {
		excess += 2*n.Inputs*n.Outputs + spareBytes // the refit adds a linear path
	}
	unitBytes := 2*(n.Inputs+n.Outputs) + 4
	return n.Hidden - (excess+unitBytes-1)/unitBytes
}

// recordCompactionCost records how much compaction has changed the validation cost.
func recordCompactionCost(fitted learn.Fitted, parts model.Parts, stored *model.Model, options Options) (*model.Model, error) {
	before, err := fitted.Score(fitted.Parts.Predictor)
	if err != nil {
		return nil, err
	}
	after, err := fitted.Score(stored.Parts().Predictor)
	if err != nil {
		return nil, err
	}
	parts.Provenance.CompactionCost = after - before
	options.Logf("stored %d of %d units as float16, which changes the validation cost by %+.3g %s",
		parts.Predictor.Hidden, fitted.Parts.Predictor.Hidden, after-before, parts.Provenance.CostUnit)
	return model.New(parts)
}
