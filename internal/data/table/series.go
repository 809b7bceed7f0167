package table

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/support/phrase"
)

// Series returns the series NAME of a spec, merged from every file that has its
// column. Missing values are gaps.
func (f *Files) Series(name string, s spec.Series) (*series.Series, error) {
	return f.ScreenedSeries(name, s, nil)
}

type absentError struct{ error }

func (e absentError) Unwrap() error { return e.error }

// IsAbsent reports whether an error of [Files.Series] says that the files lack the series, and not that they have a fault.
func IsAbsent(err error) bool { return errors.As(err, new(absentError)) || errors.Is(err, errNoRows) }

// Screen sets each value that cannot be true to NaN.
type Screen func(points []series.Point)

// ScreenedSeries is like Series, but applies screen twice: to a sensor's readings before they are
// averaged, and to the resulting slots.
func (f *Files) ScreenedSeries(name string, s spec.Series, screen Screen) (*series.Series, error) {
	slots, err := f.slots(name, s, screen)
	if err != nil {
		return nil, err
	}
	return series.New(slices.DeleteFunc(slots, isGap)), nil
}

// slots is like Series, but keeps the rows without a value, as NaN.
func (f *Files) slots(name string, s spec.Series, screen Screen) ([]series.Point, error) {
	q, err := f.newQuery(name, s, f.data.Where)
	var slots []series.Point
	if err == nil {
		if len(s.Add)+len(s.Subtract) == 0 {
			q.screen = screen
		}
		slots, err = q.total(s)
	}
	slots, err = f.withPulled(name, s, slots, err, q != nil)
	if err != nil {
		return nil, err
	}
	if screen != nil {
		screen(slots)
	}
	gaps := findGaps(slots)
	if gaps.count > 0 {
		f.warn("%s: %s", name, gaps.describe(f.dayZone()))
	}
	return slots, nil
}

func isGap(p series.Point) bool { return math.IsNaN(p.Value) }

// query holds the state of reading one series.
type query struct {
	spec.Series
	files   *Files
	name    string
	column  string
	sources []source
	sheets  []*sheet // of the sources
	times   timeSettings
	screen  Screen

	parts       []part
	onChange    bool
	repeats     int
	firstRepeat string
}

// part is the rows that one sheet contributes to a series. Each row gives one point.
type part struct {
	sheet  *sheet
	times  *timeReader
	column int
	rows   []int32
}

// newQuery finds the files that hold a series. The series' own where conditions override shared.
func (f *Files) newQuery(name string, s spec.Series, shared spec.Where) (*query, error) {
	key := "series." + name
	if err := s.ValidateReading(key); err != nil {
		return nil, err
	}
	q := &query{Series: s, files: f, name: name, column: cmp.Or(string(s.Column), name), times: f.timeSettings()}
	q.times.column = cmp.Or(string(s.Time), q.times.column)
	q.times.marks = cmp.Or(s.TimeMarks, q.times.marks)
	q.times.own, _ = spec.LoadZone("", s.Timezone)
	q.Where = mergeWhere(shared, s.Where)
	offered := slices.DeleteFunc(slices.Clone(f.sheets), func(sheet *sheet) bool { return !matchesFile(s.File, sheet.path) })
	if len(offered) == 0 {
		return nil, absentError{fmt.Errorf("%s.file is %q, which matches none of %s", key, s.File, names(f.sheets))}
	}
	q.sources = findSources(offered, q.column)
	withUnit := q.column + " (" + s.Unit + ")" // as edgerule fetch heads a column
	if len(q.sources) == 0 && s.Readings == "" && s.Scale == 0 && findSources(offered, withUnit) != nil {
		q.column = withUnit
		q.sources = findSources(offered, withUnit)
	}
	if len(q.sources) == 0 {
		return nil, absentError{missingColumn(offered, q.column)}
	}
	for _, source := range q.sources {
		q.sheets = append(q.sheets, source.sheet)
	}
	for column := range s.Where {
		if !slices.ContainsFunc(q.sheets, func(sheet *sheet) bool { return sheet.has(column) }) {
			return nil, fmt.Errorf("%s.where: %w", key, missingColumn(q.sheets, column))
		}
	}
	if q.Readings == "" && q.formatSaysEnergy() {
		q.Readings = spec.ReadingsEnergy
	}
	return q, nil
}

func (q *query) formatSaysEnergy() bool {
	found := false
	for _, source := range q.sources {
		if source.sheet.layout == "" {
			return false
		}
		_, rows, _ := source.locate(q.Where)
		found = found || len(rows) > 0 && source.sheet.holdsEnergy(rows[0])
	}
	return found
}

func matchesFile(pattern, path string) bool {
	matched, _ := filepath.Match(strings.ToLower(filepath.Base(pattern)), strings.ToLower(filepath.Base(path)))
	return pattern == "" || matched || filepath.Base(pattern) == filepath.Base(path)
}

func (q *query) slots() ([]series.Point, error) {
	points, err := q.points()
	if err != nil {
		return nil, err
	}
	return q.toSlots(points)
}

// points returns the rows of all sources, oldest first and one for each time.
func (q *query) points() ([]series.Point, error) {
	var points []series.Point
	for _, source := range q.sources {
		var err error
		points, err = q.readSource(points, source)
		if err != nil {
			return nil, err
		}
	}
	if len(q.parts) == 0 {
		return nil, noRowsLeft(q.sheets, q.Where)
	}
	if !slices.ContainsFunc(points, func(p series.Point) bool { return !isGap(p) }) {
		return nil, absentError{fmt.Errorf("%s: column %q has no values, only empty cells or marks for a missing one", names(q.sheets), q.column)}
	}
	if err := checkOneCurrency(q.parts); err != nil {
		if q.Unit != "" {
			return nil, err
		}
		// A series without a unit is only shown or used as a feature, and never summed as money.
		q.files.warn("%v", err)
	}
	points, err := q.merge(points)
	if err != nil {
		return nil, err
	}
	if q.repeats > 0 {
		q.files.warn("%s: %s the time and value of another, first at %s", q.name, phrase.Count(q.repeats, "row repeats", "rows repeat"), q.firstRepeat)
	}
	return points, nil
}

// readSource appends a point for each of the source's rows. Its End is its Start where the file gives none.
func (q *query) readSource(points []series.Point, source source) ([]series.Point, error) {
	s := source.sheet
	column, rows, err := source.locate(q.Where)
	if err != nil || len(rows) == 0 {
		return points, err
	}
	if s.has(entityColumn) { // before the values, since other entities' states may be words
		if err := checkOneSensor([]part{{sheet: s, rows: rows}}); err != nil {
			return nil, err
		}
	}
	times, err := q.files.timesOf(s, q.times)
	if err != nil {
		return nil, err
	}
	if times == nil {
		return nil, fmt.Errorf("%s has no column of dates or times that can be read; name it with data.time (--time)", s.name)
	}
	values, err := s.numbers(column, rows)
	if err != nil {
		return nil, err
	}
	if q.times.marks == "" && !q.isMetered() {
		if err := times.inferMarks(); err != nil {
			return nil, err
		}
	}
	starts, ends, err := times.read(rows, values)
	if err != nil {
		return nil, err
	}
	for _, note := range times.notes {
		q.files.warn("%s: %s", q.name, note)
	}
	points = slices.Grow(points, len(rows))
	kept := rows[:0]
	for i, start := range starts {
		if start == noTime {
			continue
		}
		p := newPoint(starts, ends, i, values[i]*cmp.Or(q.Scale, 1))
		if q.Missing != nil && values[i] == *q.Missing {
			p.Value = math.NaN()
		}
		if math.IsInf(p.Value, 0) {
			return nil, fmt.Errorf("%s: %g times the scale is too large a number", s.place(int(rows[i])), values[i])
		}
		points = append(points, p)
		kept = append(kept, rows[i])
	}
	q.parts = append(q.parts, part{s, times, column, kept})
	q.onChange = q.onChange || times.onChange
	return points, q.applyMarks(&q.parts[len(q.parts)-1], points[len(points)-len(kept):])
}

// newPoint returns the point of row i, from the result of timeReader.read.
func newPoint(starts, ends []int64, i int, value float64) series.Point {
	p := series.Point{Start: starts[i], End: starts[i], Value: value}
	if ends != nil && ends[i] != noTime {
		p.End = ends[i]
	}
	return p
}

func (f *Files) timeSettings() timeSettings {
	return timeSettings{column: string(f.data.Time), marks: f.data.TimeMarks, dateOrder: f.data.DateOrder, hour25: f.data.Hour25, shared: f.zone}
}

// timeColumnName returns data.time, or "" for a sheet that lacks the column while another file has it.
func (f *Files) timeColumnName(s *sheet) string {
	name := string(f.data.Time)
	if !s.has(name) && f.Has(name) {
		return ""
	}
	return name
}

// timesOf returns a reader for the sheet's times, or nil if it has none.
func (f *Files) timesOf(s *sheet, settings timeSettings) (*timeReader, error) {
	if s.pulled {
		return s.pulledTimes(settings)
	}
	if settings.column == string(f.data.Time) {
		settings.column = f.timeColumnName(s)
	}
	reader, err := newTimeReader(s, settings)
	if errors.Is(err, errDateOrder) {
		settings.dateOrder = f.dateOrderOfSimilarSheets(s, settings.column)
		return newTimeReader(s, settings)
	}
	return reader, err
}

// zone returns the zone in which the series' days begin.
func (q *query) zone() *time.Location { return cmp.Or(q.times.own, q.files.dayZone()) }

// defaultStep returns the slot length to assume when the neighbouring times do not show it.
func (q *query) defaultStep() time.Duration {
	if q.StepMinutes > 0 {
		return time.Duration(q.StepMinutes) * time.Minute
	}
	times := q.parts[0].times
	if times.sawClock == none && !times.sawOffsets {
		return 24 * time.Hour
	}
	return time.Hour
}
