package train

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/edgerule/edgerule/internal/data/table"
	"github.com/edgerule/edgerule/internal/kind/game"
	"github.com/edgerule/edgerule/internal/kind/game/train/inverse"
	"github.com/edgerule/edgerule/internal/rule/recipe"
	"github.com/edgerule/edgerule/internal/support/phrase"
	"github.com/edgerule/edgerule/internal/train/contexts"
)

// mostListed is how many rows are named for one kind of fault.
const mostListed = 20

// observed is the rows of users' files that hold a whole context and every action.
type observed struct {
	rules    *game.Rules
	table    *table.Rows
	contexts *contexts.Table
	// rows has the table's row for each of observations.
	rows         []int
	observations []inverse.Observation
}

// observe reads the chosen rows, and warns of those that it leaves out for an empty cell.
func observe(rules *game.Rules, rows *table.Rows, chosen []int, warn func(string, ...any)) (*observed, error) {
	columns := map[string][]float64{}
	for _, name := range slices.Concat(rules.Inputs, rules.Actions) {
		var err error
		columns[name], err = rows.Numbers(name)
		if err != nil {
			return nil, err
		}
	}
	o := &observed{rules: rules, table: rows}
	err := checkWhatIfColumns(rules, rows)
	if err == nil {
		o.contexts, err = contexts.Read(rows, recipe.Fields{}, slices.Concat(rules.Inputs, rules.WhatIfs())...)
	}
	if err != nil {
		return nil, err
	}
	var gaps []string
	for _, row := range chosen {
		var missing *game.MissingError
		seen, err := o.read(row, columns)
		switch {
		case errors.As(err, &missing):
			gaps = append(gaps, fmt.Sprintf("%s: the row is left out, since it lacks %s", rows.Place(row), phrase.FirstFew(missing.Names)))
		case err != nil:
			return nil, fmt.Errorf("%s: %w", rows.Place(row), err)
		default:
			o.rows = append(o.rows, row)
			o.observations = append(o.observations, seen)
		}
	}
	if len(o.rows) == 0 {
		return nil, fmt.Errorf("%s, and no other row is whole either", gaps[0])
	}
	warnOfRows(warn, gaps, "are left out for an empty cell")
	return o, nil
}

// checkWhatIfColumns refuses a column that is meant as a what-if, and names none.
func checkWhatIfColumns(rules *game.Rules, rows *table.Rows) error {
	for _, column := range rows.Columns() {
		if err := rules.CheckField(column); err != nil {
			return fmt.Errorf("the column %w", err)
		}
	}
	return nil
}

func (o *observed) read(row int, columns map[string][]float64) (seen inverse.Observation, err error) {
	if err := o.rules.Read(&seen.Situation, o.contexts.Context(nil, row)); err != nil {
		return seen, err
	}
	for _, name := range o.rules.Actions {
		value := columns[name][row]
		switch {
		case math.IsNaN(value):
			return seen, &game.MissingError{Names: []string{name}}
		case math.Abs(value) > game.MaxValue:
			return seen, fmt.Errorf("%s is %g, past the limit of ±%g", name, value, game.MaxValue)
		default:
			seen.Actions = append(seen.Actions, value)
		}
	}
	return seen, nil
}

// warnOfRows gives the first lines as warnings, and counts the rest.
func warnOfRows(warn func(string, ...any), lines []string, rest string) {
	for _, line := range lines[:min(len(lines), mostListed)] {
		warn("%s", line)
	}
	if len(lines) > mostListed {
		warn("%d more rows %s", len(lines)-mostListed, rest)
	}
}
