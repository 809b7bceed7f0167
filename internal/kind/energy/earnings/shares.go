package earnings

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// nearZero is the part of a comparable amount below which a base is too small for a share of it to mean anything.
const nearZero = 0.1

// Share returns part over base, or NaN if the base is near zero beside the part, or is less than a hundredth of the currency's unit.
func Share(part, base float64) float64 {
	const smallestMoney = 0.01
	if base < max(smallestMoney, nearZero*math.Abs(part)) {
		return math.NaN()
	}
	return part / base
}

// PerMWYear turns a day's earnings into a year's, for each MW of rating.
func PerMWYear(daily, ratingMW float64) float64 {
	const daysPerYear = 365
	return daily * daysPerYear / ratingMW
}

// BestDaysShare returns the share of the daily earnings that came from the best 3 % of the days.
// It is NaN if there are too few days for that to be one, or if their sum is near zero.
func BestDaysShare(earned []float64) float64 {
	const bestShare, fewestDays = 0.03, 28
	if len(earned) < fewestDays {
		return math.NaN()
	}
	best := int(math.Round(bestShare * float64(len(earned))))
	sorted := slices.Sorted(slices.Values(earned))
	return Share(floats.Sum(sorted[len(sorted)-best:]), floats.Sum(earned))
}
