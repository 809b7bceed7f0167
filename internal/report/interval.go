package report

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// MinIntervalValues is the fewest values that give an Interval.
const MinIntervalValues = 20

// Interval is a 95 % confidence interval.
type Interval struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// RatioInterval returns the interval of sum(numerator)/sum(denominator), for
// paired values in time order. It resamples runs of consecutive pairs (a
// circular block bootstrap), because one day resembles the next, and it always
// draws the same runs. It reports false when there are too few values, or the
// sign of the denominator is in doubt.
func RatioInterval(numerator, denominator []float64) (Interval, bool) {
	const draws = 2000
	n := len(numerator)
	if n < MinIntervalValues {
		return Interval{}, false
	}
	runs := int(float64(n) / math.Cbrt(float64(n)) / 1.5)
	length := n / runs
	above := runSums(numerator, length)
	below := runSums(denominator, length)
	total := floats.Sum(denominator)
	random := rand.New(rand.NewPCG(1, 1))
	ratios := make([]float64, draws)
	for i := range ratios {
		var top, bottom float64
		for range runs {
			start := random.IntN(n)
			top = top + above[start]
			bottom = bottom + below[start]
		}
		ratios[i] = top / bottom
		if bottom*total <= 0 || !finite(ratios[i]) {
			return Interval{}, false
		}
	}
	slices.Sort(ratios)
	// Few runs understate the spread, as a small sample does: widen by Student's correction.
	centre := floats.Sum(numerator) / total
	widen := 1 + 1.7/float64(runs-1)
	return Interval{centre + widen*(ratios[draws/40]-centre), centre + widen*(ratios[draws-1-draws/40]-centre)}, true
}

// MeanInterval is RatioInterval for the mean of values.
func MeanInterval(values []float64) (Interval, bool) {
	return RatioInterval(values, slices.Repeat([]float64{1}, len(values)))
}

// runSums returns the sum of the run that starts at each value, wrapping round at the end.
func runSums(values []float64, length int) []float64 {
	sums := make([]float64, len(values))
	sum := floats.Sum(values[:length])
	for i := range sums {
		sums[i] = sum
		sum += values[(i+length)%len(values)] - values[i]
	}
	return sums
}
