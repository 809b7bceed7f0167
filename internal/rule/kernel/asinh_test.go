package kernel

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestAsinh(t *testing.T) {
	eachLevel(t, func(t *testing.T, l *level, random *rand.Rand) {
		for length := range 200 {
			got := newGuarded(random, 1, length, 0)
			for i := range got.Data {
				got.Data[i] *= float32(math.Pow(10, []float64{-9, -1, 0, 0.5, 1, 2, 18}[random.IntN(7)]))
			}
			want := got.clone()
			for i, v := range got.Data {
				want.Data[i] = float32(math.Asinh(float64(v)))
			}
			l.asinh(got.Data)
			got.mustMatch(t, want, 3e-7)
		}
	})
}
