package train

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/kind/inventory"
)

// readDaysWithoutRows gives sales of 0 to the days that no sales file mentions, if the shop was open on them.
func (e *entering) readDaysWithoutRows(warn func(string, ...any)) error {
	empty := e.emptyDays()
	e.daysWithoutRows = e.catalog.DaysWithoutRows
	if e.daysWithoutRows == "" {
		e.daysWithoutRows = e.guessDaysWithoutRows(empty)
		if e.daysWithoutRows == inventory.ShopOpen {
			warn(`sales are so sparse that the %d days without a row are read as days without a sale; if you were shut, set inventory.days_without_rows = "closed"`, len(empty))
		}
	}
	if e.daysWithoutRows != inventory.ShopOpen || empty == nil {
		return nil
	}
	if e.len()+len(empty) > maxCells/e.items() {
		return fmt.Errorf("%d days of %d items are past the limit of %d values", e.len()+len(empty), e.items(), maxCells)
	}
	e.addEntries(empty)
	// An item is unsold only from its first sale on, as on any other day without its row.
	started := make([]bool, e.items())
	for entry := range e.len() {
		_, isEmpty := slices.BinarySearch(empty, e.number(entry))
		sales := e.salesOf(entry)
		for j := range sales {
			started[j] = started[j] || isKnown(sales[j])
			if isEmpty && started[j] {
				sales[j] = 0
			}
		}
	}
	return nil
}

// saleDays returns the period of each entry with sales.
func (l *ledger) saleDays() (days []int) {
	for entry := range l.len() {
		if l.hasSales(entry) {
			days = append(days, l.number(entry))
		}
	}
	return days
}

// emptyDays returns the days between the first and the last sale that have
// no row in a sales file, but for the weekdays that never have sales.
func (l *ledger) emptyDays() (empty []int) {
	days := l.saleDays()
	if days == nil {
		return nil
	}
	column := l.catalog.Names[0]
	if l.long() {
		column = demandColumn(&l.catalog.Settings)
	}
	inSalesFile := func(row int32) bool { return row >= 0 && l.rows.FileHas(int(row), column) }
	for number := days[0]; number < days[len(days)-1]; number++ {
		entry, hasRows := l.entry(number)
		if hasRows && (l.hasSales(entry) || slices.ContainsFunc(l.rowOf[entry*l.items():][:l.items()], inSalesFile)) {
			continue
		}
		if l.weekdayTrades(number) {
			empty = append(empty, number)
		}
	}
	return empty
}

// guessDaysWithoutRows takes the shop as open if its quiet days come close to selling nothing:
// a busy shop has no such day by chance. It reads the training days only, and returns "" if they have no gap.
func (e *entering) guessDaysWithoutRows(empty []int) string {
	if end := e.problem.TestFrom(); !end.IsZero() {
		past, _ := slices.BinarySearch(empty, e.catalog.Calendar.Number(end))
		empty = empty[:past]
	}
	if len(empty) == 0 {
		return ""
	}
	var totals, singles []float64
	for entry, day := range e.days {
		if end := e.problem.TestFrom(); !e.hasSales(entry) || !end.IsZero() && !day.Before(end) {
			continue
		}
		total := 0.0
		for _, sold := range e.salesOf(entry) {
			if isKnown(sold) {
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
	if e.items() == 1 && !e.catalog.Receipts && len(empty) < len(totals) {
		small := max(1, totals[len(totals)/2]/3)
		singles = slices.DeleteFunc(singles, func(total float64) bool { return total > small })
	}
	if 10*len(singles) >= len(totals) {
		return inventory.ShopOpen
	}
	return inventory.ShopClosed
}

// addEntries gives an entry without rows to each of the days that has none.
func (l *ledger) addEntries(numbers []int) {
	all := slices.Clone(numbers)
	for entry := range l.len() {
		all = append(all, l.number(entry))
	}
	slices.Sort(all)
	all = slices.Compact(all)
	old, items := *l, l.items()
	l.sales = slices.Repeat([]float64{math.NaN()}, len(all)*items)
	l.soldOut = make([]bool, len(l.sales))
	l.rowOf = slices.Repeat([]int32{-1}, len(l.sales))
	l.days = make([]time.Time, len(all))
	l.entryOf = map[int]int{}
	l.asides = map[int][]aside{}
	for entry, number := range all {
		l.days[entry] = l.startOf(number)
		l.entryOf[number] = entry
		if was, ok := old.entryOf[number]; ok {
			copy(l.sales[entry*items:], old.sales[was*items:][:items])
			copy(l.soldOut[entry*items:], old.soldOut[was*items:][:items])
			copy(l.rowOf[entry*items:], old.rowOf[was*items:][:items])
			l.asides[entry] = old.asides[was]
		}
	}
}
