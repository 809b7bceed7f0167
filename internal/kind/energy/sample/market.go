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

var marketSample = train.Generator{
	Name: "market", Summary: "Electricity prices, with forecasts of load, solar and wind", DefaultRows: 456 * 24,
	Flags: timedSample("2024-01-01", writeMarket),
}

// writeMarket prices the load that solar and wind leave over on a steepening
// supply curve. The forecasts miss a little, and fuel prices wander.
func writeMarket(w io.Writer, at time.Time, step time.Duration, rows int, seed uint64) error {
	random := rand.New(rand.NewPCG(seed, 0))
	weather := drift{hours: 100}
	clouds := drift{hours: 30}
	breeze := drift{hours: 25}
	fuel := drift{hours: 2000}
	miss := drift{hours: 5}
	_, err := fmt.Fprintln(w, "time,price_eur_mwh,load_forecast,solar_forecast,wind_forecast")
	for row := 0; row < rows && err == nil; row, at = row+1, at.Add(step) {
		hour := series.SinceMidnight(at).Hours()
		winter := winterOf(at)
		activity := 9*bump(hour, 8.5, 2) + 9*bump(hour, 13, 3) + 14*bump(hour, 19, 2.3)
		if isWeekend(at) {
			activity *= 0.55
		}
		load := 44 + 4*winter + activity + 2*weather.next(random, step)
		solar := (24 - 14*winter) * max(0, bump(hour, 12, 3-0.7*winter)-0.03) / (1 + math.Exp(clouds.next(random, step)-1))
		wind := (34 + 6*winter) / (1 + math.Exp(0.7-1.1*breeze.next(random, step)))
		residual := load - solar - wind + 2*miss.next(random, step)
		price := math.Exp(0.2*fuel.next(random, step))*(2.6*(residual-10)+6*math.Exp((residual-45)/7)) + 3*random.NormFloat64()
		_, err = fmt.Fprintf(w, "%s,%.2f,%.0f,%.0f,%.0f\n", at.Format(time.RFC3339), price, 1000*load, 1000*solar, 1000*wind)
	}
	return err
}
