package projector_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/projector"
)

// chainOfRuns returns runs of equal links, and a point that is mostly the same from one link to the next.
func chainOfRuns(random *rand.Rand) (c *projector.Chain, point []float64) {
	c = &projector.Chain{Start: 1.4*random.Float64() - 0.2, HasEnd: random.IntN(2) == 0, MinEnd: random.Float64()}
	c.MaxEnd = c.MinEnd + 0.2*float64(random.IntN(2))
	wanted := 0.0
	for range 1 + random.IntN(4) {
		link := projector.Link{
			MinChange: -0.3 * random.Float64(), MaxChange: []float64{0.4*random.Float64() + 0.01, 0, math.Inf(1)}[random.IntN(3)],
			MinLevel: 0.4 * random.Float64(), MaxLevel: 0.5 + random.Float64()/2, Retention: []float64{1, 1, 1, 0.9}[random.IntN(4)],
		}
		for range 1 + random.IntN(16) {
			if random.IntN(4) == 0 {
				wanted = 0.2 * random.NormFloat64()
			}
			c.Links = append(c.Links, link)
			point = append(point, wanted)
		}
	}
	if random.IntN(4) == 0 {
		c.Budgets = []projector.Budget{{To: len(c.Links), MaxDecrease: random.Float64()}}
	}
	return c, point
}

// withoutRuns returns the same set, spelt so that no link equals its neighbour: a retention of 0 means 1.
func withoutRuns(c *projector.Chain) *projector.Chain {
	other := *c
	other.Links = slices.Clone(c.Links)
	other.Budgets = slices.Clone(c.Budgets)
	for t := 0; t < len(other.Links); t += 2 {
		if other.Links[t].Retention == 1 {
			other.Links[t].Retention = 0
		}
	}
	return &other
}

func TestEqualLinksSolvedAsOneGiveTheSameProjection(t *testing.T) {
	eachChainSeed(3000, func(seed uint64, random *rand.Rand) {
		c, point := chainOfRuns(random)
		other := withoutRuns(c)
		if c.Relax() != other.Relax() {
			t.Fatalf("seed %d: different bounds gave way", seed)
		}
		got := make([]float64, len(point))
		want := make([]float64, len(point))
		for i, wanted := range point {
			other.Links[i].Pieces = []projector.Piece{{Slope: -wanted, Curvature: 1}}
		}
		_, err := other.Minimize(want)
		err = errors.Join(err, c.Project(got, point))
		off := floats.Distance(got, want, math.Inf(1))
		if err != nil || !(off < 1e-11+1e-6*float64(len(c.Budgets))) {
			t.Fatalf("seed %d: off by %g, %v", seed, off, err)
		}
	})
}
