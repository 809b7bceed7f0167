package inventory

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/edgerule/edgerule/internal/phrase"
	"github.com/edgerule/edgerule/internal/spec"
	"github.com/edgerule/edgerule/internal/stock"
	"github.com/edgerule/edgerule/internal/table"
)

// The headers that speak for a key: of a place or a product, and of anything that is numbered.
var (
	itemHeader   = regexp.MustCompile(`(?i)shop|store|branch|site|location|filiale|item|produ[ck]t|arti[ck]|\b(sku|ean|plu)\b`)
	numberHeader = regexp.MustCompile(`(?i)(code|id|n[or]\.?|nbr|num[bm]er|^(shop|store|branch|site|filiale|item|product|article|sku|ean|plu))$`)
)

// layout is how a sales file is arranged, as far as init can tell.
type layout struct {
	rows    *table.Rows
	columns []table.Column

	demands, keys []string
	receipts      bool
	// unsold marks the rows that have no sales, such as those of a file of the weather.
	unsold []bool
}

// findLayout starts from the --column flags.
func findLayout(rows *table.Rows, columns []table.Column, wanted []string) (*layout, error) {
	l := &layout{rows: rows, columns: slices.DeleteFunc(slices.Clone(columns), func(c table.Column) bool { return c.IsTime })}
	l.unsold = make([]bool, rows.Len())
	several := rows.Times() != nil && l.repeats(nil) > 0
	if err := l.choose(wanted, several); err != nil {
		return nil, err
	}
	sales, err := rows.Numbers(l.demands[0])
	if err != nil {
		return nil, err
	}
	for row, sold := range sales {
		l.unsold[row] = !isKnown(sold)
	}
	switch {
	case l.keys != nil && (rows.Times() == nil || len(l.demands) > 1):
		return nil, fmt.Errorf("--column %s names items: that is for a long file, which has dates and one column of sales", l.keys[0])
	case several && len(l.demands) == 1 && l.repeats(nil) > 0:
		return l, l.findKeys()
	}
	return l, nil
}

// choose sorts the wanted columns into demands and keys.
func (l *layout) choose(wanted []string, several bool) error {
	var names, numbers []string
	for _, column := range l.columns {
		if names = append(names, column.Name); column.Numbers > 0 && (!several || !isKey(column)) {
			numbers = append(numbers, column.Name)
		}
	}
	for _, name := range wanted {
		i := slices.IndexFunc(names, func(own string) bool { return stock.Fold(own) == stock.Fold(name) })
		switch {
		case i < 0:
			return fmt.Errorf("--column %s: the data has no such column; the nearest is %q", name, spec.Nearest(name, names))
		case l.columns[i].Fault != nil:
			return l.columns[i].Fault
		case slices.Contains(numbers, names[i]):
			l.demands = append(l.demands, names[i])
		default:
			l.keys = append(l.keys, names[i])
		}
	}
	if l.demands == nil && len(numbers) == 1 {
		l.demands = numbers
	}
	if l.demands == nil {
		return fmt.Errorf("name each column of demand with --column; the columns of numbers are %s", phrase.FirstFew(numbers))
	}
	return nil
}

func isKey(column table.Column) bool {
	return column.Texts != nil || column.Whole && numberHeader.MatchString(column.Name)
}

// texts returns a column's cells. One that cannot be read tells no rows apart, and is refused later if it is used.
func (l *layout) texts(column string) []string {
	if texts, err := l.rows.Texts(column); err == nil {
		return texts
	}
	return make([]string, l.rows.Len())
}

// groups numbers the rows, alike where their keys are alike, and counts the numbers.
func (l *layout) groups(keys []string) (groupOf []int, count int) {
	type branch struct {
		group int
		value string
	}
	groupOf, count = make([]int, l.rows.Len()), 1
	for _, key := range keys {
		numbers := map[branch]int{}
		for row, value := range l.texts(key) {
			b := branch{groupOf[row], stock.Fold(value)}
			if _, known := numbers[b]; !known {
				numbers[b] = len(numbers)
			}
			groupOf[row] = numbers[b]
		}
		count = len(numbers)
	}
	return groupOf, count
}

// repeats counts the rows with sales whose day and keys an earlier row has too.
func (l *layout) repeats(keys []string) (count int) {
	groupOf, _ := l.groups(keys)
	seen := map[[2]int]bool{}
	for row, at := range l.rows.Times() {
		if !l.unsold[row] {
			seen[[2]int{dayNumber(at), groupOf[row]}] = true
			count++
		}
	}
	return count - len(seen)
}

// recurs reports whether a column's values come back on other days, as a product's do and a receipt's number does not.
func (l *layout) recurs(column string) bool {
	_, values := l.groups([]string{column})
	return l.rows.Len()-l.repeats([]string{column}) >= 3*values
}

// findKeys adds the columns that tell a day's rows apart. If none do, the rows are receipts.
func (l *layout) findKeys() error {
	given, few := l.keys, l.rows.Len()/50
	var named, others []string
	for _, column := range l.columns {
		if !isKey(column) || slices.Contains(given, column.Name) || !l.recurs(column.Name) {
			continue
		}
		if itemHeader.MatchString(column.Name) {
			named = append(named, column.Name)
		} else {
			others = append(others, column.Name)
		}
	}
	found := slices.Concat(named, others)
	if l.receipts = l.repeats(slices.Concat(given, found)) > few; l.receipts {
		// A cashier or a way to pay splits receipts too, so only the headers can say what an item is.
		if found = named; given != nil {
			found = nil
		} else if found == nil && others != nil {
			return fmt.Errorf("the rows are single sales: name the columns that say what sold with --column too, out of %s", phrase.FirstFew(others))
		}
	}
	// Drop what the rest implies: a category, and an article's number beside its name.
	fewest := l.repeats(slices.Concat(given, found))
	for _, numbers := range []bool{true, false} {
		for _, column := range slices.Backward(l.columns) {
			rest := slices.DeleteFunc(slices.Clone(found), func(name string) bool { return name == column.Name })
			if numbers == (column.Texts == nil) && len(rest) < len(found) && l.repeats(slices.Concat(given, rest)) == fewest {
				found = rest
			}
		}
	}
	if l.keys = slices.Concat(given, found); len(l.keys) > stock.MaxKeys {
		return errors.New("too many columns tell the rows apart: name those that say what sold with --column too")
	}
	return nil
}

// results returns the columns that move with the sales as only their result can, such as the takings.
func (l *layout) results() (names []string) {
	const leastCorrelation = 0.95 // below the warning's, since prices change
	if l.receipts || l.rows.Times() == nil {
		return nil
	}
	sales := make([]float64, l.rows.Len())
	for _, demand := range l.demands {
		if sold, err := l.rows.Numbers(demand); err == nil {
			floats.Add(sales, sold)
		}
	}
	groupOf, items := l.groups(l.keys)
	for _, column := range l.columns {
		values, err := l.rows.Numbers(column.Name)
		if err != nil || slices.Contains(l.demands, column.Name) {
			continue
		}
		x, y, following := make([][]float64, items), make([][]float64, items), 0
		for row, j := range groupOf {
			if isKnown(values[row] + sales[row]) {
				x[j], y[j] = append(x[j], values[row]), append(y[j], sales[row])
			}
		}
		for j := range items {
			if len(x[j]) >= fewestExamples && math.Abs(stat.Correlation(x[j], y[j], nil)) > leastCorrelation {
				following++
			}
		}
		if 4*following >= items {
			names = append(names, column.Name)
		}
	}
	return names
}
