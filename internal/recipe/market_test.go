package recipe

import (
	"math"
	"testing"
)

func TestAsinhHasFloat32Precision(t *testing.T) {
	for size := 1e-6; size < 1e15; size *= 1.01 {
		for _, x := range []float64{0, size, -size} {
			if got, want := asinh(x), math.Asinh(x); !(math.Abs(got-want) <= 1e-8*math.Abs(want)) {
				t.Fatalf("asinh(%v) = %v, want %v", x, got, want)
			}
		}
	}
}
