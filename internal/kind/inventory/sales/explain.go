package sales

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/data/table"
	"github.com/edgerule/edgerule/internal/kind/inventory"
	"github.com/edgerule/edgerule/internal/support/phrase"
	"github.com/edgerule/edgerule/internal/train"
	"github.com/edgerule/edgerule/internal/train/contexts"
)

// Explain returns the mean sales of the best-selling items.
func Explain(job train.Job) (train.Explanation, error) {
	const shown = 10
	rows, err := OpenRows(job)
	if err != nil {
		return train.Explanation{}, err
	}
	p, catalog, err := CloseSpec(job, rows, contexts.Between(rows.Rows, time.Time{}, time.Time{}))
	if err != nil {
		return train.Explanation{}, err
	}
	l, err := ReadLedger(p, catalog, rows, NoNeeds, job.Warn)
	if err != nil {
		return train.Explanation{}, err
	}
	means := make([]float64, l.Items())
	order := make([]int, l.Items())
	for j := range means {
		sales := l.SalesByItem(j, l.Len())
		for _, sold := range sales {
			means[j] += sold / float64(len(sales))
		}
		order[j] = j
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(means[b], means[a]) })
	period, days := l.Unit(), l.saleDays()
	heading := fmt.Sprintf("%s, over %s", phrase.Count(l.Items(), "item", "items"), phrase.Count(len(days), period, period+"s"))
	if l.Dated() {
		heading += fmt.Sprintf(" from %s to %s", l.Place(days[0]), l.Place(days[len(days)-1]))
	}
	lines := []string{heading}
	for _, j := range order[:min(shown, len(order))] {
		lines = append(lines, fmt.Sprintf("%s: %s a %s", catalog.Names[j], train.Rounded(means[j]), period))
	}
	if len(order) > shown {
		lines = append(lines, fmt.Sprintf("and %d more, which sell less", len(order)-shown))
	}
	return train.Explanation{Lines: lines, Uses: l.uses}, nil
}

// uses reports whether a file has sales, stock counts or context.
func (l *Ledger) uses(file *table.Files) bool {
	c := l.Catalog
	if c.CountRows && !slices.ContainsFunc(c.Keys, func(key string) bool { return !file.Has(key) }) {
		return true
	}
	columns := slices.Concat(l.ItemColumns(inventory.ItemFields...), l.LimitColumns())
	if l.Long() {
		columns = append(columns, DemandColumn(&c.Settings))
	} else {
		columns = append(columns, c.Names...)
	}
	context := l.Problem.Context.Columns
	if context != nil {
		columns = append(columns, *context...)
	} else if !c.Receipts {
		return true // its columns are context, and training names those that it leaves out
	}
	return slices.ContainsFunc(columns, file.Has)
}
