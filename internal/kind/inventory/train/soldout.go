package train

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/edgerule/edgerule/internal/train/learn"
	"gonum.org/v1/gonum/stat/distuv"
)

// estimateUndated returns the demand in rows without dates, by entry and item. Where an item sold out or its
// sales are missing, that is drawn from what a linear forecast believes, given that demand was at least the sales.
// Fitting and drawing take turns (stochastic EM), so every method then learns from whole data.
func (s *study) estimateUndated(caps []float32) ([]float64, error) {
	const rounds = 12
	d := s.design
	demand := slices.Clone(s.sales[:s.entries*s.items()])
	traded := slices.DeleteFunc(learn.Indices(s.entries), func(entry int) bool { return !s.hasSales(entry) })
	var hidden []int
	for cell, sold := range demand {
		if (s.soldOut[cell] || !isKnown(sold)) && s.hasSales(cell/s.items()) {
			hidden = append(hidden, cell)
		}
		if !isKnown(sold) {
			demand[cell] = d.centers[cell]
		}
	}
	random := rand.New(rand.NewPCG(s.problem.Train.Seed, 0))
	sample := spread(traded, mostLinearRows)
	forecasts := make([]float64, len(demand))
	for round := 0; round < rounds && hidden != nil; round++ {
		fit, err := newTargets(d, demand, sample).moments(sample).Ridge(float64(d.shape.Inputs) / float64(len(sample)))
		if err != nil {
			return nil, err
		}
		d.predict(forecasts, fit, traded)
		errors := fitSpread(forecasts, demand, traded, s.items(), 0)
		for _, cell := range hidden {
			j := cell % s.items()
			least, bound := 0.0, math.Inf(-1)
			if isKnown(s.sales[cell]) {
				least, bound = s.sales[cell], s.sales[cell]
			}
			if bound == math.Round(bound) {
				bound -= 0.5 // a whole number stands for all that round to it
			}
			drawn := drawAbove(distuv.Normal{Mu: forecasts[cell], Sigma: max(errors.Scales[j], 1e-9)}, bound, random)
			demand[cell] = min(max(least, drawn), float64(caps[j]))
		}
	}
	return demand, nil
}
