package table

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/support/packed"
)

// Rows is the rows of all files in their original order, without those that data.where leaves out.
type Rows struct {
	parts []part
	count int
	// starts holds Unix seconds, and is nil without a time column.
	starts packed.List[int64]
	zone   *time.Location
}

// Rows returns the files row by row. They need no time column.
func (f *Files) Rows() (*Rows, error) {
	r := &Rows{zone: f.dayZone()}
	var all []int64
	var untimed *sheet
	passed := 0
	settings := f.timeSettings()
	for _, s := range f.sheets {
		rows, err := s.filter(f.data.Where)
		if err != nil {
			return nil, err
		}
		rows = f.inWindow(rows, &passed)
		if len(rows) == 0 {
			continue
		}
		r.parts = append(r.parts, part{sheet: s, rows: rows})
		r.count += len(rows)
		times, err := f.timesOf(s, settings)
		if err != nil {
			return nil, err
		}
		if times == nil {
			untimed = s
			continue
		}
		r.parts[len(r.parts)-1].times = times
		if settings.marks == spec.MarksEnd && times.marksEnd {
			return nil, fmt.Errorf(`%s: data.time_marks (--time-marks) is "end", but each row counts at the time that it names; leave the key out`, s.name)
		}
		starts, _, err := times.read(rows, nil)
		if err != nil {
			return nil, err
		}
		all = append(all, starts...)
	}
	r.starts = packed.Of(all)
	switch {
	case r.count == 0:
		return nil, noRowsLeft(f.sheets, f.data.Where)
	case untimed != nil && r.Timed():
		return nil, fmt.Errorf("%s has no time column, but another of the files has", untimed.name)
	}
	return r, nil
}

// Len returns the number of rows.
func (r *Rows) Len() int { return r.count }

// Timed reports whether the rows have a time column.
func (r *Rows) Timed() bool { return r.starts != nil }

// Time returns a row's time in the spec's zone, or the zero time if the rows have none.
func (r *Rows) Time(row int) time.Time {
	if !r.Timed() {
		return time.Time{}
	}
	return time.Unix(r.starts.At(row), 0).In(r.zone)
}

// CopyTimes returns every row's time, or nil if the rows have none.
func (r *Rows) CopyTimes() []time.Time {
	if !r.Timed() {
		return nil
	}
	times := make([]time.Time, r.count)
	for row := range times {
		times[row] = r.Time(row)
	}
	return times
}

// Columns returns the names of all columns, with the number for one that has no name.
func (r *Rows) Columns() []string {
	var labels []string
	seen := map[string]bool{}
	for _, p := range r.parts {
		for column := range p.sheet.columns {
			label := p.sheet.label(column)
			if p.sheet.headers[column] == "" && p.sheet.kinds[column] == holdsNothing {
				continue // a spreadsheet's margin
			}
			if !seen[fold(label)] {
				labels = append(labels, label)
				seen[fold(label)] = true
			}
		}
	}
	return labels
}

// Has reports whether any file has the column.
func (r *Rows) Has(column string) bool {
	return slices.ContainsFunc(r.parts, func(p part) bool { return p.sheet.has(column) })
}

// Labels returns those of [Rows.Columns] that a name or a number stands for, in any file.
func (r *Rows) Labels(column string) (labels []string) {
	for _, p := range r.parts {
		for _, match := range p.sheet.matches(column) {
			labels = append(labels, p.sheet.label(match))
		}
	}
	return labels
}

// IsTime reports whether a column is part of the rows' time.
func (r *Rows) IsTime(column string) bool {
	return slices.ContainsFunc(r.parts, func(p part) bool {
		return p.times != nil && slices.ContainsFunc(p.sheet.matches(column), p.times.uses)
	})
}

// Numbers returns a column's values, with NaN where one is missing or a file
// lacks the column. True and yes are 1; false and no are 0.
func (r *Rows) Numbers(column string) ([]float64, error) {
	var all []float64
	err := r.eachPart(column, func(p part, _, found int) (err error) {
		var numbers []float64
		if found == none {
			numbers = slices.Repeat([]float64{math.NaN()}, len(p.rows))
		} else {
			numbers, err = p.sheet.numbers(found, p.rows)
		}
		if all == nil {
			all = slices.Grow(numbers, r.count-len(numbers))
		} else {
			all = append(all, numbers...)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return all, nil
}

// Texts returns a column's cells without the space around them, and "" where a file lacks the column.
func (r *Rows) Texts(column string) ([]string, error) {
	texts := make([]string, r.count)
	if err := r.EachText(column, func(row int, text string) { texts[row] = text }); err != nil {
		return nil, err
	}
	return texts, nil
}

// EachText visits what [Rows.Texts] returns, in order, and needs no memory for it.
func (r *Rows) EachText(column string, visit func(row int, text string)) error {
	return r.eachPart(column, func(p part, first, found int) error {
		for i, row := range p.rows {
			text := ""
			if found != none {
				text = p.sheet.cell(found, int(row))
			}
			visit(first+i, text)
		}
		return nil
	})
}

// Place returns a row's file and line, as "file:line".
func (r *Rows) Place(i int) string {
	p, row := locateRow(r.parts, i)
	if p == nil {
		return ""
	}
	return p.sheet.place(row)
}

// FileHas reports whether a row's own file has the column.
func (r *Rows) FileHas(row int, column string) bool {
	p, _ := locateRow(r.parts, row)
	return p != nil && p.sheet.has(column)
}

// SameFile reports whether two rows come from one file.
func (r *Rows) SameFile(a, b int) bool {
	first, _ := locateRow(r.parts, a)
	second, _ := locateRow(r.parts, b)
	return first != nil && first == second
}

// locateRow finds the i-th row of all parts together. It returns that row's part and its index in
// the part's sheet, or nil if there are fewer rows.
func locateRow(parts []part, i int) (*part, int) {
	for k := range parts {
		p := &parts[k]
		if i < len(p.rows) {
			return p, int(p.rows[i])
		}
		i -= len(p.rows)
	}
	return nil, 0
}

// eachPart visits every part with the number of its first row, and the named column's place in it or none.
func (r *Rows) eachPart(name string, visit func(p part, first, column int) error) error {
	if !r.Has(name) {
		var sheets []*sheet
		for _, p := range r.parts {
			sheets = append(sheets, p.sheet)
		}
		return missingColumn(sheets, name)
	}
	first := 0
	for _, p := range r.parts {
		column := none
		if p.sheet.has(name) {
			var err error
			column, err = p.sheet.find(name)
			if err != nil {
				return err
			}
		}
		if err := visit(p, first, column); err != nil {
			return err
		}
		first += len(p.rows)
	}
	return nil
}
