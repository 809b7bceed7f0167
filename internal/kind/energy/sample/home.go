package sample

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/train"
)

var homeSample = train.Generator{
	Name: "home", Summary: "A home's load and solar power, with import and export prices", DefaultRows: 364 * 24,
	Flags: timedSample("2021-08-01", writeHome),
}

// writeHome gives a household with two busy times a day and the odd long appliance,
// 4 kW of solar under passing weather, and an import price 0.15 above the export price.
func writeHome(w io.Writer, at time.Time, step time.Duration, rows int, seed uint64) error {
	random := rand.New(rand.NewPCG(seed, 1))
	presence := drift{hours: 60}
	bustle := drift{hours: 1.5}
	clouds := drift{hours: 30}
	wisps := drift{hours: 1}
	outlook := drift{hours: 12}
	fuel := drift{hours: 2000}
	wind := drift{hours: 25}
	var applianceUntil time.Time
	_, err := fmt.Fprintln(w, "time,load_kw,pv_kw,pv_forecast_kw,import_price,export_price")
	for row := 0; row < rows && err == nil; row, at = row+1, at.Add(step) {
		hour := series.SinceMidnight(at).Hours()
		winter := winterOf(at)
		activity := 0.7*bump(hour, 7, 1.2) + 1.5*bump(hour, 19, 2)
		if isWeekend(at) {
			activity = 0.9*bump(hour, 11, 2.5) + 1.2*bump(hour, 19, 2.3)
		}
		if random.Float64() < 0.08*activity*step.Hours() {
			applianceUntil = at.Add(time.Duration(60+random.IntN(90)) * time.Minute)
		}
		load := (0.3 + 0.08*winter + activity) * math.Exp(0.25*presence.next(random, step)+0.35*bustle.next(random, step))
		if at.Before(applianceUntil) {
			load += 2
		}
		clearSky := (2.7 - 1.1*winter) * max(0, bump(hour, 12, 3-0.7*winter)-0.05)
		cover := 1.3*clouds.next(random, step) - 1
		solar := clearSky / (1 + math.Exp(cover+0.5*wisps.next(random, step)))
		forecast := clearSky / (1 + math.Exp(cover+0.4*outlook.next(random, step)))
		spot := math.Exp(0.2*fuel.next(random, step)) * (0.09 + 0.06*bump(hour, 8, 1.5) + 0.11*bump(hour, 19, 1.8) - 0.04*forecast - 0.03*wind.next(random, step))
		_, err = fmt.Fprintf(w, "%s,%.3f,%.3f,%.3f,%.5f,%.5f\n", at.Format(time.RFC3339), load, 1.5*solar, 1.5*forecast, spot+0.15, spot)
	}
	return err
}
