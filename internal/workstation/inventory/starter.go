package inventory

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/recipe"
	"github.com/edgerule/edgerule/internal/spec"
	"github.com/edgerule/edgerule/internal/stock"
	"github.com/edgerule/edgerule/internal/table"
	"github.com/edgerule/edgerule/internal/workstation"
)

// Start implements workstation.Starter. Each --column of numbers is an item's
// demand. If one such column has several rows a day, the file is long.
func (Kind) Start(draft *spec.Draft, outset *workstation.Outset) error {
	if outset.Files == nil {
		return workstation.ErrNoData
	}
	columns, columnsErr := outset.Files.Columns()
	rows, rowsErr := outset.Files.Rows()
	if err := cmp.Or(columnsErr, rowsErr); err != nil {
		return err
	}
	demands, keys, err := chosenColumns(columns, outset.Columns)
	if err != nil {
		return err
	}
	times := rows.Times()
	if times != nil {
		outset.HoldOut(slices.MinFunc(times, time.Time.Compare), slices.MaxFunc(times, time.Time.Compare))
		if len(demands) > 1 && keys == nil && repeats(rows, nil) > 0 {
			return errors.New("the data has several rows for one time: name the one column of sales with --column, or keep to one shop with --where")
		}
	}
	if times != nil && len(demands) == 1 {
		if keys, err = findKeys(rows, columns, keys, demands[0]); err != nil {
			return err
		}
	} else if keys != nil {
		return fmt.Errorf("--column %s holds text: that is for a long file, which has dates and one column of sales", keys[0])
	}
	outset.Warn("the costs in the spec are placeholders: set shortage_cost and holding_cost to your own")
	draft.Section("inventory")
	if keys == nil {
		draft.Key("items", demands, "the columns of demand; every other column is context")
	} else {
		draft.Key("keys", keys, "which item a row is about")
		draft.Key("demand", demands[0], "every other column is context")
	}
	writeTerms(draft, columns, times != nil)
	return nil
}

// chosenColumns sorts the --column flags into those of numbers and those of texts.
func chosenColumns(columns []table.Column, wanted []string) (demands, keys []string, err error) {
	var names, numbers []string
	for _, column := range columns {
		if column.IsTime {
			continue
		}
		if names = append(names, column.Name); column.Numbers > 0 {
			numbers = append(numbers, column.Name)
		}
	}
	for _, name := range wanted {
		i := slices.IndexFunc(columns, func(c table.Column) bool { return !c.IsTime && stock.Fold(c.Name) == stock.Fold(name) })
		switch {
		case i < 0:
			return nil, nil, fmt.Errorf("--column %s: the data has no such column; the nearest is %q", name, spec.Nearest(name, names))
		case columns[i].Fault != nil:
			return nil, nil, columns[i].Fault
		case columns[i].Numbers > 0:
			demands = append(demands, columns[i].Name)
		default:
			keys = append(keys, columns[i].Name)
		}
	}
	if wanted == nil && len(numbers) == 1 {
		demands = numbers
	}
	if demands == nil {
		return nil, nil, fmt.Errorf("name each column of demand with --column; the columns of numbers are %s", recipe.FirstFew(numbers))
	}
	return demands, keys, nil
}

// repeats counts the rows whose time and keys an earlier row has too.
func repeats(rows *table.Rows, keys []string) int {
	type identity struct {
		at   int64
		name string
	}
	names, err := itemOfRows(rows, keys)
	if err != nil {
		return rows.Len()
	}
	seen := map[identity]bool{}
	for row, at := range rows.Times() {
		seen[identity{at.Unix(), names[row]}] = true
	}
	return rows.Len() - len(seen)
}

// findKeys adds columns to keys until they tell a day's rows apart: texts, or whole numbers named like an identifier.
func findKeys(rows *table.Rows, columns []table.Column, keys []string, demand string) ([]string, error) {
	left := repeats(rows, keys)
	for _, column := range columns {
		isKey := column.Texts != nil || column.Whole && identifier.MatchString(column.Name)
		if left == 0 || len(keys) >= stock.MaxKeys || !isKey || column.IsTime || column.Name == demand || slices.Contains(keys, column.Name) {
			continue
		}
		if fewer := repeats(rows, append(keys, column.Name)); fewer < left {
			keys, left = append(keys, column.Name), fewer
		}
	}
	if left > rows.Len()/2 || len(keys) > stock.MaxKeys {
		return nil, errors.New("the data has several rows for one time, and no columns tell their items apart: name those with --column too, or keep to one item with --where")
	}
	return keys, nil
}

var (
	identifier  = regexp.MustCompile(`(?i)shop|store|branch|site|item|product|article|sku|ean|plu|code|id$|n[or]$|nbr$|number$`)
	soldOutName = regexp.MustCompile(`(?i)^(is.?)?(sold.?out|stock.?out|out.?of.?stock)$`)
)

func writeTerms(draft *spec.Draft, columns []table.Column, dated bool) {
	draft.Key("shortage_cost", 2, "what a unit of unmet demand costs, such as its margin")
	draft.Key("holding_cost", 1, "what a unit left over costs")
	if i := slices.IndexFunc(columns, func(c table.Column) bool { return soldOutName.MatchString(strings.TrimSpace(c.Name)) }); i >= 0 {
		draft.Key("sold_out", columns[i].Name, "1 where sales stopped for lack of stock")
	}
	draft.Hint("case_pack", 1, "order multiples of this")
	if dated {
		draft.Hint("carries_over", true, "leftovers can be sold later; holding_cost is then for each night")
		draft.Hint("lead_days", 1, "from order to delivery")
		draft.Hint("review_days", 7, "between two deliveries")
		draft.Hint("holidays", "US", "")
	}
	draft.Hint("tables", []string{"items.csv"}, "each item's own costs, packs and use of resources")
	draft.Blank()
	draft.Comment("[[resource]]")
	draft.Hint("name", "van", "")
	draft.Hint("limit", 500, "on the sum of the orders")
}
