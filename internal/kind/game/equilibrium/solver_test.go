package equilibrium

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/edgerule/edgerule/projector"
)

// curvedField is slope·y + bend·tanh(y) + offset.
type curvedField struct {
	slope      *mat.Dense
	bend       float64
	offset, at []float64
}

func (f *curvedField) Evaluate(dst, y []float64) {
	f.at = append(f.at[:0], y...)
	for i := range dst {
		dst[i] = floats.Dot(f.slope.RawRowView(i), y) + f.bend*math.Tanh(y[i]) + f.offset[i]
	}
}

func (f *curvedField) Jacobian(dst []float64) {
	copy(dst, f.slope.RawMatrix().Data)
	for i, y := range f.at {
		dst[i*len(f.at)+i] += f.bend / math.Pow(math.Cosh(y), 2)
	}
}

// simplex returns y ≥ 0 with Σy ≤ 2.
func simplex(t *testing.T, n int) projector.Set {
	rows := mat.NewDense(n+1, n, nil)
	lower, upper := make([]float64, n+1), slices.Repeat([]float64{math.Inf(1)}, n+1)
	for i := range n {
		rows.Set(i, i, 1)
		rows.Set(n, i, 1)
	}
	upper[n] = 2
	set, err := projector.NewPolyhedron(rows, lower, upper)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

// knownGame builds a monotone game backwards from its equilibrium. Spin is the size of its skew part.
func knownGame(t *testing.T, seed uint64, spin, bend float64) (*curvedField, *Solver, []float64) {
	random := rand.New(rand.NewPCG(seed, 0))
	n := 2 + random.IntN(8)
	f := &curvedField{slope: mat.NewDense(n, n, nil), bend: bend, offset: make([]float64, n)}
	want, normal := make([]float64, n), make([]float64, n)
	for i := range n {
		f.slope.Set(i, i, 0.3+random.Float64())
		for j := range i {
			skew := spin * random.NormFloat64()
			f.slope.Set(i, j, skew)
			f.slope.Set(j, i, -skew)
		}
		if i > 0 && random.IntN(3) == 0 {
			normal[i] = 0.1 + random.Float64()
		} else {
			want[i] = (0.1 + 0.9*random.Float64()) / float64(n)
		}
	}
	if random.IntN(2) == 0 {
		floats.Scale(2/floats.Sum(want), want)
		floats.AddConst(-0.1-random.Float64(), normal)
	}
	force := make([]float64, n)
	f.Evaluate(force, want)
	floats.SubTo(f.offset, normal, force)
	return f, NewSolver(f, simplex(t, n), n), want
}

func TestSolversFindAKnownEquilibrium(t *testing.T) {
	for _, c := range []struct {
		name       string
		solve      func(*Solver, []float64) error
		spin, bend float64
	}{
		{"fixed point", (*Solver).Iterate, 0.5, 1},
		{"newton", (*Solver).Solve, 0.5, 1},
		{"newton on a field that spins", (*Solver).Solve, 30, 0},
		{"newton on a sharp bend", (*Solver).Solve, 3, 50},
	} {
		for seed := range uint64(200) {
			_, solver, want := knownGame(t, seed, c.spin, c.bend)
			y := slices.Repeat([]float64{3}, len(want))
			if err := c.solve(solver, y); err != nil || !floats.EqualApprox(y, want, 1e-7) {
				t.Fatalf("%s, seed %d: got %v, %v; want %v", c.name, seed, y, err, want)
			}
			if certificate, err := solver.Certify(y); err != nil || !certificate.Monotone {
				t.Fatalf("%s, seed %d: %+v, %v", c.name, seed, certificate, err)
			}
		}
	}
}

func TestSensitivityMatchesFiniteDifferences(t *testing.T) {
	const step = 1e-5
	for seed := range uint64(50) {
		f, solver, y := knownGame(t, seed, 1, 1)
		n := len(y)
		solver.Tolerance = 1e-13
		got := make([]float64, n*n)
		if err := solver.Sensitivity(got, y); err != nil {
			t.Fatal(err)
		}
		for j := range n {
			moved := func(by float64) []float64 {
				f.offset[j] += by
				defer func() { f.offset[j] -= by }()
				solved := slices.Clone(y)
				if err := solver.Solve(solved); err != nil {
					t.Fatal(err)
				}
				return solved
			}
			above, below := moved(step), moved(-step)
			for i := range n {
				if want := (above[i] - below[i]) / (2 * step); math.Abs(got[i*n+j]-want) > 1e-6 {
					t.Fatalf("seed %d: dy%d/dF%d is %v, want %v", seed, i, j, got[i*n+j], want)
				}
			}
		}
	}
}

// Away from every limit φ_c is |F|²/2c, so the gap is |F|²/4 for F scaled to a curvature of 1.
func TestGapIsScaledAndRefusesAPointNearby(t *testing.T) {
	for _, scale := range []float64{1e-6, 1, 1e3} {
		f := &curvedField{slope: mat.NewDense(2, 2, []float64{scale, 0, 0, scale}), offset: []float64{-0.5 * scale, -0.5 * scale}}
		certificate, err := NewSolver(f, simplex(t, 2), 2).Certify([]float64{0.501, 0.5})
		if !errors.Is(err, ErrNoConvergence) || math.Abs(certificate.Gap-0.25e-6) > 1e-12 {
			t.Errorf("scale %g: %+v, %v", scale, certificate, err)
		}
	}
}

func TestCertificateTellsOfAGameThatIsNotMonotone(t *testing.T) {
	f := &curvedField{slope: mat.NewDense(2, 2, []float64{1, 2, 2, 1}), offset: []float64{-1.5, -1.5}}
	if certificate, err := NewSolver(f, simplex(t, 2), 2).Certify([]float64{0.5, 0.5}); err != nil || certificate.Monotone {
		t.Errorf("%+v, %v", certificate, err)
	}
}

// jumpField pushes towards 1 from both sides, and is never zero.
type jumpField struct{}

func (jumpField) Evaluate(dst, y []float64) { dst[0] = math.Copysign(0.3, y[0]-1) }
func (jumpField) Jacobian(dst []float64)    { dst[0] = 1 }

func TestNoEquilibriumIsAnError(t *testing.T) {
	notANumber := &curvedField{slope: mat.NewDense(1, 1, []float64{1}), offset: []float64{math.NaN()}}
	for _, field := range []Field{jumpField{}, notANumber} {
		for _, solve := range []func(*Solver, []float64) error{(*Solver).Solve, (*Solver).Iterate} {
			if err := solve(NewSolver(field, simplex(t, 1), 1), []float64{0.2}); !errors.Is(err, ErrNoConvergence) {
				t.Errorf("%T: got %v", field, err)
			}
		}
	}
}
