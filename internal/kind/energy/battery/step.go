package battery

import (
	"slices"

	"github.com/edgerule/edgerule/internal/data/series"
)

// FinestMarketMinutes is the step without data. Coarser prices lose nothing by it.
const FinestMarketMinutes = 15

// LatestStep returns the minutes of the slots in which the latest prices come, within what a schedule allows.
func LatestStep(prices *series.Series) int {
	points := prices.Points()
	var lengths []int64
	for _, p := range points[max(0, len(points)-25):] {
		lengths = append(lengths, (p.End-p.Start)/60)
	}
	slices.Sort(lengths)
	for _, minutes := range []int{60, 30, 20, 15, 10} {
		if len(lengths) == 0 || lengths[len(lengths)/2]%int64(minutes) == 0 {
			return minutes
		}
	}
	return 5
}
