package sample

import (
	"math"
	"math/rand/v2"

	"github.com/edgerule/edgerule/internal/kind/game"
)

// Cournot is two firms that sell in two markets, with the limits of examples/cournot.toml.
// A market's price is its demand less Slope times all that is sold there. Making q
// in all costs a firm (Cost + FuelUse·fuel)·q + Congestion·q²/2.
type Cournot struct {
	Slope, Cost, FuelUse, Congestion [2]float64
	// Curved makes the game not quadratic: a price then falls exponentially with
	// what is sold, and fuel costs more for each unit the more a firm makes.
	Curved bool
}

// DefaultCournot is the game of `edgerule sample cournot`.
var DefaultCournot = Cournot{Slope: [2]float64{1, 1.25}, Cost: [2]float64{1, 1.5}, FuelUse: [2]float64{2, 1}, Congestion: [2]float64{0.25, 0.5}}

// RandomCournot returns another game of the same shape for each seed.
func RandomCournot(seed uint64) Cournot {
	random := rand.New(rand.NewPCG(seed, 3))
	pair := func(low, high float64) [2]float64 {
		return [2]float64{between(random, low, high), between(random, low, high)}
	}
	return Cournot{Slope: pair(0.7, 1.6), Cost: pair(0.5, 2), FuelUse: pair(0.5, 3), Congestion: pair(0, 0.8)}
}

// Market returns the game.
func (c Cournot) Market() Market {
	firm := func(name string, capacity game.Bound) game.Player {
		return game.Player{
			Name: name, Actions: []string{name + "_a", name + "_b"}, Min: []game.Bound{"0"},
			Limits: []game.Limit{{Name: "capacity", Max: capacity}},
		}
	}
	return Market{
		Context: []string{"demand_a", "demand_b", "fuel"},
		Players: []game.Player{firm("firm1", "4"), firm("firm2", "3")},
		Draw: func(random *rand.Rand) map[string]any {
			return map[string]any{"demand_a": between(random, 4, 12), "demand_b": between(random, 3, 11), "fuel": between(random, 0, 1)}
		},
		Field: c.field,
	}
}

func (c Cournot) field(dst, sales, context []float64) {
	for firm := range 2 {
		made := sales[2*firm] + sales[2*firm+1]
		fuel := c.FuelUse[firm] * context[2]
		if c.Curved {
			fuel *= 0.5 + made*made/8
		}
		for market := range 2 {
			demand := context[market]
			slope := c.Slope[market]
			sold := sales[market] + sales[2+market]
			price := demand - slope*sold
			if c.Curved {
				price = 1.5 * demand * math.Exp(-slope*sold/5)
				slope *= price / 5
			}
			dst[2*firm+market] = c.Cost[firm] + fuel + c.Congestion[firm]*made - price + slope*sales[2*firm+market]
		}
	}
}
