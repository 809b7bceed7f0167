package inventory

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/edgerule/edgerule/internal/rule/problem"
)

// MaxNewNameBytes is the longest name of an item that is added after training.
const MaxNewNameBytes = 200

// TakesNewItems implements problem.Extensible.
func (p *Problem) TakesNewItems() bool { return p.Inventory.NewItems && len(p.Inventory.Keys) > 0 }

// ItemOf implements problem.Extensible. A field of a request, such as "bread.on_hand", is no item.
func (*Problem) ItemOf(series string) (item string, ok bool) {
	sales := strings.TrimSuffix(strings.TrimSuffix(series, soldOutSuffix), orderedSuffix)
	item, ok = ItemOfSeries(sales)
	undated, _, _ := CutDate(item)
	_, field := cutField(undated)
	isField := field == Capacity || field == Like || field == ExpectedRate || slices.Contains(ItemFields, field)
	return item, ok && !isField && SeriesOf(item).Sales == sales
}

// SeriesOf implements problem.Extensible.
func (*Problem) SeriesOf(item string) []string {
	names := SeriesOf(item)
	return []string{names.Sales, names.SoldOut, names.Ordered}
}

// cutField splits a key such as "bread.on_hand". Without a dot, both parts are empty.
func cutField(key string) (owner, field string) {
	dot := strings.LastIndexByte(key, '.')
	if dot < 0 {
		return "", ""
	}
	return key[:dot], key[dot+1:]
}

// Introduced implements problem.Extensible.
func (*Problem) Introduced(context map[string]any) (names []string) {
	for key := range context {
		owner, field := cutField(key)
		if owner != "" && (field == Like || field == ExpectedRate) {
			names = append(names, owner)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// NewAmong implements problem.Extensible. It sorts the items by name, so that it does not count which came first.
func (p *Problem) NewAmong(names []string) (added []string, refusal error) {
	c := p.catalog
	if c == nil {
		return nil, errNoItems
	}
	var entries map[string][]int
	for _, name := range names {
		_, known := c.Find(name)
		if known {
			continue
		}
		if entries == nil {
			entries = c.indexEntries(p.Items)
		}
		err := c.checkNew(name, &p.Spec, entries)
		if err == nil {
			added = append(added, name)
		} else if refusal == nil {
			refusal = fmt.Errorf("the new item %.40q cannot be ordered: %w", name, err)
		}
	}
	slices.SortStableFunc(added, func(a, b string) int { return cmp.Compare(Fold(a), Fold(b)) })
	return slices.CompactFunc(added, func(a, b string) bool { return Fold(a) == Fold(b) }), refusal
}

// WithItems implements problem.Extensible.
func (p *Problem) WithItems(names []string) (extended problem.Problem, added []string, refusal error) {
	added, refusal = p.NewAmong(names)
	if added == nil {
		return p, nil, refusal
	}
	wider := *p
	wider.Inventory.Items = slices.Concat(p.catalog.Names, added)
	wider.Inventory.NewItems = true // a wide file then needs no column for them
	if err := wider.Validate(); err != nil {
		return p, nil, fmt.Errorf("the new items cannot be ordered: %w", err)
	}
	return &wider, added, refusal
}

// checkNew returns why the spec cannot take an item, so that one such item does not keep the others out.
func (c *Catalog) checkNew(name string, s *Spec, entries map[string][]int) error {
	if len(name) > MaxNewNameBytes {
		return fmt.Errorf("its name is longer than the limit of %d bytes", MaxNewNameBytes)
	}
	if !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return errors.New("its name is not plain text")
	}
	parts := c.Parts(name)
	isUnnamed := func(part string) bool { return strings.TrimSpace(part) == "" || part == Any }
	if len(parts) < len(c.Keys) || slices.ContainsFunc(parts, isUnnamed) {
		return fmt.Errorf("its name must be like %.40q", c.Names[0])
	}
	item, err := c.resolve(name, s.Items, c.matches(name, entries))
	if err != nil {
		return err
	}
	for _, r := range s.Resources {
		lacksGroup := r.Per != "" && item.Labels[Fold(r.Per)] == ""
		if lacksGroup && item.use(r, c.usualUse(r)) != 0 {
			return fmt.Errorf("it has no %s, by which %s is limited", r.Per, r.Name)
		}
	}
	return nil
}
