package contexts

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/pulled"
	"github.com/edgerule/edgerule/internal/table"
)

// requestRows gives each logged request a row, but for those within the time that the user's own rows span.
func requestRows(h *pulled.History, own *table.Rows) (header []string, rows [][]string) {
	var from, to time.Time
	if own != nil && own.Times() != nil {
		from, to = slices.MinFunc(own.Times(), time.Time.Compare), slices.MaxFunc(own.Times(), time.Time.Compare)
	}
	var t Builder
	t.Column("time")
	for _, id := range h.RequestIDs() {
		if request := h.Requests[id]; request.Time.Before(from) || request.Time.After(to) {
			t.Add(request.Time.UTC().Format(time.RFC3339))
			cells := request.Cells()
			for _, name := range slices.Sorted(maps.Keys(cells)) {
				t.Fill(name, cells[name])
			}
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
	if _, known := b.index[key]; !known {
		if b.index == nil {
			b.index = map[string]int{}
		}
		b.index[key], b.Header = len(b.Header), append(b.Header, name)
	}
	return b.index[key]
}

// Add starts a row with its first cells.
func (b *Builder) Add(cells ...string) { b.Rows = append(b.Rows, cells) }

// Fill sets a cell of the last row, unless that has a value.
func (b *Builder) Fill(name, text string) {
	column, row := b.Column(name), &b.Rows[len(b.Rows)-1]
	if *row = append(*row, make([]string, max(0, column+1-len(*row)))...); (*row)[column] == "" {
		(*row)[column] = strings.TrimSpace(text)
	}
}
