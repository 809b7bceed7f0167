package sales

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/data/table"
	"github.com/edgerule/edgerule/internal/kind/inventory"
	"github.com/edgerule/edgerule/internal/support/phrase"
	"github.com/edgerule/edgerule/internal/train/contexts"
)

// ReadLedger reads the sales of a catalog's items from the rows, unless the work that follows would not fit in memory.
func ReadLedger(p *inventory.Problem, c *inventory.Catalog, screened ScreenedRows, needs Needs, warn func(string, ...any)) (*Ledger, error) {
	rows := screened.Rows
	l := &Ledger{Problem: p, Catalog: c, Rows: rows, unfinishedDay: screened.unfinishedDay, needs: needs, asides: map[int][]aside{}}
	order := contexts.Between(rows, time.Time{}, time.Time{})
	entryOfRow, entries, err := l.findEntries(order)
	if err != nil {
		return nil, err
	}
	if err := l.checkSize(entries); err != nil {
		return nil, err
	}
	cells := entries * l.Items()
	l.Sales = slices.Repeat([]float64{math.NaN()}, cells)
	l.SoldOut = make([]bool, cells)
	l.RowOf = slices.Repeat([]int32{-1}, cells)
	e := &entering{Ledger: l, entryOfRow: entryOfRow, order: order, lastRow: slices.Repeat([]int32{-1}, l.Items())}
	e.saleRows = make([]int, entries)
	if l.Long() {
		err = e.enterLong(warn)
	} else {
		err = e.enterWide()
	}
	if err != nil {
		return nil, err
	}
	for cell, sold := range l.Sales {
		if sold < 0 {
			l.Sales[cell] = 0
			e.negative.add(int(l.RowOf[cell]))
		}
	}
	e.tell(warn)
	for entry, day := range l.Days {
		l.trades[day.Weekday()] = l.trades[day.Weekday()] || l.HasSales(entry)
	}
	if !l.Dated() {
		return l, nil
	}
	if err := e.readDaysWithoutRows(warn); err != nil {
		return nil, err
	}
	if err := l.indexAsides(); err != nil {
		return nil, err
	}
	l.markCeilings()
	return l, l.markEmptyShelves()
}

// indexAsides fills asidesOf. A nightly count of every item makes that as large as the sales.
func (l *Ledger) indexAsides() error {
	const bytesPerAside = 130
	count := 0
	for _, asides := range l.asides {
		count += len(asides)
	}
	if err := l.CheckMemory(int64(count) * bytesPerAside); err != nil {
		return err
	}
	l.asidesOf = map[asideKey][]int{}
	for entry, asides := range l.asides {
		for _, a := range asides {
			key := asideKey{entry, a.prefix}
			l.asidesOf[key] = append(l.asidesOf[key], a.row)
		}
	}
	return nil
}

// findEntries takes the rows, oldest first.
func (l *Ledger) findEntries(order []int) (entryOfRow []int32, entries int, err error) {
	c := l.Catalog
	entryOfRow = make([]int32, l.Rows.Len())
	if !l.Rows.Timed() {
		for _, need := range []struct {
			key  string
			used bool
		}{
			{"keys", l.Long()}, {"receipts", c.Receipts}, {"lead_days", c.LeadDays > 0}, {"review_days", c.ReviewDays > 1}, {"holidays", c.Holidays != ""}, {"carries_over", c.HoldsStock()},
			{"period", c.Period != ""}, {"delivery_days", c.Horizon() > 1 || c.DeliveryDays != nil},
		} {
			if need.used {
				return nil, 0, spec.Invalid("inventory."+need.key, "needs a column of dates, and the data has none")
			}
		}
		for row := range entryOfRow {
			entryOfRow[row] = int32(row)
		}
		return entryOfRow, len(entryOfRow), nil
	}
	l.entryOf = map[int]int{}
	for _, row := range order {
		number := c.Calendar.Number(l.Rows.Time(row))
		_, known := l.entryOf[number]
		if !known {
			l.entryOf[number] = len(l.Days)
			l.Days = append(l.Days, l.StartOf(number))
		}
		entryOfRow[row] = int32(l.entryOf[number])
		if float64(number-l.Number(0))*c.Calendar.Days() > maxSpanDays {
			return nil, 0, fmt.Errorf("%s: the date is more than 100 years after the first, %s: is one mistyped?", l.Rows.Place(row), l.Place(l.Number(0)))
		}
	}
	return entryOfRow, len(l.Days), nil
}

// entering is a ledger that is being filled from the rows.
type entering struct {
	*Ledger
	entryOfRow []int32
	// order is the rows by time, and lastRow each item's latest with sales so far.
	order   []int
	lastRow []int32
	// saleRows counts, by entry, the figures that were entered.
	saleRows []int

	negative, repeated, added sighting
}

// sighting counts something odd, and keeps the first row that had it.
type sighting struct{ count, row int }

func (s *sighting) add(row int) {
	s.count++
	if s.count == 1 {
		s.row = row
	}
}

func (e *entering) tell(warn func(string, ...any)) {
	for _, odd := range []struct {
		sighting
		what string
	}{
		{e.negative, "sales below 0, as of returns, are read as 0"},
		{e.repeated, "sales that repeat an earlier row's time, item and amount are read once; inventory.receipts = true adds them up"},
		{e.added, "sales at several times of one day are added up"},
	} {
		if odd.count > 0 {
			warn("%s: %s (%d in all)", e.Rows.Place(odd.row), odd.what, odd.count)
		}
	}
}

// flags returns a column of sold-out flags, or nil if the files lack it.
func (e *entering) flags(column string) ([]float64, error) {
	if !e.Rows.Has(column) {
		return nil, nil
	}
	return e.Rows.Numbers(column)
}

func (e *entering) setAside(row int, prefix string) {
	entry := int(e.entryOfRow[row])
	e.asides[entry] = append(e.asides[entry], aside{row, prefix})
}

// wideSales returns item j's column. An item that has not been on sale yet needs none.
func wideSales(rows *table.Rows, c *inventory.Catalog, j int) ([]float64, error) {
	item := &c.Items[j]
	if !rows.Has(item.Name) && (item.Like != "" || item.ExpectedRate > 0 || c.NewItems) {
		return slices.Repeat([]float64{math.NaN()}, rows.Len()), nil
	}
	return rows.Numbers(item.Name)
}

func (e *entering) enterWide() error {
	for j, name := range e.Catalog.Names {
		sales, err := wideSales(e.Rows, e.Catalog, j)
		if err != nil {
			return err
		}
		for k := 0; j == 0 && k < len(e.order); k++ {
			if !IsKnown(sales[e.order[k]]) {
				e.setAside(e.order[k], "")
			}
		}
		flags, err := e.flags(name + "." + SoldOutColumn(&e.Catalog.Settings))
		if flags == nil && err == nil {
			flags, err = e.flags(SoldOutColumn(&e.Catalog.Settings))
		}
		for k := 0; k < len(e.order) && err == nil; k++ {
			err = e.enter(e.order[k], j, sales, flags)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (e *entering) enterLong(warn func(string, ...any)) error {
	names, sales, salesErr := readLong(e.Rows, &e.Catalog.Settings)
	flags, flagsErr := e.flags(SoldOutColumn(&e.Catalog.Settings))
	if err := cmp.Or(salesErr, flagsErr); err != nil {
		return err
	}
	// prefixes holds those of each item and of the groups that it is in, as the model spells them.
	index := map[string]int{}
	prefixes := map[string]string{strings.Repeat(inventory.Any+inventory.Separator, len(e.Catalog.Keys)-1) + inventory.Any + ".": ""}
	for j, name := range e.Catalog.Names {
		index[inventory.Fold(name)] = j
		for _, prefix := range inventory.ScopedKeys(name, len(e.Catalog.Keys), "") {
			prefixes[inventory.Fold(prefix)] = prefix
		}
	}
	var strangers []int
	for _, row := range e.order {
		j, isItem := index[inventory.Fold(names.of(row))]
		if !IsKnown(sales[row]) {
			prefix, known := prefixes[inventory.Fold(names.of(row))+"."]
			if known {
				e.setAside(row, prefix)
			}
			// An empty cell says that the sales are unknown, but a file without that column says nothing of them.
			if known && (!isItem || !e.Rows.FileHas(row, DemandColumn(&e.Catalog.Settings))) {
				continue
			}
		}
		if !isItem {
			strangers = append(strangers, row)
		} else if err := e.enter(row, j, sales, flags); err != nil {
			return err
		}
	}
	if strangers != nil {
		warn("nothing is ordered for %s, which the model's items do not include: train on data that has them", phrase.FirstFew(names.distinct(strangers)))
	}
	e.fillZeros(sales, warn)
	return nil
}

func (e *entering) enter(row, j int, sales, flags []float64) error {
	cell := int(e.entryOfRow[row])*e.Items() + j
	sold := sales[row]
	last := int(e.lastRow[j])
	if e.RowOf[cell] < 0 || IsKnown(sold) && !IsKnown(e.Sales[cell]) {
		e.RowOf[cell] = int32(row)
	}
	switch {
	case !IsKnown(sold):
		return nil
	case math.Abs(sold) > inventory.Largest:
		return fmt.Errorf("%s: the sales of %s are %g, past the limit of %g", e.Rows.Place(row), e.Catalog.Names[j], sold, inventory.Largest)
	case !IsKnown(e.Sales[cell]):
		e.Sales[cell] = sold
	case e.Catalog.Receipts && !e.Rows.SameFile(row, last):
		return fmt.Errorf("%s: %s has receipts for %s on that day too, and they would count twice if the exports overlap: keep each day in one file",
			e.Rows.Place(row), e.Rows.Place(last), e.Catalog.Names[j])
	case e.Catalog.Receipts:
		e.Sales[cell] += sold
	case !e.Rows.Time(row).Equal(e.Rows.Time(last)):
		e.Sales[cell] += sold
		e.added.add(row)
	case sold == sales[last]:
		e.repeated.add(row)
	default:
		return fmt.Errorf("%s: the sales of %s are %g, and %s gives %g for the same time: set inventory.receipts = true to add such rows up, or tell them apart with inventory.keys or data.where",
			e.Rows.Place(row), e.Catalog.Names[j], sold, e.Rows.Place(last), sales[last])
	}
	e.saleRows[e.entryOfRow[row]]++
	e.lastRow[j], e.SoldOut[cell] = int32(row), e.SoldOut[cell] || flags != nil && flags[row] > 0
	return nil
}

// fillZeros reads a till's export, which has no row for an item that did not sell.
// A sale that was taken back leaves the odd 0 in it, so only frequent ones speak for another kind of file.
func (e *entering) fillZeros(sales []float64, warn func(string, ...any)) {
	var absent []int
	listed := make([]bool, e.Items())
	for entry := range e.Days {
		if !e.HasSales(entry) {
			continue
		}
		for j := range listed {
			cell := entry*e.Items() + j
			if e.RowOf[cell] >= 0 {
				listed[j] = true
			} else if listed[j] {
				absent = append(absent, cell)
			}
		}
	}
	zeros := floats.Count(func(sold float64) bool { return sold == 0 }, sales[:e.Rows.Own()])
	if !e.Catalog.Receipts && 10*zeros >= len(absent) {
		return
	}
	for _, cell := range absent {
		e.Sales[cell] = 0
	}
	if !e.Catalog.Receipts {
		warn("hardly a row has sales of 0, so an item without a row is read as unsold that day (%d times); write an empty cell where sales are unknown", len(absent))
	}
}
