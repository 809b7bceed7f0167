package contexts

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/data/table"
	"github.com/edgerule/edgerule/internal/rule/recipe"
	"github.com/edgerule/edgerule/internal/support/packed"
)

// Table gives each row of the user's files as a request's context.
type Table struct {
	rows    *table.Rows
	columns []column
}

type column struct {
	name string
	// numbers holds their bits, since NaN does not equal itself.
	numbers packed.List[uint64]
	texts   packed.List[string]
}

// Read reads the fields' columns, and further columns of numbers such as live
// limits. A column that the files lack is missing from every context.
func Read(rows *table.Rows, fields recipe.Fields, further ...string) (*Table, error) {
	t := &Table{rows: rows}
	wanted := slices.Clone(fields.List)
	for _, name := range further {
		wanted = append(wanted, recipe.Field{Name: name})
	}
	for _, field := range wanted {
		if !rows.Has(field.Name) {
			continue
		}
		c, err := readColumn(rows, field)
		if err != nil {
			return nil, err
		}
		t.columns = append(t.columns, c)
	}
	return t, nil
}

func readColumn(rows *table.Rows, field recipe.Field) (column, error) {
	if len(field.Categories) > 0 {
		texts, err := rows.Texts(field.Name)
		return column{name: field.Name, texts: packed.Of(texts)}, err
	}
	numbers, err := rows.Numbers(field.Name)
	bits := packed.New(len(numbers), func(row int) uint64 { return math.Float64bits(numbers[row]) })
	return column{name: field.Name, numbers: bits}, err
}

// Names returns the columns that the files have, in the order that Value counts them.
func (t *Table) Names() []string {
	names := make([]string, len(t.columns))
	for i := range t.columns {
		names[i] = t.columns[i].name
	}
	return names
}

// Value returns a row's value in the table's column i, or nil where it has none.
func (t *Table) Value(i, row int) any {
	c := &t.columns[i]
	if c.texts != nil {
		text := c.texts.At(row)
		if text == "" {
			return nil
		}
		return text
	}
	number := math.Float64frombits(c.numbers.At(row))
	if math.IsNaN(number) {
		return nil
	}
	return number
}

// Context overwrites dst, which may be nil, with a row's values and returns it.
func (t *Table) Context(dst map[string]any, row int) map[string]any {
	if dst == nil {
		dst = make(map[string]any, len(t.columns))
	}
	clear(dst)
	for i := range t.columns {
		value := t.Value(i, row)
		if value != nil {
			dst[t.columns[i].name] = value
		}
	}
	return dst
}

// AddDates gives each context its row's day in zone, as the field recipe.DateField. Without times it does nothing.
func (t *Table) AddDates(zone *time.Location) {
	if !t.rows.Timed() {
		return
	}
	dates := packed.New(t.rows.Len(), func(row int) string { return t.rows.Time(row).In(zone).Format(time.DateOnly) })
	t.columns = append(t.columns, column{name: recipe.DateField, texts: dates})
}

// Features returns the features that the recipe reads in the given rows, row-major. It warns of the fallbacks taken.
func (t *Table) Features(r *recipe.Context, rows []int, warn func(string, ...any)) ([]float32, error) {
	width := r.Shape().Inputs
	reader := r.NewReader()
	features := make([]float32, len(rows)*width)
	var context map[string]any
	var tally Tally
	for i, row := range rows {
		context = t.Context(context, row)
		notes, err := reader.Read(features[i*width:], recipe.Input{Context: context})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", t.rows.Place(row), err)
		}
		tally.Add(notes, func() string { return t.rows.Place(row) })
	}
	tally.Tell(warn)
	return features, nil
}

// Tally gathers the notes of many decisions into a few warnings. The zero value is ready.
type Tally struct {
	notes  []tallied
	others int
}

type tallied struct {
	note, first string
	count       int
}

// Add counts one decision's notes. Place says which decision it is.
func (t *Tally) Add(notes []string, place func() string) {
	const kept = 5
	for _, note := range notes {
		i := slices.IndexFunc(t.notes, func(n tallied) bool { return n.note == note })
		switch {
		case i >= 0:
			t.notes[i].count++
		case len(t.notes) < kept:
			t.notes = append(t.notes, tallied{note, place(), 1})
		default:
			t.others++
		}
	}
}

// Tell gives the warnings.
func (t *Tally) Tell(warn func(string, ...any)) {
	for _, n := range t.notes {
		if n.count == 1 {
			warn("%s: %s", n.first, n.note)
		} else {
			warn("%s and %d more: %s", n.first, n.count-1, n.note)
		}
	}
	if t.others > 0 {
		warn("%d more fallbacks were taken", t.others)
	}
}
