package table

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/data/spec"
)

// sheet is the table in one file, or in one sheet of a workbook.
type sheet struct {
	name      string
	path      string
	separator rune     // 0 in a workbook
	decimal   string   // as the spec sets it
	titles    []string // the rows above the header
	headers   []string // all empty in a file without a header
	under     []string // what a second header row adds to each, such as a unit
	byName    map[string][]int
	byAlias   map[string][]int // by loose names, and by those in a second header row
	kinds     []content        // of each column, by its first rows
	columns   []column
	lines     []int32 // of each row
	notes     []string
	pulled    bool // the table was made from a controller's history
	timed     bool // such a table's first column is the time

	// layout says how the file is laid out, if this table is derived from it.
	layout string
	// seriesView is the table to read series from, if that differs from the one that Rows returns.
	seriesView *sheet
	stack      *stack
	zone       *time.Location // that the format prescribes
	daySlots   int            // slots in an ordinary day, if the header numbered them
	dateParts  []int          // the columns of year, month and day

	marks map[int]byte // caches provenMark, by column
}

// record is a row as the file has it.
type record struct {
	cells []string
	line  int
	width int // with the empty cells at its end
}

func (s *sheet) len() int                    { return len(s.lines) }
func (s *sheet) cell(column, row int) string { return s.columns[column].cell(row) }
func (s *sheet) place(row int) string        { return fmt.Sprintf("%s:%d", s.name, s.lines[row]) }

// buildSheet fills s with the table among the records that next yields.
func buildSheet(s *sheet, next func() (record, error), layout string, quota *budget) (*sheet, error) {
	read := func() (record, error) { return nextFilled(s.name, next, quota) }
	var sample []record
	for len(sample) < sampleRows {
		r, err := read()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		sample = append(sample, record{slices.Clone(r.cells), r.line, r.width})
	}
	if len(sample) == 0 {
		return nil, fmt.Errorf("%s is empty", s.name)
	}
	// thenRest returns an iterator over records, followed by the rest of the file after the sample.
	thenRest := func(records []record) func() (record, error) {
		return func() (record, error) {
			if len(records) == 0 && len(sample) < sampleRows {
				return record{}, io.EOF
			}
			if len(records) == 0 {
				return read()
			}
			first := records[0]
			records = records[1:]
			return first, nil
		}
	}
	start := nem12Start(sample)
	if start != none {
		return readNEM12(s, thenRest(sample[start:]), quota)
	}
	found := findAcross(sample, layout)
	if found != nil {
		if err := s.fill(thenRest(s.useAsHeader(found, sample)), quota); err != nil {
			return nil, err
		}
		return s.withValuesAsRows(found, layout != "", quota)
	}
	for _, r := range sample {
		if r.width > maxColumns {
			return nil, fmt.Errorf("%s:%d: %w", s.name, r.line, errTooManyColumns)
		}
	}
	if err := s.fill(thenRest(s.findHeader(sample)), quota); err != nil {
		return nil, err
	}
	s.stack = s.findStack(0)
	var err error
	s.seriesView, err = s.joinDateParts(quota)
	return s, err
}

// withValuesAsRows unpivots the sheet. Custom problems may want one row for each day, so a table of
// slots keeps its rows unless the layout is declared. Only its series view is then unpivoted.
func (s *sheet) withValuesAsRows(found *across, declared bool, quota *budget) (*sheet, error) {
	long, err := s.unpivot(found, quota)
	if declared || found.layout == spec.LayoutDatesAcross || found.date != "" {
		return long, err
	}
	s.seriesView = long
	return s, err
}

// fill stores the rows under the header.
func (s *sheet) fill(next func() (record, error), quota *budget) error {
	filler := rowFiller{sheet: s, quota: quota}
	for {
		r, err := next()
		if errors.Is(err, io.EOF) {
			return filler.finish()
		}
		if err != nil {
			return err
		}
		if err := filler.add(r); err != nil {
			return err
		}
	}
}

// nextFilled returns the next record that is not blank, trimmed of space and of empty cells at its end.
func nextFilled(name string, next func() (record, error), quota *budget) (record, error) {
	for {
		r, err := next()
		if errors.Is(err, io.EOF) {
			return r, err
		}
		if err == nil {
			err = quota.takeRow(len(r.cells))
		}
		if err != nil {
			return r, fmt.Errorf("%s:%d: %w", name, r.line, err)
		}
		width := 0
		for i, cell := range r.cells {
			r.cells[i] = trimCell(cell)
			if r.cells[i] != "" {
				width = i + 1
			}
		}
		r.width = len(r.cells)
		r.cells = r.cells[:width]
		if width > 0 {
			return r, nil
		}
	}
}

func trimCell(cell string) string {
	cell = strings.TrimSpace(cell)
	if len(cell) > 2 && cell[0] == 0xEF { // joined files keep their byte-order marks
		cell = strings.TrimPrefix(cell, "\ufeff")
	}
	return cell
}

// rowFiller stores the rows under the header.
type rowFiller struct {
	*sheet
	quota *budget
}

func (f rowFiller) add(r record) error {
	if f.repeatsHeader(r.cells) {
		return nil
	}
	if len(r.cells) > len(f.columns) {
		hint := ""
		if f.separator == ',' {
			hint = "; a decimal comma or a comma in a text needs quotes"
		}
		return fmt.Errorf("%s:%d: the row has %d cells, but the table has %d columns%s", f.name, r.line, len(r.cells), len(f.columns), hint)
	}
	f.quota.cells -= int64(len(f.columns) - len(r.cells))
	if f.quota.cells < 0 {
		return fmt.Errorf("%s:%d: %w", f.name, r.line, errTooManyCells)
	}
	for i := range f.columns {
		f.columns[i].add(cellAt(r.cells, i))
	}
	f.lines = append(f.lines, int32(r.line))
	return nil
}

// repeatsHeader reports whether a row repeats the header, as happens where files were concatenated.
func (f rowFiller) repeatsHeader(cells []string) bool {
	if len(f.byName) == 0 {
		return false
	}
	for i, header := range f.headers {
		if cellAt(cells, i) != header {
			return false
		}
	}
	return true
}

func (s *sheet) finishColumns() {
	for i := range s.columns {
		s.columns[i].finish()
	}
}

var errOnlyHeader = errors.New("has no rows under its header")

func (f rowFiller) finish() error {
	f.finishColumns()
	rows := f.len() - f.footerRows()
	if rows < f.len() && rows > 0 {
		if f.firstText(rows) != "*" { // OMIE's mark for a file's end
			f.notes = append(f.notes, fmt.Sprintf("%s: left out as a footer, from %q on", f.place(rows), clip(f.firstText(rows))))
		}
		f.lines = f.lines[:rows]
	}
	if f.len() == 0 {
		return fmt.Errorf("%s %w", f.name, errOnlyHeader)
	}
	return nil
}

func (s *sheet) firstText(row int) string {
	for column := range s.columns {
		cell := s.cell(column, row)
		if cell != "" {
			return cell
		}
	}
	return ""
}

func cellAt(cells []string, i int) string {
	if i < len(cells) {
		return cells[i]
	}
	return ""
}
