package series

import (
	"math"
	"slices"
)

const (
	// absurdFactor times a series' usual size is a fault. Markets at their caps have reached about 450 times their usual price.
	absurdFactor = 1000
	// The usual size is taken from up to sampleSize values, and from no fewer than minSample.
	sampleSize = 64
	minSample  = 12
)

// Largest returns the size past which a value of a series is a fault, given its usual size.
func Largest(usual float64) float64 {
	if usual == 0 {
		return math.Inf(1)
	}
	return absurdFactor * usual
}

// UsualSize returns the size that nine in ten of the values other than 0 stay within, or 0 if there are too few.
func UsualSize(points []Point) float64 {
	var memory [sampleSize]float64
	sizes := SampleSizes(memory[:0], points)
	if len(sizes) < minSample {
		return 0
	}
	return sizes[len(sizes)*9/10-1]
}

// SampleSizes appends the sizes of some values other than 0 to sizes, in rising order.
func SampleSizes(sizes []float64, points []Point) []float64 {
	for i := range min(len(points), sampleSize) {
		at := i
		if len(points) > sampleSize {
			// The golden ratio spreads the sample over the hours of the day as well.
			_, share := math.Modf(float64(i) * math.Phi)
			at = int(share * float64(len(points)))
		}
		size := math.Abs(points[at].Value)
		if size > 0 {
			sizes = append(sizes, size)
		}
	}
	slices.Sort(sizes)
	return sizes
}
