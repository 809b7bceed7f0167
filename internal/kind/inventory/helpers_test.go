package inventory

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func parseCatalog(text string) (*Catalog, error) {
	s := DefaultSpec()
	if err := toml.Unmarshal([]byte(text), &s); err != nil {
		return nil, err
	}
	if err := s.Check(); err != nil {
		return nil, err
	}
	return NewCatalog(&s)
}

func wantText(t *testing.T, got any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(got), part) {
			t.Errorf("want %q in: %v", part, got)
		}
	}
}

// instance is a random problem whose limits overlap, and are tight as often as not.
type instance struct {
	catalog   *Catalog
	bounds    *OrderBounds
	errors    *Errors
	forecasts []float64
}

func randomInstance(random *rand.Rand, items, limits int, packs bool) instance {
	s, unit := DefaultSpec(), math.Pow(10, float64(random.IntN(5)-2))
	s.Inventory.Cost = []string{Linear, Squared}[random.IntN(2)]
	p := instance{errors: &Errors{Power: 0.5 * float64(random.IntN(3))}}
	needed, wanted := make([]float64, limits), make([]float64, limits)
	for j := range items {
		forecast, least := unit*(5+20*random.Float64()), unit*float64(random.IntN(4)/3)
		entry := Entry{Name: fmt.Sprint("item", j), Use: map[string]float64{}, Terms: Terms{
			ShortageCost: new(1 + 9*random.Float64()), HoldingCost: new(0.5 + 4*random.Float64()),
			MinOrder: new(least), MaxOrder: new(unit * (12 + 60*random.Float64())),
		}}
		if packs && random.IntN(4) > 0 {
			entry.CasePack = new(unit * []float64{0.1, 1, 6}[random.IntN(3)])
			least *= 6
		}
		for i := range limits {
			if i%items == j || random.IntN(2) == 0 {
				amount := 0.2 + 2*random.Float64()
				entry.Use[fmt.Sprint("limit", i)], needed[i], wanted[i] = amount, needed[i]+amount*least, wanted[i]+amount*forecast
			}
		}
		s.Items, p.forecasts = append(s.Items, entry), append(p.forecasts, forecast)
		p.errors.Scales = append(p.errors.Scales, 0.2*math.Pow(forecast, 1-p.errors.Power))
		p.errors.Floors = append(p.errors.Floors, unit)
	}
	for i := range limits {
		s.Resources = append(s.Resources, Resource{Name: fmt.Sprint("limit", i), Limit: new(needed[i] + wanted[i]*(0.3+random.Float64()))})
	}
	scenarios := make([]float64, 100)
	for k := range scenarios {
		scenarios[k] = random.NormFloat64()
	}
	slices.Sort(scenarios)
	p.catalog, p.errors.Scenarios = must(NewCatalog(&s)), []*Scenarios{NewScenarios(scenarios)}
	p.bounds = p.catalog.NewBounds()
	for j := range p.bounds.Stock {
		p.bounds.Stock[j] = 4 * unit * float64(random.IntN(3)/2)
	}
	return p
}

func (p instance) orderers() map[string]Differentiable {
	return map[string]Differentiable{Solve: NewSolution(p.catalog, p.errors), Project: must(NewProjection(p.catalog))}
}

func (p instance) order(o Orderer, prediction []float64) []float64 {
	orders := make([]float64, len(prediction))
	if err := o.Order(orders, prediction, p.bounds); err != nil {
		panic(err)
	}
	return orders
}

func (p instance) feasible(orders []float64) bool {
	for j, order := range orders {
		if !(order >= p.bounds.Min[j] && order <= p.bounds.Max[j]) {
			return false
		}
	}
	return !slices.ContainsFunc(p.catalog.Limits, func(l Limit) bool { return l.Used(orders) > l.Capacity*(1+1e-11) })
}

// cost is the mean over the scenarios, worked out without the solver's shortcuts.
func (p instance) cost(orders []float64) (total float64) {
	scenarios := p.errors.Scenarios[0].errors
	for j, forecast := range p.forecasts {
		spread, _ := p.errors.Spread(j, forecast)
		for _, scenario := range scenarios {
			cost, _ := p.catalog.ItemCost(j, p.bounds.Stock[j]+orders[j]-forecast-spread*scenario)
			total += cost / float64(len(scenarios))
		}
	}
	return total
}
