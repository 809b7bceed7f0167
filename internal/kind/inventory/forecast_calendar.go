package inventory

import (
	"math"
	"slices"

	"github.com/edgerule/edgerule/internal/data/series"
)

// readPast reads what all items share about the periods before the order.
func (r *ForecastReader) readPast(placed int, history series.View) {
	c := r.catalog
	past := r.past
	past.moveTo(placed, history.Moment().Location())
	clear(past.traded)
	for j := 0; j < len(c.Items) && slices.Contains(past.traded, false); j++ {
		past.readSeries(past.sold, history, c.Items[j].Series.Sales)
		for age, sold := range past.sold {
			past.traded[age] = past.traded[age] || isNumber(sold)
		}
	}
	for age := range past.season {
		past.season[age] = r.seasonOfLevel(placed - 1 - age)
		past.holidays[age] = r.isHoliday(placed - 1 - age)
	}
	for k, season := range r.recipe.FieldSeasons {
		r.lately[k] = season.mean(c.Calendar, placed-past.means[3], placed)
	}
}

func (r *ForecastReader) isHoliday(period int) bool {
	return r.catalog.Holidays != "" && r.catalog.Calendar.Daily() && r.calendar.Has(DateOf(period))
}

// wasAlwaysShut reports whether training saw a holiday in other years, and nothing sold on it in any of them.
// The same holiday has the same date or, if it moves, is the nearest moving one on the same weekday.
func (r *ForecastReader) wasAlwaysShut(day int) bool {
	const mostYears, farthestMove = 10, 35
	isFixed := func(day int) bool { return r.calendar.Has(DateOf(day).AddDate(1, 0, 0)) }
	seen := false
	for years := -mostYears; years <= mostYears; years++ {
		date := DayNumber(DateOf(day).AddDate(years, 0, 0))
		shut, known := r.recipe.ShutHolidays[date]
		for move := 0; move <= 2*farthestMove && !known && !isFixed(day); move++ {
			near := date + (move+1)/2*(1-2*(move%2)) // alternately before and after
			shut, known = r.recipe.ShutHolidays[near]
			known = known && (near-day)%7 == 0 && !isFixed(near)
		}
		if !known || years == 0 {
			continue
		}
		if !shut {
			return false
		}
		seen = true
	}
	return seen
}

// seasonOfLevel returns the factor by which the season multiplies the level. One day's is too noisy for that, and is only a feature.
func (r *ForecastReader) seasonOfLevel(period int) float64 {
	if r.catalog.Calendar.Daily() {
		return 1
	}
	return r.recipe.Season.factor(period, r.catalog.Calendar)
}

// meanSeason returns the season's mean factor over the periods from first up to end.
func (r *ForecastReader) meanSeason(first, end int) (mean float64) {
	for period := first; period < end; period++ {
		mean += r.recipe.Season.factor(period, r.catalog.Calendar) / float64(end-first)
	}
	return mean
}

// readFuture reads what all items share about the periods from the order on.
func (r *ForecastReader) readFuture(placed int, context map[string]any) {
	calendar := r.catalog.Calendar
	recent := r.meanSeason(placed-r.past.shortestShift, placed)
	for k := range r.ahead {
		period := placed + k
		future := &r.ahead[k]
		future.date = calendar.Date(period)
		future.season = r.seasonOfLevel(period)
		future.seasonChange = math.Log(r.meanSeason(period, period+1) / recent)
		future.nearSeasonChange = math.Log(r.meanSeason(period-max(1, r.past.cycle/2), period+1+max(1, r.past.cycle/2)) / recent)
		for day := range future.holidays {
			future.holidays[day] = r.isHoliday(period + day - len(future.holidays)/2)
		}
		future.usuallyShut = r.past.isUsuallyShut(k, future.holidays[2])
		future.shutHoliday = future.holidays[2] && r.wasAlwaysShut(period)
		if future.shutHoliday && r.catalog.Closed == "" {
			r.notes = append(r.notes, ShutHoliday+calendar.Text(period)+": took the demand as 0")
		}
		clear(future.context)
	}
	for dated, value := range context {
		key, day, ok := CutDate(dated)
		k := calendar.Number(day) - placed
		if ok && k >= 0 && k < len(r.ahead) {
			r.ahead[k].context[key] = value
		}
	}
}

// isUsuallyShut reports whether the days like one ahead have had no sales of any item, at least twice.
func (p *profiler) isUsuallyShut(ahead int, holiday bool) bool {
	oldest := len(p.traded) - 1
	for oldest >= 0 && !p.traded[oldest] {
		oldest--
	}
	newest := slices.Index(p.traded, true)
	shutOn := func(isAlike func(age int) bool) bool {
		shut := 0
		for age := max(0, newest); age < oldest; age++ {
			if isAlike(age) && p.traded[age] {
				return false
			}
			if isAlike(age) {
				shut++
			}
		}
		return shut >= 2
	}
	sameWeekday := func(age int) bool { return age%p.cycle == p.ageOf(ahead) }
	return shutOn(sameWeekday) || holiday && shutOn(func(age int) bool { return p.holidays[age] })
}
