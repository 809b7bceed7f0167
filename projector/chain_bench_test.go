package projector_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/edgerule/edgerule/projector"
)

// marketChain is a two-hour battery under noisy daily prices, of which those
// below floor are raised to it.
func marketChain(slots, slotsPerDay, pieces int, mean, floor, curvature float64) *projector.Chain {
	random := rand.New(rand.NewPCG(1, 1))
	limit := 24 / float64(slotsPerDay)
	c := &projector.Chain{Start: 1, HasEnd: true, MinEnd: 1, MaxEnd: 1}
	for t := range slots {
		price := max(floor, mean+40*math.Cos(2*math.Pi*float64(t)/float64(slotsPerDay))+8*random.NormFloat64())
		link := projector.Link{MinChange: -limit, MaxChange: limit, MaxLevel: 2, LevelCurvature: curvature}
		for i := range pieces {
			piece := projector.Piece{UpTo: limit * (2*float64(i+1)/float64(pieces) - 1), Slope: price*0.95 + float64(i)/10, Curvature: curvature}
			if piece.UpTo > 0 {
				piece.Slope += price/0.95 - price*0.95
			}
			link.Pieces = append(link.Pieces, piece)
		}
		c.Links = append(c.Links, link)
	}
	return c
}

func BenchmarkChainProject(b *testing.B) {
	for _, slots := range []int{24, 96, 288} {
		b.Run(fmt.Sprint(slots), func(b *testing.B) {
			c := marketChain(slots, slots, 2, 0, -99, 0)
			point := make([]float64, slots)
			dst := make([]float64, slots)
			for t, link := range c.Links {
				point[t] = -link.Pieces[0].Slope / 30 * link.MaxChange
			}
			for b.Loop() {
				if err := c.Project(dst, point); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkChainMinimize(b *testing.B) {
	capped := marketChain(192, 96, 2, 60, 0, 0)
	capped.Budgets = []projector.Budget{{To: 96, MaxDecrease: 1.5}, {From: 96, To: 192, MaxDecrease: 1.5}}
	thrice := marketChain(192, 96, 20, 60, 0, 0)
	thrice.Budgets = []projector.Budget{{To: 64, MaxDecrease: 1}, {From: 64, To: 128, MaxDecrease: 1}, {From: 128, To: 192, MaxDecrease: 1}}
	for _, bench := range []struct {
		name  string
		chain *projector.Chain
	}{
		{"24", marketChain(24, 24, 2, 60, 0, 0)},
		{"24-curved", marketChain(24, 24, 2, 60, 0, 1)},
		{"96", marketChain(96, 96, 2, 60, 0, 0)},
		{"96-curved", marketChain(96, 96, 2, 60, 0, 1)},
		{"192x20", marketChain(192, 96, 20, 60, 0, 0)},
		{"192-two-budgets", capped},
		{"192x20-three-budgets", thrice},
		{"24-negative", marketChain(24, 24, 2, 0, -99, 0)},
		{"24-negative-curved", marketChain(24, 24, 2, 0, -99, 1)},
		{"192x20-negative", marketChain(192, 96, 20, 20, -99, 0)},
		{"576-negative", marketChain(576, 288, 2, 0, -99, 0)},
		{"288-equal-negative", marketChain(288, 288, 2, -30, -20, 0)},
		{"ten-years", marketChain(87600, 24, 2, 40, -99, 0)},
	} {
		b.Run(bench.name, func(b *testing.B) {
			dst := make([]float64, len(bench.chain.Links))
			for b.Loop() {
				optimum, err := bench.chain.Minimize(dst)
				if err != nil || optimum.Cost-optimum.Bound > 1e-6 {
					b.Fatal(optimum, err)
				}
			}
		})
	}
}
