package plausible

import (
	"math"
	"slices"

	"github.com/edgerule/edgerule/internal/data/series"
)

const (
	// absurdFactor times a series' usual size is a fault. Markets at their caps have reached about 450 times their usual price.
	absurdFactor = 1000
	// highestCapPerMWh is above every market's price cap in dollars or euros, and plausible however cheap the last weeks were.
	highestCapPerMWh = 25_000
	// A household's connection carries up to householdW, whatever it usually does.
	householdW = 50_000
	// A site's power can be usualPowers times its usual one, and batteryRatings times its battery's.
	usualPowers    = 20
	batteryRatings = 10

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

// LargestPrice is Largest for a price, which perMWh turns into one for each MWh.
func LargestPrice(usual, perMWh float64) float64 { return max(Largest(usual), highestCapPerMWh/perMWh) }

// LargestPowerW is Largest for a site's load or solar power. ImportLimitW is infinite where there is none.
func LargestPowerW(usualW, ratingW, importLimitW float64) float64 {
	if usualW == 0 {
		return math.Inf(1)
	}
	largestW := max(householdW, usualPowers*usualW, batteryRatings*ratingW)
	if math.IsInf(importLimitW, 1) {
		return largestW
	}
	return max(largestW, 2*importLimitW)
}

// UsualSize returns the size that nine in ten of the values other than 0 stay within, or 0 if there are too few.
func UsualSize(points []series.Point) float64 {
	var memory [sampleSize]float64
	sizes := sample(memory[:0], points)
	if len(sizes) < minSample {
		return 0
	}
	return sizes[len(sizes)*9/10-1]
}

// sample appends the sizes of some values other than 0 to sizes, in rising order.
func sample(sizes []float64, points []series.Point) []float64 {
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
