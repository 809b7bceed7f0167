package inventory

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/edgerule/edgerule/internal/rule/problem"
)

func TestAnyQuantilesGiveOrdersWithinEveryLimit(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	for trial := range 200 {
		p := randomInstance(random, 1+random.IntN(6), random.IntN(4), true)
		context := map[string]any{}
		for j := range p.catalog.Items {
			item := &p.catalog.Items[j]
			item.CarriesOver = random.IntN(2) == 0
			if item.CarriesOver {
				item.ShelfLife = random.IntN(4)
				item.Waste = random.Float64()
				context[item.Name+"."+OnHand] = p.forecasts[j] * random.Float64()
			}
		}
		p.catalog.Suppliers[0].Lead = random.IntN(3)
		prediction := make([]float64, len(p.forecasts)*p.catalog.Horizon()*len(QuantileScores))
		for k := range prediction {
			usual := p.forecasts[0] * (1 + 0.3*QuantileScores[k%len(QuantileScores)])
			prediction[k] = []float64{usual, usual, usual, usual, 0, -usual, math.NaN(), math.Inf(1)}[random.IntN(4+4*(trial%2))]
		}
		orderer := must(newOrderer(p.catalog, Paths, len(prediction), PathSettings{Correlation: 0.2, OverageFactor: 1.5}.Arrays()))
		var decision problem.Decision
		err := newDecider(p.catalog, orderer).Decide(&decision, prediction, problem.Request{Context: context})
		if err != nil || !p.feasible(decision.Values) {
			t.Fatalf("trial %d: %v, %v", trial, decision.Values, err)
		}
	}
}
