package table

import (
	"fmt"
	"slices"
)

// derived builds a table of ordinary rows from a file with another layout.
type derived struct {
	*sheet
	quota *budget
}

// derive starts an empty table with the given columns. layout describes the file's layout to the user.
func (s *sheet) derive(layout string, headers []string, kinds []content, quota *budget) derived {
	table := &sheet{
		name: s.name, path: s.path, separator: s.separator, decimal: s.decimal, titles: s.titles,
		layout: layout, headers: headers, kinds: kinds, columns: make([]column, len(headers)),
	}
	table.nameColumns(nil)
	return derived{table, quota}
}

// add appends a row that comes from the given line of the file.
func (d derived) add(line int32, cells []string) error {
	if err := d.quota.takeRow(len(cells)); err != nil {
		return fmt.Errorf("%s:%d: %w", d.name, line, err)
	}
	for i, cell := range cells {
		d.columns[i].add(cell)
	}
	d.lines = append(d.lines, line)
	return nil
}

func (d derived) finish() (*sheet, error) {
	d.finishColumns()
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
func (s *sheet) joinDateParts(quota *budget) (*sheet, error) {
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
	table := s.derive("the date in three columns", headers, append(slices.Clone(s.kinds), holdsTime), quota)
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

// joinedDateColumn returns the name of the column that joinDateParts adds, or "".
func (s *sheet) joinedDateColumn() string {
	view := s.forSeries()
	if view.dateParts == nil {
		return ""
	}
	return view.headers[len(view.headers)-1]
}

// useJoinedDates gives Rows the date that stands in three columns, if data.time names it. Otherwise
// those columns stay numbers, which a problem without dates may take as its context.
func (f *Files) useJoinedDates() {
	for i, s := range f.sheets {
		if f.data.Time != "" && fold(string(f.data.Time)) == s.joinedDateColumn() {
			f.sheets[i] = s.forSeries()
		}
	}
}
