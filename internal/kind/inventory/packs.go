package inventory

import (
	"cmp"
	"math"
	"slices"
)

// SoldInUnits reports whether the item's demand comes in whole numbers, as its packs do.
func (item *Item) SoldInUnits() bool { return item.Pack >= 1 && item.Pack == math.Floor(item.Pack) }

// packs returns a whole number of packs as a quantity, so that three of 0.1 are 0.3.
func (item *Item) packs(count float64) float64 {
	perUnit := math.Round(1 / item.Pack)
	if perUnit > 1 && 1/perUnit == item.Pack {
		return count / perUnit
	}
	return count * item.Pack
}

func (item *Item) roundDown(quantity float64) float64 {
	if item.Pack == 0 {
		return quantity
	}
	return item.packs(math.Floor(quantity / item.Pack * (1 + rounding)))
}

func (item *Item) roundUp(quantity float64) float64 {
	if item.Pack == 0 {
		return quantity
	}
	return item.packs(math.Ceil(quantity / item.Pack * (1 - rounding)))
}

// packer turns feasible orders into whole packs that are feasible too.
type packer struct {
	catalog *Catalog
	packed  []int
	offers  []offer
	left    []float64
	binds   []bool
	// belowMinValue says, by supplier, whether its order had to be raised or dropped.
	belowMinValue []bool
}

// offer is one more pack of an item, and what that saves for the share of the limits that it takes.
type offer struct {
	item           int
	order, benefit float64
}

func newPacker(c *Catalog) packer {
	p := packer{catalog: c, left: make([]float64, len(c.Limits)), binds: make([]bool, len(c.Limits))}
	p.belowMinValue = make([]bool, len(c.Suppliers))
	for j := range c.Items {
		if c.Items[j].Pack > 0 {
			p.packed = append(p.packed, j)
		}
	}
	p.offers = make([]offer, 0, len(p.packed))
	return p
}

// pack rounds down, which breaks no limit, and then repairs the loss: it adds
// the packs that lower the expected cost, the best first, while they fit.
func (p *packer) pack(orders []float64, r *OrderBounds, demands []demand) {
	c := p.catalog
	for i := range c.Limits {
		p.binds[i] = c.Limits[i].Used(orders) >= r.Capacity[i]*(1-1e-6)
	}
	p.offers = p.offers[:0]
	for _, j := range p.packed {
		orders[j] = c.Items[j].roundDown(orders[j])
		p.offers = append(p.offers, offer{item: j})
	}
	for i := range c.Limits {
		p.left[i] = r.Capacity[i]*(1+rounding) - c.Limits[i].Used(orders)
	}
	const rounds = 4 // later rounds only share out what larger packs could not use
	for range rounds {
		for k := range p.offers {
			p.offers[k] = p.nextPack(p.offers[k].item, orders, r, demands)
		}
		p.offers = slices.DeleteFunc(p.offers, func(o offer) bool { return !(o.benefit > 0) })
		slices.SortFunc(p.offers, func(a, b offer) int { return cmp.Or(cmp.Compare(b.benefit, a.benefit), a.item-b.item) })
		for _, o := range p.offers {
			if p.fits(o.item, c.Items[o.item].Pack) {
				orders[o.item] = o.order
				p.take(o.item, c.Items[o.item].Pack)
			}
		}
	}
	p.meetMinValues(orders, r, demands)
	for _, j := range p.packed {
		p.noteRefusal(j, orders[j], r, &demands[j])
	}
}

// noteRefusal marks the limits that have no room for a further pack of item j, if that pack would pay.
func (p *packer) noteRefusal(j int, order float64, r *OrderBounds, d *demand) {
	item := &p.catalog.Items[j]
	for _, use := range item.Uses {
		if !p.binds[use.Limit] && use.Amount*item.Pack > p.left[use.Limit] && order < r.Max[j] {
			p.binds[use.Limit] = d.expected(order+item.Pack) < d.expected(order)
		}
	}
}

func (p *packer) nextPack(j int, orders []float64, r *OrderBounds, demands []demand) offer {
	item := &p.catalog.Items[j]
	o := offer{item: j, order: item.packs(math.Round(orders[j]/item.Pack) + 1)}
	if o.order > r.Max[j] || !p.fits(j, item.Pack) {
		return o
	}
	scarcity := 1e-9
	for _, use := range item.Uses {
		scarcity += use.Amount * item.Pack / p.left[use.Limit]
	}
	o.benefit = (demands[j].expected(orders[j]) - demands[j].expected(o.order)) / scarcity
	return o
}

// fits reports whether the limits have room for so much more of item j.
func (p *packer) fits(j int, quantity float64) bool {
	for _, use := range p.catalog.Items[j].Uses {
		if use.Amount*quantity > p.left[use.Limit] {
			return false
		}
	}
	return true
}

// take counts so much more of item j against its limits.
func (p *packer) take(j int, quantity float64) {
	for _, use := range p.catalog.Items[j].Uses {
		p.left[use.Limit] -= use.Amount * quantity
	}
}
