package skyline_test

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/internal/kind/energy/skyline"
)

func TestSolveFindsTheVectorThatMadeTheRightSide(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var m skyline.Matrix
	for range 200 {
		size := 1 + random.IntN(30)
		want := make([]float64, size)
		partner := make([]int, size)
		m.Reset(size)
		for i := range want {
			want[i] = random.NormFloat64()
			partner[i] = random.IntN(i + 1)
			m.Couple(i, partner[i])
		}
		m.Allocate()
		m.Clear()
		// The identity, plus a spring between each variable and its partner.
		x := make([]float64, size)
		for i, j := range partner {
			m.Add(i, i, 1)
			x[i] += want[i]
			if i == j {
				continue
			}
			stiffness := 10 * random.Float64()
			m.Add(i, i, stiffness)
			m.Add(j, j, stiffness)
			m.Add(i, j, -stiffness)
			x[i] += stiffness * (want[i] - want[j])
			x[j] += stiffness * (want[j] - want[i])
		}
		m.Factor(func(pivot, _ float64) float64 { return 1 / pivot })
		m.Solve(x)
		if !floats.EqualApprox(x, want, 1e-10) {
			t.Fatalf("got %v, want %v", x, want)
		}
	}
}
