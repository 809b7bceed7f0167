package features

import (
	"slices"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/rule/kernel"
	"github.com/edgerule/edgerule/internal/rule/recipe"
)

// A peer gives the shapes of its latest day and of its past week, and how far that day lay above the week.
const peerProfiles, peerLevels = 2, 1

// addPeers measures each peer by its own past week, as the price is, since another zone's price drifts as much.
func (r *HourPricesReader) addPeers(view series.View) error {
	// leastShare is of the peer's spread in training. It keeps a flat week from dividing by 0.
	const leastShare = 0.02
	var absent []string
	for i, scaled := range r.recipe.Peers {
		peer := &r.peers[i]
		if !r.readSeries(peer, view, scaled.Name, contextDays) {
			absent = append(absent, scaled.Name)
			continue
		}
		scale := leastShare * scaled.Spread
		for day := range slices.Chunk(r.latestDays(peer.values, 7), hoursPerDay) {
			_, deviation := dayMoments((*[hoursPerDay]float64)(day))
			scale += deviation / 7
		}
		shapes := r.add(peerProfiles)
		hours := r.recipe.Hours
		latest := centred(shapes[:hours], r.daysBack(peer.values, 0), 1/scale)
		week := centred(shapes[hours:], r.weekMean(peer.values), 1/scale)
		kernel.Asinh(shapes)
		r.shared = append(r.shared, float32((latest-week)/scale))
		kernel.Asinh(r.shared[len(r.shared)-peerLevels:])
	}
	if absent != nil {
		return &recipe.MissingError{Series: absent}
	}
	return nil
}
