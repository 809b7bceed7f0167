package contexts

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Regression is least squares on a constant and some columns, for asking how much
// of another column they explain. Columns that repeat earlier ones add nothing.
type Regression struct {
	// basis is orthonormal, and spans the centered columns.
	basis [][]float64
}

// NewRegression returns the regression on columns of equal length.
func NewRegression(columns [][]float64) Regression { return Regression{}.With(columns...) }

// With returns the regression with further columns.
func (r Regression) With(columns ...[]float64) Regression {
	const repeated = 1e-5 // above the rounding of float32 features
	r.basis = slices.Clip(r.basis)
	for _, column := range columns {
		rest := r.Residuals(column)
		size := floats.Norm(rest, 2)
		if size > repeated*floats.Norm(centered(column), 2) && floats.Min(column) < floats.Max(column) {
			floats.Scale(1/size, rest)
			r.basis = append(r.basis, rest)
		}
	}
	return r
}

// Rank returns the number of columns that added something.
func (r Regression) Rank() int { return len(r.basis) }

// Residuals returns what is left of target after the fit.
func (r Regression) Residuals(target []float64) []float64 {
	rest := centered(target)
	for _, direction := range r.basis {
		floats.AddScaled(rest, -floats.Dot(direction, rest), direction)
	}
	return rest
}

// Unexplained returns the share of target's variance that is left, 1 − R². It is
// never quite 0, so that ratios of it are finite, and is 1 for a constant target.
func (r Regression) Unexplained(target []float64) float64 {
	const least = 1e-12
	if floats.Min(target) == floats.Max(target) {
		return 1
	}
	share := floats.Norm(r.Residuals(target), 2) / floats.Norm(centered(target), 2)
	return max(least, share*share)
}

// Chance returns the probability that columns of noise would explain as much more of
// target as those that wider adds to r. That is the p-value of an F-test.
func (r Regression) Chance(wider Regression, target []float64) float64 {
	added := float64(wider.Rank() - r.Rank())
	left := float64(len(target) - 1 - wider.Rank())
	if added < 1 || left < 1 {
		return 1
	}
	before := r.Unexplained(target)
	after := wider.Unexplained(target)
	return distuv.F{D1: added, D2: left}.Survival(max(0, before-after) / added / (after / left))
}

func centered(values []float64) []float64 {
	rest := slices.Clone(values)
	floats.AddConst(-stat.Mean(values, nil), rest)
	return rest
}
