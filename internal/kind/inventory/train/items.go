package train

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/data/table"
	"github.com/edgerule/edgerule/internal/kind/inventory"
	"github.com/edgerule/edgerule/internal/support/phrase"
	"github.com/edgerule/edgerule/internal/train"
)

// mostGroups is how many values a label may have and still tell the network which kind of item it sees.
const mostGroups = 24

// closeSpec returns a copy of the spec that holds its tables' rows and lists
// its items, so that the model file needs nothing else.
func closeSpec(job train.Job, rows screenedRows, training []int) (*inventory.Problem, *inventory.Catalog, error) {
	p := *job.Problem.(*inventory.Problem)
	own := p.Items
	p.Items = nil
	for _, path := range (Kind{}).SpecFiles(job) {
		entries, err := readItemTable(path, &p, job.Warn)
		if err != nil {
			return nil, nil, err
		}
		p.Items = append(p.Items, entries...)
	}
	p.Items = append(p.Items, own...)
	p.Inventory.Tables = nil
	if err := cmp.Or(listItems(&p, rows.Rows, training), settlePeriod(&p.Inventory, rows.saleDays)); err != nil {
		return nil, nil, err
	}
	if err := p.Validate(); err != nil {
		return nil, nil, err
	}
	catalog, err := inventory.NewCatalog(&p.Spec)
	if err != nil {
		return nil, nil, err
	}
	unmatched := catalog.Unmatched(p.Items)
	if unmatched != nil {
		job.Warn("no item in the training data matches %s, so nothing is ordered for that", phrase.FirstFew(unmatched))
	}
	return &p, catalog, nil
}

// listItems adds the items that sold in the training rows of a long file, and those that the spec
// introduces by a like item or an expected rate, unless the spec has a closed list.
func listItems(p *inventory.Problem, rows *table.Rows, training []int) error {
	settings := &p.Inventory
	if len(settings.Keys) == 0 || len(settings.Items) > 0 && !settings.NewItems {
		return nil
	}
	names, err := soldItems(rows, settings, training)
	for _, entry := range p.Items {
		if (entry.Like != nil || entry.ExpectedRate != nil) && !slices.Contains(settings.Parts(entry.Name), inventory.Any) {
			names = append(names, entry.Name)
		}
	}
	settings.Items = slices.Concat(settings.Items, newNames(settings.Items, names))
	settings.NewItems = true
	return err
}

// soldItems returns the items that have sales in the chosen rows of a long file.
func soldItems(rows *table.Rows, settings *inventory.Settings, chosen []int) ([]string, error) {
	names, sales, err := readLong(rows, settings)
	if err != nil {
		return nil, err
	}
	return distinct(names, slices.DeleteFunc(slices.Clone(chosen), func(row int) bool { return !isKnown(sales[row]) })), nil
}

// distinct returns the names that the chosen rows hold, in alphabetical order, so that the rows' order does not matter.
func distinct(names []string, chosen []int) []string {
	var found []string
	seen := map[string]bool{}
	for _, row := range chosen {
		if !seen[names[row]] {
			found = append(found, names[row])
			seen[names[row]] = true
		}
	}
	slices.SortStableFunc(found, func(a, b string) int { return strings.Compare(inventory.Fold(a), inventory.Fold(b)) })
	return slices.CompactFunc(found, func(a, b string) bool { return inventory.Fold(a) == inventory.Fold(b) })
}

// readLong returns the name of the item that each row of a long file is about, and its
// sales. A row without sales may be about many items, and has inventory.Any for the keys that it lacks.
func readLong(rows *table.Rows, settings *inventory.Settings) (names []string, sales []float64, err error) {
	keys := settings.Keys
	columns := make([][]string, len(keys))
	for k, key := range keys {
		columns[k], err = rows.Texts(key)
		if err != nil {
			return nil, nil, err
		}
	}
	sales, err = readQuantities(rows, settings)
	if err != nil {
		return nil, nil, err
	}
	names = make([]string, rows.Len())
	known := map[[inventory.MaxKeys]string]string{}
	for row := range names {
		var parts [inventory.MaxKeys]string
		for k, key := range keys {
			parts[k] = cmp.Or(columns[k][row], inventory.Any)
			if k < len(keys)-1 && strings.Contains(parts[k], inventory.Separator) {
				return nil, nil, fmt.Errorf("%s: %s is %.40q, and only the last of inventory.keys may hold %q", rows.Place(row), key, parts[k], inventory.Separator)
			}
		}
		names[row] = known[parts]
		if names[row] == "" {
			names[row] = strings.Join(parts[:len(keys)], inventory.Separator)
			known[parts] = names[row]
		}
	}
	return names, sales, nil
}

// countedColumn holds a controller's daily totals where the user's own files have no column of quantities.
const countedColumn = "edgerule.sold"

func demandColumn(settings *inventory.Settings) string { return cmp.Or(settings.Demand, countedColumn) }

// soldOutColumn names the flags of the sell-outs. Those in a controller's history get a column even if the spec names none.
func soldOutColumn(settings *inventory.Settings) string {
	return cmp.Or(settings.SoldOut, "edgerule_sold_out")
}

// readQuantities returns how many each row of a long file sold, or NaN. Where
// rows are counted, those of a file that lacks a key or counts the stock are no sales.
func readQuantities(rows *table.Rows, settings *inventory.Settings) ([]float64, error) {
	if !settings.CountRows {
		return rows.Numbers(settings.Demand)
	}
	sales := slices.Repeat([]float64{math.NaN()}, rows.Len())
	if rows.Has(countedColumn) {
		var err error
		sales, err = rows.Numbers(countedColumn)
		if err != nil {
			return nil, err
		}
	}
	isTill := false
	for row := range rows.Own() {
		if row == 0 || !rows.SameFile(row-1, row) {
			has := func(column string) bool { return rows.FileHas(row, column) }
			lacks := func(column string) bool { return !has(column) }
			isTill = !slices.ContainsFunc(settings.Keys, lacks) && !slices.ContainsFunc(inventory.ItemFields, has)
		}
		if isTill {
			sales[row] = 1
		}
	}
	return sales, nil
}

// itemTable is one of inventory.tables in the reading.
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
		if !isLabel(column, resources) && termName(column) != inventory.SupplierLabel && (notNumbers == nil || groups > mostGroups) {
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
