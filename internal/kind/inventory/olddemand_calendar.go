package inventory

import (
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/rule/recipe"
)

func (d *Demand) calendar() recipe.DayFeatures {
	return recipe.DayFeatures{Seasons: d.Seasons, HasHolidays: d.Holidays != "", LeadDays: d.LeadDays, CoveredDays: d.ReviewDays}
}

func (d *Demand) calendarWidth() int { return d.calendar().Width() }

// deliveryDay returns the start of the day that the request orders for. Without a
// date it is the first that can be reached from today or, once today's sales are in, from tomorrow.
func (r *demandReader) deliveryDay(input recipe.Input) (time.Time, error) {
	now := input.History.Moment()
	value := input.Context[recipe.DateField]
	if !recipe.IsBlank(value) {
		return recipe.ParseDay(value, now.Location())
	}
	if now.IsZero() || r.recipe.Strict {
		return now, errNoDate
	}
	ahead := r.recipe.LeadDays
	noon := series.WallClock(now, 0, 12*time.Hour).Unix()
	for _, name := range r.sales {
		if len(input.History.Points(name, noon, noon+1)) > 0 {
			ahead++
			break
		}
	}
	day := series.Midnight(now, ahead)
	r.notes = append(r.notes, "the context lacks "+recipe.DateField+": ordered for "+day.Format(time.DateOnly))
	return day, nil
}

func (r *demandReader) readCalendar(features []float32, day time.Time) {
	calendar := r.recipe.calendar()
	calendar.Holidays = r.holidays
	calendar.Read(features, day)
}
