package inventory

import (
	"errors"
	"math"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/rule/recipe"
)

// The values of inventory.period: what one figure of sales is the total of.
const (
	Day   = "day"
	Week  = "week"
	Month = "month"
)

const (
	secondsPerDay = 24 * 3600
	daysPerYear   = 365.25
)

// Calendar numbers the periods in which sales are counted, from 1970 on. The zero value counts days.
type Calendar struct {
	Period    string
	WeekStart time.Weekday
}

// DayNumber counts days from 1970 by the calendar of t's zone.
func DayNumber(t time.Time) int {
	return int(time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, time.UTC).Unix() / secondsPerDay)
}

// DateOf is the inverse of DayNumber. It returns the day's midnight in UTC.
func DateOf(day int) time.Time { return time.Unix(int64(day)*secondsPerDay, 0).UTC() }

// Daily reports whether a period is a day.
func (c Calendar) Daily() bool { return c.Period != Week && c.Period != Month }

// Number returns the period that holds t, by the calendar of t's zone.
func (c Calendar) Number(t time.Time) int {
	switch c.Period {
	case Week:
		return int(math.Floor(float64(DayNumber(t)-c.firstWeekStart()) / 7))
	case Month:
		return 12*(t.Year()-1970) + int(t.Month()) - 1
	}
	return DayNumber(t)
}

// Date returns a period's first day, as midnight in UTC.
func (c Calendar) Date(period int) time.Time {
	switch c.Period {
	case Week:
		return DateOf(7*period + c.firstWeekStart())
	case Month:
		return time.Date(1970, time.Month(1+period), 1, 0, 0, 0, 0, time.UTC)
	}
	return DateOf(period)
}

// Text returns a period's first day as users write it.
func (c Calendar) Text(period int) string { return c.Date(period).Format(time.DateOnly) }

// Start returns the moment at which a period begins in a zone.
func (c Calendar) Start(period int, zone *time.Location) time.Time {
	year, month, day := c.Date(period).Date()
	return series.Midnight(time.Date(year, month, day, 12, 0, 0, 0, zone), 0)
}

func (c Calendar) firstWeekStart() int { return int(c.WeekStart - time.Thursday) } // 1970 began on a Thursday

// Days returns a period's mean length.
func (c Calendar) Days() float64 {
	switch c.Period {
	case Week:
		return 7
	case Month:
		return daysPerYear / 12
	}
	return 1
}

// Periods returns how many periods it takes to span so many days.
func (c Calendar) Periods(days int) int { return int(math.Ceil(float64(days) / math.Ceil(c.Days()))) }

// PerYear returns the number of periods in a year.
func (c Calendar) PerYear() float64 { return daysPerYear / c.Days() }

// Window is the periods that an order is for, counted from the one at whose start it is placed.
// It arrives at the start of Arrival, and the delivery after it at the start of Next.
type Window struct {
	Arrival, Next int
	// Due is false if the item's supplier does not deliver on the day that the order would arrive.
	Due bool
}

// Window returns the window of an order for item j that is placed at the start of a period.
func (c *Catalog) Window(j, placed int) Window {
	supplier := &c.Suppliers[c.Items[j].Supplier]
	window := Window{Arrival: supplier.Lead, Next: supplier.Lead + c.Review, Due: true}
	if supplier.Weekdays == nil {
		return window
	}
	window.Due = supplier.Weekdays[DateOf(placed+window.Arrival).Weekday()]
	for !supplier.Weekdays[DateOf(placed+window.Next).Weekday()] {
		window.Next++
	}
	return window
}

// Covered returns the periods of a window whose demand the order depends on, to exclusive.
// Stock that carries over must last through the lead time too.
func (item *Item) Covered(window Window) (from, to int) {
	if item.CarriesOver {
		return 0, window.Next
	}
	return window.Arrival, window.Next
}

// Horizon returns the most periods that any order looks ahead.
func (c *Catalog) Horizon() (periods int) {
	for _, supplier := range c.Suppliers {
		for placed := 0; placed < 7 && len(supplier.Items) > 0; placed++ {
			periods = max(periods, c.Window(supplier.Items[0], placed).Next)
		}
	}
	return periods
}

// OrderPeriod returns the period at whose start a request's order is placed: the lead time before its date.
// Without a date that is the current period or, once its sales are in, the next.
func (c *Catalog) OrderPeriod(context map[string]any, history series.View) (int, error) {
	now := history.Moment()
	date := context[recipe.DateField]
	if !recipe.IsBlank(date) {
		day, err := recipe.ParseDay(date, now.Location())
		return c.Calendar.Number(day) - c.Lead, err
	}
	if now.IsZero() {
		return 0, errNoDate
	}
	current := c.Calendar.Number(now)
	noon := c.Calendar.Start(current, now.Location()).Add(12 * time.Hour).Unix()
	for j := range c.Items {
		if len(history.Points(c.Items[j].Series.Sales, noon, noon+1)) > 0 {
			return current + 1, nil
		}
	}
	return current, nil
}

var errNoDate = errors.New("the context lacks " + recipe.DateField + ", the day to order for")
