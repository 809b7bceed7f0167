package train

import (
	"encoding/csv"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/edgerule/edgerule/internal/kind/inventory"
	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/internal/rule/recipe"
	"github.com/edgerule/edgerule/internal/train"
)

// writeOrderList writes a row for every item, supplier by supplier, for an order that is placed at the start of a period.
func writeOrderList(w io.Writer, c *inventory.Catalog, placed int, decision problem.Decision, lines []inventory.Line) error {
	keys := c.Keys
	if len(keys) == 0 {
		keys = []string{"item"}
	}
	hasSuppliers := len(c.Suppliers) > 1
	header := slices.Concat([]string{recipe.DateField}, keys, []string{"order", "packs", "expected_demand", "expected_stock"})
	if hasSuppliers {
		header = append(header, inventory.SupplierLabel)
	}
	records := [][]string{train.TextCells(append(header, "binding")...)}
	binds := map[string]bool{}
	for _, name := range decision.Binding {
		binds[name] = true
	}
	for _, supplier := range c.Suppliers {
		for _, j := range supplier.Items {
			item := &c.Items[j]
			line := lines[j]
			order := decision.Values[j]
			packs := ""
			if item.Pack > 0 {
				packs = train.NumberCells(math.Round(order / item.Pack))[0]
			}
			record := slices.Concat(
				[]string{c.Calendar.Text(placed + line.Arrival)}, train.TextCells(c.Parts(item.Name)...),
				train.NumberCells(order), []string{packs}, train.NumberCells(hundredths(line.Demand), hundredths(line.Stock)))
			if hasSuppliers {
				record = append(record, train.TextCells(supplier.Name)...)
			}
			records = append(records, append(record, train.TextCells(strings.Join(c.BindingOf(item, line, binds), "; "))...))
		}
	}
	return csv.NewWriter(w).WriteAll(records)
}

func hundredths(value float64) float64 { return math.Round(100*value) / 100 }
