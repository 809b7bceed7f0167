package sales

import (
	"errors"
	"fmt"
	"slices"

	"github.com/edgerule/edgerule/internal/data/table"
	"github.com/edgerule/edgerule/internal/kind/inventory"
	"github.com/edgerule/edgerule/internal/support/phrase"
)

// findKeys adds the columns that say what sold and where, and tells a day's totals from single sales.
func (l *layout) findKeys() error {
	var candidates []table.Column
	for _, column := range l.columns {
		if l.mayBeKey(column) {
			candidates = append(candidates, column)
		}
	}
	all := slices.Concat(l.keys, namesOf(candidates))
	l.receipts = l.hasClock || l.repeats(all) > l.rows.Len()/50
	if l.countsRows && !l.receipts && !l.told {
		return fmt.Errorf("no column holds the units sold, and the rows look like a day's totals: name that column with --column, out of %s, or give --count-rows if each row is one unit",
			phrase.FirstFew(namesOf(l.columns)))
	}
	if l.receipts || l.countsRows {
		l.receipts = true
		if err := l.findReceiptKeys(candidates); err != nil || !l.countsRows || l.told {
			return err
		}
		return l.checkRowsAreUnits()
	}
	l.keys = slices.Concat(l.keys, l.withoutImplied(candidates))
	if len(l.keys) > inventory.MaxKeys {
		return errors.New("too many columns tell the rows apart: name those that say what sold with --column too")
	}
	return nil
}

func (l *layout) mayBeKey(column table.Column) bool {
	name := column.Name
	if slices.Contains(l.keys, name) || slices.Contains(l.demands, name) || !isKey(column) || describesSale(column) {
		return false
	}
	blank, sales := 0, 0
	for row, text := range l.texts(name) {
		if l.unsold[row] {
			continue
		}
		sales++
		if text == "" {
			blank++
		}
	}
	// Most of a large range may sell only once, so a product's name need not come back.
	return 10*blank <= sales && (l.recurs(name) || column.Texts != nil && productWords.in(name) && !numberWords.in(name))
}

// withoutImplied drops the columns that the others imply: a category, and an article's number beside its name.
func (l *layout) withoutImplied(candidates []table.Column) []string {
	rank := func(c table.Column) int {
		switch {
		case !placeWords.in(c.Name) && productRank(c) == 0:
			return 0
		case c.Texts == nil:
			return 1
		}
		return 2
	}
	found := namesOf(candidates)
	fewest := l.repeats(slices.Concat(l.keys, found))
	for turn := range 3 {
		for _, column := range slices.Backward(candidates) {
			if rank(column) != turn {
				continue
			}
			rest := slices.DeleteFunc(slices.Clone(found), func(name string) bool { return name == column.Name })
			if l.repeats(slices.Concat(l.keys, rest)) == fewest {
				found = rest
			}
		}
	}
	return found
}

// productRank says how surely a header is that of the product. It is 0 where nothing speaks for it.
func productRank(column table.Column) int {
	name := column.Name
	isCode := column.Texts == nil || numberWords.in(name)
	switch {
	case placeWords.in(name) || groupWords.in(name):
		return 0
	case productWords.in(name) && !isCode:
		return 3
	case nameWords.in(name) && !isCode:
		return 2
	case productWords.in(name):
		return 1
	}
	return 0
}

// findReceiptKeys goes by the headers, since any column splits single sales. A --column that is no place is the product.
func (l *layout) findReceiptKeys(candidates []table.Column) error {
	if slices.ContainsFunc(l.keys, func(key string) bool { return !placeWords.in(key) }) {
		return nil
	}
	var products, places, others []table.Column
	best := 1
	for _, column := range candidates {
		rank := productRank(column)
		switch {
		case rank > best:
			best = rank
			products = []table.Column{column}
		case rank == best:
			products = append(products, column)
		case placeWords.in(column.Name):
			places = append(places, column)
		case rank == 0 && column.Texts != nil:
			others = append(others, column)
		}
	}
	if products == nil && len(others) > 1 {
		return fmt.Errorf("the rows are single sales: name the columns that say what sold with --column too, out of %s", phrase.FirstFew(namesOf(others)))
	}
	if products == nil {
		products = others
	}
	place, values := l.finest(places)
	if l.keys == nil && values > 1 {
		l.keys = append(l.keys, place)
	}
	if products != nil {
		product, _ := l.finest(products)
		l.keys = append(l.keys, product)
	}
	if l.keys == nil && l.countsRows {
		return fmt.Errorf("the rows are single sales, and no header says what sold: name that column with --column, out of %s", phrase.FirstFew(namesOf(l.columns)))
	}
	return nil
}

// finest returns the column with the most different values, and their number. Among equals a name goes before a number.
func (l *layout) finest(columns []table.Column) (name string, most int) {
	isNumber := false
	for _, column := range columns {
		values := l.distinctValues(column.Name)
		if values > most || values == most && isNumber {
			name, most = column.Name, values
			isNumber = column.Texts == nil
		}
	}
	return name, most
}

func (l *layout) distinctValues(column string) int {
	seen := map[string]bool{}
	for _, text := range l.texts(column) {
		if text != "" {
			seen[text] = true
		}
	}
	return len(seen)
}
