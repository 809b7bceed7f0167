package learn

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// MinIntervalValues is the fewest values for which a report shows an interval.
const MinIntervalValues = 20

// Interval is a 95 % confidence interval.
type Interval struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// Estimate is the mean of a series of values, with its uncertainty.
type Estimate struct {
	Mean, StandardError float64
	// Margin is half the width of the 95 % interval. It is infinite for a single value.
	Margin float64
}

// EstimateMean estimates the mean of values that are in time order.
//
// One day resembles the next, so the standard error comes from the means of all runs of
// b = 1.5·∛n consecutive values (overlapping batch means):
//
//	error² = b · Σ (run's mean − mean)² / ((n−b+1)(n−b))
//
// The margin is that times Student's t with 1.5·(n/b − 1) degrees of freedom.
func EstimateMean(values []float64) Estimate {
	mean := stat.Mean(values, nil)
	if len(values) < 2 {
		return Estimate{Mean: mean, Margin: math.Inf(1)}
	}
	n := float64(len(values))
	length := int(1.5 * math.Cbrt(n))
	b := float64(length)
	squares := 0.0
	for start := range len(values) - length + 1 {
		deviation := stat.Mean(values[start:start+length], nil) - mean
		squares += deviation * deviation
	}
	standardError := math.Sqrt(b * squares / ((n - b + 1) * (n - b)))
	student := distuv.StudentsT{Sigma: 1, Nu: 1.5 * (n/b - 1)}
	return Estimate{Mean: mean, StandardError: standardError, Margin: standardError * student.Quantile(0.975)}
}

// Lead estimates how much less a rule costs than its rival. Both slices hold one cost for
// each of the same periods, in time order.
func Lead(costs, rivalCosts []float64) Estimate {
	return EstimateMean(floats.SubTo(make([]float64, len(costs)), rivalCosts, costs))
}

// BeyondLuck reports whether the whole 95 % interval is above 0.
func (e Estimate) BeyondLuck() bool { return e.Mean > e.Margin }

// Interval returns the 95 % interval of the mean.
func (e Estimate) Interval() Interval {
	return Interval{Low: e.Mean - e.Margin, High: e.Mean + e.Margin}
}

// RatioInterval returns the interval of sum(numerator)/sum(denominator), for paired values
// in time order. It reports false if there are too few, or if the denominator may be 0.
func RatioInterval(numerator, denominator []float64) (Interval, bool) {
	if len(numerator) < MinIntervalValues {
		return Interval{}, false
	}
	below := EstimateMean(denominator)
	if !(math.Abs(below.Mean) > below.Margin) {
		return Interval{}, false
	}
	// To first order, the ratio's error is the mean residual over the mean denominator.
	ratio := stat.Mean(numerator, nil) / below.Mean
	residuals := floats.AddScaledTo(make([]float64, len(numerator)), numerator, -ratio, denominator)
	margin := EstimateMean(residuals).Margin / math.Abs(below.Mean)
	return Interval{Low: ratio - margin, High: ratio + margin}, margin < math.Inf(1)
}
