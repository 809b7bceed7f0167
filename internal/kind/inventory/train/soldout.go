package train

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/edgerule/edgerule/internal/kind/inventory"
	"github.com/edgerule/edgerule/internal/train/contexts"
)

// dailyDemand returns the training entries' demand by entry and item. Where an
// item sold out or its sales are missing, that is drawn from what a forecast
// believes, given that demand was at least the sales. Fitting and drawing take
// turns (stochastic EM), so every method then learns from whole data.
func (s *study) dailyDemand(asked *requests, caps []float32) ([]float64, error) {
	daily := slices.Clone(s.sales[:s.entries*s.items()])
	var traded, hidden []int
	for entry := range s.entries {
		if !s.hasSales(entry) {
			continue
		}
		traded = append(traded, entry)
		for j := range s.items() {
			if cell := entry*s.items() + j; s.soldOut[cell] || !isKnown(daily[cell]) {
				hidden = append(hidden, cell)
			}
		}
	}
	if hidden == nil {
		return daily, nil
	}
	d, err := s.dailyDesign(asked)
	if err != nil {
		return nil, err
	}
	for _, cell := range hidden {
		if !isKnown(daily[cell]) {
			daily[cell] = d.centers[cell]
		}
	}
	return daily, s.impute(d, daily, traded, hidden, caps)
}

// dailyDesign returns a design that predicts one day from those just before it.
func (s *study) dailyDesign(asked *requests) (*design, error) {
	own, dated := s.designs[0].recipe.(*inventory.Demand)
	if !dated || own.ReviewDays == 1 && (own.LeadDays == 0 || !s.catalog.HoldsStock()) {
		return s.designs[0], nil
	}
	oneDay := *own
	oneDay.ReviewDays, oneDay.CarriesOver = 1, make([]byte, s.items())
	return newDesign(&oneDay, asked, s.entries, &contexts.Tally{})
}

func (s *study) impute(d *design, daily []float64, traded, hidden []int, caps []float32) error {
	const rounds, mostRows = 12, 40_000
	random := rand.New(rand.NewPCG(s.problem.Train.Seed, 0))
	sample := slices.Clone(traded)
	random.Shuffle(len(sample), func(a, b int) { sample[a], sample[b] = sample[b], sample[a] })
	sample = sample[:min(len(sample), max(fewestExamples, mostRows/d.shape.Rows))]
	forecasts := make([]float64, len(daily))
	power := 0.0
	if s.dated() {
		power = 0.5 // as counts of customers have
	}
	for range rounds {
		rows := float64(len(sample) * d.shape.Rows)
		fit, err := newTargets(d, daily, sample).moments(sample).Ridge(float64(d.shape.Inputs) / rows)
		if err != nil {
			return err
		}
		d.predict(forecasts, fit, traded)
		errors := fitSpread(forecasts, daily, traded, s.items(), power)
		for _, cell := range hidden {
			j, least := cell%s.items(), 0.0
			spread, _ := errors.Spread(j, forecasts[cell])
			bound := math.Inf(-1)
			if isKnown(s.sales[cell]) {
				least, bound = s.sales[cell], s.sales[cell]
			}
			if bound == math.Round(bound) {
				bound -= 0.5 // a whole number stands for all that round to it
			}
			daily[cell] = least
			if spread > 0 {
				above := max(1e-9, distuv.UnitNormal.Survival((bound-forecasts[cell])/spread))
				daily[cell] = max(least, forecasts[cell]-spread*distuv.UnitNormal.Quantile(above*max(1e-3, random.Float64())))
			}
			daily[cell] = min(daily[cell], float64(caps[j]))
		}
	}
	return nil
}
