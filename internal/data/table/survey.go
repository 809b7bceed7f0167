package table

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/edgerule/edgerule/internal/data/series"
)

// maxTexts is how many different texts a Column lists.
const maxTexts = 50

// Column is what a column holds, in the rows that data.where keeps.
type Column struct {
	// Name is the header, or the number of a column without one.
	Name string
	// A column with neither IsTime, Numbers nor Texts is empty.
	IsTime bool
	// Numbers counts the values of a numeric column, and Missing its cells without a value.
	Numbers, Missing int
	Min, Median, Max float64
	Whole            bool
	// Texts holds the first distinct cells of a column that is not numeric.
	Texts []string
	// Fault says why a column of mostly numbers cannot be read.
	Fault error
}

// Columns summarises each column of [Files.Rows], using the first file that has values in it.
func (f *Files) Columns() ([]Column, error) { return f.columns(false) }

// SeriesColumns is like Columns, but returns the names that [Files.Series] takes. These
// include each entity or channel of a file that stacks them, and "value" where a day's slots run across.
func (f *Files) SeriesColumns() ([]Column, error) { return f.columns(true) }

func (f *Files) columns(ofSeries bool) ([]Column, error) {
	if len(f.sheets) == 0 {
		return nil, f.errOnlyPulled()
	}
	var all []Column
	index := map[string]int{}
	for _, s := range f.sheets {
		if ofSeries {
			s = s.forSeries()
		}
		rows, err := s.filter(f.data.Where)
		if err != nil {
			return nil, err
		}
		if len(rows) == 0 {
			continue
		}
		times, _ := f.timeColumnsOf(s) // reading a series or the rows reports what is wrong with them
		columns := s.survey(rows, times)
		if ofSeries {
			columns = s.splitStack(columns, rows)
		}
		for _, c := range columns {
			i, seen := index[looseName(c.Name)]
			if !seen {
				index[looseName(c.Name)] = len(all)
				all = append(all, c)
			} else if all[i].isEmpty() {
				all[i] = c
			}
		}
	}
	if all == nil {
		return nil, noRowsLeft(f.sheets, f.data.Where)
	}
	return all, nil
}

func (c Column) isEmpty() bool { return !c.IsTime && c.Numbers == 0 && c.Texts == nil }

func (f *Files) timeColumnsOf(s *sheet) (*timeColumns, error) {
	return s.findTimes(f.timeColumnName(s))
}

func (s *sheet) survey(rows []int32, times *timeColumns) []Column {
	var columns []Column
	for column, kind := range s.kinds {
		c := Column{Name: s.label(column), IsTime: kind == holdsTime || times != nil && times.uses(column)}
		if !c.IsTime {
			s.surveyValues(&c, column, rows)
		}
		if s.headers[column] != "" || !c.isEmpty() {
			columns = append(columns, c)
		}
	}
	return columns
}

func (s *sheet) surveyValues(c *Column, column int, rows []int32) {
	values, err := s.numbers(column, rows)
	isKey := s.layout != "" && s.kinds[column] == holdsText // such as a meter's number
	if err != nil || isKey {
		if s.kinds[column] == holdsNumber {
			c.Fault = err
		}
		for _, row := range rows {
			cell := s.cell(column, int(row))
			if cell != "" && !slices.Contains(c.Texts, cell) {
				c.Texts = append(c.Texts, cell)
			}
			if len(c.Texts) > maxTexts {
				break
			}
		}
		return
	}
	values = slices.DeleteFunc(values, math.IsNaN)
	c.Numbers = len(values)
	c.Missing = len(rows) - len(values)
	if len(values) > 0 {
		slices.Sort(values)
		c.Min = values[0]
		c.Median = values[len(values)/2]
		c.Max = values[len(values)-1]
		c.Whole = !slices.ContainsFunc(values, func(v float64) bool { return v != math.Trunc(v) })
	}
}

// timeline is the distinct times of a sheet's rows.
type timeline struct {
	reader *timeReader
	slots  []series.Point
	// lacksZone is set if the times were read as UTC because no zone is known.
	lacksZone           bool
	irregular, reversed bool
	skipped, repeats    int
	// choice is a --where argument that separates the first two rows with the same time.
	choice string
	// marksErr is set if it is unclear whether the times are the starts or the ends of intervals.
	marksErr error
}

// timeline returns nil for a sheet without times.
func (f *Files) timeline(s *sheet, rows []int32) (*timeline, error) {
	settings := f.timeSettings()
	reader, err := f.timesOf(s, settings)
	if reader == nil {
		return nil, err
	}
	t := &timeline{reader: reader}
	reader.lenient = true
	if settings.marks == "" {
		t.marksErr = reader.inferMarks()
	}
	starts, ends, err := reader.read(rows, nil)
	t.lacksZone = errors.Is(err, errNoZone)
	if t.lacksZone {
		reader.zoneKnown = true
		starts, ends, err = reader.read(rows, nil)
	}
	if err != nil {
		return nil, err
	}
	q := &query{files: f, times: settings, parts: []part{{sheet: s, times: reader, column: none}}}
	t.slots = make([]series.Point, 0, len(starts))
	for i, start := range starts {
		if start == noTime {
			t.skipped++
			continue
		}
		t.slots = append(t.slots, newPoint(starts, ends, i, float64(rows[i])))
	}
	if len(t.slots) == 0 {
		return nil, nil
	}
	for _, note := range reader.notes {
		f.warn("%s", note)
	}
	t.reversed = t.slots[0].Start > t.slots[len(t.slots)-1].Start
	if reader.marksEnd && !reader.onChange {
		q.moveToStarts(t.slots)
	}
	t.dropRepeats(&q.parts[0])
	t.irregular = reader.onChange || isIrregular(t.slots)
	series.SetEnds(t.slots, q.defaultStep(), f.dayZone())
	return t, nil
}

// dropRepeats sorts the slots and keeps one for each time. Each slot's Value is its row's index.
func (t *timeline) dropRepeats(p *part) {
	slices.SortFunc(t.slots, func(a, b series.Point) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.Value, b.Value))
	})
	kept := t.slots[:1]
	for _, slot := range t.slots[1:] {
		last := kept[len(kept)-1]
		if slot.Start != last.Start {
			kept = append(kept, slot)
			continue
		}
		t.repeats++
		if t.repeats == 1 {
			t.choice = differingKey(p, int(last.Value), p, int(slot.Value))
		}
	}
	t.slots = kept
}
