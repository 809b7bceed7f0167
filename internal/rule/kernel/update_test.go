package kernel

import (
	"math"
	"math/rand/v2"
	"testing"
)

func checkUpdate(t *testing.T, l *level, random *rand.Rand, s Step, rows, cols int) {
	gap := random.IntN(3)
	weights := newGuarded(random, rows, cols, gap)
	mean := newGuarded(random, rows, cols, gap)
	square := newGuarded(random, rows, cols, gap)
	gradients := newGuarded(random, rows, cols, random.IntN(3))
	for i := range rows {
		for j := range cols {
			square.Row(i)[j] += 1.1
		}
	}
	w := Weights{weights.Matrix, mean.Data, square.Data, random.Uint32(), random.Uint32N(9000), random.Uint32N(9000)}
	wantWeights, wantMean, wantSquare := weights.clone(), mean.clone(), square.clone()
	for i := range rows {
		for j, g := range gradients.Row(i) {
			if s.Adam {
				m, v := s.Beta1*mean.Row(i)[j]+(1-s.Beta1)*g, s.Beta2*square.Row(i)[j]+(1-s.Beta2)*g*g
				wantMean.Row(i)[j], wantSquare.Row(i)[j] = m, v
				unbiased := func(moment, beta float32) float64 {
					return float64(moment) / (1 - math.Pow(float64(beta), float64(s.Number)))
				}
				g = float32(unbiased(m, s.Beta1) / (math.Sqrt(unbiased(v, s.Beta2)) + 1e-8))
			}
			noise := Noise(NewNoiseKey(s.Seed, s.Number), w.Index+uint32(i)*w.RowIndex+uint32(j)*w.ColIndex)
			wantWeights.Row(i)[j] += s.Noise*noise - s.Rate*(g+s.Decay*weights.Row(i)[j])
		}
	}
	updater, split := NewUpdater(s), random.IntN(rows)
	l.updateWeights(&updater.terms, w.Block(0, split), gradients.RowRange(0, split))
	l.updateWeights(&updater.terms, w.Block(split, rows-split), gradients.RowRange(split, rows-split))
	weights.mustMatch(t, wantWeights, 1e-6, s)
	mean.mustMatch(t, wantMean, 1e-6, s)
	square.mustMatch(t, wantSquare, 1e-6, s)
}

func TestUpdate(t *testing.T) {
	eachLevel(t, func(t *testing.T, l *level, random *rand.Rand) {
		for cols := 1; cols <= 50; cols++ {
			for variant := range 4 {
				checkUpdate(t, l, random, Step{
					Rate: 0.3, Decay: 0.2, Noise: 0.4 * float32(variant%2), Adam: variant >= 2, Beta1: 0.6, Beta2: 0.99,
					Seed: random.Uint64(), Number: 1 + random.Uint64N(50),
				}, 1+random.IntN(4), cols)
			}
		}
	})
}

// A unit that no longer fires has no gradient, and its weights and moments fade away.
func TestIdleWeightsNeverBecomeSubnormal(t *testing.T) {
	eachLevel(t, func(t *testing.T, l *level, _ *rand.Rand) {
		memory := []float32{1e-25, 0, 0, 1e-25, 0, 1e-25}
		w := Weights{Matrix: Dense(memory[:2], 1, 2), Mean: memory[2:4], Square: memory[4:]}
		updater := NewUpdater(Step{Rate: 0.5, Decay: 1, Adam: true, Beta1: 0.6, Beta2: 0.6, Number: 99})
		for step := range 200 {
			l.updateWeights(&updater.terms, w, Dense([]float32{0, 0}, 1, 2))
			for i, v := range memory {
				if v != 0 && !(math.Abs(float64(v)) >= 0x1p-126) {
					t.Fatalf("step %d left %v at %d", step, v, i)
				}
			}
		}
		// Go code must find the processor's mode as it left it.
		memory[0] = 0x1p-126
		if half(memory[0]) == 0 {
			t.Error("subnormal results are still flushed after the kernel")
		}
	})
}

//go:noinline
func half(v float32) float32 { return v / 2 }
