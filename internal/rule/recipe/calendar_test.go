package recipe_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/data/holiday"
	"github.com/edgerule/edgerule/internal/rule/recipe"
)

func dayFeatures(calendar recipe.DayFeatures, year int, month time.Month, day int) []float32 {
	features := slices.Repeat([]float32{99}, calendar.Width())
	calendar.Read(features, time.Date(year, month, day, 0, 0, 0, 0, time.UTC))
	return features
}

func TestWeekdaysAndSeasonsAverageToZero(t *testing.T) {
	const days = 52 * 7
	calendar := recipe.DayFeatures{Seasons: true, CoveredDays: 1}
	means := make([]float64, calendar.Width())
	for day := range days {
		for i, feature := range dayFeatures(calendar, 2023, time.January, 1+day) {
			means[i] += float64(feature) / days
		}
	}
	for i, mean := range means {
		if math.Abs(mean) > 0.01 {
			t.Errorf("feature %d has the mean %g, so 0 does not stand for an average day", i, mean)
		}
	}
}

func TestSeasonsRunOnOverNewYear(t *testing.T) {
	calendar := recipe.DayFeatures{Seasons: true, CoveredDays: 1}
	before := dayFeatures(calendar, 2024, time.December, 31)[7:]
	after := dayFeatures(calendar, 2025, time.January, 1)[7:]
	for i := range before {
		if math.Abs(float64(before[i]-after[i])) > 0.05 {
			t.Errorf("the season jumps from %v to %v", before, after)
		}
	}
}

func TestHolidaysAreCountedAroundTheDaysCovered(t *testing.T) {
	germany, err := holiday.Of("DE")
	if err != nil {
		t.Fatal(err)
	}
	calendar := recipe.DayFeatures{HasHolidays: true, Holidays: germany, LeadDays: 2, CoveredDays: 3}
	// The holidays are 25 and 26 December and 1 January. The features count those in the days
	// covered, on the day after, in the lead time, and a week before.
	for day, want := range map[int][]float32{
		21: {0, 0, 0, 0},
		22: {0, 3, 0, 0},
		24: {6, 0, 0, 0},
		27: {0, 0, 6, 0},
		32: {3, 0, 0, 3},
	} {
		got := dayFeatures(calendar, 2024, time.December, day)[7:]
		if !slices.Equal(got, want) {
			t.Errorf("day %d of December: got %v, want %v", day, got, want)
		}
	}
}

func TestATimeBelongsToItsLocalDayAcrossAClockChange(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]string{
		"2024-03-31T21:59:00Z": "2024-03-31T00:00:00+01:00",
		"2024-03-31T22:00:00Z": "2024-04-01T00:00:00+02:00",
		"2024-03-31T02:30":     "2024-03-31T00:00:00+01:00", // a time that the clocks skip
		"2024-10-27T22:59:00Z": "2024-10-27T00:00:00+02:00",
		"2024-10-27T23:00:00Z": "2024-10-28T00:00:00+01:00",
	} {
		day, err := recipe.ParseDay(text, berlin)
		if err != nil || day.Format(time.RFC3339) != want {
			t.Errorf("%s: got %v, %v", text, day, err)
		}
	}
}
