package contexts

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/internal/rule/recipe"
	"github.com/edgerule/edgerule/internal/train"
)

// Asked is one context that `edgerule decide` answers.
type Asked struct {
	Context map[string]any
	// Place says where it came from, and Time is zero for data without times.
	Place string
	Time  time.Time
}

// Ask returns the question's contexts: one for each row of the files, or of the
// day asked for, and without files the question's own. The further columns are as in Read.
func Ask(job train.Job, question train.Question, fields recipe.Fields, further ...string) ([]Asked, error) {
	names := slices.Clone(further)
	for _, field := range fields.List {
		names = append(names, field.Name)
	}
	if err := question.CheckContext(names); err != nil {
		return nil, err
	}
	if job.Files == nil {
		return []Asked{{Context: question.Context, Place: "--context"}}, nil
	}
	rows, err := Open(job)
	if err != nil {
		return nil, err
	}
	chosen := Between(rows, time.Time{}, time.Time{})
	day := question.For
	if !day.IsZero() {
		if !rows.Timed() {
			return nil, errors.New("--for needs a time column, and the data has none")
		}
		chosen = Between(rows, day, series.Midnight(day, 1))
		if len(chosen) == 0 {
			return nil, fmt.Errorf("the data has no row for %s", day.Format(time.DateOnly))
		}
	}
	contexts, err := Read(rows, fields, further...)
	if err != nil {
		return nil, err
	}
	asked := make([]Asked, len(chosen))
	for i, row := range chosen {
		asked[i] = Asked{Context: contexts.Context(nil, row), Place: rows.Place(row)}
		maps.Copy(asked[i].Context, question.Context)
		if rows.Timed() {
			asked[i].Time = rows.Time(row)
		}
	}
	return asked, nil
}

// Answer writes a row of CSV for each context: its time if it has one, the decision, the kind's measures,
// the limits that bind, and the measures of single values, which are named NAME.MEASURE. Fallbacks become warnings.
func Answer(w io.Writer, m *model.Model, asked []Asked, warn func(string, ...any)) error {
	rule, err := m.NewRule()
	if err != nil || len(asked) == 0 {
		return err
	}
	decisions := make([]problem.Decision, len(asked))
	measured := map[string]float64{}
	var tally Tally
	for i, a := range asked {
		if err := rule.Decide(&decisions[i], problem.Request{Context: a.Context}); err != nil {
			return fmt.Errorf("%s: %w", a.Place, err)
		}
		tally.Add(decisions[i].Notes, func() string { return a.Place })
		maps.Copy(measured, decisions[i].Measures)
	}
	tally.Tell(warn)

	var timeColumn, overall, single []string
	if !asked[0].Time.IsZero() {
		timeColumn = []string{"time"}
	}
	for _, name := range slices.Sorted(maps.Keys(measured)) {
		if strings.Contains(name, ".") {
			single = append(single, name)
		} else {
			overall = append(overall, name)
		}
	}
	records := [][]string{train.TextCells(slices.Concat(timeColumn, decisions[0].Names, overall, []string{"binding"}, single)...)}
	for i, d := range decisions {
		var when []string
		if timeColumn != nil {
			when = []string{asked[i].Time.Format(time.RFC3339)}
		}
		binding := train.TextCells(strings.Join(d.Binding, "; "))
		records = append(records, slices.Concat(when, train.NumberCells(d.Values...), measureCells(d, overall), binding, measureCells(d, single)))
	}
	return csv.NewWriter(w).WriteAll(records)
}

// measureCells leaves a cell empty where the decision lacks that measure.
func measureCells(decision problem.Decision, names []string) []string {
	cells := make([]string, len(names))
	for i, name := range names {
		value, measured := decision.Measures[name]
		if measured {
			cells[i] = train.NumberCells(value)[0]
		}
	}
	return cells
}
