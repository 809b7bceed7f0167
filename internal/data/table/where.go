package table

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/edgerule/edgerule/internal/data/spec"
)

// filter returns the rows that match where. Conditions on columns that the sheet lacks are ignored.
func (s *sheet) filter(where spec.Where) ([]int32, error) {
	rows := make([]int32, s.len())
	for i := range rows {
		rows[i] = int32(i)
	}
	for _, name := range slices.Sorted(maps.Keys(where)) {
		if !s.has(name) {
			continue
		}
		column, err := s.find(name)
		if err != nil {
			return nil, err
		}
		wanted := where[name]
		rows = slices.DeleteFunc(rows, func(row int32) bool { return !isAmong(s.cell(column, int(row)), wanted) })
	}
	return rows, nil
}

func isAmong(cell string, texts []string) bool {
	cell = strings.ReplaceAll(cell, "\u00a0", " ")
	return slices.ContainsFunc(texts, func(text string) bool {
		return strings.EqualFold(cell, strings.TrimSpace(strings.ReplaceAll(text, "\u00a0", " ")))
	})
}

// distinct returns a column's first few different texts, and at most one more than limit.
func (s *sheet) distinct(column, limit int) []string {
	var texts []string
	for row := 0; row < s.len() && len(texts) <= limit; row++ {
		cell := s.cell(column, row)
		if !slices.Contains(texts, cell) {
			texts = append(texts, cell)
		}
	}
	return texts
}

var errNoRows = errors.New("no row")

func noRowsLeft(sheets []*sheet, where spec.Where) error {
	var conditions, found []string
	for _, name := range slices.Sorted(maps.Keys(where)) {
		conditions = append(conditions, name+"="+strings.Join(where[name], " or "))
		i := slices.IndexFunc(sheets, func(s *sheet) bool { return s.has(name) })
		if i >= 0 {
			found = append(found, fmt.Sprintf("%s holds %s", name, quoted(sheets[i].distinct(sheets[i].matches(name)[0], 20))))
		}
	}
	return fmt.Errorf("%s: %w has %s, as data.where (--where) asks; %s", names(sheets), errNoRows, strings.Join(conditions, " and "), strings.Join(found, "; "))
}

// mergeWhere returns the shared conditions, overridden by a series' own.
func mergeWhere(shared, own spec.Where) spec.Where {
	merged := spec.Where{}
	maps.Copy(merged, shared)
	for name, text := range own {
		maps.DeleteFunc(merged, func(other string, _ []string) bool { return fold(other) == fold(name) })
		merged[name] = text
	}
	return merged
}
