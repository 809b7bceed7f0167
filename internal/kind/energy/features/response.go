package features

import (
	"slices"

	"gonum.org/v1/gonum/floats"
)

// The profiles of a response: the past week's prices and the latest day's, each moved by how the period's context differs from theirs.
const responseProfiles = 2

// response is how the price followed each context series within the days of the past
// week. It is fitted at each decision, so it keeps up with fuel prices and new plants.
type response struct {
	// offsets holds each series' differences from its daily means, the price's last.
	offsets [][]float64
	// system is the normal equations, a row for each context series.
	system   [][]float64
	profiles [responseProfiles][]float32
}

func newResponse(m *Market) response {
	var r response
	for range len(m.Context) + 1 {
		r.offsets = append(r.offsets, make([]float64, hoursPerWeek))
		r.system = append(r.system, make([]float64, len(m.Context)+1))
	}
	r.system = r.system[1:]
	for i := range r.profiles {
		r.profiles[i] = make([]float32, m.Hours)
	}
	return r
}

// read fits the response to what market has just read, and writes the profiles.
func (r *response) read(market *MarketReader) {
	end := origin + min(market.price.due, hoursPerDay)
	for i, offsets := range r.offsets {
		values := market.price.values
		if i < len(market.contexts) {
			values = market.contexts[i].values
		}
		copy(offsets, values[end-hoursPerWeek:end])
		for day := range slices.Chunk(offsets, hoursPerDay) {
			floats.AddConst(-floats.Sum(day)/hoursPerDay, day)
		}
	}
	r.solve()
	for p, past := range [responseProfiles]struct{ days, profile int }{{7, weekContext}, {1, latestContext}} {
		prices := market.lagged(market.price.values, 0, past.days)
		for i, row := range r.system {
			slope := row[len(r.system)] / row[i]
			then := market.contextProfile(i, past.profile)
			for t, now := range market.contextProfile(i, ownContext) {
				prices[t] += slope * float64(now-then[t])
			}
		}
		market.shape(r.profiles[p], prices)
	}
}

// solve makes the system diagonal. A little ridge keeps it solvable for series that are alike or flat.
func (r *response) solve() {
	const alike, flat = 0.01, 0.001 * hoursPerWeek
	for i, row := range r.system {
		for j := i; j < len(row); j++ {
			row[j] = floats.Dot(r.offsets[i], r.offsets[j])
			if j < len(r.system) {
				r.system[j][i] = row[j]
			}
		}
		row[i] += alike*row[i] + flat
	}
	for i, pivot := range r.system {
		for j, row := range r.system {
			if j != i {
				floats.AddScaled(row, -row[i]/pivot[i], pivot)
			}
		}
	}
}
