package table

import (
	"fmt"
	"slices"
	"strings"

	"github.com/edgerule/edgerule/internal/data/spec"
)

// valueColumn is the name of the column that unpivot puts the values in.
const valueColumn = "value"

// across describes a header row whose cells are times: dates, or the slots of a day. The values of
// such a table run across the columns, and not down the rows.
type across struct {
	layout  string // spec.LayoutDatesAcross or spec.LayoutSlotsAcross
	row     int    // the header's index in the sample
	columns []int
	// labels holds each column's time, as it will be written in the new column named timeHeader.
	labels     []string
	timeHeader string
	// daySlots is the number of slots in an ordinary day, if the labels are their numbers.
	daySlots int
	// date is the date of every row, if it is given in a title and not in a column.
	date string
}

// findAcross looks among a file's first records for a header whose cells are times. It returns nil if there is none.
func findAcross(sample []record, layout string) *across {
	const maxTitles = 40
	if layout == spec.LayoutRows {
		return nil
	}
	for row := range min(len(sample)-1, maxTitles) {
		var found *across
		if layout != spec.LayoutSlotsAcross {
			found = findDatesAcross(sample, row, layout != "")
		}
		if found == nil && layout != spec.LayoutDatesAcross {
			found = findSlotsAcross(sample, row, layout != "")
		}
		if found != nil {
			return found
		}
	}
	return nil
}

// findDatesAcross returns the header of dates in the given row, or nil. A title or a data row can hold
// dates too, but only a header has numbers below them.
func findDatesAcross(sample []record, row int, declared bool) *across {
	found := &across{layout: spec.LayoutDatesAcross, row: row, timeHeader: "date"}
	for column, cell := range sample[row].cells {
		if classify(cell) == holdsTime {
			found.columns = append(found.columns, column)
			found.labels = append(found.labels, cell)
		}
	}
	if len(found.columns) == 0 || len(found.columns) == 1 && !declared {
		return nil
	}
	// A title can also hold a few dates, such as the first and last day of the table.
	couldBeTitle := len(found.columns) < 4 && !declared
	var seen [holdsTime + 1]int
	for _, r := range sample[row+1 : min(len(sample), row+12)] {
		for _, column := range found.columns {
			seen[classify(cellAt(r.cells, column))]++
		}
		if couldBeTitle && (seen[holdsText] > 0 || hasTime(r.cells) || len(r.cells) > sample[row].width) {
			return nil
		}
	}
	if seen[holdsTime] > 0 || seen[holdsNumber] <= seen[holdsText] {
		return nil
	}
	if strings.Contains(found.labels[0], ":") {
		found.timeHeader = "time"
	}
	return found
}

func hasTime(cells []string) bool {
	return slices.ContainsFunc(cells, func(cell string) bool { return classify(cell) == holdsTime })
}

func findSlotsAcross(sample []record, row int, declared bool) *across {
	header := sample[row].cells
	if len(header) < minDaySlots || hasTime(header) {
		return nil
	}
	found := clockLabels(header)
	if found == nil {
		found = numberLabels(header, declared)
	}
	if found == nil {
		return nil
	}
	found.layout = spec.LayoutSlotsAcross
	found.row = row
	if hasDate(sample[row+1].cells[:min(len(sample[row+1].cells), found.columns[0])]) {
		return found
	}
	var dates []string
	for _, title := range sample[:row] {
		for _, cell := range title.cells {
			if classify(cell) == holdsTime {
				dates = append(dates, cell)
			}
		}
	}
	if len(dates) != 1 {
		return nil
	}
	found.date = dates[0]
	return found
}

func hasDate(cells []string) bool {
	return hasTime(cells) || slices.ContainsFunc(cells, func(cell string) bool {
		_, ok := parseNumericTime(cell)
		return ok && len(cell) == len("20060102")
	})
}

// useAsHeader sets the sheet's columns from the header that was found, and returns the records under it.
func (s *sheet) useAsHeader(found *across, sample []record) []record {
	for _, title := range sample[:found.row] {
		s.titles = append(s.titles, strings.Join(title.cells, " "))
	}
	rows := sample[found.row+1:]
	header := sample[found.row]
	s.headers = slices.Concat(header.cells, make([]string, header.width-len(header.cells)))
	s.nameColumns(nil)
	s.columns = make([]column, len(s.headers))
	s.kinds = make([]content, len(s.headers))
	copy(s.kinds, columnKinds(classifyAll(rows)))
	return rows
}

// unpivot returns a table with one row for each value. Each row holds the key cells of the original
// row, the value's time, and the value.
func (s *sheet) unpivot(found *across, quota *budget) (*sheet, error) {
	keys, leftOut := s.keyColumns(found)
	var headers []string
	var kinds []content
	for _, column := range keys {
		headers = append(headers, s.headers[column])
		kinds = append(kinds, s.kinds[column])
	}
	if len(keys) > 0 && headers[0] == "" && kinds[0] == holdsText {
		headers[0] = unusedName("name", headers)
	}
	cells := make([]string, len(keys))
	addColumn := func(header string, kind content, cell string) {
		headers = append(headers, unusedName(header, headers))
		kinds = append(kinds, kind)
		cells = append(cells, cell)
	}
	if found.date != "" {
		addColumn("date", holdsTime, found.date)
	}
	addColumn(found.timeHeader, classify(found.labels[0]), "")
	addColumn(valueColumn, holdsNumber, "")

	table := s.derive(strings.ReplaceAll(found.layout, "-", " "), headers, kinds, quota)
	table.daySlots = found.daySlots
	table.stack = table.findStack(len(keys))
	table.notes = s.notes
	if leftOut != nil && found.layout == spec.LayoutDatesAcross {
		table.notes = append(table.notes, fmt.Sprintf("%s: left out the columns %s, which belong to no date", s.name, quoted(leftOut)))
	}
	for row := range s.len() {
		for i, column := range keys {
			cells[i] = s.cell(column, row)
		}
		for i, column := range found.columns {
			value := s.cell(column, row)
			if found.layout == spec.LayoutSlotsAcross && isMissing(value) {
				continue // most days have no 25th hour
			}
			cells[len(cells)-2] = found.labels[i]
			cells[len(cells)-1] = value
			if err := table.add(s.lines[row], cells); err != nil {
				return nil, err
			}
		}
	}
	return table.finish()
}

// keyColumns returns the columns that identify a row, and the names of the columns that hold totals.
// Totals are left out, because as features they would leak the values to be predicted.
func (s *sheet) keyColumns(found *across) (keys []int, leftOut []string) {
	for column, header := range s.headers {
		_, isValue := slices.BinarySearch(found.columns, column)
		isSum := s.kinds[column] == holdsNumber && (column > found.columns[0] || hasWord(header, totalWords))
		switch {
		case isValue || s.kinds[column] == holdsNothing:
		case isSum:
			leftOut = append(leftOut, s.label(column))
		default:
			keys = append(keys, column)
		}
	}
	return keys, leftOut
}
