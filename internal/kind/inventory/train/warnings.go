package train

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/edgerule/edgerule/internal/kind/inventory/sales"
	"github.com/edgerule/edgerule/internal/rule/recipe"
	"github.com/edgerule/edgerule/internal/support/phrase"
	"github.com/edgerule/edgerule/internal/train/contexts"
)

const (
	// Sales above spikeFactor times those of the item's busy days are taken for a slip.
	spikeFactor = 10
	stuckDays   = 14
	// A column of money with moneyCorrelation to the sales is their result, and so is any with exactCorrelation.
	// Only the best context, such as bookings, reaches suspectCorrelation.
	moneyCorrelation   = 0.9
	suspectCorrelation = 0.98
	exactCorrelation   = 0.999
)

// inspectSales warns of gaps, spikes and stuck values in the training data, and returns the most that each item's day is believed.
func (s *study) inspectSales(warn func(string, ...any)) (caps []float32, err error) {
	var unsold, spiked, stuck, rare []string
	unknown, traded := 0, 0
	for entry := range s.entries {
		if s.HasSales(entry) {
			traded++
		}
	}
	for j, name := range s.Catalog.Names {
		sales := s.SalesByItem(j, s.entries)
		item := &s.Catalog.Items[j]
		isNew := item.Like != "" || item.ExpectedRate > 0 || len(s.SalesByItem(j, s.Len())) > 0
		if len(sales) == 0 && isNew && s.Dated() {
			caps = append(caps, 0)
			continue
		}
		unknown += traded - len(sales)
		if len(sales) == 0 {
			return nil, fmt.Errorf("the training data has no sales of %s: check its name, or leave it out of the items", name)
		}
		if s.Dated() && isStuck(sales) {
			stuck = append(stuck, name)
		}
		sales = slices.DeleteFunc(sales, func(sold float64) bool { return sold == 0 })
		if len(sales) == 0 {
			unsold = append(unsold, name)
			caps = append(caps, 0)
			continue
		}
		if s.Long() && len(sales) <= 2 && traded >= 2*fewestExamples {
			rare = append(rare, name)
		}
		slices.Sort(sales)
		most := significant(spikeFactor*sales[max(len(sales)/2, min(len(sales)*99/100, len(sales)-3))], 2)
		caps = append(caps, float32(most))
		if sales[len(sales)-1] > most {
			spiked = append(spiked, fmt.Sprintf("%s (%g)", name, sales[len(sales)-1]))
		}
	}
	if unknown > 0 {
		warn("%d of the training data's %d sales figures are missing: they are estimated from the rest", unknown, traded*s.Items())
	}
	absent := s.absentDays()
	if absent != nil {
		warn("the training data has no sales for %s: such days are left out; if you were open and sold nothing, set inventory.days_without_rows = \"open\"", phrase.FirstFew(absent))
	}
	if unsold != nil {
		warn("%s never sold in the training data, and will be ordered at the minimum", phrase.FirstFew(unsold))
	}
	if rare != nil {
		warn("%s sold on only a day or two: if that is another item misspelt, correct it in the data", phrase.FirstFew(rare))
	}
	if spiked != nil {
		warn("the sales of %s have a spike of more than %d times a busy day's: such a day is read as missing", phrase.FirstFew(spiked), spikeFactor)
	}
	if stuck != nil {
		warn("the sales of %s stay the same for %d days or more: if they sold out, flag such days with inventory.sold_out", phrase.FirstFew(stuck), stuckDays)
	}
	return caps, nil
}

func (s *study) dropSpikes(caps []float32) {
	for cell, sold := range s.Sales[:s.entries*s.Items()] {
		if sold > float64(caps[cell%s.Items()])*(1+1e-6) {
			s.Sales[cell] = math.NaN()
		}
	}
}

// isStuck reports a long run of one value that is too large to repeat by chance.
func isStuck(sales []float64) bool {
	run := 1
	for i := 1; i < len(sales) && run < stuckDays; i++ {
		run++
		if sales[i] != sales[i-1] || sales[i] == 0 || sales[i] == 1 {
			run = 1
		}
	}
	return run >= stuckDays
}

func (s *study) absentDays() (absent []string) {
	for number := s.Number(0); s.Dated() && number < s.Number(s.entries-1); number++ {
		if !s.HasSalesAt(number) && s.WeekdayTrades(number) {
			absent = append(absent, s.Place(number))
		}
	}
	return absent
}

// screenForLeak tells of a column that moves with the same day's sales as their result does, such as the
// takings. It reports whether to leave it out, which it does where that is sure and the spec does not list it.
func (s *study) screenForLeak(table *contexts.Table, column int, field recipe.Field, warn func(string, ...any)) bool {
	sure := exactCorrelation
	if sales.IsTakings(field.Name) {
		sure = moneyCorrelation
	}
	given := s.givenAway(table, column, field, sure)
	if given != nil && s.Problem.Context.Columns == nil {
		warn("the column %q gives away the demand for %s, so it is left out: if it is known when the order is placed, list it in context.columns", field.Name, phrase.FirstFew(given))
		return true
	}
	given = s.givenAway(table, column, field, suspectCorrelation)
	if given != nil {
		warn("the column %q gives away the demand for %s: unless it is known when the order is placed, list it in context.ignore", field.Name, phrase.FirstFew(given))
	}
	return false
}

// givenAway returns the items whose sales have more than the least correlation with a column.
func (s *study) givenAway(table *contexts.Table, column int, field recipe.Field, least float64) []string {
	const mostEntries, fewestEntries = 400, 20
	if len(field.Categories) > 0 {
		return nil
	}
	var values, demands []float64
	follows := func(item int, salesOf func(entry int) float64) bool {
		values, demands = values[:0], demands[:0]
		for entry := max(0, s.entries-mostEntries); entry < s.entries; entry++ {
			row := s.RowOf[entry*s.Items()+item]
			sold := salesOf(entry)
			if row >= 0 && sales.IsKnown(sold) {
				value, ok := table.Value(column, int(row)).(float64)
				if ok {
					values = append(values, value)
					demands = append(demands, sold)
				}
			}
		}
		return len(values) >= fewestEntries && math.Abs(stat.Correlation(values, demands, nil)) > least
	}
	var given []string
	for j, name := range s.Catalog.Names {
		if follows(j, func(entry int) float64 { return s.Sales[entry*s.Items()+j] }) {
			given = append(given, name)
		}
	}
	if given == nil && follows(0, func(entry int) float64 { return floats.Sum(s.SalesOf(entry)) }) {
		given = []string{"all items together"}
	}
	if s.Long() && 10*len(given) < s.Items() {
		return nil
	}
	return given
}
