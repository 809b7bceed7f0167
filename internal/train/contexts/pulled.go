package contexts

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/data/historyfile"
	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/table"
	"github.com/edgerule/edgerule/internal/rule/recipe"
)

// requestRows gives each logged request a row, but for those within the time that the user's own rows span.
// A request that names a date is dated on that day, so that the calendar is learnt as it was read.
func requestRows(h *historyfile.History, own *table.Rows, zone *time.Location) (header []string, rows [][]string) {
	var from, to time.Time
	if own != nil && own.Timed() {
		from = slices.MinFunc(own.CopyTimes(), time.Time.Compare)
		to = slices.MaxFunc(own.CopyTimes(), time.Time.Compare)
	}
	var t Builder
	t.Column("time")
	for _, id := range h.RequestIDs() {
		moment := h.Requests[id].Time
		cells := h.Requests[id].Cells()
		day, err := series.ParseDate(cells[recipe.DateField], zone)
		if err == nil {
			// The request's time of day keeps one day's requests apart and in order.
			moment = series.WallClock(day, 0, series.SinceMidnight(moment.In(zone)))
			delete(cells, recipe.DateField)
		}
		if !moment.Before(from) && !moment.After(to) {
			continue
		}
		t.Add(moment.UTC().Format(time.RFC3339))
		for _, name := range slices.Sorted(maps.Keys(cells)) {
			t.Fill(name, cells[name])
		}
	}
	return t.Header, t.Rows
}

// Builder makes a table row by row, and adds columns as they come. The zero value is ready.
type Builder struct {
	Header []string
	Rows   [][]string
	index  map[string]int
}

// Column returns a column's number, whatever the letter case of its name.
func (b *Builder) Column(name string) int {
	key := strings.ToLower(strings.TrimSpace(name))
	_, known := b.index[key]
	if !known {
		if b.index == nil {
			b.index = map[string]int{}
		}
		b.index[key] = len(b.Header)
		b.Header = append(b.Header, name)
	}
	return b.index[key]
}

// Add starts a row with its first cells.
func (b *Builder) Add(cells ...string) { b.Rows = append(b.Rows, cells) }

// Fill sets a cell of the last row, unless that has a value.
func (b *Builder) Fill(name, text string) {
	column := b.Column(name)
	row := &b.Rows[len(b.Rows)-1]
	*row = append(*row, make([]string, max(0, column+1-len(*row)))...)
	if (*row)[column] == "" {
		(*row)[column] = strings.TrimSpace(text)
	}
}
