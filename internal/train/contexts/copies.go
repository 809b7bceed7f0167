package contexts

import (
	"math"
	"regexp"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// These are shares of a column's variance that the outcomes leave unexplained.
const (
	// exactCopy is closer than any forecast comes.
	exactCopy = 0.001
	// closeCopy counts as a copy unless there is evidence that it is a forecast.
	closeCopy = 0.01
	// looseCopy counts as a copy only if its errors behave like a copy's.
	looseCopy = 0.2
)

var forecastName = regexp.MustCompile(`(?i)forecast|fcst|predict|expect|prognos|estimat|day.?ahead`)

// match is the outcome, or sum of outcomes, that a column follows most closely.
type match struct {
	outcome string
	// values are that outcome, or the weighted sum of outcomes, in every screened row.
	values []float64
	// unexplained is the share of the column's variance that values leave, in the rows that have the column.
	unexplained float64
	rows        []int
	verdict     verdict
}

// verdict is what a column is taken for.
type verdict int

const (
	notCopied verdict = iota
	// doubtful is a column that follows an outcome closely, with nothing to say why.
	doubtful
	copied
)

func findMatches(columns, outcomes []namedColumn) []match {
	const mostControls = 30
	targets := outcomes
	if len(outcomes) > 1 {
		total := make([]float64, len(outcomes[0].values))
		for _, outcome := range outcomes {
			floats.Add(total, outcome.values)
		}
		targets = append(slices.Clone(outcomes), namedColumn{"the sum of the outcomes", total})
	}
	together := NewRegression(valuesOf(outcomes[:min(len(outcomes), len(outcomes[0].values)/10)]))
	matches := make([]match, len(columns))
	var controls [][]float64
	for i, column := range columns {
		matches[i] = closestMatch(column.values, targets, together)
		if matches[i].unexplained > looseCopy && len(controls) < mostControls {
			controls = append(controls, filled(column.values))
		}
	}
	for i, column := range columns {
		if matches[i].unexplained <= looseCopy {
			matches[i].verdict = classify(column, matches[i], controls)
		}
	}
	return matches
}

func valuesOf(columns []namedColumn) [][]float64 {
	values := make([][]float64, len(columns))
	for i, column := range columns {
		values[i] = column.values
	}
	return values
}

// closestMatch tries each target, and then the weighted sum of the outcomes that fits best.
func closestMatch(column []float64, targets []namedColumn, together Regression) match {
	best := match{unexplained: 1}
	for row, value := range column {
		if !math.IsNaN(value) {
			best.rows = append(best.rows, row)
		}
	}
	if len(best.rows) < fewestScreenedRows {
		return best
	}
	present := pick(column, best.rows)
	try := func(target namedColumn, errorFactor float64) {
		correlation := stat.Correlation(present, pick(target.values, best.rows), nil)
		unexplained := 1 - correlation*correlation
		if errorFactor*unexplained < best.unexplained {
			best.outcome = target.name
			best.values = target.values
			best.unexplained = max(0, unexplained)
		}
	}
	for _, target := range targets {
		try(target, 1)
	}
	if together.Rank() > 1 && best.unexplained > exactCopy {
		// A fitted sum always comes a little closer, so it must come much closer to count.
		const errorFactor = 2
		fitted := filled(column)
		for range 8 { // each pass fills the column's gaps with the last fit
			for _, row := range best.rows {
				fitted[row] = column[row]
			}
			floats.Sub(fitted, together.Residuals(fitted))
		}
		try(namedColumn{"a weighted sum of the outcomes", fitted}, errorFactor)
	}
	return best
}

// filled returns values with their mean in place of those that are missing.
func filled(values []float64) []float64 {
	present := slices.DeleteFunc(slices.Clone(values), math.IsNaN)
	mean := 0.0
	if len(present) > 0 {
		mean = stat.Mean(present, nil)
	}
	result := slices.Clone(values)
	for i, value := range result {
		if math.IsNaN(value) {
			result[i] = mean
		}
	}
	return result
}

// classify tells a copy of an outcome from a good forecast of it. A copy is the outcome
// plus noise, so its error is unrelated to the outcome and to all else. A forecast or
// a cause is the other way round: the outcome is that column plus something unknown.
// The controls are other columns of the context.
func classify(column namedColumn, m match, controls [][]float64) verdict {
	values := pick(column.values, m.rows)
	outcome := pick(m.values, m.rows)
	// The outcome one row earlier. The first row stands in for its own.
	earlier := pick(slices.Concat(m.values[:1], m.values), m.rows)
	const rounding = 1e-6
	if NewRegression([][]float64{earlier}).Unexplained(values) < 2*m.unexplained+rounding {
		return notCopied // a slow series is close to its own past, which is known
	}
	if m.unexplained <= exactCopy {
		return copied
	}
	if forecastName.MatchString(column.name) {
		return notCopied
	}
	others := [][]float64{earlier}
	for _, control := range controls[:min(len(controls), len(values)/10)] {
		others = append(others, pick(control, m.rows))
	}
	likeForecast := addsTo(outcome, others, values)
	likeCopy := addsTo(values, others, outcome)
	difference := floats.SubTo(make([]float64, len(values)), values, outcome)
	if stat.Variance(difference, nil) < 1.5*m.unexplained*stat.Variance(outcome, nil) {
		// In the outcome's own unit, a copy varies more than the outcome does, and a forecast less.
		withOutcome := addsTo(nil, [][]float64{outcome}, difference)
		withColumn := addsTo(nil, [][]float64{values}, difference)
		likeForecast = likeForecast || withOutcome && !withColumn
		likeCopy = likeCopy || withColumn && !withOutcome
	}
	switch {
	case likeForecast:
		return notCopied
	case likeCopy || m.unexplained <= closeCopy:
		return copied
	}
	return doubtful
}

// addsTo reports whether others explain more of target than chance would, beyond what base explains. Base may be nil.
func addsTo(base []float64, others [][]float64, target []float64) bool {
	var without Regression
	if base != nil {
		without = without.With(base)
	}
	const falseAlarms = 0.005
	return without.Chance(without.With(others...), target) < falseAlarms
}
