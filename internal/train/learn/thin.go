package learn

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/edgerule/edgerule/internal/rule/kernel"
	"github.com/edgerule/edgerule/internal/rule/network"
)

// Thinning takes time with the rows and the square of the candidates, so both have a limit.
const (
	maxThinUnits      = 1024
	maxThinCandidates = 2048
	maxThinRows       = 20000
	thinBlockRows     = 256
)

// Fewer rows than thinRowsPerWeight for each weight of an output are filled up
// with blended ones, or the thin network would match on the training rows alone.
const (
	thinRowsPerWeight = 10
	blendedRowScale   = 0.5 // a blended row counts for its square
)

// Thin returns a network of at most hidden units that gives nearly the outputs
// of wide on rows like those of features. It keeps the units that explain most
// of those outputs, and refits the output layer and a linear path by least squares.
// The result depends on the arguments alone.
func Thin(wide *network.Network, features []float32, hidden int) (*network.Network, error) {
	if hidden >= wide.Hidden {
		return wide.Clone(), nil
	}
	if wide.Inputs == 0 || len(features) < wide.Inputs {
		return nil, errors.New("a network cannot be thinned without training rows")
	}
	hidden = min(max(hidden, 0), maxThinUnits)
	candidates := withUnits(wide, strongestUnits(wide, min(4*hidden, maxThinCandidates)))
	sums := sumForThinning(wide, candidates, features, thinRowsPerWeight*(hidden+wide.Inputs))
	if !sums.finite() {
		return nil, errors.New("the network cannot be thinned: its outputs on the training rows are not finite")
	}
	direct := 1 + wide.Inputs
	columns, weights := sums.fitSubset(direct, hidden)

	var units []int
	for _, column := range columns {
		if column >= direct {
			units = append(units, column-direct)
		}
	}
	thin := withUnits(candidates, units)
	copy(thin.OutputBias, wide.OutputBias)
	copy(thin.LinearWeights, wide.LinearWeights)
	for i, column := range columns {
		row := thin.OutputBias
		if column >= direct {
			row = thin.OutputWeights[(i-len(columns)+len(units))*thin.Outputs:]
		} else if column > 0 {
			row = thin.LinearWeights[(column-1)*thin.Outputs:]
		}
		for j, weight := range weights[i] {
			row[j] += float32(weight)
		}
	}
	return thin, nil
}

// strongestUnits returns up to count units: those whose weights in and out have the largest product of norms.
func strongestUnits(n *network.Network, count int) []int {
	units := make([]int, n.Hidden)
	strengths := make([]float32, n.Hidden)
	for i, w := range n.HiddenWeights {
		strengths[i%n.Hidden] += w * w
	}
	for unit := range units {
		var out float32
		for _, w := range n.OutputWeights[unit*n.Outputs:][:n.Outputs] {
			out += w * w
		}
		units[unit] = unit
		strengths[unit] *= out
	}
	slices.SortStableFunc(units, func(a, b int) int { return cmp.Compare(strengths[b], strengths[a]) })
	return units[:min(count, len(units))]
}

// withUnits returns a network with these hidden units of n, a linear path, and outputs of zero.
func withUnits(n *network.Network, units []int) *network.Network {
	kept := network.New(n.Inputs, len(units), n.Outputs, n.Activation, true)
	for to, from := range units {
		kept.HiddenBias[to] = n.HiddenBias[from]
		for input := range n.Inputs {
			kept.HiddenWeights[input*kept.Hidden+to] = n.HiddenWeights[input*n.Hidden+from]
		}
	}
	return kept
}

// sumForThinning sums over at least wantedRows rows. The columns are a constant,
// the inputs and the candidates' units; the targets are what wide's units add to its outputs.
func sumForThinning(wide, candidates *network.Network, features []float32, wantedRows int) *subsetSums {
	unitsOnly := *wide
	unitsOnly.LinearWeights = nil
	unitsOnly.OutputBias = make([]float32, wide.Outputs)
	random := rand.New(rand.NewPCG(1, 1))
	given := kernel.Dense(features, len(features)/wide.Inputs, wide.Inputs)
	order := random.Perm(given.Rows)[:min(given.Rows, maxThinRows)]
	total := max(len(order), min(wantedRows, maxThinRows))

	sums := newSubsetSums(1+wide.Inputs+candidates.Hidden, wide.Outputs)
	block := func(cols int) kernel.Matrix {
		return kernel.Dense(make([]float32, thinBlockRows*cols), thinBlockRows, cols)
	}
	x := block(wide.Inputs)
	units := block(candidates.Hidden)
	y := block(wide.Outputs)
	joined := block(sums.columns + sums.targets)
	scratch := make([]float32, wide.ScratchLen())
	for first := 0; first < total; first += thinBlockRows {
		count := min(thinBlockRows, total-first)
		for i := range count {
			copy(x.Row(i), given.Row(order[(first+i)%len(order)]))
			if first+i >= len(order) {
				blendRow(x.Row(i), given, random)
			}
		}
		unitsOnly.Forward(y.Data, x.Data[:count*x.Cols], scratch)
		candidates.Units(units.Data, x.RowRange(0, count), 0, candidates.Hidden)
		for i := range count {
			row := joined.Row(i)
			row[0] = 1
			copy(row[1:], x.Row(i))
			copy(row[1+x.Cols:], units.Row(i))
			copy(row[sums.columns:], y.Row(i))
			if first+i >= len(order) {
				for j := range row {
					row[j] *= blendedRowScale
				}
			}
		}
		sums.add(joined.RowRange(0, count))
	}
	return sums
}

// blendRow replaces a random share of row's values, each by that of some other row.
func blendRow(row []float32, given kernel.Matrix, random *rand.Rand) {
	share := random.Float32()
	for j := range row {
		if random.Float32() < share {
			row[j] = given.Row(random.IntN(given.Rows))[j]
		}
	}
}
