//go:build bench

package bench

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/data/table"
	"github.com/edgerule/edgerule/internal/testkit/datasets"
)

// A madeUpForecast returns the forecast for hour t, from the hourly power that really came.
type madeUpForecast struct {
	name  string
	value func(solar []float64, t int) float64
	// helps marks one that must lower the bill.
	helps bool
}

// hourAt returns a value of the series, or that of the nearest day within it.
func hourAt(solar []float64, t int) float64 {
	for t < 0 {
		t += 24
	}
	for t >= len(solar) {
		t -= 24
	}
	return solar[t]
}

// rightOn knows the weather on that share of the days, and on the others takes that of a day a week or so away.
func rightOn(share float64) func([]float64, int) float64 {
	return func(solar []float64, t int) float64 {
		random := rand.New(rand.NewPCG(uint64(t/24), 1))
		if random.Float64() < share {
			return solar[t]
		}
		return hourAt(solar, t+24*(4+random.IntN(7))*(2*random.IntN(2)-1))
	}
}

// offBy is wrong by a random factor for each day.
func offBy(deviation float64) func([]float64, int) float64 {
	return func(solar []float64, t int) float64 {
		random := rand.New(rand.NewPCG(uint64(t/24), 2))
		return solar[t] * math.Exp(deviation*random.NormFloat64())
	}
}

var madeUpForecasts = []madeUpForecast{
	{"perfect", rightOn(1), true},
	{"off by 20 % a day", offBy(0.2), true},
	{"off by 50 % a day", offBy(0.5), true},
	{"off by 50 % an hour", func(solar []float64, t int) float64 {
		return solar[t] * math.Exp(0.5*rand.New(rand.NewPCG(uint64(t), 3)).NormFloat64())
	}, true},
	{"right on half of the days", rightOn(0.5), false},
	{"60 % too high", func(solar []float64, t int) float64 { return 1.6 * offBy(0.2)(solar, t) }, true},
	{"two hours late", func(solar []float64, t int) float64 { return hourAt(solar, t-2) }, false},
	{"two days old", func(solar []float64, t int) float64 { return hourAt(solar, t-48) }, false},
	{"useless", rightOn(0), false},
	{"stuck at 0", func([]float64, int) float64 { return 0 }, false},
}

// withForecast copies a file of hourly rows, and adds the column solar_forecast.
func withForecast(t *testing.T, path string, forecast madeUpForecast) string {
	t.Helper()
	files, err := table.Open([]string{path}, spec.Data{})
	if err != nil {
		t.Fatal(err)
	}
	rows, _ := files.Rows()
	solar, err := rows.Numbers("pv_kw")
	if err != nil {
		t.Fatal(err)
	}
	text, _ := os.ReadFile(path)
	lines := strings.Fields(string(text))
	lines[0] += ",solar_forecast"
	for hour := range solar {
		lines[hour+1] += fmt.Sprintf(",%.3f", forecast.value(solar, hour))
	}
	path = filepath.Join(t.TempDir(), filepath.Base(path))
	if err := os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestHomeSolarForecasts(t *testing.T) {
	// A forecast that knows nothing may cost this share of the bill, since its record is judged on four weeks.
	const maxLoss = 0.003
	for _, home := range []struct{ file, from, to string }{
		{"home.csv", "2021-08-01", "2022-05-01"},
		{"site.csv", "2024-01-01", "2024-07-01"},
	} {
		data := rowsBetween(t, datasets.Path(t, home.file), home.from, home.to)
		start, _ := time.Parse(time.DateOnly, home.from)
		sets := []string{"schedule.step_minutes=60", "data.test_from=" + start.AddDate(0, 0, 1).Format(time.DateOnly)}
		plain, _ := trainBattery(t, homeSpec, "", sets...)
		without := scoreBattery(t, plain, data).Policies["rule"].Cost
		t.Logf("%s: %.2f EUR without a forecast", home.file, without)
		m, _ := trainBattery(t, homeSpec, "", append(sets, "series.solar_forecast.known=day-ahead", "series.solar_forecast.published_at=06:00")...)
		for _, forecast := range madeUpForecasts {
			change := scoreBattery(t, m, withForecast(t, data, forecast)).Policies["rule"].Cost - without
			t.Logf("  %-26s %+.2f", forecast.name, change)
			if change > maxLoss*without || forecast.helps && change >= 0 {
				t.Error("that is too much")
			}
		}
	}
}
