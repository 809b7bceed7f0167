package recipe

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/edgerule/edgerule/internal/series"
)

const (
	weekdayFeatures = 7
	seasonFeatures  = 4
	holidayFeatures = 4
)

func (d *Demand) calendarWidth() int {
	width := weekdayFeatures
	if d.Seasons {
		width += seasonFeatures
	}
	if d.Holidays != "" {
		width += holidayFeatures
	}
	return width
}

// deliveryDay returns the start of the day that the request orders for. Without a
// date it is the first that can be reached from today or, once today's sales are in, from tomorrow.
func (r *demandReader) deliveryDay(input Input) (time.Time, error) {
	now, value := input.History.Moment(), input.Context[DateField]
	if !IsBlank(value) {
		text, _ := value.(string)
		day, err := series.ParseDate(text, now.Location())
		if err != nil {
			return day, fmt.Errorf("%s must be a day such as \"2024-03-31\", not %.40q", DateField, fmt.Sprint(value))
		}
		return series.Midnight(day, 0), nil
	}
	if now.IsZero() || r.recipe.Strict {
		return now, errors.New("the context lacks " + DateField + ", the day to order for")
	}
	ahead, noon := r.recipe.LeadDays, series.WallClock(now, 0, 12*time.Hour).Unix()
	for _, name := range r.sales {
		if len(input.History.Points(name, noon, noon+1)) > 0 {
			ahead++
			break
		}
	}
	day := series.Midnight(now, ahead)
	r.notes = append(r.notes, "the context lacks "+DateField+": ordered for "+day.Format(time.DateOnly))
	return day, nil
}

func (r *demandReader) readCalendar(features []float32, day time.Time) {
	d := r.recipe
	for weekday := range weekdayFeatures {
		features[weekday] = oneHot(weekday == int(day.Weekday()), weekdayFeatures)
	}
	features = features[weekdayFeatures:]
	if d.Seasons {
		angle := 2 * math.Pi * (float64(day.YearDay()) + float64(d.ReviewDays-1)/2) / 365.25
		for k := range seasonFeatures / 2 {
			sin, cos := math.Sincos(float64(k+1) * angle)
			features[2*k], features[2*k+1] = float32(sin), float32(cos)
		}
		features = features[seasonFeatures:]
	}
	if d.Holidays == "" {
		return
	}
	date := time.Date(day.Year(), day.Month(), day.Day(), 0, 0, 0, 0, time.UTC)
	// The days covered, the day after them, the days before them, and the day that last week's sales are from.
	for k, span := range [holidayFeatures][2]int{{0, d.ReviewDays}, {d.ReviewDays, d.ReviewDays + 1}, {-max(1, d.LeadDays), 0}, {-7, -6}} {
		features[k] = 0
		for offset := span[0]; offset < span[1]; offset++ {
			if r.holidays.Has(date.AddDate(0, 0, offset)) {
				features[k] += 3 // rare flags need a larger step to weigh as much as a number
			}
		}
	}
}

// oneHot returns the feature of one of count equally common groups, scaled as a Field's categories are.
func oneHot(on bool, count int) float32 {
	if on {
		return 2 - 2/float32(count)
	}
	return -2 / float32(count)
}
