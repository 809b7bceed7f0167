package sales

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/data/table"
	"github.com/edgerule/edgerule/internal/kind/inventory"
)

// itemTable is one of inventory.tables while it is read.
type itemTable struct {
	rows    *table.Rows
	entries []inventory.Entry
	used    map[string]bool
}

func readItemTable(path string, p *inventory.Problem, warn func(string, ...any)) ([]inventory.Entry, error) {
	files, err := table.Open([]string{path}, spec.Data{Decimal: p.Data.Decimal, Encoding: p.Data.Encoding})
	if err != nil {
		return nil, spec.Invalid("inventory.tables", "cannot be read: %v", err)
	}
	t := &itemTable{used: map[string]bool{}}
	t.rows, err = files.Rows()
	if err != nil {
		return nil, err
	}
	if t.rows.Len() > inventory.MaxItems {
		return nil, fmt.Errorf("%s has %d rows, and the limit is %d", path, t.rows.Len(), inventory.MaxItems)
	}
	if err := t.readNames(path, p.Inventory.Keys); err != nil {
		return nil, err
	}
	if err := cmp.Or(t.readTerms(p.Resources), t.readLabels(path, p.Resources, warn)); err != nil {
		return nil, err
	}
	first := map[string]int{}
	for row, entry := range t.entries {
		earlier, twice := first[inventory.Fold(entry.Name)]
		if twice {
			return nil, fmt.Errorf("%s: %.40q has a row already, at %s", t.rows.Place(row), entry.Name, t.rows.Place(earlier))
		}
		first[inventory.Fold(entry.Name)] = row
		if err := p.CheckEntry("", entry); err != nil {
			return nil, fmt.Errorf("%s: %s", t.rows.Place(row), err.Error()) // not wrapped: the place is the table's, not the spec's
		}
	}
	return t.entries, nil
}

func (t *itemTable) readNames(path string, keys []string) error {
	if len(keys) == 0 {
		keys = []string{"item"}
		if t.rows.Has("name") {
			keys = []string{"name"}
		}
	}
	if !slices.ContainsFunc(keys, t.rows.Has) {
		return fmt.Errorf("%s needs the column %s, which says what a row is about", path, strings.Join(keys, " or "))
	}
	t.entries = make([]inventory.Entry, t.rows.Len())
	for k, key := range keys {
		values := slices.Repeat([]string{inventory.Any}, t.rows.Len())
		if t.rows.Has(key) {
			var err error
			values, err = t.rows.Texts(key)
			if err != nil {
				return err
			}
		}
		for _, column := range t.rows.Labels(key) {
			t.used[inventory.Fold(column)] = true
		}
		for row, value := range values {
			if value == "" {
				return fmt.Errorf("%s: %s is empty", t.rows.Place(row), key)
			}
			if k > 0 {
				value = inventory.Separator + value
			}
			t.entries[row].Name += value
		}
	}
	return nil
}

func (t *itemTable) readTerms(resources []inventory.Resource) error {
	setters := map[string]func(*inventory.Entry, float64){
		"shortage_cost":         func(e *inventory.Entry, v float64) { e.ShortageCost = &v },
		"holding_cost":          func(e *inventory.Entry, v float64) { e.HoldingCost = &v },
		"min_order":             func(e *inventory.Entry, v float64) { e.MinOrder = &v },
		"max_order":             func(e *inventory.Entry, v float64) { e.MaxOrder = &v },
		"case_pack":             func(e *inventory.Entry, v float64) { e.CasePack = &v },
		"carries_over":          func(e *inventory.Entry, v float64) { e.CarriesOver = new(v != 0) },
		"service_level_percent": func(e *inventory.Entry, v float64) { e.ServiceLevelPercent = &v },
		"shelf_life_days":       func(e *inventory.Entry, v float64) { e.ShelfLifeDays = new(int(max(-1, min(v, 1e6)))) },
		"waste_cost":            func(e *inventory.Entry, v float64) { e.WasteCost = &v },
		"unit_cost":             func(e *inventory.Entry, v float64) { e.UnitCost = &v },
		"expected_rate":         func(e *inventory.Entry, v float64) { e.ExpectedRate = &v },
	}
	for _, resource := range resources {
		setters[termName(resource.Name)] = func(e *inventory.Entry, v float64) {
			if e.Use == nil {
				e.Use = map[string]float64{}
			}
			e.Use[resource.Name] = v
		}
	}
	for _, column := range t.rows.Columns() {
		set := setters[termName(column)]
		if set == nil || t.used[inventory.Fold(column)] || isLabel(column, resources) {
			continue
		}
		values, err := t.rows.Numbers(column)
		if err != nil {
			return err
		}
		t.used[inventory.Fold(column)] = true
		for row, value := range values {
			if !math.IsNaN(value) {
				set(&t.entries[row], value)
			}
		}
	}
	return nil
}

// termName reads the header "Shortage cost" as shortage_cost.
func termName(header string) string { return strings.Join(strings.Fields(inventory.Fold(header)), "_") }

// isLabel reports whether a resource picks or groups its items by the column.
func isLabel(column string, resources []inventory.Resource) bool {
	return slices.ContainsFunc(resources, func(r inventory.Resource) bool {
		for label := range r.Where {
			if inventory.Fold(label) == inventory.Fold(column) {
				return true
			}
		}
		return inventory.Fold(r.Per) == inventory.Fold(column)
	})
}

// readLabels keeps the other columns that a resource names or that sort the items into a few groups.
func (t *itemTable) readLabels(path string, resources []inventory.Resource, warn func(string, ...any)) error {
	for _, column := range t.rows.Columns() {
		if t.used[inventory.Fold(column)] {
			continue
		}
		values, err := t.rows.Texts(column)
		if err != nil {
			return err
		}
		if termName(column) == inventory.Like {
			for row := range values {
				if values[row] != "" {
					t.entries[row].Like = &values[row]
				}
			}
			continue
		}
		_, notNumbers := t.rows.Numbers(column)
		groups := len(slices.Compact(slices.Sorted(slices.Values(values))))
		if !isLabel(column, resources) && termName(column) != inventory.SupplierLabel && (notNumbers == nil || groups > MostGroups) {
			warn("%s: the column %q is not used: it is no term of an item, no resource, and no label with a few values", path, column)
			continue
		}
		for row, value := range values {
			entry := &t.entries[row]
			if value != "" {
				if entry.Labels == nil {
					entry.Labels = map[string]string{}
				}
				entry.Labels[column] = value
			}
		}
	}
	return nil
}
