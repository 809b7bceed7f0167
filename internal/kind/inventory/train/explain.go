package train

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

// Explain implements train.Explainer, with the mean sales of the best-selling items.
func (Kind) Explain(job train.Job) (train.Explanation, error) {
	const shown = 10
	rows, err := openRows(job)
	if err != nil {
		return train.Explanation{}, err
	}
	p, catalog, err := closeSpec(job, rows, contexts.Between(rows.Rows, time.Time{}, time.Time{}))
	if err != nil {
		return train.Explanation{}, err
	}
	l, err := readLedger(p, catalog, rows, job.Warn)
	if err != nil {
		return train.Explanation{}, err
	}
	means := make([]float64, l.items())
	order := make([]int, l.items())
	for j := range means {
		sales := l.salesByItem(j, l.len())
		for _, sold := range sales {
			means[j] += sold / float64(len(sales))
		}
		order[j] = j
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(means[b], means[a]) })
	period, days := l.unit(), l.saleDays()
	heading := fmt.Sprintf("%s, over %s", phrase.Count(l.items(), "item", "items"), phrase.Count(len(days), period, period+"s"))
	if l.dated() {
		heading += fmt.Sprintf(" from %s to %s", l.place(days[0]), l.place(days[len(days)-1]))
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
func (l *ledger) uses(file *table.Files) bool {
	c := l.catalog
	if c.CountRows && !slices.ContainsFunc(c.Keys, func(key string) bool { return !file.Has(key) }) {
		return true
	}
	columns := slices.Concat(l.itemColumns(inventory.ItemFields...), l.limitColumns())
	if l.long() {
		columns = append(columns, demandColumn(&c.Settings))
	} else {
		columns = append(columns, c.Names...)
	}
	context := l.problem.Context.Columns
	if context != nil {
		columns = append(columns, *context...)
	} else if !c.Receipts {
		return true // its columns are context, and training names those that it leaves out
	}
	return slices.ContainsFunc(columns, file.Has)
}
