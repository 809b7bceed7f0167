package kernel

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
)

func drawNoise(seed, step uint64, first uint32) []float64 {
	key, values := NewNoiseKey(seed, step), make([]float64, 1<<16)
	for i := range values {
		values[i] = float64(Noise(key, first+uint32(i)))
	}
	return values
}

// The bounds are the stated ones plus about four standard errors.
func TestNoiseIsNormalAndIndependent(t *testing.T) {
	values := drawNoise(0, 1, 0)
	for name, other := range map[string][]float64{
		"index": drawNoise(0, 1, 1), "row": drawNoise(0, 1, 6000), "step": drawNoise(0, 2, 0), "seed": drawNoise(1, 1, 0),
	} {
		c := stat.Correlation(values, other, nil)
		if math.Abs(c) > 0.016 {
			t.Errorf("correlation with the next %s is %v", name, c)
		}
	}
	mean, variance := stat.MeanVariance(values, nil)
	kurtosis := stat.ExKurtosis(values, nil)
	if math.Abs(mean) > 0.016 || math.Abs(variance-1) > 0.022 || math.Abs(kurtosis) > 0.08 {
		t.Errorf("mean %v, variance %v, excess kurtosis %v", mean, variance, kurtosis)
	}
	slices.Sort(values)
	for i := 0; i < len(values); i += 64 {
		share, want := float64(i)/float64(len(values)), math.Erfc(-values[i]/math.Sqrt2)/2
		if math.Abs(share-want) > 0.004+0.008 {
			t.Fatalf("a share of %v is below %v, want %v", share, values[i], want)
		}
	}
}

// The first output of SplitMix64 from seed 0 is a published value.
func TestNoiseKeyIsSplitMix64(t *testing.T) {
	got, want := NewNoiseKey(0, 1), (NoiseKey{High: 0xe220a839, Low: 0x7b1dcdaf})
	if got != want {
		t.Errorf("got %x, want %x", got, want)
	}
}
