package projector_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/projector"
)

// randomSet is built around a point of it. In a degenerate one the numbers are
// small integers, rows repeat or combine earlier ones, and many meet at that point.
func randomSet(random *rand.Rand, n, m int, degenerate bool) *linearSet {
	draw := random.NormFloat64
	if degenerate {
		draw = func() float64 { return float64(random.IntN(5) - 2) }
	}
	s, inside := &linearSet{}, make([]float64, n)
	for j := range inside {
		inside[j] = draw()
	}
	around := func(row []float64) {
		value := floats.Dot(row, inside)
		lower, upper := value-math.Abs(draw()), value+math.Abs(draw())
		switch random.IntN(8) {
		case 0:
			lower, upper = value, value
		case 1, 2:
			lower = -inf
		case 3, 4:
			upper = inf
		}
		s.add(row, lower, upper)
	}
	density := 0.1 + random.Float64()
	for i := range m {
		row := make([]float64, n)
		if degenerate && i > 0 && random.IntN(3) == 0 {
			floats.AddScaledTo(row, s.rows[random.IntN(i)], draw(), s.rows[random.IntN(i)])
		} else {
			for j := range row {
				if random.Float64() < density {
					row[j] = draw()
				}
			}
		}
		around(row)
	}
	for j := range n {
		if row := make([]float64, n); random.IntN(4) > 0 {
			row[j] = draw()
			around(row)
		}
	}
	return s
}

// rescale multiplies rows and columns by up to so many powers of ten either way.
func (s *linearSet) rescale(random *rand.Rand, rowDigits, columnDigits float64) {
	factor := func(digits float64) float64 { return math.Pow(10, digits*(2*random.Float64()-1)) }
	columns := make([]float64, len(s.rows[0]))
	for j := range columns {
		columns[j] = factor(columnDigits)
	}
	for i, row := range s.rows {
		f := factor(rowDigits)
		floats.Mul(row, columns)
		floats.Scale(f, row)
		s.lower[i], s.upper[i] = f*s.lower[i], f*s.upper[i]
	}
}

func randomSize(random *rand.Rand) (n, m int) {
	n = 1 + random.IntN(40)
	if random.IntN(2) == 0 {
		return n, 1 + random.IntN(4)
	}
	return n, 1 + random.IntN(2*n)
}

func TestPolyhedronIsOptimal(t *testing.T) {
	for name, kind := range map[string]struct {
		degenerate              bool
		rowDigits, columnDigits float64
	}{
		"random": {}, "degenerate": {true, 0, 0}, "badly scaled": {false, 12, 3}, "both": {true, 12, 2},
	} {
		t.Run(name, func(t *testing.T) {
			eachSeed(t, 400, func(t *testing.T, random *rand.Rand) {
				n, m := randomSize(random)
				shape := randomSet(random, n, m, kind.degenerate)
				shape.rescale(random, kind.rowDigits, kind.columnDigits)
				set := shape.build(t)
				for _, scale := range []float64{0, 1, 10, 1e6, 1e30} {
					y := shape.checkOptimal(t, set, gaussian(random, n, scale), 1e-9)
					shape.checkOptimal(t, set, y, 1e-9)
				}
			})
		})
	}
}

func TestPolyhedronDerivative(t *testing.T) {
	eachSeed(t, 400, func(t *testing.T, random *rand.Rand) {
		n, m := randomSize(random)
		set := randomSet(random, n, m, random.IntN(2) == 0).build(t)
		for tries := 0; !checkDerivative(t, set, random, gaussian(random, n, 3), 1e-5); tries++ {
			if tries > 3 {
				t.Fatal("the projection is not smooth anywhere")
			}
		}
	})
}

func (s *linearSet) only(rows []int) *linearSet {
	part := &linearSet{}
	part.bound(len(s.rows[0]), 0, -inf, inf)
	for _, i := range rows {
		part.add(s.rows[i], s.lower[i], s.upper[i])
	}
	return part
}

func TestConflictIsIrreducible(t *testing.T) {
	eachSeed(t, 400, func(t *testing.T, random *rand.Rand) {
		n, m := randomSize(random)
		shape := randomSet(random, n, m, random.IntN(2) == 0)
		// Ask more of a sum of rows than their upper bounds allow.
		sum, most := make([]float64, n), 0.0
		for i, row := range shape.rows {
			if shape.upper[i] < inf && random.IntN(3) == 0 {
				floats.Add(sum, row)
				most += shape.upper[i]
			}
		}
		shape.add(sum, most+0.01, inf)
		shape.rescale(random, 6, 1)
		point := gaussian(random, n, 3)
		y := slices.Clone(point)
		var conflict *projector.ConflictError
		if err := shape.build(t).Project(y, y); !errors.As(err, &conflict) || !errors.Is(err, projector.ErrInfeasible) {
			t.Fatalf("got %v", err)
		}
		if !slices.Equal(y, point) {
			t.Error("a failed projection changed dst")
		}
		if err := shape.only(conflict.Rows).build(t).Project(y, point); !errors.Is(err, projector.ErrInfeasible) {
			t.Fatalf("rows %v alone give %v", conflict.Rows, err)
		}
		for k := range conflict.Rows {
			fewer := shape.only(slices.Delete(slices.Clone(conflict.Rows), k, k+1))
			fewer.checkOptimal(t, fewer.build(t), point, 1e-9)
		}
	})
}

func TestResultsDoNotDependOnEarlierCalls(t *testing.T) {
	eachSeed(t, 100, func(t *testing.T, random *rand.Rand) {
		n, m := randomSize(random)
		shape := randomSet(random, n, m, true)
		used := shape.build(t)
		point := gaussian(random, n, 3)
		got := make([]float64, n)
		want := make([]float64, n)
		must(t, used.Clone().Project(want, point))
		must(t, used.Project(got, gaussian(random, n, 3)))
		must(t, used.SetBounds(gaussian(random, len(shape.rows), 1), shape.upper))
		err := used.Project(got, point)
		if err != nil && !errors.Is(err, projector.ErrInfeasible) {
			t.Fatal(err)
		}
		must(t, used.SetBounds(shape.lower, shape.upper))
		must(t, used.Project(got, point))
		if !slices.Equal(got, want) {
			t.Errorf("got %v, then %v", want, got)
		}
	})
}

func TestBoundsThatCrossOnlyByRounding(t *testing.T) {
	var shape linearSet
	shape.add([]float64{3, 0}, 0.1*3+1e-16, inf)
	shape.add([]float64{1, 0}, -inf, 0.1)
	shape.add([]float64{0, 1}, -inf, 0.7)
	shape.add([]float64{1, 1}, 0.8+1e-13, inf)
	shape.checkOptimal(t, shape.build(t), []float64{5, -5}, 1e-12)
}
