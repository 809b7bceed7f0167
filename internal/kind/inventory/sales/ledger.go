// Package sales reads a shop's files of sales, stock counts and items, as its users save them.
package sales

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
	// fewestDays is how many it takes to tell a pattern in a file.
	fewestDays = 10
)

// Ledger is the sales in the user's files, wide or long, by entry and item. An
// Entry is a period that has rows, oldest first, or one row of a file without dates.
type Ledger struct {
	Problem *inventory.Problem
	Catalog *inventory.Catalog
	Rows    *table.Rows

	// Days holds each entry's start, and entryOf the entry of each period.
	Days    []time.Time
	entryOf map[int]int
	// trades says which weekdays have sales at all. On the others a missing day means no demand.
	trades [7]bool
	// DaysWithoutRows is how they were read, and empty if there are none and the spec is silent.
	DaysWithoutRows string
	// unfinishedDay is as in screenedRows.
	unfinishedDay int
	needs         Needs

	// By entry and item: the sales or NaN, whether they stopped for lack of stock, and the row or −1.
	Sales   []float64
	SoldOut []bool
	RowOf   []int32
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

// Items counts the items.
func (l *Ledger) Items() int { return len(l.Catalog.Items) }

// Len counts the entries.
func (l *Ledger) Len() int { return len(l.Sales) / l.Items() }

// Dated reports whether the sales have dates.
func (l *Ledger) Dated() bool { return l.Days != nil }

// Long reports whether a row is about one item.
func (l *Ledger) Long() bool { return len(l.Catalog.Keys) > 0 }

// SalesOf returns an entry's sales, by item.
func (l *Ledger) SalesOf(entry int) []float64 { return l.Sales[entry*l.Items():][:l.Items()] }

// IsKnown reports whether a value is not NaN.
func IsKnown(value float64) bool { return !math.IsNaN(value) }

// HasSales reports whether any of an entry's sales are known.
func (l *Ledger) HasSales(entry int) bool { return slices.ContainsFunc(l.SalesOf(entry), IsKnown) }

// Number returns an entry's period as the calendar numbers it, or the entry itself without dates.
func (l *Ledger) Number(entry int) int {
	if !l.Dated() {
		return entry
	}
	return l.Catalog.Calendar.Number(l.Days[entry])
}

// Entry is the inverse of number.
func (l *Ledger) Entry(number int) (int, bool) {
	if !l.Dated() {
		return number, number >= 0 && number < l.Len()
	}
	entry, ok := l.entryOf[number]
	return entry, ok
}

// HasSalesAt is HasSales for a period, which may have no entry.
func (l *Ledger) HasSalesAt(number int) bool {
	entry, ok := l.Entry(number)
	return ok && l.HasSales(entry)
}

// WeekdayTrades reports whether a period is not a day of the week that never has sales.
func (l *Ledger) WeekdayTrades(number int) bool {
	return !l.Dated() || !l.Catalog.Calendar.Daily() || l.trades[inventory.DateOf(number).Weekday()]
}

// Place names a period or a row for a message.
func (l *Ledger) Place(number int) string {
	if l.Dated() {
		return l.Catalog.Calendar.Text(number)
	}
	return l.Rows.Place(number)
}

// StartOf returns the start of a period in the spec's zone.
func (l *Ledger) StartOf(number int) time.Time {
	return l.Catalog.Calendar.Start(number, l.Problem.Zone())
}

// Unit names what an entry's sales are the total of.
func (l *Ledger) Unit() string {
	if !l.Dated() {
		return "row"
	}
	return cmp.Or(l.Catalog.Period, inventory.Day)
}

// SalesByItem returns the known sales of item j in the first entries.
func (l *Ledger) SalesByItem(j, entries int) []float64 {
	var known []float64
	for entry := range entries {
		sold := l.Sales[entry*l.Items()+j]
		if IsKnown(sold) {
			known = append(known, sold)
		}
	}
	return known
}

// ValuesAt overwrites dst with a period's values, which are by entry and item, and returns it.
func (l *Ledger) ValuesAt(dst, values []float64, number int) []float64 {
	entry, ok := l.Entry(number)
	if ok && (entry+1)*l.Items() <= len(values) && l.HasSales(entry) {
		copy(dst, values[entry*l.Items():])
		return dst
	}
	absent := math.NaN()
	if !l.WeekdayTrades(number) {
		absent = 0
	}
	for j := range dst {
		dst[j] = absent
	}
	return dst
}

// Covered overwrites dst with the sum of values over the periods that the order for a period depends on.
// Unknown values count as instead.
func (l *Ledger) Covered(dst, values []float64, number int, instead float64) []float64 {
	c := l.Catalog
	placed := number - c.Lead
	period := make([]float64, len(dst))
	clear(dst)
	for ahead := range c.Horizon() {
		for j, value := range l.ValuesAt(period, values, placed+ahead) {
			from, to := c.Items[j].Covered(c.Window(j, placed))
			if !IsKnown(value) {
				value = instead
			}
			if ahead >= from && ahead < to {
				dst[j] += value
			}
		}
	}
	return dst
}

// Point returns a value that lasts for a period.
func (l *Ledger) Point(number int, value float64) series.Point {
	return series.Point{Start: l.StartOf(number).Unix(), End: l.StartOf(number + 1).Unix(), Value: value}
}

// History returns the sales as the series that a controller keeps.
func (l *Ledger) History() *series.History {
	history := series.NewHistory(l.Problem.Zone(), l.Problem.Sources())
	// Reading a packed series takes time for all its days, which pays only where they are few and the items many.
	const mostPackedDays, leastPackedCells = 400, 1_000_000
	if len(l.Days) <= mostPackedDays && len(l.Sales) >= leastPackedCells {
		history.Pack()
	}
	flags := make([]series.Point, len(l.Days))
	for entry := range flags {
		flags[entry] = l.Point(l.Number(entry), 1)
	}
	var sales []series.Point
	for j, item := range l.Catalog.Items {
		sales = sales[:0]
		soldOut := history.Series(item.Series.SoldOut)
		for entry, flag := range flags {
			cell := entry*l.Items() + j
			if IsKnown(l.Sales[cell]) {
				sales = append(sales, series.Point{Start: flag.Start, End: flag.End, Value: l.Sales[cell]})
			}
			if l.SoldOut[cell] {
				soldOut.Put(flag)
			}
		}
		history.Series(item.Series.Sales).Set(sales)
	}
	return history
}
