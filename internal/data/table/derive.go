package table

import (
	"fmt"
	"slices"
)

// derived builds a table of ordinary rows from a file that is laid out otherwise.
type derived struct {
	*sheet
	room *budget
}

// derive starts a table with the given columns. Layout says for the user how the file is laid out.
func (s *sheet) derive(layout string, headers []string, kinds []content, room *budget) derived {
	table := &sheet{
		name: s.name, path: s.path, separator: s.separator, decimal: s.decimal, titles: s.titles,
		layout: layout, headers: headers, kinds: kinds, columns: make([]column, len(headers)),
	}
	table.nameColumns(nil)
	return derived{table, room}
}

// add appends a row that comes from the given line of the file.
func (d derived) add(line int32, cells []string) error {
	if err := d.room.takeRow(len(cells)); err != nil {
		return fmt.Errorf("%s:%d: %w", d.name, line, err)
	}
	for i, cell := range cells {
		d.columns[i].add(cell)
	}
	d.lines = append(d.lines, line)
	return nil
}

func (d derived) finish() (*sheet, error) {
	for i := range d.columns {
		d.columns[i].finish()
	}
	if d.len() == 0 {
		return nil, fmt.Errorf("%s has no values", d.name)
	}
	return d.sheet, nil
}

// unusedName returns name, with a number after it if one of headers has it already.
func unusedName(name string, headers []string) string {
	unused := name
	for n := 2; slices.ContainsFunc(headers, func(header string) bool { return fold(header) == unused }); n++ {
		unused = fmt.Sprintf("%s %d", name, n)
	}
	return unused
}

// forSeries returns the table from which series are read.
func (s *sheet) forSeries() *sheet {
	if s.seriesView != nil {
		return s.seriesView
	}
	return s
}

func forSeries(sheets []*sheet) []*sheet {
	views := make([]*sheet, len(sheets))
	for i, s := range sheets {
		views[i] = s.forSeries()
	}
	return views
}

// joinDateParts returns the table with a column of dates added, if it has the
// year, the month and the day in three columns and no other time. Otherwise it returns nil.
func (s *sheet) joinDateParts(room *budget) (*sheet, error) {
	headers := slices.Clone(s.headers)
	if s.hasTitle(omiePricesTitle) && len(s.byName) == 0 && len(headers) == len(omiePricesHeaders) {
		headers = slices.Clone(omiePricesHeaders)
	}
	var parts []int
	for _, names := range datePartNames {
		column := slices.IndexFunc(headers, func(header string) bool { return slices.Contains(names, fold(header)) })
		if column == none || s.kinds[column] != holdsNumber {
			return nil, nil
		}
		parts = append(parts, column)
	}
	if slices.Contains(s.kinds, holdsTime) || s.numericTimeColumn() != none {
		return nil, nil
	}
	headers = append(headers, unusedName("date", headers))
	table := s.derive("the date in three columns", headers, append(slices.Clone(s.kinds), holdsTime), room)
	table.dateParts = parts
	cells := make([]string, len(headers))
	for row := range s.len() {
		for column := range s.columns {
			cells[column] = s.cell(column, row)
		}
		cells[len(s.columns)] = cells[parts[0]] + "-" + cells[parts[1]] + "-" + cells[parts[2]]
		if err := table.add(s.lines[row], cells); err != nil {
			return nil, err
		}
	}
	return table.finish()
}
