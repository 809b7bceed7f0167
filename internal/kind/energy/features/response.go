package features

import (
	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/internal/rule/kernel"
)

// The profiles of a response. The first two are the past week's prices and the latest day's, each moved by how the
// period's context differs from theirs. With a blend, the same two follow for it, and then what the context alone makes of the price.
const (
	movedWeek = iota
	movedLatest
	blendMovedWeek
	blendMovedLatest
	contextAlone
)

func (m *Market) responseProfiles() int {
	if m.isBlended() {
		return contextAlone + 1
	}
	return movedLatest + 1
}

// response is how the price followed each context series within the days of the past
// week. It is fitted at each decision, so it keeps up with fuel prices and new plants.
type response struct {
	// weeks and days are those of each series, the price's last.
	weeks [][]float64
	days  []*dayCache
	// system is the normal equations, a row for each context series.
	system [][]float64
	// blendSlope is the response to the blend alone, which is steadier than that to many series.
	blendSlope float64
	// shares gives each of the response's profiles as a sum of the market's.
	shares kernel.Matrix
}

func newResponse(m *Market) response {
	count := len(m.Context)
	rows := m.responseProfiles()
	terms := contextRow(count, 0)
	r := response{
		weeks:  make([][]float64, count+1),
		shares: kernel.Dense(make([]float32, rows*terms), rows, terms),
	}
	for range count {
		r.system = append(r.system, make([]float64, count+1))
		r.days = append(r.days, &dayCache{})
	}
	r.days = append(r.days, nil)
	return r
}

// read fits the response to what market has just read, and writes the profiles.
func (r *response) read(profiles []float32, market *MarketReader) {
	r.sumProducts(market)
	weights := market.market.Weights
	r.blendSlope = r.slopeAlong(weights)
	r.solve()
	for i, row := range r.system {
		slope := float32(row[len(r.system)] / (row[i] * market.Scale))
		r.move(movedWeek, i, slope)
		if len(weights) > 0 {
			r.move(blendMovedWeek, i, weights[i]*float32(r.blendSlope/market.Scale))
			r.shares.Row(contextAlone)[contextRow(i, ownContext)] = slope
		}
	}
	for week := movedWeek; week+1 < r.shares.Rows; week += 2 {
		r.shares.Row(week)[weekPrices] = 1
		r.shares.Row(week + 1)[latestPrices] = 1
	}
	hours := market.market.Hours
	kernel.Product(kernel.Dense(profiles, r.shares.Rows, hours), kernel.Matrix{}, r.shares, kernel.Dense(market.profiles, r.shares.Cols, hours))
	kernel.Asinh(profiles)
}

// move sets one context series' part in a moved week, and in the moved latest day that follows it.
func (r *response) move(profile, context int, slope float32) {
	week := r.shares.Row(profile)[contextRow(context, 0):]
	week[ownContext] = slope
	week[weekContext] = -slope
	latest := r.shares.Row(profile + 1)[contextRow(context, 0):]
	latest[ownContext] = slope
	latest[latestContext] = -slope
}

// sumProducts sets the system from each series' differences from its daily means.
func (r *response) sumProducts(market *MarketReader) {
	count := len(r.system)
	for i := range count {
		r.weeks[i] = market.latestDays(market.contexts[i].values, 7)
		r.days[i].measure(r.weeks[i])
	}
	r.weeks[count] = market.latestDays(market.price.values, 7)
	r.days[count] = &market.dayCache
	for i, row := range r.system {
		for j := i; j < len(row); j++ {
			ofMeans := 0.0
			for back := range 7 {
				ofMeans += r.days[i].means[back] * r.days[j].means[back]
			}
			row[j] = floats.Dot(r.weeks[i], r.weeks[j]) - hoursPerDay*ofMeans
			if j < count {
				r.system[j][i] = row[j]
			}
		}
	}
}

// damped adds a little ridge to a series' sum of squares. It keeps the fit solvable for series that are alike or flat.
func damped(squares float64) float64 {
	const alike, flat = 0.01, 0.001 * hoursPerWeek
	return squares + alike*squares + flat
}

// slopeAlong returns the price's response to one weighted sum of the context series.
func (r *response) slopeAlong(weights []float32) float64 {
	var squares, products float64
	for i, weight := range weights {
		for j, other := range weights {
			squares += float64(weight) * float64(other) * r.system[i][j]
		}
		products += float64(weight) * r.system[i][len(weights)]
	}
	return products / damped(squares)
}

// solve makes the system diagonal.
func (r *response) solve() {
	for i, row := range r.system {
		row[i] = damped(row[i])
	}
	for i, pivot := range r.system {
		for j, row := range r.system {
			if j != i {
				floats.AddScaled(row, -row[i]/pivot[i], pivot)
			}
		}
	}
}
