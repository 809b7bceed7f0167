package battery

import (
	"cmp"
	"math"
	"time"

	"github.com/edgerule/edgerule/internal/data/spec"
)

// CycleBudget is what a yearly budget of cycles means for one decision. The zero value is no budget.
type CycleBudget struct {
	// PricePerMWh counts as further wear, so that the cycles go to the best trades.
	PricePerMWh float64 `json:"price_per_mwh,omitzero"`
	// NextPricePerMWh is that of a next day which is planned ahead.
	NextPricePerMWh float64 `json:"next_price_per_mwh,omitzero"`
	// Left is the cycles that the year still has, if Limited.
	Left    float64 `json:"left,omitzero"`
	Limited bool    `json:"limited,omitzero"`
}

const monthAndDay = "01-02"

func (b *Battery) validateCycleYear() error {
	if b.CycleYearStarts == "" {
		return nil
	}
	if b.MaxCyclesPerYear == nil {
		return spec.Invalid("battery.cycle_year_starts", "needs max_cycles_per_year")
	}
	if _, err := time.Parse(monthAndDay, b.CycleYearStarts); err != nil {
		return spec.Invalid("battery.cycle_year_starts", `must be a month and a day, such as "07-01" for 1 July, not %.40q`, b.CycleYearStarts)
	}
	return nil
}

// CycleYear returns the year of the budget of cycles that holds now, in now's zone.
func (b *Battery) CycleYear(now time.Time) (start, end time.Time) {
	first, _ := time.Parse(monthAndDay, cmp.Or(b.CycleYearStarts, "01-01")) // the spec is valid
	in := func(year int) time.Time {
		return time.Date(year, first.Month(), first.Day(), 0, 0, 0, 0, now.Location())
	}
	year := now.Year()
	if now.Before(in(year)) {
		year--
	}
	return in(year), in(year + 1)
}

// CyclesFrom returns the share of the budget of now's year that falls on the time from since on.
func (b *Battery) CyclesFrom(since, now time.Time) float64 {
	start, end := b.CycleYear(now)
	return *b.MaxCyclesPerYear * within(end.Sub(since).Hours()/end.Sub(start).Hours(), 0, 1)
}

// CyclesLeft returns how many cycles a day may still have, after used, under the daily cap and the year's budget.
func (b *Battery) CyclesLeft(used float64, budget CycleBudget) float64 {
	left := math.Inf(1)
	if b.MaxCyclesPerDay != nil {
		left = max(0, *b.MaxCyclesPerDay-used)
	}
	if budget.Limited {
		left = min(left, budget.Left)
	}
	return left
}
