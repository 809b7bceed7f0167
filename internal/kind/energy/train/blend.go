package train

import (
	"math"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/features"
	"github.com/edgerule/edgerule/internal/train/learn"
)

// hourlyRecipe returns the forecast's recipe, without its weights yet. A series that is not published ahead
// says nothing new of the period, and would hide the price's response to those that are. So it is a peer.
func (m market) hourlyRecipe(scalers features.Market) features.HourPrices {
	hourly := features.HourPrices{Market: scalers, SlotsPerHour: 1}
	hourly.Context = nil
	for _, scaled := range scalers.Context {
		if m.Series[scaled.Name].Known == series.DayAhead {
			hourly.Context = append(hourly.Context, scaled)
		} else {
			hourly.Peers = append(hourly.Peers, scaled)
		}
	}
	return hourly
}

// blendFit finds the weighted sum of the context series that best explains how a day's prices depart from the
// week before. A network that sees many series in full learns their noise, and one that sees this sum does not.
type blendFit struct {
	series int
	// contexts and prices have a row for each hour of each period.
	contexts []float32
	prices   []float64
}

// add takes the period that reader has just read, with its actual prices.
func (b *blendFit) add(reader *features.MarketReader, prices []float64) {
	for hour := range prices {
		b.contexts = append(b.contexts, make([]float32, b.series)...)
		departure := reader.Departure(b.contexts[len(b.contexts)-b.series:], prices, hour)
		b.prices = append(b.prices, math.Asinh(departure))
	}
}

// weights returns the fit, scaled to a length of 1. One zone's load, wind and sun are few enough to need none.
func (b *blendFit) weights() ([]float32, error) {
	const few = 3
	if b.series <= few {
		return nil, nil
	}
	// The second part weighs as much as a few days, so it matters in a short history only.
	penalty := 0.002 + 10/float64(len(b.prices))
	fit, err := learn.NewMoments(b.contexts, b.series, b.prices, 1, learn.Indices(len(b.prices)), nil).Ridge(penalty)
	if err != nil {
		return nil, err
	}
	length := 1e-9 // series that never change get no weight
	for _, weight := range fit.LinearWeights {
		length = math.Hypot(length, float64(weight))
	}
	for i := range fit.LinearWeights {
		fit.LinearWeights[i] /= float32(length)
	}
	return fit.LinearWeights, nil
}
