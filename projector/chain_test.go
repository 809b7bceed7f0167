package projector_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/internal/testkit/allocs"
	"github.com/edgerule/edgerule/projector"
)

func eachChainSeed(count uint64, test func(seed uint64, random *rand.Rand)) {
	for seed := range count * uint64(*effort) {
		test(seed, rand.New(rand.NewPCG(seed, 1)))
	}
}

func TestChainMatchesGridSearch(t *testing.T) {
	eachChainSeed(3000, func(seed uint64, random *rand.Rand) {
		shape := randomShape(random)
		shape.leaky = false
		c := randomChain(random, 1+random.IntN(16), shape)
		_, err := c.Minimize(make([]float64, len(c.Links)))
		empty := math.IsInf(gridOptimum(c, 1), 1)
		if empty != errors.Is(err, projector.ErrInfeasible) {
			t.Fatalf("seed %d: empty is %v, but the error is %v", seed, empty, err)
		}
		widened := c.Relax()
		if (widened != projector.Relaxation{}) != (err != nil) {
			t.Fatalf("seed %d: %+v gave way, and the error was %v", seed, widened, err)
		}
		changes, got := feasibleOptimum(t, seed, c, 1)
		want := gridOptimum(c, 1)
		cost, _ := simulate(c, changes)
		exact := !shape.concave || !shape.budgets
		if math.Abs(cost-got.Cost) > 1e-9 || got.Bound > min(want, cost)+1e-9 || exact && got.Cost-got.Bound > 1e-8 {
			t.Fatalf("seed %d, %+v: got %+v costing %g, and the grid has %g", seed, shape, got, cost, want)
		}
	})
}

func TestChainMatchesEveryChoiceOfPieces(t *testing.T) {
	eachChainSeed(1000, func(seed uint64, random *rand.Rand) {
		shape := randomShape(random)
		shape.concave, shape.budgets = true, false
		c := randomChain(random, 1+random.IntN(8), shape)
		c.Relax()
		want := bestOverPieces(c, 0)
		if _, got := feasibleOptimum(t, seed, c, 1); math.Abs(got.Cost-want) > 1e-9 || got.Bound != got.Cost {
			t.Fatalf("seed %d: got %+v, want %g", seed, got, want)
		}
		c.MaxBranches = 1
		if _, got := feasibleOptimum(t, seed, c, 1); got.Bound > want+1e-9 || got.Cost < want-1e-9 {
			t.Fatalf("seed %d: with one branch %+v does not hold %g", seed, got, want)
		}
	})
}

// chainAround builds bounds and a point whose projection is known, by choosing
// the multipliers of the optimality conditions.
func chainAround(random *rand.Rand, n int) (c *projector.Chain, point, want []float64) {
	c = &projector.Chain{Start: random.Float64(), Links: make([]projector.Link, n)}
	point, want = make([]float64, n), make([]float64, n)
	levels, level, used := make([]float64, n), c.Start, 0.0
	for t := range n {
		c.Links[t].Retention = 1 - 0.1*float64(random.IntN(2))
		want[t] = random.NormFloat64()
		level = levelAfter(c.Links[t], level, want[t])
		levels[t], used = level, used+max(0, -want[t])
	}
	// around returns bounds on x, and a multiplier that is 0 unless one is touched.
	around := func(x float64) (low, high, multiplier float64) {
		low, high, multiplier = x-random.Float64(), x+random.Float64(), float64(random.IntN(3))
		switch random.IntN(6) {
		case 0:
			return x, high, -multiplier
		case 1:
			return low, x, multiplier
		}
		return low, high, 0
	}
	multiplier, price := float64(random.IntN(2))*random.Float64(), 0.0
	if multiplier > 0 {
		c.Budgets = []projector.Budget{{To: n, MaxDecrease: used}}
	}
	for t := n - 1; t >= 0; t-- {
		var onLevel, onChange float64
		l := &c.Links[t]
		l.MinLevel, l.MaxLevel, onLevel = around(levels[t])
		l.MinChange, l.MaxChange, onChange = around(want[t])
		price += onLevel
		point[t] = want[t] + price + onChange
		if want[t] < 0 {
			point[t] -= multiplier
		}
		price *= l.Retention
	}
	return c, point, want
}

func TestChainFindsKnownOptimum(t *testing.T) {
	eachChainSeed(2000, func(seed uint64, random *rand.Rand) {
		n := 1 + random.IntN(40)
		if seed == 0 {
			n = 20000
		}
		c, point, want := chainAround(random, n)
		for i := range c.Links {
			c.Links[i].Pieces = []projector.Piece{{Slope: -point[i], Curvature: 1}}
		}
		minimized := make([]float64, n)
		_, err := c.Minimize(minimized)
		if err := errors.Join(err, c.Project(point, point)); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		off := max(floats.Distance(point, want, math.Inf(1)), floats.Distance(minimized, want, math.Inf(1)))
		if !(off < 1e-9+1e-6*float64(len(c.Budgets))) {
			t.Fatalf("seed %d: off by %g with budgets %v", seed, off, c.Budgets)
		}
	})
}

func TestChainInAnyUnits(t *testing.T) {
	eachChainSeed(1500, func(seed uint64, random *rand.Rand) {
		shape, n := randomShape(random), 1+random.IntN(30)
		plain := randomChain(rand.New(rand.NewPCG(seed, 2)), n, shape)
		scaled := randomChain(rand.New(rand.NewPCG(seed, 2)), n, shape)
		unit, money := math.Pow(10, 40*random.Float64()-20), math.Pow(10, 40*random.Float64()-20)
		rescale(scaled, unit, money)
		if want, got := plain.Relax(), scaled.Relax(); got != want {
			t.Fatalf("seed %d: %+v gave way, want %+v", seed, got, want)
		}
		_, want := feasibleOptimum(t, seed, plain, 1)
		_, got := feasibleOptimum(t, seed, scaled, unit)
		if got.Bound/money > want.Cost+1e-6 || want.Bound > got.Cost/money+1e-6 {
			t.Fatalf("seed %d, %+v: got %g to %g, want %+v", seed, shape, got.Bound/money, got.Cost/money, want)
		}
	})
}

func TestChainRepeatsItsTail(t *testing.T) {
	eachChainSeed(1000, func(seed uint64, random *rand.Rand) {
		shape := randomShape(random)
		shape.budgets = false
		c := randomChain(random, 24, shape)
		rescale(c, 0.1, 0.7)
		c.Relax()
		want, _ := feasibleOptimum(t, seed, c, 0.1)
		for len(want) > 1 {
			c.Start, c.Links, want = levelAfter(c.Links[0], c.Start, want[0]), c.Links[1:], want[1:]
			got, _ := feasibleOptimum(t, seed, c, 0.1)
			if !floats.EqualApprox(got, want, 1e-8) {
				t.Fatalf("seed %d, %+v: got %v, want %v", seed, shape, got, want)
			}
		}
	})
}

func TestChainRestsAtEqualPrices(t *testing.T) {
	c := &projector.Chain{Start: 0.3, HasEnd: true, MinEnd: 0.3, MaxEnd: 0.3}
	for range 96 {
		c.Links = append(c.Links, projector.Link{MinChange: -0.1, MaxChange: 0.07, MaxLevel: 1, Pieces: []projector.Piece{{Slope: 0.31}}})
	}
	got, _ := feasibleOptimum(t, 0, c, 0.1)
	if !slices.Equal(got, make([]float64, 96)) {
		t.Errorf("got %v, want no change", got)
	}
}

// Equal negative prices make every order of charging and discharging a rival.
func TestChainStaysNearItsBoundWhenBranchesRunOut(t *testing.T) {
	c := marketChain(576, 288, 2, -30, -20, 0)
	for i := range c.Links {
		c.Links[i].MaxLevel, c.Links[i].MaxChange = 4, 0.87*c.Links[i].MaxChange
	}
	_, optimum := feasibleOptimum(t, 0, c, 1)
	gap := optimum.Cost - optimum.Bound
	if !(gap > 0 && gap < 0.002*-optimum.Cost) {
		t.Errorf("got %+v, want a small gap", optimum)
	}
}

func TestChainSolvesAYearOfNegativePricesExactly(t *testing.T) {
	c := marketChain(8760, 24, 2, 20, -99, 0)
	changes, optimum := feasibleOptimum(t, 0, c, 1)
	cost, _ := simulate(c, changes)
	if optimum.Bound != optimum.Cost || math.Abs(cost-gridOptimum(c, 1)) > 1e-6 {
		t.Errorf("got %+v, want %g", optimum, gridOptimum(c, 1))
	}
}

func TestChainSurvivesAbsurdNumbers(t *testing.T) {
	absurd := []float64{math.NaN(), math.Inf(1), math.Inf(-1), 1e300, -1e300, 1e89, -1e89, 1e17, -1e17, 1e-300, 5e-324, 0}
	eachChainSeed(6000, func(seed uint64, random *rand.Rand) {
		n := 1 + random.IntN(12)
		c := randomChain(random, n, randomShape(random))
		point := make([]float64, n)
		got := make([]float64, n)
		for range 1 + random.IntN(4) {
			i := random.IntN(n)
			l := &c.Links[i]
			p := &l.Pieces[random.IntN(len(l.Pieces))]
			fields := []*float64{&point[i], &point[i], &p.Slope, &p.Curvature, &p.UpTo, &l.LevelSlope, &l.LevelCurvature, &l.Retention, &c.MinEnd, &l.MinLevel}
			*fields[random.IntN(len(fields))] = absurd[random.IntN(len(absurd))]
		}
		c.Relax()
		check := func(err error) {
			_, breach := simulate(c, got)
			if errors.Is(err, projector.ErrInfeasible) || err == nil && !(breach <= 1e-11) {
				t.Fatalf("seed %d: %v breaks a bound by %g, with error %v", seed, got, breach, err)
			}
		}
		check(c.Project(got, point))
		_, err := c.Minimize(got)
		check(err)
	})
}

func TestChainRelaxesInOrder(t *testing.T) {
	for name, test := range map[string]struct {
		start, end, budget float64
		widened            projector.Relaxation
		want               []float64
	}{
		"nothing":             {5, 5, 9, projector.Relaxation{}, []float64{0, 0, 0}},
		"only rounding":       {5, 8 + 1e-11, 9, projector.Relaxation{}, []float64{1, 1, 1}},
		"from below":          {-2.5, 0, 9, projector.Relaxation{Band: true, End: true}, []float64{1, 1, 0.5}},
		"end out of reach":    {5, 9, 9, projector.Relaxation{End: true}, []float64{1, 1, 1}},
		"end before budget":   {5, 2, 0.5, projector.Relaxation{End: true}, []float64{0, 0, -0.5}},
		"budget for the band": {11.5, 9, 1, projector.Relaxation{Band: true, Budget: true, End: true}, []float64{-1, -0.5, 0}},
	} {
		link := projector.Link{MinChange: -1, MaxChange: 1, MaxLevel: 10}
		c := &projector.Chain{
			Start: test.start, Links: []projector.Link{link, link, link},
			HasEnd: true, MinEnd: test.end, MaxEnd: test.end,
			Budgets: []projector.Budget{{To: 3, MaxDecrease: test.budget}},
		}
		if test.start < 0 {
			c.MinEnd, c.MaxEnd = -1, -1
		}
		widened := c.Relax()
		got, _ := feasibleOptimum(t, 0, c, 1)
		if widened != test.widened || !floats.EqualApprox(got, test.want, 1e-9) {
			t.Errorf("%s: %+v gave way to %v, want %+v and %v", name, widened, got, test.widened, test.want)
		}
	}
}

func TestChainDerivative(t *testing.T) {
	const step, trials = 1e-6, 1500
	degenerate := 0
	eachChainSeed(trials, func(seed uint64, random *rand.Rand) {
		shape, n := randomShape(random), 1+random.IntN(16)
		shape.curved, shape.concave = true, shape.concave && !shape.budgets
		c, point, direction := randomChain(random, n, shape), make([]float64, n), make([]float64, n)
		for i := range n {
			point[i], direction[i] = 2*random.NormFloat64(), random.NormFloat64()
		}
		c.Relax()
		solve := func(shift float64) []float64 {
			floats.AddScaled(point, shift, direction)
			for i, link := range c.Links {
				for j := range link.Pieces {
					link.Pieces[j].Slope -= shift * direction[i]
				}
			}
			changes, _ := feasibleOptimum(t, seed, c, 1)
			if seed%2 == 0 {
				if err := c.Project(changes, point); err != nil {
					t.Fatal(err)
				}
			}
			return changes
		}
		above, below, middle := solve(step), solve(-2*step), solve(step)
		got := slices.Clone(direction)
		c.Derivative(got, got)
		for i := range n {
			if math.Abs(above[i]+below[i]-2*middle[i]) > 1e-4*step {
				degenerate++
				return
			}
			want := (above[i] - below[i]) / (2 * step)
			if !(math.Abs(got[i]-want) < 1e-3) {
				t.Fatalf("seed %d, %+v: change %d moves by %g, want %g", seed, shape, i, got[i], want)
			}
		}
	})
	if degenerate > *effort*trials/50 {
		t.Errorf("%d solutions have no derivative", degenerate)
	}
}

func TestChainAllocatesNothing(t *testing.T) {
	eachChainSeed(32, func(seed uint64, random *rand.Rand) {
		c := randomChain(random, 24, randomShape(random))
		point := make([]float64, 24)
		dst := make([]float64, 24)
		allocations := allocs.Count(func() {
			c.Relax()
			_, err := c.Minimize(dst)
			c.Derivative(dst, dst)
			if err != nil || c.Project(dst, point) != nil {
				t.Fatalf("seed %d failed", seed)
			}
		})
		if allocations > 0 {
			t.Errorf("seed %d: %d allocations", seed, allocations)
		}
	})
}

func TestChainNamesMisuse(t *testing.T) {
	for want, spoil := range map[string]func(*projector.Chain){
		"2 links":           func(c *projector.Chain) { c.Links = append(c.Links, c.Links[0]) },
		"starts at NaN":     func(c *projector.Chain) { c.Start = math.NaN() },
		"change limits":     func(c *projector.Chain) { c.Links[0].MinChange = 2 },
		"retention is 1.5":  func(c *projector.Chain) { c.Links[0].Retention = 1.5 },
		"curvature -1":      func(c *projector.Chain) { c.Links[0].Pieces = []projector.Piece{{Curvature: -1}} },
		"but starts at 1":   func(c *projector.Chain) { c.Links[0].Pieces = []projector.Piece{{UpTo: 1}, {}, {}} },
		"covers links [0:2": func(c *projector.Chain) { c.Budgets = []projector.Budget{{To: 2}} },
		"can be anywhere":   func(c *projector.Chain) { c.Links[0].MaxChange, c.Links[0].MaxLevel = math.Inf(1), math.Inf(1) },
	} {
		c := &projector.Chain{Links: []projector.Link{{MinChange: -1, MaxChange: 1, MaxLevel: 1}}}
		dst := []float64{7}
		spoil(c)
		c.Relax()
		_, err := c.Minimize(dst)
		if err == nil || !strings.Contains(err.Error(), want) || dst[0] != 7 {
			t.Errorf("got %v and error %v, want one about %q", dst, err, want)
		}
		c.Derivative(dst, dst)
		if !math.IsNaN(dst[0]) {
			t.Errorf("%s: the derivative is %v, want NaN", want, dst)
		}
	}
}

func TestChainWithoutLinks(t *testing.T) {
	c := &projector.Chain{Budgets: []projector.Budget{{}}}
	c.Relax()
	optimum, err := c.Minimize(nil)
	if err != nil || optimum != (projector.Optimum{}) || c.Project(nil, nil) != nil {
		t.Errorf("got %+v and %v", optimum, err)
	}
}
