package size

import (
	"fmt"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/report"
	"github.com/edgerule/edgerule/internal/support/phrase"
	"github.com/edgerule/edgerule/internal/train/learn"
)

// warningsOf says each thing once, with the cells that it is about unless that is all of them.
func warningsOf(cells []*cell) []string {
	warnings := []string{}
	about := map[string][]string{}
	for _, c := range cells {
		for _, text := range slices.Concat(c.warnings, coverageWarnings(c.costs.Times)) {
			if about[text] == nil {
				warnings = append(warnings, text)
			}
			about[text] = append(about[text], c.name())
		}
	}
	for i, text := range warnings {
		if len(about[text]) < len(cells) {
			warnings[i] = fmt.Sprintf("with %s: %s", phrase.FirstFew(about[text]), text)
		}
	}
	if slices.ContainsFunc(cells, func(c *cell) bool { return !sameDays(c, cells[0]) }) {
		warnings = append(warnings, "the cells are not all scored on the same days, so part of their difference is that of the days")
	}
	return warnings
}

// coverageWarnings says where the scored days cannot stand for a year.
func coverageWarnings(days []time.Time) (warnings []string) {
	const daysForAMonth = 10
	if len(days) < learn.MinIntervalValues {
		warnings = append(warnings, fmt.Sprintf("an interval needs %d scored days, and with %s the yearly figures are mostly luck",
			learn.MinIntervalValues, phrase.Count(len(days), "day", "days")))
	}
	var counts [12]int
	for _, day := range days {
		counts[day.Month()-time.January]++
	}
	if slices.Min(counts[:]) < daysForAMonth {
		warnings = append(warnings, fmt.Sprintf("the scored days (%s) do not cover every season. The yearly figures and their intervals "+
			"assume that the rest of the year is like them; to score a whole year, set an earlier data.test_from",
			report.DateRange(days[0], days[len(days)-1].Add(time.Second))))
	}
	return warnings
}
