package table

import (
	"fmt"

	"github.com/edgerule/edgerule/internal/spec"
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
	return "", fmt.Errorf("%s: %q can have the day or the month first, and no date in the file shows which; set data.date_order (--date-order) to %q or %q",
		s.place(open), s.cell(t.start, open), spec.DayFirst, spec.MonthFirst)
}

func count(happened bool) int {
	if happened {
		return 1
	}
	return 0
}
