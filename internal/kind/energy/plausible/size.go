package plausible

import (
	"math"

	"github.com/edgerule/edgerule/internal/data/series"
)

const (
	// highestCapPerMWh is above every market's price cap in dollars or euros, and plausible however cheap the last weeks were.
	highestCapPerMWh = 25_000
	// A household's connection carries up to householdW, whatever it usually does.
	householdW = 50_000
	// A site's power can be usualPowers times its usual one, and batteryRatings times its battery's.
	usualPowers    = 20
	batteryRatings = 10
)

// LargestPrice is series.Largest for a price, which perMWh turns into one for each MWh.
func LargestPrice(usual, perMWh float64) float64 {
	return max(series.Largest(usual), highestCapPerMWh/perMWh)
}

// LargestPowerW is series.Largest for a site's load or solar power. ImportLimitW is infinite where there is none.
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
