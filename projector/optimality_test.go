package projector_test

import (
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/edgerule/edgerule/projector"
)

var inf = math.Inf(1)

var effort = flag.Int("effort", 1, "run this many times as many seeds")

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func gaussian(random *rand.Rand, n int, scale float64) []float64 {
	v := make([]float64, n)
	for i := range v {
		v[i] = scale * random.NormFloat64()
	}
	return v
}

// linearSet describes a polyhedron, so that answers can be checked without the solver.
type linearSet struct {
	rows         [][]float64
	lower, upper []float64
}

func (s *linearSet) add(row []float64, lower, upper float64) {
	s.rows, s.lower, s.upper = append(s.rows, row), append(s.lower, lower), append(s.upper, upper)
}

func (s *linearSet) bound(variables, j int, lower, upper float64) {
	row := make([]float64, variables)
	row[j] = 1
	s.add(row, lower, upper)
}

func (s *linearSet) build(t testing.TB) *projector.Polyhedron {
	t.Helper()
	set, err := projector.NewPolyhedron(mat.NewDense(len(s.rows), len(s.rows[0]), slices.Concat(s.rows...)), s.lower, s.upper)
	must(t, err)
	return set
}

// checkOptimal projects a point and checks the Karush-Kuhn-Tucker conditions.
func (s *linearSet) checkOptimal(t *testing.T, set *projector.Polyhedron, point []float64, tolerance float64) []float64 {
	t.Helper()
	y, multipliers := make([]float64, len(point)), make([]float64, len(s.rows))
	must(t, set.Project(y, point))
	set.Multipliers(multipliers)
	residual, force := s.checkRows(t, point, y, multipliers, tolerance)
	miss := floats.Norm(residual, inf)
	if !(miss <= tolerance*force) {
		t.Fatalf("the multipliers miss point − projection by %g in %g", miss, force)
	}
	return y
}

// checkRows checks that the rows hold, and bind where they have a multiplier. It
// returns what the rows leave unexplained of point − y, and the size of the terms.
func (s *linearSet) checkRows(t *testing.T, point, y, multipliers []float64, tolerance float64) (residual []float64, force float64) {
	t.Helper()
	residual = floats.SubTo(make([]float64, len(y)), point, y)
	force = floats.Norm(point, inf) + floats.Norm(y, inf)
	size := floats.Norm(y, inf) + 1e-3*min(1, floats.Norm(point, inf))
	for i, row := range s.rows {
		value, slack := floats.Dot(row, y), tolerance*size*floats.Norm(row, 1)
		if !(value >= s.lower[i]-slack && value <= s.upper[i]+slack) {
			t.Fatalf("row %d is %g, outside [%g, %g]; sizes: row %g, point %g, projection %g", i, value, s.lower[i], s.upper[i], floats.Norm(row, 1), floats.Norm(point, inf), size)
		}
		if multipliers[i] > 0 && value < s.upper[i]-slack || multipliers[i] < 0 && value > s.lower[i]+slack {
			t.Fatalf("row %d has multiplier %g, but is %g in [%g, %g]", i, multipliers[i], value, s.lower[i], s.upper[i])
		}
		floats.AddScaled(residual, -multipliers[i], row)
		force += 1e-3 * math.Abs(multipliers[i]) * floats.Norm(row, inf)
	}
	return residual, force
}

// checkDerivative compares the derivative at a point with central differences.
// It reports false, without judging, where the projection has a kink nearby.
func checkDerivative(t *testing.T, set projector.Set, random *rand.Rand, point []float64, tolerance float64) bool {
	t.Helper()
	const step = 1e-5
	n := len(point)
	direction := gaussian(random, n, 1)
	var at [3][]float64
	for k, offset := range []float64{-step, step, 0} {
		at[k] = floats.AddScaledTo(make([]float64, n), point, offset, direction)
		must(t, set.Project(at[k], at[k]))
	}
	want := make([]float64, n)
	for j := range want {
		if math.Abs(at[0][j]+at[1][j]-2*at[2][j]) > 1e-3*step {
			return false
		}
		want[j] = (at[1][j] - at[0][j]) / (2 * step)
	}
	set.Derivative(direction, direction)
	miss := floats.Distance(direction, want, inf)
	if !(miss <= tolerance) {
		t.Fatalf("the derivative is off by %g", miss)
	}
	return true
}

// eachSeed runs a property on a fixed series of generators.
func eachSeed(t *testing.T, count int, property func(t *testing.T, random *rand.Rand)) {
	for seed := range count * *effort {
		t.Run(strconv.Itoa(seed), func(t *testing.T) { property(t, rand.New(rand.NewPCG(uint64(seed), 7))) })
	}
}
