package inventory

import (
	"math"
	"sort"
)

// Overage returns what a unit too many costs an order of item j.
func (c *Catalog) Overage(j int) float64 { return c.overage(&c.Items[j], c.Review) }

// overage is Overage for an order that covers so many periods. Stock that carries over is held through all their nights.
func (c *Catalog) overage(item *Item, periods int) float64 {
	if item.CarriesOver {
		return item.Holding * float64(periods) * c.Calendar.Days()
	}
	return item.Holding
}

// Charge returns the cost of one item's shortage or leftovers, given at their
// linear price. The paper squares that, and takes the mean over the items.
func (c *Catalog) Charge(linear float64) float64 {
	if c.Cost == Squared {
		return linear * linear / float64(len(c.Items))
	}
	return linear
}

// ItemCost returns what it costs that item j's supply exceeds its demand by excess, and the derivative.
func (c *Catalog) ItemCost(j int, excess float64) (cost, slope float64) {
	slope = -c.Items[j].Shortage
	if excess > 0 {
		slope = c.Overage(j)
	}
	linear := slope * excess
	if c.Cost == Squared {
		slope *= 2 * linear / float64(len(c.Items))
	}
	return c.Charge(linear), slope
}

// Scenarios are equally likely errors of a forecast, in units of its spread.
type Scenarios struct {
	errors []float64
	// short[k] and over[k] are the mean shortage and leftover of a supply of errors[k].
	short, over []float64
}

// NewScenarios takes over errors, which must be ascending and at least one.
func NewScenarios(errors []float64) *Scenarios {
	n := len(errors)
	s := &Scenarios{errors: errors, short: make([]float64, n), over: make([]float64, n)}
	s.update()
	return s
}

// update recomputes the mean shortages and leftovers after the errors have changed.
func (s *Scenarios) update() {
	errors := s.errors
	n := len(errors)
	for k := 1; k < n; k++ {
		share := float64(k) / float64(n)
		s.over[k] = s.over[k-1] + share*(errors[k]-errors[k-1])
		s.short[n-1-k] = s.short[n-k] + share*(errors[n-k]-errors[n-1-k])
	}
}

// certain is the Scenarios of a demand that is known.
var certain = NewScenarios([]float64{0})

// quantile returns the error that a share of the scenarios stays below, drawn as a line through them, and its slope.
func (s *Scenarios) quantile(share float64) (value, slope float64) {
	n := len(s.errors)
	at := share*float64(n) - 0.5
	switch {
	case at <= 0:
		return s.errors[0], 0
	case at >= float64(n-1):
		return s.errors[n-1], 0
	}
	k := int(at)
	rise := s.errors[k+1] - s.errors[k]
	return s.errors[k] + rise*(at-float64(k)), rise * float64(n)
}

// demand is the distribution of an item's demand, net of its stock: mean + spread·scenario.
type demand struct {
	mean, spread      float64
	scenarios         *Scenarios
	shortage, overage float64
	squared           bool
}

// cliff is the share of a unit's worth over which a linear cost's order falls
// from its least demand to nothing. A jump would leave Newton's method no slope to follow.
const cliff = 1e-5

// best returns the order with the least expected cost when each unit has a further price, and −∂order/∂price.
func (d *demand) best(price float64) (order, give float64) {
	if d.squared {
		return d.bestSquared(price)
	}
	worth := d.shortage + d.overage
	share := (d.shortage - price) / worth // the critical fractile
	value, slope := d.scenarios.quantile(share)
	order = d.mean + d.spread*value
	if share < 0 {
		steep := d.size() / cliff
		return order + share*steep, steep / worth
	}
	return order, d.spread * slope / worth
}

// bestSquared solves shortage²·E(shortfall) − overage²·E(leftover) = price.
func (d *demand) bestSquared(price float64) (order, give float64) {
	s := d.scenarios
	under := d.shortage * d.shortage
	over := d.overage * d.overage
	gain := func(k int) float64 { return d.spread * (under*s.short[k] - over*s.over[k]) }
	n := len(s.errors)
	k := sort.Search(n-1, func(k int) bool { return gain(k) <= price })
	below := float64(k) / float64(n)
	give = 1 / (under*(1-below) + over*below)
	return d.mean + d.spread*s.errors[k] - (price-gain(k))*give, give
}

// size is a quantity of the order of the demand.
func (d *demand) size() float64 { return math.Abs(d.mean) + 4*d.spread + 1e-9 }

// usualGive is the order of best's second result.
func (d *demand) usualGive() float64 {
	if d.squared {
		return 1 / (d.shortage * d.shortage)
	}
	return d.size() / (d.shortage + d.overage)
}

// expected returns the mean cost of an order over the scenarios, up to a factor that all items share.
func (d *demand) expected(order float64) (cost float64) {
	for _, scenario := range d.scenarios.errors {
		excess := order - d.mean - d.spread*scenario
		linear := max(d.overage*excess, -d.shortage*excess)
		if d.squared {
			linear *= linear
		}
		cost += linear
	}
	return cost / float64(len(d.scenarios.errors))
}
