package sales

import (
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/kind/inventory"
)

// settlePeriod fills in what a row of sales is the total of, from the sorted days that have sales, unless the spec says.
func settlePeriod(settings *inventory.Settings, days []int) error {
	const shortestMonth, longestMonth, fewestRows = 28, 31, 3
	if days == nil {
		return nil
	}
	var weekdays [7]int
	for _, day := range days {
		weekdays[inventory.DateOf(day).Weekday()]++
	}
	commonest := slices.Max(weekdays[:])
	gap := medianGap(days)
	found := inventory.Day
	switch {
	case len(days) < fewestRows:
	case gap == 7 && 10*commonest >= 9*len(days):
		found = inventory.Week
	case gap >= shortestMonth && gap <= longestMonth && commonest < len(days):
		found = inventory.Month
	}
	if settings.Period == "" {
		settings.Period = found
	}
	if settings.Period != inventory.Day && settings.Period != found && len(days) >= fewestRows {
		return spec.Invalid("inventory.period", "is %q, but the sales are usually %d days apart: for one delivery a week from daily sales, set review_days = 7", settings.Period, gap)
	}
	if settings.Period == inventory.Week && settings.WeekStarts == "" {
		settings.WeekStarts = time.Weekday(slices.Index(weekdays[:], commonest)).String()
	}
	return nil
}
