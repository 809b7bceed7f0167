package sales

import (
	"cmp"
	"math"
	"path/filepath"
	"slices"

	"github.com/edgerule/edgerule/internal/data/table"
	"github.com/edgerule/edgerule/internal/kind/inventory"
	"github.com/edgerule/edgerule/internal/support/phrase"
	"github.com/edgerule/edgerule/internal/train"
)

// MostGroups is how many values a label may have and still tell the network which kind of item it sees.
const MostGroups = 24

// CloseSpec returns a copy of the spec that holds its tables' rows, its items and
// its period, so that the model file needs nothing else.
func CloseSpec(job train.Job, rows ScreenedRows, training []int) (*inventory.Problem, *inventory.Catalog, error) {
	p := *job.Problem.(*inventory.Problem)
	own := p.Items
	p.Items = nil
	for _, path := range TablePaths(job) {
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
	catalog, err := catalogOf(&p)
	if err != nil {
		return nil, nil, err
	}
	unmatched := catalog.Unmatched(p.Items)
	if unmatched != nil {
		job.Warn("no item in the training data matches %s, so nothing is ordered for that", phrase.FirstFew(unmatched))
	}
	return &p, catalog, nil
}

// catalogOf returns the catalog that a valid spec has, or else makes one.
func catalogOf(p *inventory.Problem) (*inventory.Catalog, error) {
	if p.Catalog() != nil {
		return p.Catalog(), nil
	}
	return inventory.NewCatalog(&p.Spec)
}

// listItems adds the items that sold in the training rows of a long file, and those that the spec
// introduces by a like item or an expected rate, unless the spec has a closed list.
func listItems(p *inventory.Problem, rows *table.Rows, training []int) error {
	settings := &p.Inventory
	if len(settings.Keys) == 0 || len(settings.Items) > 0 && !settings.NewItems {
		return nil
	}
	names, err := SoldItems(rows, settings, training)
	for _, entry := range p.Items {
		if (entry.Like != nil || entry.ExpectedRate != nil) && !slices.Contains(settings.Parts(entry.Name), inventory.Any) {
			names = append(names, entry.Name)
		}
	}
	settings.Items = slices.Concat(settings.Items, newNames(settings.Items, names))
	settings.NewItems = true
	return err
}

// SoldItems returns the items that have sales in the chosen rows of a long file.
func SoldItems(rows *table.Rows, settings *inventory.Settings, chosen []int) ([]string, error) {
	names, sales, err := readLong(rows, settings)
	if err != nil {
		return nil, err
	}
	return names.distinct(slices.DeleteFunc(slices.Clone(chosen), func(row int) bool { return !IsKnown(sales[row]) })), nil
}

// readLong returns the name of the item that each row of a long file is about, and its sales.
func readLong(rows *table.Rows, settings *inventory.Settings) (rowNames, []float64, error) {
	names, err := readNames(rows, settings.Keys)
	if err != nil {
		return names, nil, err
	}
	sales, err := readQuantities(rows, settings)
	return names, sales, err
}

// countedColumn holds a controller's daily totals where the user's own files have no column of quantities.
const countedColumn = "edgerule.sold"

// DemandColumn names the column of the quantities sold.
func DemandColumn(settings *inventory.Settings) string { return cmp.Or(settings.Demand, countedColumn) }

// SoldOutColumn names the flags of the sell-outs. Those in a controller's history get a column even if the spec names none.
func SoldOutColumn(settings *inventory.Settings) string {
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

// TablePaths returns the files of items that the spec names.
func TablePaths(job train.Job) (paths []string) {
	for _, path := range job.Problem.(*inventory.Problem).Inventory.Tables {
		if !filepath.IsAbs(path) {
			path = filepath.Join(job.SpecDir, path)
		}
		paths = append(paths, path)
	}
	return paths
}

// newNames returns each of the names that is not among the known ones, whatever its letter case.
func newNames(known, names []string) (added []string) {
	seen := map[string]bool{}
	for _, name := range known {
		seen[inventory.Fold(name)] = true
	}
	for _, name := range names {
		if !seen[inventory.Fold(name)] {
			added = append(added, name)
			seen[inventory.Fold(name)] = true
		}
	}
	return added
}
