package train

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/edgerule/edgerule/internal/kind/inventory/sales"
	"github.com/edgerule/edgerule/internal/train/learn"
)

// estimateUndated returns the demand in rows without dates, by entry and item. Where an item sold out or its
// sales are missing, that is drawn from what a linear forecast believes, given that demand was at least the sales.
// Fitting and drawing take turns (stochastic EM), so every method then learns from whole data.
func (s *study) estimateUndated(caps []float32) ([]float64, error) {
	const rounds = 12
	d := s.design
	demand := slices.Clone(s.Sales[:s.entries*s.Items()])
	traded := slices.DeleteFunc(learn.Indices(s.entries), func(entry int) bool { return !s.HasSales(entry) })
	var hidden []int
	for cell, sold := range demand {
		if (s.SoldOut[cell] || !sales.IsKnown(sold)) && s.HasSales(cell/s.Items()) {
			hidden = append(hidden, cell)
		}
		if !sales.IsKnown(sold) {
			demand[cell] = d.centers[cell]
		}
	}
	random := rand.New(rand.NewPCG(s.Problem.Train.Seed, 0))
	sample := spread(traded, mostLinearRows)
	byEntry := slices.Collect(slices.Chunk(demand, s.Items()))
	forecasts := make([]float64, len(demand))
	for round := 0; round < rounds && hidden != nil; round++ {
		fit, err := newTargets(d, byEntry, sample).moments(sample).Ridge(float64(d.shape.Inputs) / float64(len(sample)))
		if err != nil {
			return nil, err
		}
		d.predict(forecasts, fit, traded)
		errors := fitSpread(forecasts, byEntry, traded, s.Items(), 0)
		for _, cell := range hidden {
			j := cell % s.Items()
			least, bound := 0.0, math.Inf(-1)
			if sales.IsKnown(s.Sales[cell]) {
				least, bound = s.Sales[cell], s.Sales[cell]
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
