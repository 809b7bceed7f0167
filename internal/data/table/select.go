package table

import (
	"slices"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/support/packed"
)

// Without returns the rows that are not marked.
func (r *Rows) Without(marked []bool) *Rows {
	kept := &Rows{parts: slices.Clone(r.parts), zone: r.zone}
	var starts []int64
	next := 0
	for i, p := range r.parts {
		rows := make([]int32, 0, len(p.rows))
		for k, row := range p.rows {
			if marked[next+k] {
				continue
			}
			rows = append(rows, row)
			if r.Timed() {
				starts = append(starts, r.starts.At(next+k))
			}
		}
		next += len(p.rows)
		kept.parts[i].rows = rows
		kept.count += len(rows)
	}
	kept.starts = packed.Of(starts)
	return kept
}

// Each returns a separate Files for each of the user's files.
func (f *Files) Each() []*Files {
	var each []*Files
	for _, s := range f.sheets {
		if s.pulled {
			continue
		}
		one := &Files{data: f.data, zone: f.zone, sheets: []*sheet{s}, dateOrders: f.dateOrders}
		if !s.has(string(f.data.Time)) {
			one.data.Time = ""
		}
		each = append(each, one)
	}
	return each
}

// Name names the files for a message.
func (f *Files) Name() string { return names(f.sheets) }

// AdoptFilledTime sets data.time if a file has several time columns and only one has no empty cells.
// For example, an order has no payment date until it is paid. It also sets it for a date in three
// columns. It returns the resulting data.time.
func (f *Files) AdoptFilledTime() spec.Column {
	for _, s := range f.sheets {
		if f.data.Time == "" {
			f.data.Time = spec.Column(s.joinedDateColumn())
		}
		var filled []string
		times := 0
		for column, kind := range s.kinds {
			if kind != holdsTime {
				continue
			}
			times++
			if s.isFilled(column) {
				filled = append(filled, s.label(column))
			}
		}
		if f.data.Time == "" && times > 1 && len(filled) == 1 {
			f.data.Time = spec.Column(filled[0])
		}
	}
	f.useJoinedDates()
	return f.data.Time
}

func (s *sheet) isFilled(column int) bool {
	for row := range s.len() {
		if isMissing(s.cell(column, row)) {
			return false
		}
	}
	return true
}

// ReadsFrom reports whether the series of that name takes values from file, which is one of [Files.Each].
func (f *Files) ReadsFrom(file *Files, name string) bool {
	return slices.ContainsFunc(findSources(f.sheets, name), func(s source) bool { return s.sheet.name == file.sheets[0].name })
}

// DropTimeMarks clears data.time_marks, for a caller that sets it on individual series.
func (f *Files) DropTimeMarks() { f.data.TimeMarks = "" }
