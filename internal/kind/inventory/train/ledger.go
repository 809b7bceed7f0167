package train

import (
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
// entry is a day that has rows, oldest first, or one row of a file without dates.
type ledger struct {
	problem *inventory.Problem
	catalog *inventory.Catalog
	rows    *table.Rows

	// days holds each entry's start, and entryOf the entry of each dayNumber.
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

// dayNumber counts days from 1970 by the calendar of t's zone.
func dayNumber(t time.Time) int {
	return int(time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, time.UTC).Unix() / (24 * 3600))
}

func dateOf(day int) time.Time { return time.Unix(int64(day)*24*3600, 0).UTC() }

// number returns an entry's dayNumber, or the entry itself without dates.
func (l *ledger) number(entry int) int {
	if !l.dated() {
		return entry
	}
	return dayNumber(l.days[entry])
}

// entry is the inverse of number.
func (l *ledger) entry(number int) (int, bool) {
	if !l.dated() {
		return number, number >= 0 && number < l.len()
	}
	entry, ok := l.entryOf[number]
	return entry, ok
}

// place names a day or a row for a message.
func (l *ledger) place(number int) string {
	if l.dated() {
		return dateOf(number).Format(time.DateOnly)
	}
	return l.rows.Place(number)
}

// day overwrites dst with a day's values, which are by entry and item, and returns it.
func (l *ledger) day(dst, values []float64, number int) []float64 {
	entry, ok := l.entry(number)
	if ok && (entry+1)*l.items() <= len(values) && l.hasSales(entry) {
		copy(dst, values[entry*l.items():])
		return dst
	}
	absent := math.NaN()
	if l.dated() && !l.trades[dateOf(number).Weekday()] {
		absent = 0
	}
	for j := range dst {
		dst[j] = absent
	}
	return dst
}

// covered overwrites dst with the sum of values over the days that an order for the day must meet.
func (l *ledger) covered(dst, values []float64, number int) []float64 {
	c, day := l.catalog, make([]float64, len(dst))
	clear(dst)
	for offset := -c.LeadDays; offset < c.ReviewDays; offset++ {
		for j, value := range l.day(day, values, number+offset) {
			from, _ := c.Cover(&c.Items[j])
			if offset >= from {
				dst[j] += value
			}
		}
	}
	return dst
}

// history returns the sales as the series that a controller keeps.
func (l *ledger) history() *series.History {
	history := series.NewHistory(l.problem.Zone(), l.problem.Sources())
	ends := make([]int64, len(l.days))
	for entry, day := range l.days {
		ends[entry] = series.Midnight(day, 1).Unix()
	}
	for j, name := range l.catalog.Names {
		sales := history.Series(inventory.SalesSeries(name))
		flags := history.Series(inventory.SoldOutSeries(name))
		for entry, day := range l.days {
			cell := entry*l.items() + j
			point := series.Point{Start: day.Unix(), End: ends[entry], Value: l.sales[cell]}
			if !isKnown(point.Value) {
				continue
			}
			sales.Put(point)
			point.Value = 1
			if l.soldOut[cell] {
				flags.Put(point)
			}
		}
	}
	return history
}
