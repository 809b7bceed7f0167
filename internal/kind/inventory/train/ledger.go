package train

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/table"
	"github.com/edgerule/edgerule/internal/kind/inventory"
)

const (
	// maxCells bounds days × items.
	maxCells    = 20_000_000
	maxSpanDays = 100 * 366
)

// ledger is the sales in the user's files, wide or long, by entry and item. An
// entry is a period that has rows, oldest first, or one row of a file without dates.
type ledger struct {
	problem *inventory.Problem
	catalog *inventory.Catalog
	rows    *table.Rows

	// days holds each entry's start, and entryOf the entry of each period.
	days    []time.Time
	entryOf map[int]int
	// trades says which weekdays have sales at all. On the others a missing day means no demand.
	trades [7]bool
	// daysWithoutRows is how they were read, and empty if there are none and the spec is silent.
	daysWithoutRows string
	// unfinishedDay is as in screenedRows.
	unfinishedDay int

	// By entry and item: the sales or NaN, whether they stopped for lack of stock, and the row or −1.
	sales   []float64
	soldOut []bool
	rowOf   []int32
	// asides holds, by entry, the rows that have no sales: a file of the weather, or a count of the stock.
	asides map[int][]aside
	// asidesOf finds the same rows by their prefix.
	asidesOf map[asideKey][]int
}

type asideKey struct {
	entry  int
	prefix string
}

// aside is a row whose values go into the context under prefix and their column's name.
type aside struct {
	row    int
	prefix string
}

func (l *ledger) items() int  { return len(l.catalog.Items) }
func (l *ledger) len() int    { return len(l.sales) / l.items() }
func (l *ledger) dated() bool { return l.days != nil }
func (l *ledger) long() bool  { return len(l.catalog.Keys) > 0 }

func (l *ledger) salesOf(entry int) []float64 { return l.sales[entry*l.items():][:l.items()] }

func isKnown(value float64) bool { return !math.IsNaN(value) }

func (l *ledger) hasSales(entry int) bool { return slices.ContainsFunc(l.salesOf(entry), isKnown) }

// number returns an entry's period as the calendar numbers it, or the entry itself without dates.
func (l *ledger) number(entry int) int {
	if !l.dated() {
		return entry
	}
	return l.catalog.Calendar.Number(l.days[entry])
}

// entry is the inverse of number.
func (l *ledger) entry(number int) (int, bool) {
	if !l.dated() {
		return number, number >= 0 && number < l.len()
	}
	entry, ok := l.entryOf[number]
	return entry, ok
}

func (l *ledger) hasSalesAt(number int) bool {
	entry, ok := l.entry(number)
	return ok && l.hasSales(entry)
}

// weekdayTrades reports whether a period is not a day of the week that never has sales.
func (l *ledger) weekdayTrades(number int) bool {
	return !l.dated() || !l.catalog.Calendar.Daily() || l.trades[inventory.DateOf(number).Weekday()]
}

// place names a period or a row for a message.
func (l *ledger) place(number int) string {
	if l.dated() {
		return l.catalog.Calendar.Text(number)
	}
	return l.rows.Place(number)
}

// startOf returns the start of a period in the spec's zone.
func (l *ledger) startOf(number int) time.Time {
	return l.catalog.Calendar.Start(number, l.problem.Zone())
}

// unit names what an entry's sales are the total of.
func (l *ledger) unit() string {
	if !l.dated() {
		return "row"
	}
	return cmp.Or(l.catalog.Period, inventory.Day)
}

// salesByItem returns the known sales of item j in the first entries.
func (l *ledger) salesByItem(j, entries int) []float64 {
	var known []float64
	for entry := range entries {
		sold := l.sales[entry*l.items()+j]
		if isKnown(sold) {
			known = append(known, sold)
		}
	}
	return known
}

// valuesAt overwrites dst with a period's values, which are by entry and item, and returns it.
func (l *ledger) valuesAt(dst, values []float64, number int) []float64 {
	entry, ok := l.entry(number)
	if ok && (entry+1)*l.items() <= len(values) && l.hasSales(entry) {
		copy(dst, values[entry*l.items():])
		return dst
	}
	absent := math.NaN()
	if !l.weekdayTrades(number) {
		absent = 0
	}
	for j := range dst {
		dst[j] = absent
	}
	return dst
}

// covered overwrites dst with the sum of values over the periods that the order for a period depends on.
// Unknown values count as instead.
func (l *ledger) covered(dst, values []float64, number int, instead float64) []float64 {
	c := l.catalog
	placed := number - c.Lead
	period := make([]float64, len(dst))
	clear(dst)
	for ahead := range c.Horizon() {
		for j, value := range l.valuesAt(period, values, placed+ahead) {
			from, to := c.Items[j].Covered(c.Window(j, placed))
			if !isKnown(value) {
				value = instead
			}
			if ahead >= from && ahead < to {
				dst[j] += value
			}
		}
	}
	return dst
}

// point returns a value that lasts for a period.
func (l *ledger) point(number int, value float64) series.Point {
	return series.Point{Start: l.startOf(number).Unix(), End: l.startOf(number + 1).Unix(), Value: value}
}

// history returns the sales as the series that a controller keeps.
func (l *ledger) history() *series.History {
	history := series.NewHistory(l.problem.Zone(), l.problem.Sources())
	flags := make([]series.Point, len(l.days))
	for entry := range flags {
		flags[entry] = l.point(l.number(entry), 1)
	}
	for j, item := range l.catalog.Items {
		sales := history.Series(item.Series.Sales)
		soldOut := history.Series(item.Series.SoldOut)
		for entry, flag := range flags {
			cell := entry*l.items() + j
			if isKnown(l.sales[cell]) {
				sales.Put(series.Point{Start: flag.Start, End: flag.End, Value: l.sales[cell]})
			}
			if l.soldOut[cell] {
				soldOut.Put(flag)
			}
		}
	}
	return history
}
