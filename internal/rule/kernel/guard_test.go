package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// guard fills the memory around a matrix and between its rows. It must survive
// a kernel, and is large enough to spoil any result that reads it.
const (
	guard    = float32(-7.25e11)
	guardLen = 19 // odd, so that matrices are not aligned
)

type guarded struct {
	Matrix
	memory []float32
}

func newGuarded(random *rand.Rand, rows, cols, gap int) guarded {
	length := max(rows*(cols+gap)-gap, 0)
	g := guarded{Matrix{Rows: rows, Cols: cols, Stride: cols + gap}, slices.Repeat([]float32{guard}, length+2*guardLen)}
	g.Data = g.memory[guardLen:][:length:length]
	for i := range rows {
		for j := range g.Row(i) {
			g.Row(i)[j] = 2*random.Float32() - 1
		}
	}
	return g
}

func (g guarded) clone() guarded {
	g.memory = slices.Clone(g.memory)
	g.Data = g.memory[guardLen:][:len(g.Data):len(g.Data)]
	return g
}

// differsAt compares values within a tolerance and guards exactly. It gives the first place that differs.
func (g guarded) differsAt(want guarded, tolerance float64) (place int, differs bool) {
	for i, w := range want.memory {
		got := g.memory[i]
		same := got == w || math.IsNaN(float64(got)) && math.IsNaN(float64(w))
		if !same && (w == guard || !(math.Abs(float64(got-w)) <= tolerance*(1+math.Abs(float64(w))))) {
			return i, true
		}
	}
	return 0, false
}

func (g guarded) mustMatch(t *testing.T, want guarded, tolerance float64, context ...any) {
	i, differs := g.differsAt(want, tolerance)
	if differs {
		t.Helper()
		t.Fatalf("%d×%d, stride %d, %v: [%d] = %v, want %v", g.Rows, g.Cols, g.Stride, context, i-guardLen, g.memory[i], want.memory[i])
	}
}

// eachLevel runs test on each level that this processor has, with the same random numbers.
func eachLevel(t *testing.T, test func(t *testing.T, l *level, random *rand.Rand)) {
	for _, l := range available() {
		t.Run(l.name, func(t *testing.T) { test(t, l, rand.New(rand.NewPCG(1, 2))) })
	}
}
