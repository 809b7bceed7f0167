package inventory

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/edgerule/edgerule/internal/data/spec"
)

// Catalog is a spec's items and limits, each with all that applies to it. It is only read.
type Catalog struct {
	Settings
	Items     []Item
	Names     []string
	Limits    []Limit
	Suppliers []Supplier
	Calendar  Calendar
	// Lead and Review are the settings' days in whole periods.
	Lead, Review int
	// numbers finds an item by its folded name.
	numbers map[string]int
}

// Item is one thing to order. Min and Max are whole packs.
type Item struct {
	Name              string
	Shortage, Holding float64
	Min, Max, Pack    float64
	CarriesOver       bool
	// ShelfLife is in periods, and 0 for an item that keeps or that perishes at the next delivery.
	ShelfLife       int
	Waste, UnitCost float64
	// ServiceLevel is the share of the orders that should last, or 0 if Shortage was given instead.
	ServiceLevel float64
	Like         string
	ExpectedRate float64
	// Supplier is its place in the catalog's.
	Supplier int
	Series   SeriesNames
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

// Periods returns a catalog without items, which has the calendar, the lead time and the review period of checked settings.
func (s *Settings) Periods() *Catalog {
	calendar, _ := s.calendar()
	return &Catalog{Settings: *s, Calendar: calendar, Lead: calendar.Periods(s.LeadDays), Review: calendar.Periods(s.ReviewDays)}
}

// NewCatalog resolves a checked spec that is not open. It refuses limits that no order meets.
func NewCatalog(s *Spec) (*Catalog, error) {
	c := s.Inventory.Periods()
	c.Names = s.ItemNames()
	c.numbers = map[string]int{}
	switch {
	case len(c.Names) == 0:
		return nil, spec.Invalid("inventory.items", "is missing: list the columns of demand, add [[item]] sections, or give inventory.keys for a long file")
	case len(c.Names) > MaxItems:
		return nil, spec.Invalid("inventory.items", "has %d items, and the limit is %d", len(c.Names), MaxItems)
	}
	entries := c.indexEntries(s.Items)
	c.Items = make([]Item, 0, len(c.Names))
	for j, name := range c.Names {
		_, repeated := c.Find(name)
		if repeated || strings.TrimSpace(name) == "" || len(c.Parts(name)) < len(c.Keys) {
			return nil, spec.Invalid("inventory.items", "has %.40q, which is empty, repeated or short of a key", name)
		}
		c.numbers[Fold(name)] = j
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
	for _, item := range c.Items {
		_, known := c.Find(item.Like)
		if item.Like != "" && !known {
			return nil, spec.Invalid("item", "%.40q is like %.40q, which is not among the items", item.Name, item.Like)
		}
	}
	return c, c.addSuppliers(s.Suppliers)
}

// Find returns the number of the item with a name, whatever its letter case.
func (c *Catalog) Find(name string) (j int, ok bool) {
	j, ok = c.numbers[Fold(name)]
	return j, ok
}

func (c *Catalog) resolve(name string, entries []Entry, matches []int) (Item, error) {
	item := Item{Name: name, Series: SeriesOf(name), Labels: map[string]string{}}
	for k, key := range c.Keys {
		item.Labels[Fold(key)] = c.Parts(name)[k]
	}
	terms := c.Terms
	for _, i := range matches {
		entry := &entries[i]
		terms = entry.over(terms)
		for label, value := range entry.Labels {
			item.Labels[Fold(label)] = value
		}
		if entry.Supplier != "" {
			item.Labels[SupplierLabel] = entry.Supplier
		}
		for resource, amount := range entry.Use {
			if item.ownUse == nil {
				item.ownUse = map[string]float64{}
			}
			item.ownUse[Fold(resource)] = amount
		}
	}
	item.Like = spec.Or(terms.Like, "")
	item.ExpectedRate = spec.Or(terms.ExpectedRate, 0)
	err := cmp.Or(c.setCosts(&item, terms), item.setBounds(terms))
	return item, err
}

func (c *Catalog) setCosts(item *Item, terms Terms) error {
	switch {
	case terms.ShortageCost == nil && terms.ServiceLevelPercent == nil:
		return spec.Invalid("inventory.shortage_cost", "is missing, and %.40q has none of its own, nor a service_level_percent", item.Name)
	case terms.HoldingCost == nil:
		return spec.Invalid("inventory.holding_cost", "is missing, and %.40q has none of its own", item.Name)
	case terms.ShelfLifeDays != nil && terms.WasteCost == nil:
		return spec.Invalid("inventory.waste_cost", "is missing, and %.40q needs one for its shelf_life_days", item.Name)
	}
	item.Shortage = spec.Or(terms.ShortageCost, 0)
	item.Holding = *terms.HoldingCost
	item.UnitCost = spec.Or(terms.UnitCost, 0)
	item.CarriesOver = spec.Or(terms.CarriesOver, false)
	if terms.ShelfLifeDays != nil {
		item.CarriesOver = true
		item.ShelfLife = max(1, int(float64(*terms.ShelfLifeDays)/c.Calendar.Days()))
		item.Waste = *terms.WasteCost
	}
	if terms.ServiceLevelPercent == nil {
		return nil
	}
	if item.Holding == 0 {
		return spec.Invalid("inventory.holding_cost", "must be above 0 for %.40q, which has a service_level_percent", item.Name)
	}
	// This is the shortage cost at which that service level is the cheapest.
	item.ServiceLevel = *terms.ServiceLevelPercent / 100
	item.Shortage = c.overage(item, c.Review) * item.ServiceLevel / (1 - item.ServiceLevel)
	return nil
}

func (item *Item) setBounds(terms Terms) error {
	least := spec.Or(terms.MinOrder, 0)
	most := spec.Or(terms.MaxOrder, math.Inf(1))
	item.Pack = spec.Or(terms.CasePack, 0)
	item.Min = item.roundUp(least)
	item.Max = item.roundDown(most)
	switch {
	case least > most:
		return spec.Invalid("item", "%.40q cannot be ordered: its min_order of %g is above its max_order of %g", item.Name, least, most)
	case item.Min > item.Max:
		return spec.Invalid("item", "%.40q cannot be ordered: no multiple of its case_pack of %g lies between its min_order of %g and its max_order of %g", item.Name, item.Pack, least, most)
	}
	return nil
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

// indexEntries lists the entries' numbers by their pattern.
func (c *Catalog) indexEntries(entries []Entry) map[string][]int {
	index := map[string][]int{}
	for i, entry := range entries {
		pattern := c.pattern(entry.Name, 0)
		index[pattern] = append(index[pattern], i)
	}
	return index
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

// HoldsStock reports whether any item carries over.
func (c *Catalog) HoldsStock() bool {
	return slices.ContainsFunc(c.Items, func(item Item) bool { return item.CarriesOver })
}
