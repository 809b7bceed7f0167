package conic

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// knownProblem is built backwards: each block gets values and a subgradient at
// the optimum, and the linear part then cancels their sum.
type knownProblem struct {
	random          *rand.Rand
	optimum, linear []float64
	blocks          []knownBlock
}

type knownBlock struct {
	kind    Kind
	weight  float64
	rows    [][]float64
	offsets []float64
}

func (p *knownProblem) normals(count int) []float64 {
	values := make([]float64, count)
	for i := range values {
		values[i] = p.random.NormFloat64()
	}
	return values
}

// draw returns a block's values, and a subgradient there. A third sit on a kink or a corner.
func (p *knownProblem) draw(kind Kind) (values, slopes []float64) {
	u, share, place := p.random.NormFloat64(), p.random.Float64(), p.random.IntN(3)
	if p.random.IntN(5) == 0 {
		share = 0 // degenerate: it touches, and bears no weight
	}
	v := p.normals(1 + p.random.IntN(4))
	floats.Scale(1/lengthOf(v), v)
	scaled := func(by float64) []float64 { return floats.ScaleTo(make([]float64, len(v)), by, v) }
	switch {
	case kind == Square:
		return []float64{u}, []float64{2 * u}
	case kind == SquaredHinge:
		return []float64{u}, []float64{2 * max(0, u)}
	case kind == Zero:
		return []float64{0}, []float64{u}
	case (kind == Hinge || kind == NotPositive) && place == 0:
		return []float64{0}, []float64{share}
	case kind == Hinge && place == 1:
		return []float64{math.Abs(u)}, []float64{1}
	case kind == Hinge || kind == NotPositive:
		return []float64{-math.Abs(u)}, []float64{0}
	case kind == Norm && place == 0:
		return scaled(0), scaled(share)
	case kind == Norm:
		return scaled(math.Abs(u)), v
	case place == 0:
		return append([]float64{0}, scaled(0)...), append([]float64{-1}, scaled(share)...)
	case place == 1:
		return append([]float64{math.Abs(u)}, scaled(math.Abs(u))...), append([]float64{-share}, scaled(share)...)
	}
	return append([]float64{1}, scaled(share)...), make([]float64, 1+len(v))
}

func newKnownProblem(seed uint64) *knownProblem {
	p := &knownProblem{random: rand.New(rand.NewPCG(seed, 0))}
	n := 1 + p.random.IntN(12)
	p.optimum, p.linear = p.normals(n), make([]float64, n)
	floats.Scale(math.Pow(10, 3*p.random.Float64()-1), p.optimum)
	kinds := [][]Kind{{Hinge, NotPositive, NotPositive, Zero}, {Square, SquaredHinge, Hinge, Norm, NotPositive, NotPositive, Zero, Cone}}[seed%2]
	for range 1 + p.random.IntN(4*n) {
		b := knownBlock{kind: kinds[p.random.IntN(len(kinds))], weight: math.Pow(10, 3*p.random.Float64()-2)}
		values, slopes := p.draw(b.kind)
		for i, value := range values {
			row := p.normals(n)
			for j := range row {
				row[j] *= float64(p.random.IntN(2))
			}
			b.rows, b.offsets = append(b.rows, row), append(b.offsets, value-floats.Dot(row, p.optimum))
			floats.AddScaled(p.linear, -b.weight*slopes[i], row)
		}
		p.blocks = append(p.blocks, b)
	}
	return p
}

func (p *knownProblem) load(s *Solver) {
	s.Reset(len(p.linear))
	copy(s.Linear, p.linear)
	for _, b := range p.blocks {
		for i, row := range b.rows {
			for j, factor := range row {
				s.Add(j, factor)
			}
			s.EndRow(b.offsets[i])
		}
		if b.kind >= NotPositive {
			s.EndBlock(b.kind, 1)
		} else {
			s.EndBlock(b.kind, b.weight)
		}
	}
}

func (p *knownProblem) measure(x []float64) (cost, violation float64) {
	cost = floats.Dot(p.linear, x)
	for _, b := range p.blocks {
		u := slices.Clone(b.offsets)
		for i, row := range b.rows {
			u[i] += floats.Dot(row, x)
		}
		value := [...]float64{u[0] * u[0], max(0, u[0]) * u[0], max(0, u[0]), lengthOf(u), u[0], math.Abs(u[0]), lengthOf(u[1:]) - u[0]}[b.kind]
		if b.kind < NotPositive {
			cost += b.weight * value
		} else {
			violation = max(violation, value)
		}
	}
	return cost, violation
}

func TestSolveReachesKnownOptima(t *testing.T) {
	const problems = 1000
	var s Solver
	inexact := 0
	for seed := range uint64(problems) {
		p := newKnownProblem(seed)
		p.load(&s)
		x := make([]float64, len(p.linear))
		if err := s.Solve(x); errors.Is(err, ErrInexact) {
			inexact++
		} else if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		want, _ := p.measure(p.optimum)
		got, violation := p.measure(x)
		size := 1 + largest(p.optimum)
		if !(math.Abs(got-want) <= 1e-5*size*(1+largest(p.linear)) && violation <= 1e-6*size) {
			t.Errorf("seed %d: cost %.9g, want %.9g; violation %.2g", seed, got, want, violation)
		}
	}
	t.Logf("%d of %d stopped short of the tolerance", inexact, problems)
	if inexact > problems/100 {
		t.Fail()
	}
}

func TestSolveFindsNoMinimumWhereThereIsNone(t *testing.T) {
	for _, slope := range []float64{1, 1e-4} {
		var s Solver
		s.Reset(2)
		s.Linear[0], s.Linear[1] = -slope, 1
		s.Add(1, -1)
		s.EndRow(0)
		s.EndBlock(NotPositive, 1)
		if err := s.Solve(make([]float64, 2)); !errors.Is(err, ErrUnbounded) {
			t.Errorf("slope %g: got %v", slope, err)
		}
	}
}
