package recipe

import (
	"math"
	"time"

	"github.com/edgerule/edgerule/internal/data/holiday"
)

const (
	weekdayFeatures = 7
	seasonFeatures  = 4
	holidayFeatures = 4
)

// DateField is the field of a request that names the day to decide for.
const DateField = "date"

// SeasonDays is the shortest history from which seasons are learnt. With less than a year, a season
// cannot be distinguished from a trend.
const SeasonDays = 400

// DayFeatures turns a day into features: its weekday, and optionally its season and the holidays around it.
type DayFeatures struct {
	Seasons, HasHolidays bool
	Holidays             *holiday.Calendar
	// A decision is made LeadDays before the day, and lasts for CoveredDays from it.
	LeadDays, CoveredDays int
}

// Width returns the number of features.
func (c DayFeatures) Width() int {
	width := weekdayFeatures
	if c.Seasons {
		width += seasonFeatures
	}
	if c.HasHolidays {
		width += holidayFeatures
	}
	return width
}

// Read writes the features of a day.
func (c DayFeatures) Read(features []float32, day time.Time) {
	for weekday := range weekdayFeatures {
		features[weekday] = OneHot(weekday == int(day.Weekday()), weekdayFeatures)
	}
	features = features[weekdayFeatures:]
	if c.Seasons {
		angle := 2 * math.Pi * (float64(day.YearDay()) + float64(c.CoveredDays-1)/2) / 365.25
		for k := range seasonFeatures / 2 {
			sin, cos := math.Sincos(float64(k+1) * angle)
			features[2*k] = float32(sin)
			features[2*k+1] = float32(cos)
		}
		features = features[seasonFeatures:]
	}
	if !c.HasHolidays {
		return
	}
	date := time.Date(day.Year(), day.Month(), day.Day(), 0, 0, 0, 0, time.UTC)
	// The days covered, the day after them, the days before them, and the same day last week.
	spans := [holidayFeatures][2]int{{0, c.CoveredDays}, {c.CoveredDays, c.CoveredDays + 1}, {-max(1, c.LeadDays), 0}, {-7, -6}}
	for k, span := range spans {
		features[k] = 0
		for offset := span[0]; offset < span[1]; offset++ {
			if c.Holidays.Has(date.AddDate(0, 0, offset)) {
				features[k] += 3 // holidays are rare, so the flag is scaled up to weigh as much as a standardised number
			}
		}
	}
}

// OneHot returns the feature for one of count equally common categories, centred and scaled as in
// Field.
func OneHot(on bool, count int) float32 {
	if on {
		return 2 - 2/float32(count)
	}
	return -2 / float32(count)
}
