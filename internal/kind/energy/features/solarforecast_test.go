package features

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/rule/recipe"
)

func TestASolarForecastCountsAsFarAsItsRecordWarrants(t *testing.T) {
	const days = 120
	random := rand.New(rand.NewPCG(1, 1))
	var weather [days + 10]float64
	for day := range weather {
		weather[day] = random.Float64()
	}
	solarAt := func(hour int) float64 {
		return 4 * weather[hour/24] * max(0, math.Sin(math.Pi*float64(hour%24-6)/12))
	}
	// errorWith returns the root of the squared errors for the next day's hours.
	errorWith := func(forecast func(hour int) float64) float64 {
		history := series.NewHistory(time.UTC, []series.Source{{Name: "solar", Known: series.Afterwards}, {Name: "forecast", Known: series.DayAhead}})
		for hour := range 24 * days {
			start := int64(3600 * hour)
			history.Series("solar").Put(series.Point{Start: start, End: start + 3600, Value: solarAt(hour)})
			if forecast != nil {
				history.Series("forecast").Put(series.Point{Start: start, End: start + 3600, Value: forecast(hour)})
			}
		}
		n := &NetLoad{Hours: 24, StepMinutes: 60, Solar: Power{"solar", 1000}, SolarForecast: Power{"forecast", 1000}}
		reader := n.NewReader().(*NetLoadReader)
		rows := make([]float32, 24*NetLoadInputs)
		squares := 0.0
		for day := 14; day < days; day++ {
			midnight := time.Unix(int64(86400*day), 0).UTC()
			if _, err := reader.Read(rows, recipe.Input{History: history.AsOf(midnight), Start: midnight}); err != nil {
				t.Fatal(err)
			}
			for hour := range 24 {
				row := rows[hour*NetLoadInputs:]
				expectedW := reader.ScaleW*float64(row[SolarForecasted]+row[SolarForecastBias]) - reader.MeanW[hour]
				miss := expectedW - 1000*solarAt(24*day+hour)
				squares += miss * miss
			}
		}
		return math.Sqrt(squares)
	}
	without := errorWith(nil)
	for _, c := range []struct {
		name     string
		forecast func(int) float64
		most     float64
	}{
		{"perfect", solarAt, 0.1},
		{"twice too high", func(hour int) float64 { return 2 * solarAt(hour) }, 0.15},
		{"half right", func(hour int) float64 { return (solarAt(hour) + solarAt(hour+5*24)) / 2 }, 0.8},
		{"two hours early", func(hour int) float64 { return solarAt(hour + 2) }, 0.6},
		{"useless", func(hour int) float64 { return solarAt(hour + 5*24) }, 1.04},
		{"stuck at 0", func(int) float64 { return 0 }, 1.01},
	} {
		share := errorWith(c.forecast) / without
		if !(share <= c.most) {
			t.Errorf("%s: the error is %.3f of that without a forecast, want at most %v", c.name, share, c.most)
		}
	}
}
