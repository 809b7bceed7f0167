package table

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/edgerule/edgerule/internal/data/spec"
)

// settleDateOrder returns how to read dates such as 01/02/2024: as set, as the
// dates themselves show, or as the portal or the dots imply.
func (t *timeColumns) settleDateOrder(set string) (string, error) {
	s := t.sheet
	if !s.anyStamp(t.start, func(first *stamp) bool { return first.swappable }) && set != "" {
		return set, nil
	}
	open, dotted := none, true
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
			dayChanges += count(date.day != previous.day || date.month != previous.month)
			yearChanges += count(date.year != previous.year)
			previous = date
		}
		switch {
		case set != "":
		case date.day > 12:
			set = spec.DayFirst
		case date.month > 12:
			set = spec.MonthFirst
		case date.day != date.month && open == none:
			open, dotted = row, date.dotted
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
	case open == none || dotted:
		return spec.DayFirst, nil
	}
	return "", fmt.Errorf("%s: %q %w; set data.date_order (--date-order) to %q or %q",
		s.place(open), s.cell(t.start, open), errDateOrder, spec.DayFirst, spec.MonthFirst)
}

var errDateOrder = errors.New("can have the day or the month first, and no date in the file shows which")

// dateOrderOfLikeSheets returns the order that the sheets with the headers of s
// show, such as the other months of a download. It returns "" unless they show one and the same.
func (f *Files) dateOrderOfLikeSheets(s *sheet, column string) string {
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

// shownDateOrder returns the order that a day past the twelfth shows, or "".
func (t *timeColumns) shownDateOrder() string {
	if !t.sheet.anyStamp(t.start, func(first *stamp) bool { return first.swappable }) {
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

func count(happened bool) int {
	if happened {
		return 1
	}
	return 0
}
