package kernel

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestActivations(t *testing.T) {
	special := []float32{0, float32(math.NaN()), float32(math.Inf(1)), float32(math.Inf(-1)), 90, -90, 3e38, -3e38}
	eachLevel(t, func(t *testing.T, l *level, random *rand.Rand) {
		for length := range 70 {
			sums := newGuarded(random, 1, length, 0)
			for i := range sums.Data {
				sums.Data[i] *= 12
				if random.IntN(8) == 0 {
					sums.Data[i] = special[random.IntN(len(special))]
				}
			}
			try := func(name string, kernel func([]float32), formula func(float64) float64, tolerance float64) {
				got, want := sums.clone(), sums.clone()
				kernel(got.Data)
				for i, v := range sums.Data {
					want.Data[i] = float32(formula(float64(v)))
				}
				got.mustMatch(t, want, tolerance, name)
			}
			try("relu", l.relu, func(v float64) float64 { return max(v, 0) }, 0)
			try("sigmoid", l.sigmoid, func(v float64) float64 { return 1 / (1 + math.Exp(-v)) }, 1e-7)
		}
	})
}

func TestSlopes(t *testing.T) {
	eachLevel(t, func(t *testing.T, l *level, random *rand.Rand) {
		for length := range 70 {
			gradients, activations := newGuarded(random, 1, length, 0), newGuarded(random, 1, length, 0)
			reluPlain(activations.Data)
			try := func(name string, kernel func(_, _ []float32), slope func(float32) float32, tolerance float64) {
				got, want, read := gradients.clone(), gradients.clone(), activations.clone()
				kernel(got.Data, read.Data)
				for i, h := range activations.Data {
					want.Data[i] *= slope(h)
				}
				got.mustMatch(t, want, tolerance, name)
				read.mustMatch(t, activations, 0, name)
			}
			try("relu", l.reluSlope, func(h float32) float32 { return float32(math.Ceil(float64(h))) }, 0)
			try("sigmoid", l.sigmoidSlope, func(h float32) float32 { return h * (1 - h) }, 1e-7)
		}
	})
}
