package inverse

import (
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"github.com/edgerule/edgerule/internal/kind/game/utility"
)

// largestBlock is the most coefficients whose curvature is factorised together.
// A game with no more than that is solved directly.
const largestBlock = 400

// newtonStep returns the Gauss-Newton step.
func (e *expansion) newtonStep(costs *utility.Costs, damping float64) []float64 {
	downhill := floats.ScaleTo(make([]float64, len(e.gradient)), -1, e.gradient)
	return e.solve(downhill, costs, e.factorize(costs, damping), damping)
}

// solve returns the curvature's inverse times pull, among the coefficients that constrain
// allows. It takes conjugate gradients, with the factorised blocks as preconditioner.
func (e *expansion) solve(pull []float64, costs *utility.Costs, blocks []blas64.Triangular, damping float64) []float64 {
	const mostSteps, reduction = 60, 1e-6
	size := len(e.gradient)
	step := make([]float64, size)
	product := make([]float64, size)
	scaled := make([]float64, size)
	remainder := slices.Clone(pull)
	precondition := func() float64 {
		constrain(remainder, costs)
		rest := scaled[:copy(scaled, remainder)]
		for _, block := range blocks {
			lapack64.Potrs(block, blas64.General{Rows: block.N, Cols: 1, Stride: 1, Data: rest[:block.N]})
			rest = rest[block.N:]
		}
		constrain(scaled, costs)
		return floats.Dot(remainder, scaled)
	}
	first := precondition()
	direction := slices.Clone(scaled)
	for i, energy := 0, first; i < mostSteps && energy > reduction*first; i++ {
		e.multiply(product, direction, costs, damping)
		length := energy / floats.Dot(direction, product)
		floats.AddScaled(step, length, direction)
		floats.AddScaled(remainder, -length, product)
		next := precondition()
		floats.AddScaledTo(direction, scaled, next/energy, direction)
		energy = next
	}
	return step
}

// multiply writes the curvature times direction.
func (e *expansion) multiply(dst, direction []float64, costs *utility.Costs, damping float64) {
	n := costs.Actions()
	var changes mat.Dense
	changes.Mul(e.terms, mat.NewDense(n, costs.Terms(), direction).T())
	change := make([]float64, n)
	for r := range changes.RawMatrix().Rows {
		pull := changes.RawRowView(r)
		metric := e.metrics.RawRowView(r)
		copy(change, pull)
		for a := range pull {
			pull[a] = floats.Dot(metric[a*n:][:n], change)
		}
	}
	mat.NewDense(n, costs.Terms(), dst).Mul(changes.T(), e.terms)
	floats.AddScaled(dst, damping, direction)
	e.prior.addProduct(dst, direction, costs)
}

// factorize returns the Cholesky factors of the curvature for one run of actions after another.
func (e *expansion) factorize(costs *utility.Costs, damping float64) (blocks []blas64.Triangular) {
	n := costs.Actions()
	most := max(1, largestBlock/costs.Terms())
	for from := 0; from < n; {
		to := min(n, from+most)
		if to < n && costs.Starts[costs.Owner(to)] > from {
			to = costs.Starts[costs.Owner(to)] // keeps a player together
		}
		// Rounding can spoil a nearly singular block; more damping only slows the solve.
		for extra := damping; ; extra = 100*extra + 1e-12 {
			factor, ok := lapack64.Potrf(e.block(costs, from, to, extra))
			if ok || extra > 1e30 {
				blocks = append(blocks, factor)
				break
			}
		}
		from = to
	}
	return blocks
}

// block returns the upper triangle of the curvature among the coefficients of some actions.
func (e *expansion) block(costs *utility.Costs, from, to int, damping float64) blas64.Symmetric {
	n := costs.Actions()
	width := costs.Terms()
	size := (to - from) * width
	rows := e.terms.RawMatrix().Rows
	block := mat.NewDense(size, size, nil)
	weighted := mat.NewDense(rows, width, nil)
	for a := from; a < to; a++ {
		for b := a; b < to; b++ {
			for r := range rows {
				floats.ScaleTo(weighted.RawRowView(r), e.metrics.At(r, a*n+b), e.terms.RawRowView(r))
			}
			part := block.Slice((a-from)*width, (a-from+1)*width, (b-from)*width, (b-from+1)*width).(*mat.Dense)
			part.Mul(weighted.T(), e.terms)
			part.Apply(func(i, j int, squares float64) float64 { return squares + e.prior.entry(costs, a, i, b, j) }, part)
		}
	}
	data := block.RawMatrix().Data
	for i := range size {
		data[i*size+i] += damping
	}
	// A stiff spring between the two copies of each own slope stands in for their equality.
	stiffness := 10 * float64(rows)
	for a := from; a < to; a++ {
		for b := max(from, costs.Starts[costs.Owner(a)]); b < a; b++ {
			first := (b-from)*width + a
			second := (a-from)*width + b
			data[first*size+first] += stiffness
			data[second*size+second] += stiffness
			data[first*size+second] -= stiffness
		}
	}
	// A coefficient that must stay 0 is cut loose from the others.
	for a := from; a < to; a++ {
		for _, feature := range costs.Unread[costs.Owner(a)] {
			held := (a-from)*width + n + feature
			for i := range size {
				data[held*size+i] = 0
				data[i*size+held] = 0
			}
			data[held*size+held] = 1
		}
	}
	return blas64.Symmetric{Uplo: blas.Upper, N: size, Stride: size, Data: data}
}
