// Package holiday knows the public holidays of countries and their regions.
package holiday

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rickar/cal/v2"
)

// Calendar is one region's holidays. It is not safe for concurrent use.
type Calendar struct {
	holidays []*cal.Holiday
	years    map[int]*[367]bool
}

// Of returns the calendar for a code such as "US" or "DE-BW". The empty code has no holidays.
func Of(code string) (*Calendar, error) {
	holidays, known := regions[strings.ToUpper(strings.TrimSpace(code))]
	if !known && code != "" {
		return nil, fmt.Errorf("must be one of %s, not %.40q; other holidays can be a column of the context", strings.Join(slices.Sorted(maps.Keys(regions)), " "), code)
	}
	return &Calendar{holidays: holidays, years: map[int]*[367]bool{}}, nil
}

// Has reports whether the day is a holiday, or a substitute day off for one.
func (c *Calendar) Has(day time.Time) bool {
	const keptYears = 16
	year := day.Year()
	if c.years[year] == nil {
		if len(c.years) == keptYears {
			clear(c.years)
		}
		c.years[year] = c.days(year)
	}
	return c.years[year][day.YearDay()]
}

func (c *Calendar) days(year int) *[367]bool {
	var days [367]bool
	for _, holiday := range c.holidays {
		for _, of := range []int{year - 1, year, year + 1} { // New Year's Day may be taken in December
			actual, observed := holiday.Calc(of)
			for _, day := range []time.Time{actual, observed} {
				if !day.IsZero() && day.Year() == year {
					days[day.YearDay()] = true
				}
			}
		}
	}
	return &days
}
