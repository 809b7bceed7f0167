package source

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/support/safetext"
)

// Table holds one or more series within a span of time.
type Table struct {
	From, To time.Time
	Columns  []Column
	// Terms says what a user of the data must know, such as its licence.
	Terms string
}

// Column is one series of a Table.
type Column struct {
	Name, Unit string
	// Points are oldest first and do not overlap, once the table is finished.
	Points []series.Point
	// step is how long a lone point without an end lasts.
	step time.Duration
}

// NewTable returns a table whose columns are empty.
func NewTable(from, to time.Time, columns ...Column) *Table {
	return &Table{From: from, To: to, Columns: slices.Clone(columns)}
}

// Add adds a value to a column, unless it lies outside the table's span. End may be zero if the
// next value's start gives it. The value NaN leaves a gap.
func (t *Table) Add(column int, start, end time.Time, value float64) {
	c := &t.Columns[column]
	// A value without an end may reach into the span, and its neighbours show its step.
	const margin = day
	if start.After(t.To.Add(margin)) || cmp.Or(end, start).Before(t.From.Add(-margin)) || t.isFull(c) {
		return
	}
	c.Points = append(c.Points, series.Point{Start: start.Unix(), End: cmp.Or(end, start).Unix(), Value: value})
}

var errTooManyValues = errors.New("the reply has more than a value for each minute")

// isFull reports whether a column has more than a value for each minute of the span and its margins.
func (t *Table) isFull(c *Column) bool {
	return len(c.Points) > int((t.To.Sub(t.From)+3*day)/time.Minute)
}

// IsEmpty reports whether no column has a value.
func (t *Table) IsEmpty() bool {
	return !slices.ContainsFunc(t.Columns, func(c Column) bool { return len(c.Points) > 0 })
}

// setUnit records the unit that a reply gives a column. Replies must agree on it.
func (t *Table) setUnit(column int, unit string) error {
	c := &t.Columns[column]
	if len(c.Points) > 0 && c.Unit != unit {
		return fmt.Errorf("the values are in %s and also in %s: ask for days with one currency", c.Unit, unit)
	}
	c.Unit = unit
	return nil
}

// Finish puts the columns in order, and cuts them to the span.
func (t *Table) Finish() error {
	for i := range t.Columns {
		c := &t.Columns[i]
		if t.isFull(c) {
			return errTooManyValues
		}
		c.Points = inOrder(c.Points)
		series.SetEnds(c.Points, cmp.Or(c.step, time.Hour), time.UTC)
		var ordered series.Series
		for _, p := range c.Points {
			p.Start = max(p.Start, t.From.Unix())
			p.End = min(p.End, t.To.Unix())
			if math.Abs(p.Value) <= math.MaxFloat64 {
				ordered.Put(p)
			}
		}
		c.Points = ordered.Points()
	}
	return nil
}

// inOrder sorts points, and keeps the last of those with one start.
func inOrder(points []series.Point) []series.Point {
	slices.Reverse(points)
	slices.SortStableFunc(points, func(a, b series.Point) int { return cmp.Compare(a.Start, b.Start) })
	return slices.CompactFunc(points, func(a, b series.Point) bool { return a.Start == b.Start })
}

// join appends a finished table of the span that follows.
func (t *Table) join(next *Table) error {
	for i, c := range next.Columns {
		if len(c.Points) == 0 {
			continue
		}
		if err := t.setUnit(i, c.Unit); err != nil {
			return err
		}
		t.Columns[i].Points = append(t.Columns[i].Points, c.Points...)
		t.Terms = next.Terms
	}
	return nil
}

// Header returns the column's name with its unit, as edgerule init reads it.
func (c Column) Header() string {
	if c.Unit == "" {
		return c.Name
	}
	return c.Name + " (" + c.Unit + ")"
}

// WriteCSV writes a row for each slot under the given headers: its start in UTC, and each column's value or nothing.
func (t *Table) WriteCSV(w io.Writer, headers ...string) error {
	out := csv.NewWriter(w)
	row := []string{"time"}
	for _, header := range headers {
		row = append(row, safetext.Cell(header))
	}
	_ = out.Write(row) // Error reports any failure
	columns := make([]*series.Series, len(t.Columns))
	for i, c := range t.Columns {
		columns[i] = series.New(c.Points)
	}
	for _, start := range t.rowStarts() {
		row[0] = time.Unix(start, 0).UTC().Format(time.RFC3339)
		for i, column := range columns {
			row[i+1] = ""
			for _, p := range column.Between(start, start+1) {
				row[i+1] = strconv.FormatFloat(p.Value, 'f', -1, 64)
			}
		}
		_ = out.Write(row)
	}
	out.Flush()
	return out.Error()
}

// rowStarts returns the starts of all values, and of the slots that are missing between them.
func (t *Table) rowStarts() (starts []int64) {
	for _, c := range t.Columns {
		for i, p := range c.Points {
			starts = append(starts, p.Start)
			if i+1 == len(c.Points) {
				break
			}
			for gap := p.End; gap < c.Points[i+1].Start; gap += max(p.End-p.Start, 60) {
				starts = append(starts, gap)
			}
		}
	}
	slices.Sort(starts)
	return slices.Compact(starts)
}

// Rounded drops the noise that arithmetic leaves in a value's last digits, and the sign of a zero.
func Rounded(value float64) float64 {
	if value == 0 {
		return 0
	}
	value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', 12, 64), 64)
	return value
}
