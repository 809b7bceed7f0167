package table

import (
	"fmt"
	"slices"
)

// isHistory reports whether the sheet has a row for each state of each entity, as Home Assistant's history does.
func (s *sheet) isHistory() bool { return s.has(entityColumn) && s.has(stateColumn) }

// splitStates replaces a history's state column by a column for each entity, as --column names them.
func (s *sheet) splitStates(columns []Column, rows []int32) []Column {
	const most = 200
	entity, state := s.matches(entityColumn)[0], s.matches(stateColumn)[0]
	var entities []string
	rowsOf := map[string][]int32{}
	for _, row := range rows {
		name := s.cell(entity, int(row))
		if rowsOf[name] == nil {
			entities = append(entities, name)
		}
		rowsOf[name] = append(rowsOf[name], row)
	}
	columns = slices.DeleteFunc(columns, func(c Column) bool { return c.Name == s.label(entity) || c.Name == s.label(state) })
	for _, name := range entities[:min(len(entities), most)] {
		c := Column{Name: name}
		s.surveyValues(&c, state, rowsOf[name])
		if c.Fault != nil && !slices.ContainsFunc(c.Texts, func(text string) bool { return classify(text) == holdsNumber }) {
			c.Fault = nil // its states are words
		}
		columns = append(columns, c)
	}
	if len(entities) > most {
		columns = append(columns, Column{Name: fmt.Sprintf("%d more", len(entities)-most), Texts: entities[most:]})
	}
	return columns
}
