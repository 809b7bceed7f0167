package projector_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/edgerule/edgerule/projector"
)

type function func(gradient, y []float64) float64

func (f function) Evaluate(gradient, y []float64) float64 { return f(gradient, y) }

var sumOfExponentials = function(func(gradient, y []float64) float64 {
	for j, v := range y {
		gradient[j] = math.Exp(v)
	}
	return floats.Sum(gradient)
})

type curvedSet struct {
	linearSet
	constraints []projector.Constraint
	limits      []float64
}

func (s *curvedSet) build(t testing.TB) *projector.Intersection {
	t.Helper()
	set, err := projector.NewIntersection(s.linearSet.build(t), s.constraints, s.limits)
	must(t, err)
	return set
}

// randomCurvedSet is built around a point that lies inside it.
func randomCurvedSet(t testing.TB, random *rand.Rand, n int) *curvedSet {
	s, inside := &curvedSet{}, gaussian(random, n, 0.5)
	s.bound(n, 0, -inf, inf)
	for j, v := range inside {
		if random.IntN(2) == 0 {
			s.bound(n, j, v-random.Float64(), v+random.Float64())
		}
	}
	for range random.IntN(n/2 + 1) {
		row := gaussian(random, n, 1)
		value := floats.Dot(row, inside)
		s.add(row, value, value+float64(random.IntN(3)))
	}
	for range 1 + random.IntN(3) {
		rank := 2 + random.IntN(n)
		a := mat.NewDense(rank, n, gaussian(random, rank*n, math.Pow(10, random.Float64()*4-2)))
		var g projector.Constraint = sumOfExponentials
		var err error
		switch random.IntN(3) {
		case 0:
			var q mat.SymDense
			q.SymOuterK(1, a.T())
			g, err = projector.NewQuadratic(&q, gaussian(random, n, 0.1))
		case 1:
			g, err = projector.NewCone(a, gaussian(random, rank, 1), gaussian(random, n, 0.01))
		}
		must(t, err)
		value := g.Evaluate(make([]float64, n), inside)
		s.constraints, s.limits = append(s.constraints, g), append(s.limits, value+math.Abs(value)*(0.01+random.Float64()))
	}
	return s
}

// checkOptimal checks the Karush-Kuhn-Tucker conditions.
func (s *curvedSet) checkOptimal(t *testing.T, set *projector.Intersection, point []float64, tolerance float64) {
	t.Helper()
	y, gradient := make([]float64, len(point)), make([]float64, len(point))
	multipliers := make([]float64, len(s.rows)+len(s.limits))
	must(t, set.Project(y, point))
	set.Multipliers(multipliers)
	residual, force := s.checkRows(t, point, y, multipliers, 1e-10)
	for k, g := range s.constraints {
		excess, multiplier := g.Evaluate(gradient, y)-s.limits[k], multipliers[len(s.rows)+k]
		slack := 1e-11 * (math.Abs(s.limits[k]) + floats.Norm(gradient, 2)*(1+floats.Norm(y, 2)))
		if !(excess <= slack) || multiplier < 0 || multiplier > 0 && excess < -max(10, 1e9*tolerance)*slack {
			t.Fatalf("constraint %d exceeds its limit by %g, with multiplier %g", k, excess, multiplier)
		}
		if multiplier > 0 && hasKink(g, y) {
			checkNoneIsNearer(t, set, point, y)
			return
		}
		floats.AddScaled(residual, -multiplier, gradient)
	}
	miss := floats.Norm(residual, inf)
	if !(miss <= tolerance*force) {
		t.Fatalf("the multipliers miss point − projection by %g in %g", miss, force)
	}
}

func hasKink(g projector.Constraint, y []float64) bool {
	n := len(y)
	direction := gaussian(rand.New(rand.NewPCG(1, 1)), n, 1)
	ahead := make([]float64, n)
	behind := make([]float64, n)
	g.Evaluate(ahead, floats.AddScaledTo(make([]float64, n), y, 1e-8, direction))
	g.Evaluate(behind, floats.AddScaledTo(make([]float64, n), y, -1e-8, direction))
	return floats.Distance(ahead, behind, 2) > 1e-2*floats.Norm(ahead, 2)
}

// checkNoneIsNearer compares y with points of the set around it. It serves
// where one gradient does not describe a constraint, as at a cone's apex.
func checkNoneIsNearer(t *testing.T, set projector.Set, point, y []float64) {
	t.Helper()
	random := rand.New(rand.NewPCG(1, 1))
	for range 10 {
		other := gaussian(random, len(y), 1e-3)
		floats.Add(other, y)
		must(t, set.Project(other, other))
		if floats.Distance(other, point, 2) < (1-1e-11)*floats.Distance(y, point, 2) {
			t.Fatalf("%v is nearer than %v", other, y)
		}
	}
}

func TestIntersectionIsOptimalAndDifferentiable(t *testing.T) {
	eachSeed(t, 300, func(t *testing.T, random *rand.Rand) {
		n := 2 + random.IntN(20)
		shape := randomCurvedSet(t, random, n)
		set := shape.build(t)
		for _, scale := range []float64{0.3, 3, 300} {
			shape.checkOptimal(t, set, gaussian(random, n, scale), 1e-7)
		}
		shape.checkOptimal(t, set, gaussian(random, n, 1e12), inf)
		shape.checkOptimal(t, set, gaussian(random, n, 1e30), inf)
		for tries := 0; !checkDerivative(t, set, random, gaussian(random, n, 2), 1e-5); tries++ {
			if tries > 3 {
				t.Fatal("the projection is not smooth anywhere")
			}
		}
	})
}

func unconstrained(t testing.TB, n int) *projector.Polyhedron {
	set, err := projector.NewPolyhedron(projector.NewRows(n), nil, nil)
	must(t, err)
	return set
}

// The set is ‖(y₀,y₁)‖ ≤ y₂ times the disc y₃² + y₄² ≤ 1, and both have closed forms.
func TestConeIncludingItsApex(t *testing.T) {
	cone, err := projector.NewCone(mat.NewDense(2, 5, []float64{1, 0, 0, 0, 0, 0, 1, 0, 0, 0}), nil, []float64{0, 0, -1, 0, 0})
	must(t, err)
	disc, err := projector.NewQuadratic(mat.NewDiagDense(5, []float64{0, 0, 0, 1, 1}), nil)
	must(t, err)
	set, err := projector.NewIntersection(unconstrained(t, 5), []projector.Constraint{cone, disc}, []float64{0, 1})
	must(t, err)
	eachSeed(t, 200, func(t *testing.T, random *rand.Rand) {
		point, got := gaussian(random, 5, 2), make([]float64, 5)
		want := slices.Clone(point)
		radius := math.Hypot(point[0], point[1])
		if radius > point[2] {
			want[2] = max(0, (radius+point[2])/2)
			floats.Scale(want[2]/radius, want[:2])
		}
		floats.Scale(1/max(1, floats.Norm(want[3:], 2)), want[3:])
		must(t, set.Project(got, point))
		if !floats.EqualApprox(got, want, 1e-9) {
			t.Fatalf("got %v, want %v", got, want)
		}
		checkDerivative(t, set, random, point, 1e-5)
	})
}

func TestConstraintWithKinks(t *testing.T) {
	sumOfSizes := function(func(gradient, y []float64) float64 {
		for j, v := range y {
			gradient[j] = math.Copysign(1, v)
		}
		return floats.Norm(y, 1)
	})
	set, err := projector.NewIntersection(unconstrained(t, 4), []projector.Constraint{sumOfSizes}, []float64{2})
	must(t, err)
	point, got := []float64{3, -2, 0.5, -0.1}, make([]float64, 4)
	must(t, set.Project(got, point))
	want := []float64{1.5, -0.5, 0, 0}
	if !floats.EqualApprox(got, want, 1e-10) {
		t.Errorf("got %v, want %v", got, want)
	}
	if !checkDerivative(t, set, rand.New(rand.NewPCG(1, 1)), point, 1e-6) {
		t.Error("the projection is not smooth here")
	}
}

func TestIntersectionNamesItsConflict(t *testing.T) {
	square, err := projector.NewQuadratic(mat.NewDiagDense(3, []float64{1, 1, 1}), nil)
	must(t, err)
	shape := curvedSet{constraints: []projector.Constraint{sumOfExponentials, square}, limits: []float64{100, 1}}
	shape.bound(3, 0, 0, 5)
	shape.add([]float64{1, 1, 1}, 1, 1)
	set := shape.build(t)
	for limit, want := range map[float64]string{0.33: "[1] [1]", -1: "[] [1]", -inf: "[] [1]"} {
		must(t, set.SetLimits([]float64{100, limit}))
		var conflict *projector.ConflictError
		if err := set.Project(make([]float64, 3), []float64{-4, 1, 2}); !errors.As(err, &conflict) {
			t.Fatalf("limit %g: got %v", limit, err)
		}
		got := fmt.Sprint(conflict.Rows, conflict.Constraints)
		if got != want {
			t.Errorf("limit %g: got %s, want %s", limit, got, want)
		}
	}
	must(t, set.SetLimits([]float64{100, 0.34}))
	shape.limits[1] = 0.34
	shape.checkOptimal(t, set, []float64{-4, 1, 2}, 1e-8)
}

func TestLimitThatLeavesOnePoint(t *testing.T) {
	square, err := projector.NewQuadratic(mat.NewDiagDense(3, []float64{1, 2, 3}), nil)
	must(t, err)
	set, err := projector.NewIntersection(unconstrained(t, 3), []projector.Constraint{square}, []float64{0})
	must(t, err)
	y := []float64{1, -2, 3}
	must(t, set.Project(y, y))
	if floats.Norm(y, 2) > 1e-8 {
		t.Errorf("got %v, want the origin", y)
	}
}
