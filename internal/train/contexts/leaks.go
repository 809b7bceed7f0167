package contexts

import (
	"math"
	"slices"

	"github.com/edgerule/edgerule/internal/data/table"
	"github.com/edgerule/edgerule/internal/rule/recipe"
	"github.com/edgerule/edgerule/internal/support/phrase"
)

// The screen for leaks reads the latest training rows, and needs some to tell anything.
const mostScreenedRows, fewestScreenedRows = 2000, 10

// namedColumn is a column of numbers. A missing value is NaN.
type namedColumn struct {
	name   string
	values []float64
}

// WithoutLeaks removes the fields that reveal an outcome, and names
// each of them in a warning. The columns in known stay whatever they hold. The
// training rows are oldest first.
func WithoutLeaks(rows *table.Rows, fields recipe.Fields, outcomeNames, known []string, training []int, warn func(string, ...any)) (recipe.Fields, error) {
	outcomes, columns, err := readScreened(rows, fields, outcomeNames, training)
	if err != nil || len(outcomes) == 0 || len(outcomes[0].values) < fewestScreenedRows {
		return fields, err
	}
	leaks := map[string]bool{}
	isKnown := newColumnSet(rows, known)
	leaveOut := func(name, reason string) {
		if !leaks[name] && !isKnown.has(rows, name) {
			warn("the column %q is left out of the context: %s. If it is known when deciding, list it in context.keep", name, reason)
			leaks[name] = true
		}
	}
	// Ranks also find a copy that is transformed, for example by a logarithm.
	byValue := findMatches(columns, outcomes)
	byRank := findMatches(ranks(columns), ranks(outcomes))
	for i, column := range columns {
		switch {
		case byValue[i].verdict == copied:
			leaveOut(column.name, "it gives away "+byValue[i].outcome)
		case byRank[i].verdict == copied && byRank[i].unexplained <= exactCopy:
			leaveOut(column.name, "it gives away "+byRank[i].outcome)
		case byValue[i].verdict == doubtful && !isKnown.has(rows, column.name):
			warn("the column %q explains %.0f %% of %s, and may be its cause or a noisy copy. It stays in the context: list it in context.ignore if it is not known when deciding, and otherwise in context.keep",
				column.name, 100*(1-byValue[i].unexplained), byValue[i].outcome)
		}
	}
	columns = slices.DeleteFunc(columns, func(c namedColumn) bool { return leaks[c.name] })
	for _, identity := range findIdentities(columns, outcomes) {
		for i, name := range identity.columns {
			others := slices.Delete(slices.Clone(identity.columns), i, i+1)
			leaveOut(name, "with "+phrase.FirstFew(others)+" it gives away "+identity.outcome)
		}
	}
	fields.List = slices.DeleteFunc(slices.Clone(fields.List), func(f recipe.Field) bool { return leaks[f.Name] })
	return fields, nil
}

// readScreened returns the outcomes and the fields of numbers, in the latest training rows that have every outcome.
func readScreened(rows *table.Rows, fields recipe.Fields, outcomeNames []string, training []int) (outcomes, columns []namedColumn, err error) {
	names := slices.Clone(outcomeNames)
	training = slices.Clone(training)
	for _, field := range fields.List {
		if len(field.Categories) == 0 {
			names = append(names, field.Name)
		}
	}
	var all []namedColumn
	for i, name := range names {
		numbers, err := rows.Numbers(name)
		if err != nil {
			return nil, nil, err
		}
		if i < len(outcomeNames) {
			training = slices.DeleteFunc(training, func(row int) bool { return !(math.Abs(numbers[row]) <= Largest) })
		}
		all = append(all, namedColumn{name, numbers})
	}
	training = training[max(0, len(training)-mostScreenedRows):]
	for i := range all {
		all[i].values = pick(all[i].values, training)
	}
	return all[:len(outcomeNames)], all[len(outcomeNames):], nil
}

// ranks returns columns that count, for each value, the smaller ones in its column.
func ranks(columns []namedColumn) []namedColumn {
	ranked := make([]namedColumn, len(columns))
	for i, column := range columns {
		sorted := slices.Sorted(slices.Values(column.values))
		ranked[i] = namedColumn{column.name, slices.Clone(column.values)}
		for row, value := range column.values {
			if !math.IsNaN(value) {
				rank, _ := slices.BinarySearch(sorted, value)
				ranked[i].values[row] = float64(rank)
			}
		}
	}
	return ranked
}

func pick(values []float64, rows []int) []float64 {
	picked := make([]float64, len(rows))
	for i, row := range rows {
		picked[i] = values[row]
	}
	return picked
}
