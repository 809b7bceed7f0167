package table

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/edgerule/edgerule/internal/data/spec"
)

// resolveDateOrder decides whether dates such as 01/02/2024 have the day or the month first. It
// uses the setting, then a date that can be read only one way, then the portal's convention. Dates
// with dots default to day first.
func (t *timeColumns) resolveDateOrder(set string) (string, error) {
	s := t.sheet
	if !t.hasAmbiguousDates() && set != "" {
		return set, nil
	}
	ambiguousRow := none
	dotted := true
	var previous stamp
	var dayChanges, yearChanges int
	for row := range s.len() {
		cell := s.cell(t.start, row)
		if len(cell) > 4 && cell[4] == '-' && isDigit(cell[2]) || t.numeric { // year first
			continue
		}
		parsed, ok := parseSpan(cell)
		date := parsed.start
		if !ok || !date.swappable {
			continue
		}
		if date.shortYear {
			dayChanges += oneIf(date.day != previous.day || date.month != previous.month)
			yearChanges += oneIf(date.year != previous.year)
			previous = date
		}
		switch {
		case set != "":
		case date.day > 12:
			set = spec.DayFirst
		case date.month > 12:
			set = spec.MonthFirst
		case date.day != date.month && ambiguousRow == none:
			ambiguousRow = row
			dotted = date.dotted
		}
		if set != "" && !date.shortYear {
			break
		}
	}
	switch {
	case yearChanges > dayChanges:
		return "", fmt.Errorf("%s: dates such as %q seem to begin with a two-digit year; save them with four digits", s.place(0), s.cell(t.start, 0))
	case set != "":
		return set, nil
	case t.dateOrder != "":
		return t.dateOrder, nil
	case ambiguousRow == none || dotted:
		return spec.DayFirst, nil
	}
	return "", fmt.Errorf("%s: %q %w; set data.date_order (--date-order) to %q or %q",
		s.place(ambiguousRow), s.cell(t.start, ambiguousRow), errDateOrder, spec.DayFirst, spec.MonthFirst)
}

var errDateOrder = errors.New("can have the day or the month first, and no date in the file shows which")

// dateOrderOfSimilarSheets returns the date order of the sheets that have the same headers as s, such as
// the other months of a download. It returns "" if none shows an order, or if they disagree.
func (f *Files) dateOrderOfSimilarSheets(s *sheet, column string) string {
	key := strings.Join(s.headers, "\n") + "\n" + column
	order, known := f.dateOrders[key]
	if known {
		return order
	}
	shown := map[string]bool{}
	for _, other := range slices.Concat(f.sheets, forSeries(f.sheets)) {
		if !other.hasHeadersOf(s) || other.separator != s.separator {
			continue
		}
		times, _ := other.findTimes(column)
		if times != nil {
			shown[times.shownDateOrder()] = true
		}
	}
	delete(shown, "")
	if len(shown) == 1 {
		order = slices.Collect(maps.Keys(shown))[0]
	}
	if f.dateOrders == nil {
		f.dateOrders = map[string]string{}
	}
	f.dateOrders[key] = order
	return order
}

// hasAmbiguousDates reports whether the dates are written with the year last, as in 01/02/2024.
func (t *timeColumns) hasAmbiguousDates() bool {
	return t.sheet.anyStamp(t.start, func(first *stamp) bool { return first.swappable })
}

// shownDateOrder returns the date order that a day after the 12th proves, or "" if there is none.
func (t *timeColumns) shownDateOrder() string {
	if !t.hasAmbiguousDates() {
		return ""
	}
	for row := range t.sheet.len() {
		written, ok := parseSpan(t.sheet.cell(t.start, row))
		switch {
		case !ok || !written.start.swappable:
		case written.start.day > 12:
			return spec.DayFirst
		case written.start.month > 12:
			return spec.MonthFirst
		}
	}
	return ""
}
