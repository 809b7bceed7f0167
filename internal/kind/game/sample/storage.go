package sample

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"

	"github.com/edgerule/edgerule/internal/kind/game"
)

var blocks = []string{"night", "morning", "midday", "evening"}

// operator is a store that trades in each block of the day, in MWh and EUR.
type operator struct {
	name            string
	capacity, trade float64
	// wear costs wear·sale²/2 in each block, and keeps is what a MWh left at the day's end is worth.
	wear, keeps float64
}

var operators = []operator{{"north", 120, 60, 0.2, 70}, {"east", 80, 40, 0.4, 75}, {"west", 50, 30, 0.3, 65}}

// priceImpact is how far each MWh that the operators sell together lowers a block's price, in EUR/MWh.
const priceImpact = 0.4

// StorageOperators returns the game of examples/storage-operators.toml: three stores whose trades move the price.
func StorageOperators() Market {
	m := Market{Draw: drawDay, Field: storageField}
	for _, block := range blocks {
		m.Context = append(m.Context, "price_"+block)
	}
	for _, o := range operators {
		bound := func(value float64) game.Bound { return game.Bound(fmt.Sprint(value)) }
		player := game.Player{Name: o.name, Min: []game.Bound{bound(-o.trade)}, Max: []game.Bound{bound(o.trade)}}
		stored := map[string]float64{o.name + "_stored": 1}
		for _, block := range blocks {
			player.Actions = append(player.Actions, o.name+"_"+block)
			stored[o.name+"_"+block] = -1
			player.Limits = append(player.Limits, game.Limit{Name: "after_" + block, Weights: maps.Clone(stored), Min: "0", Max: bound(o.capacity)})
		}
		m.Players = append(m.Players, player)
	}
	return m
}

func drawDay(random *rand.Rand) map[string]any {
	level := between(random, 50, 95)
	sun := random.Float64()
	day := map[string]any{}
	for i, shape := range []float64{-25, 20, 5 - 65*sun, 45} {
		day["price_"+blocks[i]] = math.Round(100*(level+shape+14*random.NormFloat64())) / 100
	}
	for _, o := range operators {
		day[o.name+"_stored"] = between(random, 0, o.capacity)
	}
	return day
}

func storageField(dst, sales, prices []float64) {
	for block := range blocks {
		price := prices[block]
		for i := range operators {
			price -= priceImpact * sales[i*len(blocks)+block]
		}
		for i, o := range operators {
			own := i*len(blocks) + block
			dst[own] = o.keeps - price + (priceImpact+o.wear)*sales[own]
		}
	}
}
