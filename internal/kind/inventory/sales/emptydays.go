package sales

import (
	"math"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/kind/inventory"
)

// readDaysWithoutRows gives sales of 0 to the days that no sales file mentions, if the shop was open on them.
func (e *entering) readDaysWithoutRows(warn func(string, ...any)) error {
	empty := e.emptyDays()
	e.DaysWithoutRows = e.Catalog.DaysWithoutRows
	if e.DaysWithoutRows == "" {
		e.DaysWithoutRows = e.guessDaysWithoutRows(empty)
		if e.DaysWithoutRows == inventory.ShopOpen {
			warn(`sales are so sparse that the %d days without a row are read as days without a sale; if you were shut, set inventory.days_without_rows = "closed"`, len(empty))
		}
	}
	if e.DaysWithoutRows != inventory.ShopOpen || empty == nil {
		return nil
	}
	if err := e.checkSize(e.Len() + len(empty)); err != nil {
		return err
	}
	e.addEntries(empty)
	// An item is unsold only from its first sale on, as on any other day without its row.
	started := make([]bool, e.Items())
	for entry := range e.Len() {
		_, isEmpty := slices.BinarySearch(empty, e.Number(entry))
		sales := e.SalesOf(entry)
		for j := range sales {
			started[j] = started[j] || IsKnown(sales[j])
			if isEmpty && started[j] {
				sales[j] = 0
			}
		}
	}
	return nil
}

// saleDays returns the period of each entry with sales.
func (l *Ledger) saleDays() (days []int) {
	for entry := range l.Len() {
		if l.HasSales(entry) {
			days = append(days, l.Number(entry))
		}
	}
	return days
}

// emptyDays returns the days between the first and the last sale that have
// no row in a sales file, but for the weekdays that never have sales.
func (l *Ledger) emptyDays() (empty []int) {
	days := l.saleDays()
	if days == nil {
		return nil
	}
	column := l.Catalog.Names[0]
	if l.Long() {
		column = DemandColumn(&l.Catalog.Settings)
	}
	inSalesFile := func(row int32) bool { return row >= 0 && l.Rows.FileHas(int(row), column) }
	for number := days[0]; number < days[len(days)-1]; number++ {
		entry, hasRows := l.Entry(number)
		if hasRows && (l.HasSales(entry) || slices.ContainsFunc(l.RowOf[entry*l.Items():][:l.Items()], inSalesFile)) {
			continue
		}
		if l.WeekdayTrades(number) {
			empty = append(empty, number)
		}
	}
	return empty
}

// guessDaysWithoutRows takes the shop as open if its quiet days come close to selling nothing:
// a busy shop has no such day by chance. It reads the training days only, and returns "" if they have no gap.
func (e *entering) guessDaysWithoutRows(empty []int) string {
	if end := e.Problem.TestFrom(); !end.IsZero() {
		past, _ := slices.BinarySearch(empty, e.Catalog.Calendar.Number(end))
		empty = empty[:past]
	}
	if len(empty) == 0 {
		return ""
	}
	var totals, singles []float64
	for entry, day := range e.Days {
		end := e.Problem.TestFrom()
		if !e.HasSales(entry) || !end.IsZero() && !day.Before(end) {
			continue
		}
		total := 0.0
		for _, sold := range e.SalesOf(entry) {
			if IsKnown(sold) {
				total += sold
			}
		}
		totals = append(totals, total)
		if e.saleRows[entry] == 1 {
			singles = append(singles, total)
		}
	}
	slices.Sort(totals)
	zeroDays, _ := slices.BinarySearch(totals, math.SmallestNonzeroFloat64)
	if 10*zeroDays >= len(empty) {
		return inventory.ShopClosed // the file writes its zeros out
	}
	// One item's daily total is a single row however much sold, so there the amount must be small too.
	if e.Items() == 1 && !e.Catalog.Receipts && len(empty) < len(totals) {
		small := max(1, totals[len(totals)/2]/3)
		singles = slices.DeleteFunc(singles, func(total float64) bool { return total > small })
	}
	if 10*len(singles) >= len(totals) {
		return inventory.ShopOpen
	}
	return inventory.ShopClosed
}

// addEntries gives an entry without rows to each of the days that has none.
func (l *Ledger) addEntries(numbers []int) {
	all := slices.Clone(numbers)
	for entry := range l.Len() {
		all = append(all, l.Number(entry))
	}
	slices.Sort(all)
	all = slices.Compact(all)
	old, items := *l, l.Items()
	l.Sales = slices.Repeat([]float64{math.NaN()}, len(all)*items)
	l.SoldOut = make([]bool, len(l.Sales))
	l.RowOf = slices.Repeat([]int32{-1}, len(l.Sales))
	l.Days = make([]time.Time, len(all))
	l.entryOf = map[int]int{}
	l.asides = map[int][]aside{}
	for entry, number := range all {
		l.Days[entry] = l.StartOf(number)
		l.entryOf[number] = entry
		was, ok := old.entryOf[number]
		if ok {
			copy(l.Sales[entry*items:], old.Sales[was*items:][:items])
			copy(l.SoldOut[entry*items:], old.SoldOut[was*items:][:items])
			copy(l.RowOf[entry*items:], old.RowOf[was*items:][:items])
			l.asides[entry] = old.asides[was]
		}
	}
}
