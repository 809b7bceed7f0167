package table

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/data/spec"
)

const none = -1

// timeColumns says where a sheet keeps its times.
type timeColumns struct {
	sheet *sheet
	convention
	start   int
	numeric bool // Unix time and the like
	// clock is the column with the time of day, if start holds only dates. With numbering, it holds the
	// slot's number.
	clock     int
	numbering *numbering
	// end is the column with each interval's end. If there is a clock column, it holds a time of day.
	end int
}

// findTimes returns the columns of time, starting from the one named, or nil if the sheet has none.
func (s *sheet) findTimes(name string) (*timeColumns, error) {
	t := &timeColumns{sheet: s, clock: none, end: none}
	var err error
	if name != "" {
		t.start, err = s.find(name)
	} else {
		t.start, err = s.chooseTimeColumn()
	}
	if err != nil || t.start == none {
		return nil, err
	}
	_, isClock := parseClockCell(s.cell(t.start, 0))
	if isClock && slices.Contains(s.kinds, holdsTime) {
		t.start = slices.Index(s.kinds, holdsTime)
	}
	t.numeric = s.kinds[t.start] == holdsNumber
	t.convention = s.conventionOf(t.start)
	if isOldNordPool(s) {
		t.dateOrder = spec.DayFirst
	}
	if !s.anyStamp(t.start, func(first *stamp) bool { return first.seconds > 0 || first.hasOffset }) {
		t.findClock()
	}
	t.findEnd()
	return t, nil
}

func (s *sheet) chooseTimeColumn() (int, error) {
	var candidates []int
	for column, kind := range s.kinds {
		if kind == holdsTime {
			candidates = append(candidates, column)
		}
	}
	if len(candidates) == 0 {
		return s.numericTimeColumn(), nil
	}
	candidates = prefer(candidates, func(c int) bool { return !hasWord(s.headers[c], recordWords) })
	candidates = prefer(candidates, func(c int) bool { return !namesEnd(s.headers[c]) })
	if slices.ContainsFunc(candidates[1:], func(c int) bool { return !s.sameMoments(candidates[0], c) }) {
		var labels []string
		for _, column := range candidates {
			labels = append(labels, s.label(column))
		}
		return none, fmt.Errorf("%s has several time columns; set data.time (--time) to one of %s", s.name, quoted(labels))
	}
	candidates = prefer(candidates, func(c int) bool { return s.anyStamp(c, func(t *stamp) bool { return t.hasClock }) })
	candidates = prefer(candidates, func(c int) bool {
		zone := s.conventionOf(c).zone
		return zone != nil && zone.String() == "UTC" || s.anyStamp(c, func(t *stamp) bool { return t.hasOffset })
	})
	return candidates[0], nil
}

// prefer keeps the columns that pass, unless none does.
func prefer(columns []int, passes func(int) bool) []int {
	kept := slices.DeleteFunc(slices.Clone(columns), func(c int) bool { return !passes(c) })
	if len(kept) > 0 {
		return kept
	}
	return columns
}

// numericTimeColumn returns a column of numeric times, such as Unix time, or none. Its header must say
// that it holds times.
func (s *sheet) numericTimeColumn() int {
	for column, kind := range s.kinds {
		_, isTime := parseNumericTime(s.cell(column, 0))
		if !isTime || kind != holdsNumber {
			continue
		}
		header := s.headers[column]
		if isTimeHeader(header) || s.conventionOf(column).zone != nil && hasWord(header, timeWords) {
			return column
		}
	}
	return none
}

// isTimeHeader reports whether a header names a time. It rejects headers such as "sales per day".
func isTimeHeader(header string) bool {
	all := words(header)
	if len(all) == 1 && slices.Contains(timeWords, all[0]) {
		return true
	}
	return hasWord(header, []string{"timestamp", "datetime", "date", "unix", "epoch"})
}

// sameMoments reports whether two columns differ by no more than time zones do.
func (s *sheet) sameMoments(a, b int) bool {
	return slices.ContainsFunc([]string{spec.DayFirst, spec.MonthFirst}, func(order string) bool {
		for row := range min(s.len(), sampleRows) {
			first, firstOK := parseSpan(s.cell(a, row))
			second, secondOK := parseSpan(s.cell(b, row))
			x, _ := first.start.wall(order)
			y, _ := second.start.wall(order)
			limit := int64(15 * 3600)
			if first.start.hasClock != second.start.hasClock {
				limit = daySeconds
			}
			if firstOK && secondOK && max(x-y, y-x) > limit {
				return false
			}
		}
		return true
	})
}

func (s *sheet) anyStamp(column int, test func(*stamp) bool) bool {
	for row := range min(s.len(), sampleRows) {
		parsed, ok := s.spanAt(column, row)
		if ok && test(&parsed.start) {
			return true
		}
	}
	return false
}

func (s *sheet) spanAt(column, row int) (span, bool) {
	if s.kinds[column] == holdsNumber {
		return parseNumericTime(s.cell(column, row))
	}
	return parseSpan(s.cell(column, row))
}

// findClock looks for the time of day beside a column of dates.
func (t *timeColumns) findClock() {
	s := t.sheet
	var clocks []int
	for column, header := range s.headers {
		named := hasWord(header, timeWords) || hasWord(header, hourWords)
		_, isClock := parseClockCell(s.cell(column, 0))
		if isClock && (named || column == t.start+1) {
			clocks = append(clocks, column)
		}
	}
	isEnd := func(column int) bool { return namesEnd(s.headers[column]) }
	if len(clocks) == 0 {
		t.findNumbering()
	} else {
		t.clock = prefer(clocks, func(column int) bool { return !isEnd(column) })[0]
		t.marksEnd = t.marksEnd || isEnd(t.clock)
	}
	if t.clock == none {
		return
	}
	end := slices.IndexFunc(clocks, isEnd)
	if end != none && !t.marksEnd {
		t.end = clocks[end]
	}
	t.zone = cmp.Or(s.conventionOf(t.clock).zone, t.zone)
}

// findEnd looks for the column that ends the intervals which start begins.
func (t *timeColumns) findEnd() {
	s := t.sheet
	if t.marksEnd || t.clock != none {
		return
	}
	for column, header := range s.headers {
		if s.kinds[column] == holdsTime && column != t.start && namesEnd(header) && sameZone(s.conventionOf(column).zone, t.zone) {
			t.end = column
			return
		}
	}
}

func sameZone(a, b *time.Location) bool { return (a == nil) == (b == nil) && a.String() == b.String() }

// uses reports whether a column is part of the time.
func (t *timeColumns) uses(column int) bool {
	isPart := t.numbering != nil && column == t.numbering.part || slices.Contains(t.sheet.dateParts, column)
	return column == t.start || column == t.clock || column == t.end || isPart
}
