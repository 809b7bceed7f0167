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

	"github.com/edgerule/edgerule/internal/model"
	"github.com/edgerule/edgerule/internal/problem"
	"github.com/edgerule/edgerule/internal/recipe"
	"github.com/edgerule/edgerule/internal/series"
	"github.com/edgerule/edgerule/internal/workstation"
)

// Asked is one context that `edgerule decide` answers.
type Asked struct {
	Context map[string]any
	// Place says where it came from, and Time is zero for data without times.
	Place string
	Time  time.Time
}

// Ask returns the question's contexts: one for each row of the files, or of the
// day asked for, and without files the question's own. Further is as for Read.
func Ask(job workstation.Job, question workstation.Question, fields recipe.Fields, further ...string) ([]Asked, error) {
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
	if day := question.For; !day.IsZero() {
		if rows.Times() == nil {
			return nil, errors.New("--for needs a time column, and the data has none")
		}
		if chosen = Between(rows, day, series.Midnight(day, 1)); len(chosen) == 0 {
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
		if rows.Times() != nil {
			asked[i].Time = rows.Times()[row]
		}
	}
	return asked, nil
}

// Answer writes a row of CSV for each context: its time if it has one, the
// decision, the kind's measures, and the limits that bind. Fallbacks become warnings.
func Answer(w io.Writer, m *model.Model, asked []Asked, warn func(string, ...any)) error {
	rule, err := m.NewRule()
	if err != nil {
		return err
	}
	var records [][]string
	var decision problem.Decision
	var measures []string
	var tally Tally
	for i, a := range asked {
		if err := rule.Decide(&decision, problem.Request{Context: a.Context}); err != nil {
			return fmt.Errorf("%s: %w", a.Place, err)
		}
		tally.Add(decision.Notes, func() string { return a.Place })
		var header, record []string
		if !a.Time.IsZero() {
			header, record = []string{"time"}, []string{a.Time.Format(time.RFC3339)}
		}
		if i == 0 {
			measures = slices.Sorted(maps.Keys(decision.Measures))
			records = append(records, TextCells(slices.Concat(header, decision.Names, measures, []string{"binding"})...))
		}
		record = append(record, NumberCells(decision.Values...)...)
		for _, measure := range measures {
			record = append(record, NumberCells(decision.Measures[measure])...)
		}
		records = append(records, append(record, TextCells(strings.Join(decision.Binding, "; "))...))
	}
	tally.Tell(warn)
	return csv.NewWriter(w).WriteAll(records)
}
