package train

import (
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/kind/inventory"
	"github.com/edgerule/edgerule/internal/kind/inventory/sales"
	"github.com/edgerule/edgerule/internal/rule/recipe"
	"github.com/edgerule/edgerule/internal/train/contexts"
)

func (s *study) fitFields(training []int, warn func(string, ...any)) (recipe.Fields, error) {
	c := s.Catalog
	taken := slices.Concat(c.Keys, s.ItemColumns(inventory.ItemFields...), s.LimitColumns())
	flags := append(s.ItemColumns(sales.SoldOutColumn(&c.Settings)), sales.SoldOutColumn(&c.Settings))
	switch {
	case c.SoldOut != "" && !slices.ContainsFunc(flags, s.Rows.Has):
		return recipe.Fields{}, spec.Invalid("inventory.sold_out", "names %.40q, which the data lacks", c.SoldOut)
	case c.Closed != "" && !s.Rows.Has(c.Closed):
		return recipe.Fields{}, spec.Invalid("inventory.closed", "names %.40q, which the data lacks", c.Closed)
	case s.Long():
		// One shop may be closed while the others teach the rule, so it must see the flag.
		taken = append(slices.DeleteFunc(taken, func(name string) bool { return name == c.Closed }), sales.DemandColumn(&c.Settings))
	default:
		taken = append(taken, c.Names...)
	}
	section := s.Problem.Context
	if c.Receipts && section.Columns == nil {
		section.Columns = &[]string{} // a receipt's other columns are known only after the sale
	}
	fields, err := contexts.Fit(s.Rows, section, append(taken, flags...), training, warn)
	if err != nil {
		return fields, err
	}
	table, err := contexts.Read(s.Rows, fields)
	if err != nil {
		return fields, err
	}
	var kept []recipe.Field
	for i, field := range fields.List {
		if s.Dated() && c.Calendar.Daily() && followsWeekday(table, i, s.Rows.Time, training) {
			continue // the calendar has it, and a request then need not
		}
		if s.Long() && s.describesItem(table, i) {
			continue // the item's own sales say more, and a request then need not repeat it
		}
		if s.screenForLeak(table, i, field, warn) {
			continue
		}
		kept = append(kept, field)
	}
	fields.List = kept
	return fields, nil
}

// describesItem reports whether a column of a long file never changes for an item, as its name or its list price.
func (s *study) describesItem(table *contexts.Table, column int) bool {
	values := make([]any, s.Items())
	for cell, row := range s.RowOf[:s.entries*s.Items()] {
		if row < 0 {
			continue
		}
		switch value, seen := table.Value(column, int(row)), &values[cell%s.Items()]; {
		case *seen == nil:
			*seen = value
		case value != nil && value != *seen:
			return false
		}
	}
	return slices.ContainsFunc(values, func(value any) bool { return value != nil })
}

// followsWeekday reports whether a column only restates the weekday, but for a few slips.
func followsWeekday(table *contexts.Table, column int, timeOf func(row int) time.Time, rows []int) bool {
	const mostSlips = 4
	var values [7]any
	changes := 0
	for _, row := range rows {
		value := table.Value(column, row)
		last := &values[timeOf(row).Weekday()]
		if value == nil {
			continue
		}
		if *last != nil && value != *last {
			changes++
		}
		*last = value
	}
	return changes <= min(len(rows)/100, 2*mostSlips) && slices.ContainsFunc(values[:], func(v any) bool {
		return v != nil && v != values[timeOf(rows[0]).Weekday()]
	})
}
