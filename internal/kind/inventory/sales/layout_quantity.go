package sales

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/internal/data/table"
	"github.com/edgerule/edgerule/internal/kind/inventory"
	"github.com/edgerule/edgerule/internal/support/phrase"
)

const money = "money"

// findQuantity settles the column of sales where no --column names one. It leaves none if a row is one unit.
func (l *layout) findQuantity() error {
	var numbers, possible []table.Column
	for _, column := range l.columns {
		if column.Fault != nil && (quantityWords.in(column.Name) || countWords.in(column.Name)) {
			return column.Fault
		}
		if column.Numbers == 0 || slices.Contains(l.keys, column.Name) {
			continue
		}
		numbers = append(numbers, column)
		if l.notQuantity(column) == "" && !notSoldWords.in(column.Name) {
			possible = append(possible, column)
		}
	}
	if !l.several {
		// Each column may be an item, so only a lone one is sure.
		if len(possible) == 1 && (possible[0].Whole || !vagueWords.in(possible[0].Name)) {
			l.demands = namesOf(possible)
			return nil
		}
		return fmt.Errorf("name each column of units sold with --column; the columns of numbers are %s", phrase.FirstFew(namesOf(numbers)))
	}
	for _, words := range []vocabulary{quantityWords, countWords} {
		named := slices.DeleteFunc(slices.Clone(possible), func(c table.Column) bool { return !words.in(c.Name) })
		if len(named) == 1 {
			l.demands = namesOf(named)
			return nil
		}
		if len(named) > 1 {
			return fmt.Errorf("name the column of units sold with --column, one of %s", phrase.FirstFew(namesOf(named)))
		}
	}
	possible = slices.DeleteFunc(possible, func(c table.Column) bool { return !l.inItemFile(c.Name) })
	switch {
	case len(possible) == 0:
		l.countsRows = true
	case len(possible) == 1 && l.looksCounted(possible[0]):
		l.demands = namesOf(possible)
	default:
		return fmt.Errorf("no header says which column holds the units sold: name it with --column, out of %s, or give --count-rows if each row is one unit",
			phrase.FirstFew(namesOf(possible)))
	}
	return nil
}

// notQuantity says what a column is if it cannot be the units sold, and is otherwise empty.
func (l *layout) notQuantity(column table.Column) string {
	switch {
	case isMoney(column.Name) || l.hasCurrency(column.Name):
		return money
	case isNumbering(column) || l.isSerial(column):
		return "a numbering"
	}
	return ""
}

func (l *layout) hasCurrency(column string) bool {
	return slices.ContainsFunc(l.texts(column), func(cell string) bool { return strings.ContainsAny(cell, "€$£¥₹") })
}

// isSerial reports whether a column's numbers nearly always move one way from row to row, as receipts are numbered.
func (l *layout) isSerial(column table.Column) bool {
	const fewestSteps = 20
	values, err := l.rows.Numbers(column.Name)
	if err != nil || !column.Whole || quantityWords.in(column.Name) || countWords.in(column.Name) {
		return false
	}
	rises, falls := 0, 0
	for row := 1; row < len(values); row++ {
		if values[row] > values[row-1] {
			rises++
		} else if values[row] < values[row-1] {
			falls++
		}
	}
	// A report that lists each day's best sellers first falls too, but comes back to the same numbers.
	steps := rises + falls
	return steps >= fewestSteps && 5*min(rises, falls) < max(rises, falls) && column.Max-column.Min >= float64(steps)/2
}

// inItemFile reports whether a column stands beside one of texts, as it does not in a file of the weather.
func (l *layout) inItemFile(name string) bool {
	row := slices.IndexFunc(l.texts(name), func(cell string) bool { return cell != "" })
	hasTexts := func(c table.Column) bool { return c.Texts != nil }
	return !slices.ContainsFunc(l.columns, hasTexts) ||
		slices.ContainsFunc(l.columns, func(c table.Column) bool { return hasTexts(c) && l.rows.FileHas(row, c.Name) })
}

// looksCounted reports whether a column under an unknown header behaves as units do. They are
// whole, a single sale is often of one unit, and unlike a price they vary for an item, one by one.
func (l *layout) looksCounted(column table.Column) bool {
	const mostInUsualSale = 3
	if !column.Whole || l.hasClock && column.Median > mostInUsualSale {
		return false
	}
	for _, other := range l.columns {
		if other.Texts == nil || describesSale(other) {
			continue
		}
		_, alone := l.groups([]string{other.Name})
		_, paired := l.groups([]string{other.Name, column.Name})
		if l.recurs(other.Name) && (paired <= 2*alone && column.Median > 1 || l.comesInSteps(column.Name, other.Name)) {
			return false
		}
	}
	return true
}

// comesInSteps reports whether most items' whole numbers share a divisor, as takings share the price.
func (l *layout) comesInSteps(column, key string) bool {
	values, err := l.rows.Numbers(column)
	if err != nil {
		return false
	}
	groupOf, groups := l.groups([]string{key})
	divisors := make([]float64, groups)
	for row, value := range values {
		divisor := &divisors[groupOf[row]]
		for rest := math.Abs(value); rest > 0; {
			*divisor, rest = rest, math.Mod(*divisor, rest)
		}
	}
	return 2*floats.Count(func(divisor float64) bool { return divisor > 1 }, divisors) > groups
}

// checkRowsAreUnits refuses to count rows where many of them take a multiple of their item's price that day.
func (l *layout) checkRowsAreUnits() error {
	const mostPercent = 5
	groupOf, _ := l.groups(l.keys)
	itemDay := func(row int) [2]int { return [2]int{groupOf[row], inventory.DayNumber(l.rows.Time(row))} }
	for _, column := range l.columns {
		values, err := l.rows.Numbers(column.Name)
		if err != nil || l.notQuantity(column) != money {
			continue
		}
		prices := map[[2]int]float64{}
		for row, value := range values {
			if value > 0 {
				prices[itemDay(row)] = min(value, cmp.Or(prices[itemDay(row)], value))
			}
		}
		multiples := 0
		for row, value := range values {
			units := value / prices[itemDay(row)]
			if units > 1.5 && math.Abs(units-math.Round(units)) < 0.01 {
				multiples++
			}
		}
		if 100*multiples > mostPercent*len(values) {
			return fmt.Errorf("no column holds the units sold, and %s is often a multiple of an item's price, so a row may be several: export the quantities too, or give --count-rows if each row is one unit", column.Name)
		}
	}
	return nil
}

func namesOf(columns []table.Column) (names []string) {
	for _, column := range columns {
		names = append(names, column.Name)
	}
	return names
}
