package projector_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/edgerule/edgerule/projector"
)

// row returns a row of n variables with the given values from column at on.
func row(n, at int, values ...float64) []float64 {
	r := make([]float64, n)
	copy(r[at:], values)
	return r
}

// differences keeps a series' differences of some order at or above zero. The
// rows are very nearly dependent, as in the LISWET and YAO problems.
func differences(order int) func(*rand.Rand, int) *linearSet {
	return func(_ *rand.Rand, n int) *linearSet {
		weights := []float64{1}
		for k := range order {
			weights = floats.SubTo(make([]float64, k+2), row(k+2, 1, weights...), row(k+2, 0, weights...))
		}
		s := &linearSet{}
		for at := range n - order {
			s.add(row(n, at, weights...), 0, inf)
		}
		return s
	}
}

// heatedPlate is Poisson's equation on a grid with a bounded state, as in the CONT problems.
func heatedPlate(_ *rand.Rand, n int) *linearSet {
	s, side := &linearSet{}, int(math.Sqrt(float64(n)))
	for j := range side * side {
		x, y := j%side, j/side
		if min(x, y) == 0 || max(x, y) == side-1 {
			s.bound(n, j, 0, 10)
			continue
		}
		r := row(n, j-1, -1, 4, -1)
		r[j-side], r[j+side] = -1, -1
		s.add(r, 20/float64(n), 20/float64(n))
		s.bound(n, j, 0, 3.5)
	}
	return s
}

// rocket is a double integrator with bounded thrust between two fixed states, as in UBH1.
func rocket(_ *rand.Rand, n int) *linearSet {
	s, steps := &linearSet{}, n/3-1
	h := 1000 / float64(steps)
	for at := 0; at < 3*steps; at += 3 {
		s.add(row(n, at, -1, -h/2, 0, 1, -h/2), 0, 0)
		s.add(row(n, at, 0, -1, -h/2, 0, 1, -h/2), 0, 0)
		s.bound(n, at+2, -1, 1)
	}
	for j, v := range []float64{1000, -10} {
		s.bound(n, j, v, v)
		s.bound(n, 3*steps+j, 0, 0)
	}
	return s
}

// ring has rows that sum to zero, with large bounds that leave no room, as in POWELL20.
func ring(_ *rand.Rand, n int) *linearSet {
	s, total := &linearSet{}, 0.0
	for k := range n - 1 {
		least := -0.5 + float64(k*(1-k%2*2))
		s.add(row(n, k, -1, 1), least, inf)
		total += least
	}
	closing := row(n, 0, 1)
	closing[n-1] = -1
	s.add(closing, -total, inf)
	return s
}

// production is like the Netlib programs: sparse rows, mostly equalities and more
// than the variables in use, coefficients over six decades, and no interior.
func production(random *rand.Rand, n int) *linearSet {
	s, inside := &linearSet{}, make([]float64, n)
	for j := range inside {
		s.bound(n, j, 0, inf)
		if random.IntN(2) == 0 {
			inside[j] = math.Pow(10, 5*random.Float64()-1)
		}
	}
	for range n/3 + random.IntN(n/2) {
		r := make([]float64, n)
		for range 2 + random.IntN(6) {
			r[random.IntN(n)] = float64(1-2*random.IntN(2)) * math.Pow(10, float64(random.IntN(2))*(6*random.Float64()-3))
		}
		value := floats.Dot(r, inside)
		s.add(r, []float64{value, value, -inf}[random.IntN(3)], value)
	}
	return s
}

// tolerance is 1e-8, unless the rows that bind at a point's projection are so
// nearly dependent that they magnify rounding past that. It is never above the promised 1e-7.
func (s *linearSet) tolerance(t *testing.T, set *projector.Polyhedron, point []float64) float64 {
	t.Helper()
	const usual, promised, rounding = 1e-8, 1e-7, 0x1p-53
	y, multipliers := make([]float64, len(point)), make([]float64, len(s.rows))
	must(t, set.Project(y, point))
	set.Multipliers(multipliers)
	var binding []float64
	misses := false
	for i, row := range s.rows {
		if multipliers[i] != 0 {
			binding = append(binding, floats.ScaleTo(make([]float64, len(row)), 1/floats.Norm(row, 2), row)...)
		}
		value := floats.Dot(row, y)
		misses = misses || max(s.lower[i]-value, value-s.upper[i]) > usual*floats.Norm(y, inf)*floats.Norm(row, 1)
	}
	if !misses || binding == nil { // spares the decomposition
		return usual
	}
	condition := mat.Cond(mat.NewDense(len(binding)/len(y), len(y), binding), 2)
	t.Logf("the binding rows have a condition number of %.1g", condition)
	return min(promised, max(usual, rounding*condition))
}

func checkFamily(t *testing.T, family func(*rand.Rand, int) *linearSet, random *rand.Rand) {
	n := 30 + random.IntN(150)
	shape := family(random, n)
	set := shape.build(t)
	for _, scale := range []float64{0, 1, 100} {
		point := gaussian(random, n, scale)
		y := shape.checkOptimal(t, set, point, shape.tolerance(t, set, point))
		shape.checkOptimal(t, set, y, shape.tolerance(t, set, y))
	}
}

func TestStructuredPolyhedra(t *testing.T) {
	for name, family := range map[string]func(*rand.Rand, int) *linearSet{
		"monotone": differences(1), "convex": differences(2), "third differences": differences(3),
		"plate": heatedPlate, "rocket": rocket, "ring": ring, "production": production,
	} {
		t.Run(name, func(t *testing.T) {
			eachSeed(t, 8, func(t *testing.T, random *rand.Rand) { checkFamily(t, family, random) })
		})
	}
}

// These two sets have condition numbers past 1e11, and some of their projections need widened rows.
func TestNearlyDependentRowsAreNotRefused(t *testing.T) {
	for _, seed := range []uint64{13, 255} {
		checkFamily(t, production, rand.New(rand.NewPCG(seed, 7)))
	}
}
