package table

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/edgerule/edgerule/internal/data/spec"
)

// stack holds the name and value columns of a table that lists several series one below the other, as
// Home Assistant's history does. Users select such a series by its name, as they would a column.
type stack struct{ names, values int }

// findStack returns the sheet's stack, or nil. A sheet has one if it is a Home Assistant history, or
// if exactly one of its first keys columns holds text. That column then names the values in the last.
func (s *sheet) findStack(keys int) *stack {
	entity := s.matches(entityColumn)
	last := len(s.headers) - 1
	switch {
	case len(entity) > 0 && s.has(stateColumn):
		return &stack{names: entity[0], values: s.matches(stateColumn)[0]}
	case len(entity) > 0 && keys > 0:
		return &stack{names: entity[0], values: last}
	}
	name := slices.Index(s.kinds[:keys], holdsText)
	if name == none || slices.Contains(s.kinds[name+1:keys], holdsText) {
		return nil
	}
	return &stack{names: name, values: last}
}

// source is where a series is found: a column of a sheet, in the rows that match where.
type source struct {
	sheet  *sheet
	column string
	where  spec.Where
}

// findSources returns the tables that have the column, or else a stacked series of that name.
func findSources(sheets []*sheet, name string) []source {
	var found []source
	for _, s := range sheets {
		view := s.forSeries()
		switch {
		case s.has(name) && view.dateParts == nil:
			found = append(found, source{sheet: s, column: name})
		case view.has(name):
			found = append(found, source{sheet: view, column: name})
		}
	}
	// A number is how a column without a name is given, so it does not also take other files' named columns.
	hasName := func(s source) bool {
		column, err := s.sheet.find(name)
		return err == nil && s.sheet.label(column) != name
	}
	_, notNumber := strconv.Atoi(name)
	unnamed := slices.DeleteFunc(slices.Clone(found), hasName)
	if notNumber == nil && len(unnamed) > 0 {
		return unnamed
	}
	if found != nil {
		return found
	}
	for _, s := range forSeries(sheets) {
		if s.stack == nil {
			continue
		}
		where := spec.Where{s.label(s.stack.names): {name}}
		rows, _ := s.filter(where)
		if len(rows) > 0 {
			found = append(found, source{sheet: s, column: s.label(s.stack.values), where: where})
		}
	}
	return found
}

// locate returns the source's column, and its rows among those that where keeps.
func (s source) locate(where spec.Where) (column int, rows []int32, err error) {
	column, err = s.sheet.find(s.column)
	if err != nil {
		return 0, nil, err
	}
	rows, err = s.sheet.filter(mergeWhere(where, s.where))
	return column, rows, err
}

// unitCell returns the text of the column "unit" in a row, or "" if there is no such column.
func (s *sheet) unitCell(row int32) string {
	for _, name := range unitHeaders {
		if len(s.byName[name]) == 1 {
			return s.cell(s.byName[name][0], int(row))
		}
	}
	return ""
}

// holdsEnergy reports whether the file's format says that the row is the energy of its slot.
func (s *sheet) holdsEnergy(row int32) bool {
	return s.layout != "" && s.dateParts == nil && strings.EqualFold(s.unitCell(row), "kWh")
}

// splitStack replaces the stack's two columns by a column for each series, as --column names them.
func (s *sheet) splitStack(columns []Column, rows []int32) []Column {
	const limit = 200
	if s.stack == nil {
		return columns
	}
	var names []string
	rowsOf := map[string][]int32{}
	for _, row := range rows {
		name := s.cell(s.stack.names, int(row))
		if rowsOf[name] == nil {
			names = append(names, name)
		}
		rowsOf[name] = append(rowsOf[name], row)
	}
	columns = slices.DeleteFunc(columns, func(c Column) bool {
		return c.Name == s.label(s.stack.names) || c.Name == s.label(s.stack.values)
	})
	for _, name := range names[:min(len(names), limit)] {
		c := Column{Name: name}
		s.surveyValues(&c, s.stack.values, rowsOf[name])
		if c.Fault != nil && !slices.ContainsFunc(c.Texts, func(text string) bool { return classify(text) == holdsNumber }) {
			c.Fault = nil // its states are words
		}
		columns = append(columns, c)
	}
	if len(names) > limit {
		columns = append(columns, Column{Name: fmt.Sprintf("%d more", len(names)-limit), Texts: names[limit:]})
	}
	return columns
}
