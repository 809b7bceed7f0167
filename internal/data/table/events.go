package table

import (
	"cmp"
	"regexp"
	"slices"
	"time"
)

// Events is one file read as a list of things that happened, such as a car's stays at a charger.
// A row can have several times, and rows need not follow one another.
type Events struct {
	files *Files
	sheet *sheet
	rows  []int32
}

// SetApart takes the files that pass the test out of those from which series and rows are read.
// It returns all that were set apart, in this call or an earlier one.
func (f *Files) SetApart(test func(*Events) bool) ([]*Events, error) {
	var kept []*sheet
	for _, s := range f.sheets {
		rows, err := s.filter(f.data.Where)
		if err != nil {
			return nil, err
		}
		events := &Events{files: f, sheet: s, rows: rows}
		if !s.pulled && s.layout == "" && test(events) {
			f.apart = append(f.apart, events)
		} else {
			kept = append(kept, s)
		}
	}
	f.sheets = kept
	return f.apart, nil
}

// IsEmpty reports whether no file is left to read series from.
func (f *Files) IsEmpty() bool { return len(f.sheets) == 0 }

// Name names the file for a message.
func (e *Events) Name() string { return e.sheet.name }

// Len returns the number of rows.
func (e *Events) Len() int { return len(e.rows) }

// Place returns a row's file and line, as "file:line".
func (e *Events) Place(row int) string { return e.sheet.place(int(e.rows[row])) }

// Warn adds a warning to those of the files.
func (e *Events) Warn(format string, args ...any) { e.files.warn(format, args...) }

// Headers returns each column's header, with the unit under it if there is one.
func (e *Events) Headers() []string {
	headers := make([]string, len(e.sheet.columns))
	for column := range headers {
		headers[column] = e.sheet.fullHeader(column)
	}
	return headers
}

// Text returns a cell, or "" if it is marked as missing.
func (e *Events) Text(column, row int) string {
	cell := e.sheet.cell(column, int(e.rows[row]))
	if isMissing(cell) {
		return ""
	}
	return cell
}

// Amounts returns a column's numbers, with NaN where one is missing, and the unit that follows each, as in "7.5 kWh".
func (e *Events) Amounts(index int) (values []float64, units []string, err error) {
	bare := *e.sheet
	bare.columns = slices.Clone(bare.columns)
	bare.columns[index] = column{}
	bare.marks = nil
	all := make([]string, bare.len())
	for row := range all {
		var number string
		number, all[row] = cutUnit(e.sheet.cell(index, row))
		bare.columns[index].add(number)
	}
	bare.columns[index].finish()
	for _, row := range e.rows {
		units = append(units, all[row])
	}
	values, err = bare.numbers(index, e.rows)
	return values, units, err
}

var amountWithUnit = regexp.MustCompile(`^(.*\d)[\s\x{a0}]*(\pL+)$`)

// cutUnit splits a cell after its last digit, if only letters follow.
func cutUnit(cell string) (number, unit string) {
	parts := amountWithUnit.FindStringSubmatch(cell)
	if parts == nil {
		return cell, ""
	}
	return parts[1], parts[2]
}

// HoldsTimes reports whether a column holds dates or times, also as Unix time or a spreadsheet's days.
func (e *Events) HoldsTimes(column int) bool {
	return e.sheet.anyStamp(column, func(*stamp) bool { return true })
}

// Times returns the times in each of the columns, and the zero time where a cell is empty. A column of
// dates takes its times of day from the next one. The columns share one order of day and month.
func (e *Events) Times(columns ...int) ([][]time.Time, error) {
	order := e.files.data.DateOrder
	found := make([]*timeColumns, len(columns))
	for i, column := range columns {
		found[i] = e.timeColumns(column)
		order = cmp.Or(order, found[i].shownDateOrder())
	}
	times := make([][]time.Time, len(columns))
	for i, columns := range found {
		var err error
		times[i], err = e.readTimes(columns, order)
		if err != nil {
			return nil, err
		}
	}
	return times, nil
}

func (e *Events) timeColumns(column int) *timeColumns {
	s := e.sheet
	t := &timeColumns{sheet: s, convention: s.conventionOf(column), start: column, clock: none, end: none}
	t.numeric = s.kinds[column] == holdsNumber
	t.marksEnd = false
	hasClock := s.anyStamp(column, func(first *stamp) bool { return first.hasClock })
	if hasClock || column+1 == len(s.columns) {
		return t
	}
	for row := range min(s.len(), sampleRows) {
		_, isClock := parseClockCell(s.cell(column+1, row))
		if isClock {
			t.clock = column + 1
		}
	}
	return t
}

func (e *Events) readTimes(columns *timeColumns, order string) ([]time.Time, error) {
	order, err := columns.resolveDateOrder(order)
	if err != nil {
		return nil, err
	}
	zone := cmp.Or(columns.zone, e.files.zone)
	reader := &timeReader{timeColumns: columns, order: order, sawClock: none, zoneKnown: zone != nil}
	reader.local.zone = cmp.Or(zone, time.UTC)
	times := make([]time.Time, len(e.rows))
	for i, row := range e.rows {
		if e.Text(columns.start, i) == "" {
			continue
		}
		var written span
		if err := reader.parse(int(row), &written); err != nil {
			return nil, err
		}
		moment, _, _, err := reader.moments(&written.start, int(row))
		if err != nil {
			return nil, reader.fault(int(row), err)
		}
		times[i] = time.Unix(moment, 0).In(e.files.dayZone())
	}
	if reader.sawClock != none && !reader.zoneKnown {
		return nil, reader.fault(reader.sawClock, errNoZone)
	}
	return times, nil
}
