package table

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/phrase"
	"github.com/edgerule/edgerule/internal/series"
	"github.com/edgerule/edgerule/internal/spec"
)

// Series returns the series NAME of a spec, merged from every file that has its
// column. Missing values are holes.
func (f *Files) Series(name string, s spec.Series) (*series.Series, error) {
	slots, err := f.slots(name, s)
	if err != nil {
		return nil, err
	}
	return series.New(slices.DeleteFunc(slots, isHole)), nil
}

// slots is like Series, but keeps the rows without a value, as NaN.
func (f *Files) slots(name string, s spec.Series) ([]series.Point, error) {
	q, err := f.newQuery(name, s)
	var slots []series.Point
	if err == nil {
		slots, err = q.slots()
	}
	if slots, err = f.withPulled(name, s, slots, err, q != nil); err != nil {
		return nil, err
	}
	if q != nil && q.repeats > 0 {
		f.warn("%s: %s the time and value of another, first at %s", name, phrase.Count(q.repeats, "row repeats", "rows repeat"), q.firstRepeat)
	}
	if gaps := findGaps(slots); gaps.count > 0 {
		f.warn("%s: %s", name, gaps.describe(f.dayZone()))
	}
	return slots, nil
}

func isHole(p series.Point) bool { return math.IsNaN(p.Value) }

// query is the reading of one series.
type query struct {
	spec.Series
	files  *Files
	name   string
	column string
	sheets []*sheet
	times  timeSettings

	parts       []part
	onChange    bool
	repeats     int
	firstRepeat string
}

// part is what one sheet holds of a series: a point for each of rows.
type part struct {
	sheet  *sheet
	times  *timeReader
	column int
	rows   []int32
}

func (f *Files) newQuery(name string, s spec.Series) (*query, error) {
	key := "series." + name
	if err := s.ValidateReading(key); err != nil {
		return nil, err
	}
	own, _ := spec.LoadZone("", s.Timezone)
	q := &query{Series: s, files: f, name: name, column: cmp.Or(string(s.Column), name)}
	q.times = timeSettings{
		column: string(cmp.Or(s.Time, f.data.Time)), marks: cmp.Or(s.TimeMarks, f.data.TimeMarks),
		dateOrder: f.data.DateOrder, own: own, shared: f.zone,
	}
	q.Where = mergeWhere(f.data.Where, s.Where)
	offered := slices.DeleteFunc(slices.Clone(f.sheets), func(sheet *sheet) bool { return !matchesFile(s.File, sheet.name) })
	if len(offered) == 0 {
		return nil, fmt.Errorf("%s.file is %q, which matches none of %s", key, s.File, names(f.sheets))
	}
	q.findSheets(offered)
	if len(q.sheets) == 0 {
		return nil, missingColumn(offered, q.column)
	}
	for column := range s.Where {
		if !slices.ContainsFunc(q.sheets, func(sheet *sheet) bool { return sheet.has(column) }) {
			return nil, fmt.Errorf("%s.where: %w", key, missingColumn(q.sheets, column))
		}
	}
	return q, nil
}

func matchesFile(pattern, path string) bool {
	matched, _ := filepath.Match(strings.ToLower(filepath.Base(pattern)), strings.ToLower(filepath.Base(path)))
	return pattern == "" || matched || filepath.Base(pattern) == filepath.Base(path)
}

// findSheets keeps the sheets that have the column, or else a sensor of that name.
func (q *query) findSheets(offered []*sheet) {
	for _, s := range offered {
		if s.has(q.column) {
			q.sheets = append(q.sheets, s)
		}
	}
	if len(q.sheets) > 0 {
		return
	}
	sensor := spec.Where{entityColumn: {q.column}}
	for _, s := range offered {
		if !s.isHistory() {
			continue
		}
		if rows, _ := s.filter(sensor); len(rows) > 0 {
			q.sheets = append(q.sheets, s)
		}
	}
	if len(q.sheets) > 0 {
		q.column, q.Where = stateColumn, mergeWhere(q.Where, sensor)
	}
}

func (q *query) slots() ([]series.Point, error) {
	var points []series.Point
	for _, s := range q.sheets {
		var err error
		if points, err = q.readSheet(points, s); err != nil {
			return nil, err
		}
	}
	if len(q.parts) == 0 {
		return nil, noRowsLeft(q.sheets, q.Where)
	}
	if !slices.ContainsFunc(points, func(p series.Point) bool { return !isHole(p) }) {
		return nil, fmt.Errorf("%s: column %q has no values, only empty cells or marks for a missing one", names(q.sheets), q.column)
	}
	if err := checkOneCurrency(q.parts); err != nil && q.Unit != "" {
		return nil, err
	} else if err != nil { // without a unit, the values are shown or forecast from, and never added up
		q.files.warn("%v", err)
	}
	points, err := q.merge(points)
	if err != nil {
		return nil, err
	}
	return q.toSlots(points)
}

// readSheet appends a point for each of the sheet's rows. Its End is its Start where the file gives none.
func (q *query) readSheet(points []series.Point, s *sheet) ([]series.Point, error) {
	column, err := s.find(q.column)
	if err != nil {
		return nil, err
	}
	rows, err := s.filter(q.Where)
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
	starts, ends, err := times.read(rows, func(i int) bool { return math.IsNaN(values[i]) })
	if err != nil {
		return nil, err
	}
	points = slices.Grow(points, len(rows))
	kept := rows[:0]
	for i, start := range starts {
		if start == noTime {
			continue
		}
		p := series.Point{Start: start, End: start, Value: values[i] * cmp.Or(q.Scale, 1)}
		if q.Missing != nil && values[i] == *q.Missing {
			p.Value = math.NaN()
		}
		if math.IsInf(p.Value, 0) {
			return nil, fmt.Errorf("%s: %g times the scale is too large a number", s.place(int(rows[i])), values[i])
		}
		if ends != nil && ends[i] != noTime {
			p.End = ends[i]
		}
		points, kept = append(points, p), append(kept, rows[i])
	}
	q.parts = append(q.parts, part{s, times, column, kept})
	q.onChange = q.onChange || times.onChange
	if times.marksEnd && ends == nil && !q.isMetered() {
		q.moveToStarts(points[len(points)-len(kept):])
	}
	return points, nil
}

// timesOf lets a shared time column apply to the files that have it, if any does.
func (f *Files) timesOf(s *sheet, settings timeSettings) (*timeReader, error) {
	if s.pulled {
		return s.pulledTimes(settings)
	}
	if settings.column == string(f.data.Time) && !s.has(settings.column) && f.Has(settings.column) {
		settings.column = ""
	}
	return newTimeReader(s, settings)
}

// moveToStarts makes slots of points whose Start is the end of their interval.
func (q *query) moveToStarts(points []series.Point) {
	edges := make([]int64, len(points))
	for i, p := range points {
		edges[i] = -p.Start
	}
	slices.Sort(edges)
	edges = slices.Compact(edges)
	// With time running backwards, ends are starts.
	mirrored := make([]series.Point, len(edges))
	zone, daily := q.zone(), len(edges) > 1
	for i, edge := range edges {
		mirrored[i] = series.Point{Start: edge, End: edge}
		daily = daily && series.Midnight(time.Unix(-edge, 0).In(zone), 0).Unix() == -edge
	}
	series.SetEnds(mirrored, q.loneStep(), time.UTC)
	for i, p := range points {
		at, _ := slices.BinarySearch(edges, -p.Start)
		points[i].Start = -mirrored[at].End
		if daily {
			points[i].Start = series.Midnight(time.Unix(p.End, 0).In(zone), -1).Unix()
		}
	}
}

// zone is the one whose days a series' daily rows are.
func (q *query) zone() *time.Location { return cmp.Or(q.times.own, q.files.dayZone()) }

// loneStep is the length of a value whose neighbours do not show it.
func (q *query) loneStep() time.Duration {
	if q.StepMinutes > 0 {
		return time.Duration(q.StepMinutes) * time.Minute
	}
	if times := q.parts[0].times; times.sawClock == none && !times.sawOffsets {
		return 24 * time.Hour
	}
	return time.Hour
}
