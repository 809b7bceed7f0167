package inventory

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/edgerule/edgerule/internal/data/spec"
)

// Catalog is a spec's items and limits, each with all that applies to it. It is only read.
type Catalog struct {
	Settings
	Items  []Item
	Names  []string
	Limits []Limit
}

// Item is one thing to order. Min and Max are whole packs.
type Item struct {
	Name              string
	Shortage, Holding float64
	Min, Max, Pack    float64
	CarriesOver       bool
	// Labels holds the values of its keys too, by folded name.
	Labels map[string]string
	// Uses lists the limits that count it.
	Uses []Use

	ownUse map[string]float64
}

// Use is what one unit of an item takes of a limit.
type Use struct {
	Limit  int
	Amount float64
}

// Open reports whether the spec leaves items to its tables or to the data, so that only training can make its catalog.
func (s *Spec) Open() bool {
	return len(s.Inventory.Tables) > 0 || len(s.Inventory.Keys) > 0 && len(s.Inventory.Items) == 0
}

// ItemNames returns inventory.items or, without those and without keys, the entries' names.
func (s *Spec) ItemNames() []string {
	if len(s.Inventory.Items) > 0 || len(s.Inventory.Keys) > 0 {
		return s.Inventory.Items
	}
	var names []string
	seen := map[string]bool{Any: true}
	for _, entry := range s.Items {
		if !seen[Fold(entry.Name)] {
			names = append(names, entry.Name)
			seen[Fold(entry.Name)] = true
		}
	}
	return names
}

// Parts returns the values of the keys in an item's name.
func (s *Settings) Parts(name string) []string {
	return strings.SplitN(name, Separator, max(1, len(s.Keys)))
}

// NewCatalog resolves a checked spec that is not open. It refuses limits that no order meets.
func NewCatalog(s *Spec) (*Catalog, error) {
	c := &Catalog{Settings: s.Inventory, Names: s.ItemNames()}
	switch {
	case len(c.Names) == 0:
		return nil, spec.Invalid("inventory.items", "is missing: list the columns of demand, add [[item]] sections, or give inventory.keys for a long file")
	case len(c.Names) > MaxItems:
		return nil, spec.Invalid("inventory.items", "has %d items, and the limit is %d", len(c.Names), MaxItems)
	}
	entries := map[string][]int{}
	for i, entry := range s.Items {
		entries[c.pattern(entry.Name, 0)] = append(entries[c.pattern(entry.Name, 0)], i)
	}
	seen := map[string]bool{}
	for _, name := range c.Names {
		if seen[Fold(name)] || strings.TrimSpace(name) == "" || len(c.Parts(name)) < len(c.Keys) {
			return nil, spec.Invalid("inventory.items", "has %.40q, which is empty, repeated or short of a key", name)
		}
		seen[Fold(name)] = true
		item, err := c.resolve(name, s.Items, c.matches(name, entries))
		if err != nil {
			return nil, err
		}
		c.Items = append(c.Items, item)
	}
	for i, resource := range s.Resources {
		if err := c.addResource("resource."+strconv.Itoa(i+1), resource); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// pattern returns a folded name with Any for each key whose bit is set in mask.
func (c *Catalog) pattern(name string, mask int) string {
	parts := c.Parts(name)
	for k := range parts {
		parts[k] = Fold(parts[k])
		if mask>>k&1 == 1 {
			parts[k] = Any
		}
	}
	return strings.Join(parts, Separator)
}

func (c *Catalog) matches(name string, entries map[string][]int) (found []int) {
	for mask := range 1 << max(1, len(c.Keys)) {
		found = append(found, entries[c.pattern(name, mask)]...)
	}
	slices.Sort(found)
	return found
}

// Unmatched returns the names of the entries that apply to no item.
func (c *Catalog) Unmatched(entries []Entry) (names []string) {
	patterns := map[string]bool{}
	for _, name := range c.Names {
		for mask := range 1 << max(1, len(c.Keys)) {
			patterns[c.pattern(name, mask)] = true
		}
	}
	for _, entry := range entries {
		if !patterns[c.pattern(entry.Name, 0)] {
			names = append(names, entry.Name)
		}
	}
	return names
}

func (c *Catalog) resolve(name string, entries []Entry, matches []int) (Item, error) {
	item := Item{Name: name, Labels: map[string]string{}, ownUse: map[string]float64{}}
	for k, key := range c.Keys {
		item.Labels[Fold(key)] = c.Parts(name)[k]
	}
	terms := c.Terms
	for _, i := range matches {
		terms = entries[i].over(terms)
		for label, value := range entries[i].Labels {
			item.Labels[Fold(label)] = value
		}
		for resource, amount := range entries[i].Use {
			item.ownUse[Fold(resource)] = amount
		}
	}
	switch {
	case terms.ShortageCost == nil:
		return item, spec.Invalid("inventory.shortage_cost", "is missing, and %.40q has none of its own", name)
	case terms.HoldingCost == nil:
		return item, spec.Invalid("inventory.holding_cost", "is missing, and %.40q has none of its own", name)
	}
	item.Shortage = *terms.ShortageCost
	item.Holding = *terms.HoldingCost
	item.Pack, item.CarriesOver = spec.Or(terms.CasePack, 0), spec.Or(terms.CarriesOver, false)
	least := spec.Or(terms.MinOrder, 0)
	most := spec.Or(terms.MaxOrder, math.Inf(1))
	item.Min, item.Max = item.roundUp(least), item.roundDown(most)
	switch {
	case least > most:
		return item, spec.Invalid("item", "%.40q cannot be ordered: its min_order of %g is above its max_order of %g", name, least, most)
	case item.Min > item.Max:
		return item, spec.Invalid("item", "%.40q cannot be ordered: no multiple of its case_pack of %g lies between its min_order of %g and its max_order of %g", name, item.Pack, least, most)
	}
	return item, nil
}

// Cover returns the days whose demand an order must meet, counted from its
// delivery, to exclusive. Stock that carries over must last through the lead time too.
func (c *Catalog) Cover(item *Item) (from, to int) {
	if item.CarriesOver {
		return -c.LeadDays, c.ReviewDays
	}
	return 0, c.ReviewDays
}

// HoldsStock reports whether any item carries over.
func (c *Catalog) HoldsStock() bool {
	return slices.ContainsFunc(c.Items, func(item Item) bool { return item.CarriesOver })
}
