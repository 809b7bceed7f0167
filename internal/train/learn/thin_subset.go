package learn

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/internal/rule/kernel"
)

const (
	// subsetRidge is relative to a column's sum of squares. It outweighs the rounding
	// in float32 sums, and forbids weights that cancel more finely than float16 can store.
	subsetRidge = 1e-5
	// leastSubsetGain is the share of the targets' sum of squares that a further column must explain.
	leastSubsetGain = 1e-10
)

// subsetSums are the sums of products that a least-squares fit on some of the columns needs.
type subsetSums struct {
	columns, targets int
	// products[i] holds column i's products with itself, the later columns, and the targets.
	products [][]float64
	block    []float32
}

const subsetBand = 48 // columns whose products are taken together

func newSubsetSums(columns, targets int) *subsetSums {
	s := &subsetSums{columns: columns, targets: targets, block: make([]float32, subsetBand*(columns+targets))}
	for i := range columns {
		s.products = append(s.products, make([]float64, columns+targets-i))
	}
	return s
}

// add takes rows that hold the columns and then the targets.
func (s *subsetSums) add(rows kernel.Matrix) {
	for first := 0; first < s.columns; first += subsetBand {
		band := kernel.Dense(s.block, min(subsetBand, s.columns-first), rows.Cols-first)
		kernel.TransposedProduct(band, kernel.Matrix{}, rows.ColRange(first, band.Rows), rows.ColRange(first, band.Cols))
		for i := range band.Rows {
			sums := s.products[first+i]
			for j, product := range band.Row(i)[i:] {
				sums[j] += float64(product)
			}
		}
	}
}

func (s *subsetSums) finite() bool {
	return !slices.ContainsFunc(s.products, func(row []float64) bool { return !(math.Abs(floats.Sum(row)) <= math.MaxFloat64) })
}

func (s *subsetSums) product(i, j int) float64 { return s.products[min(i, j)][max(i-j, j-i)] }

// fitSubset fits the targets on the first fixed columns and at most count others, and
// returns the columns with their weights. Each further column is the one that lowers the
// squared error most: a Cholesky factorisation that chooses its pivots by that gain.
func (s *subsetSums) fitSubset(fixed, count int) (columns []int, weights [][]float64) {
	f := newSubsetFit(s)
	for column := range fixed {
		if f.usable(column) {
			f.take(column)
		}
	}
	for range count {
		best := -1
		bestGain := leastSubsetGain * f.explained
		for column := fixed; column < s.columns; column++ {
			gain := f.gain(column)
			if gain > bestGain {
				best = column
				bestGain = gain
			}
		}
		if best < 0 {
			break
		}
		f.take(best)
	}
	return f.taken, f.solve()
}

// subsetFit tracks what the taken columns leave unexplained.
type subsetFit struct {
	sums      *subsetSums
	squares   []float64   // each column's, with its ridge
	crosses   [][]float64 // each column's with the targets
	taken     []int
	factor    [][]float64 // a row for each taken column: its part in every column, then in the targets
	explained float64
}

func newSubsetFit(s *subsetSums) *subsetFit {
	f := &subsetFit{sums: s}
	for i, row := range s.products {
		f.squares = append(f.squares, row[0]*(1+subsetRidge))
		f.crosses = append(f.crosses, slices.Clone(row[s.columns-i:]))
	}
	return f
}

// usable is false for a column that is taken or all zero. Any other keeps at least its ridge, but for rounding.
func (f *subsetFit) usable(column int) bool {
	return f.squares[column] > subsetRidge/2*f.sums.product(column, column)
}

func (f *subsetFit) gain(column int) float64 {
	if !f.usable(column) {
		return 0
	}
	return floats.Dot(f.crosses[column], f.crosses[column]) / f.squares[column]
}

func (f *subsetFit) take(column int) {
	f.explained += f.gain(column)
	row := make([]float64, f.sums.columns+f.sums.targets)
	for j := range row {
		row[j] = f.sums.product(column, j)
	}
	for _, earlier := range f.factor {
		floats.AddScaled(row, -earlier[column], earlier)
	}
	row[column] = f.squares[column]
	floats.Scale(1/math.Sqrt(row[column]), row)
	for j, cross := range f.crosses {
		f.squares[j] -= row[j] * row[j]
		floats.AddScaled(cross, -row[j], row[f.sums.columns:])
	}
	f.squares[column] = 0
	f.taken = append(f.taken, column)
	f.factor = append(f.factor, row)
}

// solve substitutes backwards, in the factor's own memory.
func (f *subsetFit) solve() [][]float64 {
	weights := make([][]float64, len(f.taken))
	for i, row := range slices.Backward(f.factor) {
		weights[i] = row[f.sums.columns:]
		for later := i + 1; later < len(weights); later++ {
			floats.AddScaled(weights[i], -row[f.taken[later]], weights[later])
		}
		floats.Scale(1/row[f.taken[i]], weights[i])
	}
	return weights
}
