package projector_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/edgerule/edgerule/internal/testkit/allocs"
	"github.com/edgerule/edgerule/projector"
)

// everySet returns a set of each type, and of each method, in n variables.
func everySet(t *testing.T, random *rand.Rand, n int) map[string]projector.Set {
	box, boxErr := projector.NewBox(slices.Repeat([]float64{-1}, n), slices.Repeat([]float64{0.5}, n))
	simplex, simplexErr := projector.NewSimplex(n, 3*random.Float64())
	ball, ballErr := projector.NewBall(gaussian(random, n, 1), 10*random.Float64())
	must(t, errors.Join(boxErr, simplexErr, ballErr))
	chain := randomChain(random, n, chainShape{leaky: true})
	chain.Relax()
	items, _ := stockroom(n, 2, 0)
	curved := randomCurvedSet(t, random, n)
	for j := range n {
		curved.bound(n, j, -9, 9)
	}
	return map[string]projector.Set{
		"box": box, "simplex": simplex, "ball": ball, "chain": chain, "few rows": items.build(t),
		"many rows": randomSet(random, n, 2*n, true).build(t), "intersection": curved.build(t),
	}
}

func eachSet(t *testing.T, seeds int, property func(t *testing.T, random *rand.Rand, set projector.Set, point []float64)) {
	eachSeed(t, seeds, func(t *testing.T, random *rand.Rand) {
		n := 2 + random.IntN(14)
		sets, seed := everySet(t, random, n), random.Uint64()
		for name, set := range sets {
			own := rand.New(rand.NewPCG(seed, 0))
			t.Run(name, func(t *testing.T) { property(t, own, set, gaussian(own, n, 3)) })
		}
	})
}

// No other point of the set lies beyond the plane through the projection that faces the point.
func TestEverySetGivesTheNearestPoint(t *testing.T) {
	eachSet(t, 40, func(t *testing.T, random *rand.Rand, set projector.Set, point []float64) {
		n := len(point)
		y, inPlace := make([]float64, n), slices.Clone(point)
		must(t, errors.Join(set.Project(y, point), set.Project(inPlace, inPlace)))
		if !slices.Equal(y, inPlace) {
			t.Fatalf("got %v, but in place %v", y, inPlace)
		}
		outward := floats.SubTo(make([]float64, n), point, y)
		for _, scale := range []float64{0, 0.1, 1, 10} {
			other := floats.AddTo(make([]float64, n), y, gaussian(random, n, scale))
			must(t, set.Project(other, other))
			floats.Sub(other, y)
			if floats.Dot(outward, other) > 1e-6 || scale == 0 && floats.Norm(other, inf) > 1e-9 {
				t.Fatalf("moving by %v gets nearer", other)
			}
		}
		for tries := 0; !checkDerivative(t, set, random, gaussian(random, n, 3), 1e-5); tries++ {
			if tries > 3 {
				t.Fatal("the projection is not smooth anywhere")
			}
		}
	})
}

func TestEverySetRefusesABadPoint(t *testing.T) {
	eachSet(t, 5, func(t *testing.T, random *rand.Rand, set projector.Set, point []float64) {
		want := make([]float64, len(point))
		must(t, set.Project(want, point))
		bad := [][]float64{nil, point[1:]}
		for _, v := range []float64{math.NaN(), inf, -inf} {
			spoilt := slices.Clone(point)
			spoilt[random.IntN(len(point))] = v
			bad = append(bad, spoilt)
		}
		for _, spoilt := range bad {
			dst := slices.Clone(want)
			err := set.Project(dst, spoilt)
			if err == nil || errors.Is(err, projector.ErrInfeasible) || !slices.Equal(dst, want) {
				t.Fatalf("%v gives %v and error %v", spoilt, dst, err)
			}
			set.Derivative(dst, point)
			if !math.IsNaN(dst[0]) {
				t.Fatalf("the derivative after a failure is %v", dst)
			}
			must(t, set.Project(dst, point))
			if !slices.Equal(dst, want) {
				t.Fatalf("got %v after a failure, want %v", dst, want)
			}
		}
	})
}

func TestEverySetBringsAFarPointInside(t *testing.T) {
	eachSet(t, 20, func(t *testing.T, _ *rand.Rand, set projector.Set, point []float64) {
		y, again := make([]float64, len(point)), make([]float64, len(point))
		for _, scale := range []float64{1e-300, 1e10, 1e38, 1e80} {
			must(t, set.Project(y, floats.ScaleTo(y, scale, point)))
			must(t, set.Project(again, y))
			miss := floats.Distance(y, again, inf)
			if !(miss <= 1e-9*(1+floats.Norm(y, inf))) {
				t.Fatalf("at scale %g, %v lies %g outside", scale, y, miss)
			}
		}
	})
}

func TestNoSetAllocates(t *testing.T) {
	eachSet(t, 5, func(t *testing.T, random *rand.Rand, set projector.Set, point []float64) {
		y := make([]float64, len(point))
		project := func() {
			point[random.IntN(len(point))] = 9 * random.NormFloat64()
			must(t, set.Project(y, point))
			set.Derivative(y, point)
		}
		allocations := allocs.Count(project)
		if allocations > 0 {
			t.Errorf("%d allocations", allocations)
		}
	})
}

func TestThousandItemsUnderChangingLimits(t *testing.T) {
	shape, wishes := stockroom(1000, 3, 4)
	set, y := shape.build(t), make([]float64, 1000)
	for _, wish := range wishes[:4] {
		floats.Scale(0.8, shape.upper)
		allocations := allocs.Count(func() { must(t, errors.Join(set.SetBounds(shape.lower, shape.upper), set.Project(y, wish))) })
		shape.checkOptimal(t, set, wish, 1e-10)
		if allocations > 0 {
			t.Errorf("%d allocations", allocations)
		}
	}
}

func TestClosedFormsAgreeWithTheGeneralMethods(t *testing.T) {
	eachSeed(t, 100, func(t *testing.T, random *rand.Rand) {
		n := 2 + random.IntN(30)
		size := 5 * random.Float64()
		center := gaussian(random, n, 1)
		zeros := make([]float64, n)
		ones := slices.Repeat([]float64{1}, n)
		var shape linearSet
		for j := range n {
			shape.bound(n, j, 0, size)
		}
		box, boxErr := projector.NewBox(zeros, ones)
		simplex, simplexErr := projector.NewSimplex(n, 1)
		ball, ballErr := projector.NewBall(center, 1)
		distance, coneErr := projector.NewCone(mat.NewDiagDense(n, ones), floats.ScaleTo(make([]float64, n), -1, center), nil)
		round, roundErr := projector.NewIntersection(unconstrained(t, n), []projector.Constraint{distance}, []float64{size})
		must(t, errors.Join(boxErr, simplexErr, ballErr, coneErr, roundErr))
		must(t, errors.Join(box.SetBounds(zeros, shape.upper), simplex.SetTotal(size), ball.SetRadius(size)))
		cube := shape.build(t)
		shape.add(ones, size, size)
		for _, pair := range [][2]projector.Set{{box, cube}, {simplex, shape.build(t)}, {ball, round}} {
			point, got, want := gaussian(random, n, 2), make([]float64, n), make([]float64, n)
			must(t, errors.Join(pair[0].Project(got, point), pair[1].Project(want, point)))
			if !floats.EqualApprox(got, want, 1e-8) {
				t.Errorf("%T gives %v, want %v", pair[0], got, want)
			}
		}
	})
}

func TestEmptySets(t *testing.T) {
	box, boxErr := projector.NewBox([]float64{0, 2}, []float64{1, 1})
	simplex, simplexErr := projector.NewSimplex(2, -1)
	ball, ballErr := projector.NewBall([]float64{0, 0}, -1)
	must(t, errors.Join(boxErr, simplexErr, ballErr))
	link := projector.Link{MinChange: -1, MaxChange: 1, MaxLevel: 9}
	links := []projector.Link{link, link}
	for want, set := range map[string]projector.Set{
		"rows [1]": box, "total is -1": simplex, "radius is -1": ball,
		"rows [0]":               (&linearSet{[][]float64{{0, 0}}, []float64{1}, []float64{2}}).build(t),
		"link 0 misses":          &projector.Chain{Start: 11, Links: links},
		"end target [5, 6] is 2": &projector.Chain{Links: links, HasEnd: true, MinEnd: 5, MaxEnd: 6},
		"the budgets":            &projector.Chain{Start: 10, Links: links, Budgets: []projector.Budget{{To: 2}}},
	} {
		err := set.Project(make([]float64, 2), make([]float64, 2))
		if !errors.Is(err, projector.ErrInfeasible) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an empty set and %q", err, want)
		}
	}
}

func TestConstructorsNameMisuse(t *testing.T) {
	failure := func(_ any, err error) error { return err }
	one, nan := []float64{1}, []float64{math.NaN()}
	outside, uneven := projector.NewRows(1), projector.NewRows(1)
	outside.Add([]int{3}, one)
	uneven.Add([]int{0}, nil)
	for want, err := range map[string]error{
		"matrix is nil":          failure(projector.NewPolyhedron((*mat.Dense)(nil), nil, nil)),
		"column 0 is NaN":        failure(projector.NewPolyhedron(mat.NewDense(1, 1, nan), one, one)),
		"bound 0 is NaN":         failure(projector.NewPolyhedron(mat.NewDense(1, 1, one), nan, one)),
		"want 1 of each":         failure(projector.NewPolyhedron(mat.NewDense(1, 1, one), nil, one)),
		"column 3 lies outside":  failure(projector.NewPolyhedron(outside, one, one)),
		"1 columns but 0 values": failure(projector.NewPolyhedron(uneven, one, one)),
		"not convex":             failure(projector.NewQuadratic(mat.NewSymDense(2, []float64{1, 2, 2, 1}), nil)),
		"offset has 1 values":    failure(projector.NewCone(mat.NewDense(2, 1, nil), one, nil)),
		"constraint 0 is nil":    failure(projector.NewIntersection(unconstrained(t, 1), []projector.Constraint{nil}, one)),
		"at least one variable":  failure(projector.NewBox(nil, nil)),
		"center[0] is NaN":       failure(projector.NewBall(nan, 1)),
		"total is +Inf":          failure(projector.NewSimplex(1, inf)),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error about %q", err, want)
		}
	}
}
