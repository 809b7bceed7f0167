package sample

import (
	"fmt"
	"math/rand/v2"

	"github.com/edgerule/edgerule/internal/kind/game"
)

// Rivals is shops that each set one price. Shop i sells
// Reach[i]·demand − its price + Σⱼ Switching[i][j]·(shop j's price), and pays its own cost for each unit.
type Rivals struct {
	Reach     []float64
	Switching [][]float64
}

// DefaultRivals is the game of `edgerule sample price-rivals`. Each shop follows a quarter of the other's price.
var DefaultRivals = Rivals{Reach: []float64{1, 0.8}, Switching: [][]float64{{0, 0.5}, {0.5, 0}}}

// RandomRivals returns another game of so many shops for each seed.
func RandomRivals(shops int, seed uint64) Rivals {
	random := rand.New(rand.NewPCG(seed, 3))
	var r Rivals
	for i := range shops {
		switching := make([]float64, shops)
		for j := range switching {
			if j != i {
				switching[j] = between(random, 0.2, 0.9) / float64(shops-1)
			}
		}
		r.Reach = append(r.Reach, between(random, 0.6, 1.4))
		r.Switching = append(r.Switching, switching)
	}
	return r
}

// Market returns the game, in which each cost belongs to its shop.
func (r Rivals) Market() Market {
	m := Market{Context: []string{"demand"}, Field: r.field}
	for i := range r.Reach {
		name := fmt.Sprint("shop", i+1)
		m.Players = append(m.Players, game.Player{Name: name, Actions: []string{name + "_price"}, Context: []string{name + "_cost"}, Min: []game.Bound{"0"}})
	}
	m.Draw = func(random *rand.Rand) map[string]any {
		context := map[string]any{"demand": between(random, 8, 12)}
		for _, player := range m.Players {
			context[player.Context[0]] = between(random, 1, 4)
		}
		return context
	}
	return m
}

func (r Rivals) field(dst, prices, inputs []float64) {
	demand := inputs[0]
	costs := inputs[1:]
	for i, price := range prices {
		dst[i] = 2*price - costs[i] - r.Reach[i]*demand
		for j, switching := range r.Switching[i] {
			dst[i] -= switching * prices[j]
		}
	}
}
