package inventory

import (
	"fmt"
	"math"
	"slices"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/support/phrase"
)

// Limit is a resource, or one group's share of it: Σ Amounts[k]·order[Items[k]] ≤ Capacity.
type Limit struct {
	Name          string
	Capacity      float64
	Items         []int
	Amounts       []float64
	IncludesStock bool
}

// Used returns how much of the limit the quantities take.
func (l *Limit) Used(quantities []float64) (used float64) {
	for k, j := range l.Items {
		used += l.Amounts[k] * quantities[j]
	}
	return used
}

// usualUse returns what a unit takes of a resource where its item does not say.
func (c *Catalog) usualUse(r Resource) float64 {
	name := Fold(r.Name)
	if slices.ContainsFunc(c.Items, func(item Item) bool { _, own := item.ownUse[name]; return own }) {
		return spec.Or(r.Use, 0)
	}
	return spec.Or(r.Use, 1)
}

// use returns what a unit takes of a resource.
func (item *Item) use(r Resource, usual float64) float64 {
	if !item.has(r.Where) {
		return 0
	}
	amount, own := item.ownUse[Fold(r.Name)]
	if !own {
		return usual
	}
	return amount
}

func (c *Catalog) addResource(key string, r Resource) error {
	usual := c.usualUse(r)
	groups := map[string]int{}
	first := len(c.Limits)
	for j := range c.Items {
		item := &c.Items[j]
		amount := item.use(r, usual)
		if amount == 0 {
			continue
		}
		group := item.Labels[Fold(r.Per)]
		if r.Per != "" && group == "" {
			return spec.Invalid(key+".per", "is %.40q, and %.40q has no such key or label", r.Per, item.Name)
		}
		_, known := groups[Fold(group)]
		if !known {
			groups[Fold(group)] = len(c.Limits)
			if err := c.addLimit(key, r, group); err != nil {
				return err
			}
		}
		limit := &c.Limits[groups[Fold(group)]]
		limit.Items = append(limit.Items, j)
		limit.Amounts = append(limit.Amounts, amount)
		item.Uses = append(item.Uses, Use{groups[Fold(group)], amount})
	}
	if len(groups) == 0 {
		return spec.Invalid(key, "%.40q applies to no item: check its where and the items' use", r.Name)
	}
	for group := range r.Limits {
		_, known := groups[Fold(group)]
		if !known {
			return spec.Invalid(key+".limits", "lists %.40q, which is the %s of none of its items", group, r.Per)
		}
	}
	least := c.minimums()
	for _, limit := range c.Limits[first:] {
		if err := c.conflict(&limit, limit.Capacity, least); err != nil {
			return spec.Invalid(key+".limit", "cannot be met: %v", err)
		}
	}
	return nil
}

func (c *Catalog) addLimit(key string, r Resource, group string) error {
	limit := Limit{Name: r.Name, Capacity: spec.Or(r.Limit, math.NaN()), IncludesStock: r.IncludesStock}
	if group != "" {
		limit.Name += Separator + group
	}
	for value, capacity := range r.Limits {
		if Fold(value) == Fold(group) {
			limit.Capacity = capacity
		}
	}
	switch {
	case math.IsNaN(limit.Capacity):
		return spec.Invalid(key+".limits", "lacks %.40q, and there is no limit to stand in", group)
	case len(c.Limits) == MaxLimits:
		return spec.Invalid(key, "brings the number of limits past %d", MaxLimits)
	}
	c.Limits = append(c.Limits, limit)
	return nil
}

func (item *Item) has(labels map[string]string) bool {
	for label, value := range labels {
		if Fold(item.Labels[Fold(label)]) != Fold(value) {
			return false
		}
	}
	return true
}

func (c *Catalog) minimums() []float64 {
	least := make([]float64, len(c.Items))
	for j := range c.Items {
		least[j] = c.Items[j].Min
	}
	return least
}

// conflict returns an error that names the minimum orders which a capacity cannot hold.
// No use is negative, so if they fit each limit there is a feasible order.
func (c *Catalog) conflict(limit *Limit, capacity float64, least []float64) error {
	needed := limit.Used(least)
	if needed <= capacity*(1+rounding) {
		return nil
	}
	var names []string
	for _, j := range limit.Items {
		if least[j] > 0 {
			names = append(names, c.Names[j])
		}
	}
	return fmt.Errorf("the min_order of %s takes %g of %s, whose limit is %g", phrase.FirstFew(names), needed, limit.Name, capacity)
}
