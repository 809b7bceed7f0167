package sales

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/data/table"
	"github.com/edgerule/edgerule/internal/kind/inventory"
	"github.com/edgerule/edgerule/internal/train"
)

// layout is how a sales file is arranged, as far as init can tell.
type layout struct {
	rows    *table.Rows
	columns []table.Column
	// several says that a day has more rows than one, and hasClock that they are spread over its hours.
	several, hasClock bool

	demands, keys []string
	receipts      bool
	// countsRows says that a row is one unit, and told that the user said so.
	countsRows, told bool
	// unsold marks the rows that have no sales, such as those of a file of the weather.
	unsold []bool
}

// findLayout starts from the flags.
func findLayout(rows *table.Rows, columns []table.Column, options *train.InitOptions) (*layout, error) {
	l := &layout{rows: rows, countsRows: options.CountRows, told: options.CountRows, unsold: make([]bool, rows.Len())}
	l.columns = slices.DeleteFunc(slices.Clone(columns), func(c table.Column) bool { return c.IsTime })
	l.several = rows.Timed() && l.repeats(nil) > 0
	l.hasClock = l.several && hasManyTimesOfDay(rows.CopyTimes())
	if err := l.choose(options.Columns, options.Warn); err != nil {
		return nil, err
	}
	if err := l.checkOnlySales(); err != nil {
		return nil, err
	}
	if l.demands == nil && !l.countsRows {
		if err := l.findQuantity(); err != nil {
			return nil, err
		}
	}
	if err := l.markUnsold(); err != nil {
		return nil, err
	}
	switch {
	case l.countsRows && !rows.Timed():
		return nil, errors.New("--count-rows needs a column of dates, and the data has none")
	case l.keys != nil && (!rows.Timed() || len(l.demands) > 1):
		return nil, fmt.Errorf("--column %s names items: that is for a long file, which has dates and one column of sales", l.keys[0])
	case l.countsRows || l.several && len(l.demands) == 1 && l.repeats(nil) > 0:
		return l, l.findKeys()
	}
	return l, nil
}

// checkOnlySales refuses a stock ledger, whose purchases would count as demand.
func (l *layout) checkOnlySales() error {
	const mostMovements = 12
	for _, column := range l.columns {
		sale := slices.IndexFunc(column.Texts, soldValues.in)
		intake := slices.IndexFunc(column.Texts, intakeValues.in)
		if sale >= 0 && intake >= 0 && sale != intake && len(column.Texts) <= mostMovements && productRank(column) == 0 {
			return fmt.Errorf("not every row is a sale, since %s is also %q: keep the sales with --where %q",
				column.Name, column.Texts[intake], column.Name+"="+column.Texts[sale])
		}
	}
	return nil
}

// hasManyTimesOfDay tells the times of sales from a day's totals that are all stamped alike, summer time aside.
func hasManyTimesOfDay(times []time.Time) bool {
	const mostStamps = 3
	seen := map[time.Duration]bool{}
	for _, at := range times {
		seen[series.SinceMidnight(at)] = true
		if len(seen) > mostStamps {
			return true
		}
	}
	return false
}

// choose sorts the wanted columns into demands and keys.
func (l *layout) choose(wanted []string, warn func(string, ...any)) error {
	names := namesOf(l.columns)
	for _, name := range wanted {
		labels := l.rows.Labels(name)
		i := slices.IndexFunc(names, func(own string) bool { return slices.Contains(labels, own) })
		if i < 0 {
			return fmt.Errorf("--column %s: the data has no such column; the nearest is %q", name, spec.Nearest(name, names))
		}
		column := l.columns[i]
		isItem := productWords.in(column.Name) || placeWords.in(column.Name)
		switch {
		case column.Fault != nil && !isItem:
			return column.Fault
		case column.Numbers == 0 || l.countsRows || l.several && isKey(column):
			l.keys = append(l.keys, column.Name)
		default:
			l.demands = append(l.demands, column.Name)
			what := l.notQuantity(column)
			if what != "" && l.several {
				warn("--column %s is taken as the units sold, but it looks like %s", name, what)
			}
		}
	}
	return nil
}

func isKey(column table.Column) bool {
	return column.Texts != nil || isNumbering(column) && !isMoney(column.Name)
}

// markUnsold finds the rows without a quantity or, where rows are counted, those of files without any texts.
func (l *layout) markUnsold() error {
	if l.countsRows {
		for row := range l.unsold {
			if row > 0 && l.rows.SameFile(row-1, row) {
				l.unsold[row] = l.unsold[row-1]
				continue
			}
			l.unsold[row] = !slices.ContainsFunc(l.columns, func(c table.Column) bool { return isKey(c) && l.rows.FileHas(row, c.Name) })
		}
		return nil
	}
	sales, err := l.rows.Numbers(l.demands[0])
	for row, sold := range sales {
		l.unsold[row] = !IsKnown(sold)
	}
	return err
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
			b := branch{groupOf[row], inventory.Fold(value)}
			_, known := numbers[b]
			if !known {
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
	for row, at := range l.rows.CopyTimes() {
		if !l.unsold[row] {
			seen[[2]int{inventory.DayNumber(at), groupOf[row]}] = true
			count++
		}
	}
	return count - len(seen)
}

// recurs reports whether a column's values come back on other days, as a product's do and a receipt's number does not.
func (l *layout) recurs(column string) bool {
	_, values := l.groups([]string{column})
	return l.saleCount()-l.repeats([]string{column}) >= 3*values
}

func (l *layout) saleCount() (count int) {
	for _, unsold := range l.unsold {
		if !unsold {
			count++
		}
	}
	return count
}

// contextBesideReceipts returns the columns of numbers that only files without sales have, such as the weather.
func (l *layout) contextBesideReceipts() (names []string) {
	for _, column := range l.columns {
		if column.Numbers > 0 && !isLiveField(column.Name) && !l.hasValueBesideSales(column.Name) {
			names = append(names, column.Name)
		}
	}
	return names
}

func (l *layout) hasValueBesideSales(column string) bool {
	for row, text := range l.texts(column) {
		if text != "" && !l.unsold[row] {
			return true
		}
	}
	return false
}

// results returns the columns that move with the sales as only their result can, such as the takings.
func (l *layout) results() (names []string) {
	const leastCorrelation = 0.95 // below the warning's, since prices change
	if l.receipts || !l.rows.Timed() {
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
		x := make([][]float64, items)
		y := make([][]float64, items)
		following := 0
		for row, j := range groupOf {
			if IsKnown(values[row] + sales[row]) {
				x[j], y[j] = append(x[j], values[row]), append(y[j], sales[row])
			}
		}
		for j := range items {
			if len(x[j]) >= fewestDays && math.Abs(stat.Correlation(x[j], y[j], nil)) > leastCorrelation {
				following++
			}
		}
		if 4*following >= items {
			names = append(names, column.Name)
		}
	}
	return names
}
