package train

import (
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/data/table"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/recipe"
	"github.com/edgerule/edgerule/internal/train/contexts"
	"github.com/edgerule/edgerule/internal/train/learn"
)

func readsDate(m *model.Model) bool {
	r, ok := m.Parts().Recipe.(*recipe.Context)
	return ok && r.Calendar != nil
}

// chooseCalendar returns what the rule reads from a date, or nil. Unless the spec asks for
// a calendar, it must explain an outcome: otherwise every request would need a date for no gain.
func (s *trainingSet) chooseCalendar(rows *table.Rows, usable *examples) (*recipe.Calendar, error) {
	section := s.problem.Context
	times := rows.CopyTimes()
	required := spec.Or(section.Calendar, section.Holidays != "")
	dateIsTaken := hasName(slices.Concat(fieldNames(s.fields), s.program.InputNames()), recipe.DateField)
	key := "context.calendar"
	if section.Holidays != "" {
		key = "context.holidays"
	}
	switch {
	case required && times == nil:
		return nil, spec.Invalid(key, "needs a time column, and the data has none")
	case required && dateIsTaken:
		return nil, spec.Invalid(key, "needs the field %q for the day, and a column of the context has that name", recipe.DateField)
	case times == nil || dateIsTaken || !spec.Or(section.Calendar, true):
		return nil, nil
	}
	span := times[usable.rows[len(usable.rows)-1]].Sub(times[usable.rows[0]])
	calendar := &recipe.Calendar{Zone: s.problem.Zone().String(), Seasons: span >= recipe.SeasonDays*24*time.Hour, Holidays: section.Holidays}
	if required || s.calendarHelps(calendar, usable, times) {
		return calendar, nil
	}
	return nil, nil
}

// calendarHelps reports whether the calendar explains more of some outcome than
// chance would, beyond what the fields explain.
func (s *trainingSet) calendarHelps(calendar *recipe.Calendar, usable *examples, times []time.Time) bool {
	const mostRows, falseAlarms = 5000, 0.01
	examples := evenSample(learn.Indices(len(usable.rows)), mostRows)
	dated := &recipe.Context{Fields: s.fields, Calendar: calendar}
	reader := dated.NewReader()
	features := make([]float32, dated.Shape().Inputs)
	columns := make([][]float64, len(features))
	for _, example := range examples {
		row := usable.rows[example]
		context := usable.contexts.Context(nil, row)
		context[recipe.DateField] = times[row].In(s.problem.Zone()).Format(time.DateOnly)
		if _, err := reader.Read(features, recipe.Input{Context: context}); err != nil {
			return false // reading the features for training reports it, with its place
		}
		for j, feature := range features {
			columns[j] = append(columns[j], float64(feature))
		}
	}
	without := contexts.NewRegression(columns[:s.fields.Width()])
	with := without.With(columns[s.fields.Width():]...)
	outcome := make([]float64, len(examples))
	for k := range s.program.Outcomes {
		for i, example := range examples {
			outcome[i] = s.outcomes[example][k]
		}
		if without.Chance(with, outcome) < falseAlarms/float64(len(s.program.Outcomes)) {
			return true
		}
	}
	return false
}
