package contexts

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// identity is an outcome that some columns add or multiply up to, as two meter
// readings give the use between them, or takings and price give the sales.
type identity struct {
	outcome string
	columns []string
}

// findIdentities looks for sums and differences and then, in logarithms, for products and quotients.
func findIdentities(columns, outcomes []namedColumn) []identity {
	const mostColumns, mostOutcomes = 100, 64
	columns = slices.DeleteFunc(slices.Clone(columns), func(c namedColumn) bool { return mostlyMissing(c.values) })
	columns = columns[:min(len(columns), mostColumns)]
	var found []identity
	for _, outcome := range outcomes[:min(len(outcomes), mostOutcomes)] {
		terms := termsOf(outcome.values, columns)
		if terms == nil {
			positive := slices.DeleteFunc(logarithms(columns...), func(c namedColumn) bool { return mostlyMissing(c.values) })
			terms = termsOf(logarithms(outcome)[0].values, positive)
		}
		if terms != nil {
			found = append(found, identity{outcome.name, terms})
		}
	}
	return found
}

func mostlyMissing(values []float64) bool {
	return 4*len(slices.DeleteFunc(slices.Clone(values), math.IsNaN)) < 3*len(values)
}

// logarithms returns columns whose values are missing where they were not positive.
func logarithms(columns ...namedColumn) []namedColumn {
	logs := make([]namedColumn, len(columns))
	for i, column := range columns {
		logs[i] = namedColumn{column.name, make([]float64, len(column.values))}
		for row, value := range column.values {
			logs[i].values[row] = math.NaN()
			if value > 0 {
				logs[i].values[row] = math.Log(value)
			}
		}
	}
	return logs
}

// termsOf returns the two or more columns that target is an exact sum or difference of, up to a factor, or nil.
// Their weights must be equal in size: an outcome that merely follows its causes closely is no identity.
func termsOf(target []float64, columns []namedColumn) []string {
	const slightShare, unequal = 0.03, 1.02
	var whole []int
	for row, value := range target {
		if !math.IsNaN(value) && !slices.ContainsFunc(columns, func(c namedColumn) bool { return math.IsNaN(c.values[row]) }) {
			whole = append(whole, row)
		}
	}
	if len(columns) < 2 || len(whole) < 2*len(columns)+fewestScreenedRows {
		return nil
	}
	target = centered(pick(target, whole))
	var fit Regression
	var names []string
	var independent [][]float64
	for _, column := range columns {
		values := centered(pick(column.values, whole))
		wider := fit.With(values)
		if wider.Rank() > fit.Rank() {
			fit = wider
			names = append(names, column.name)
			independent = append(independent, values)
		}
	}
	if fit.Unexplained(target) > exactCopy {
		return nil
	}
	var weights mat.VecDense
	design := mat.NewDense(len(independent), len(whole), slices.Concat(independent...)).T()
	if weights.SolveVec(design, mat.NewVecDense(len(target), target)) != nil {
		return nil
	}
	var terms []string
	var sizes []float64
	for i, values := range independent {
		size := math.Abs(weights.AtVec(i))
		if size*stat.StdDev(values, nil) > slightShare*stat.StdDev(target, nil) {
			terms = append(terms, names[i])
			sizes = append(sizes, size)
		}
	}
	if len(terms) < 2 || floats.Max(sizes) > unequal*floats.Min(sizes) {
		return nil
	}
	return terms
}
