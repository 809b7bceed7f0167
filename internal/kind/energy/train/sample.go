package train

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"time"

	"github.com/spf13/pflag"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/support/cli"
	"github.com/edgerule/edgerule/internal/train"
)

var marketSample = train.Generator{
	Name: "market", Summary: "Electricity prices, with forecasts of load, solar and wind", DefaultRows: 456 * 24,
	Flags: timedSample("2024-01-01", writeMarket),
}

// timedSample gives a generator its flags for the first day and the step.
func timedSample(firstDay string, write timedWriter) func(*pflag.FlagSet) train.Writer {
	return timedSampleEvery(60, firstDay, write)
}

type timedWriter = func(w io.Writer, at time.Time, step time.Duration, rows int, seed uint64) error

func timedSampleEvery(usualMinutes int, firstDay string, write timedWriter) func(*pflag.FlagSet) train.Writer {
	return func(flags *pflag.FlagSet) train.Writer {
		start := flags.String("start", firstDay, "the first `date`, in UTC")
		minutes := flags.Int("step-minutes", usualMinutes, "the length of a row: 5, 15, 30 or 60")
		return func(w io.Writer, rows int, seed uint64) error {
			from, err := series.ParseDate(*start, time.UTC)
			if err != nil {
				return cli.WrongCall("--start: %v", err)
			}
			if *minutes < 5 || 60%*minutes != 0 {
				return cli.WrongCall("--step-minutes must be 5, 15, 30 or 60")
			}
			return write(w, from, time.Duration(*minutes)*time.Minute, rows, seed)
		}
	}
}

func bump(hour, centre, width float64) float64 {
	return math.Exp(-(hour - centre) * (hour - centre) / (2 * width * width))
}

// winterOf runs from 1 in January to -1 in July.
func winterOf(at time.Time) float64 { return math.Cos(2 * math.Pi * float64(at.YearDay()-10) / 365) }

func isWeekend(at time.Time) bool {
	return at.Weekday() == time.Saturday || at.Weekday() == time.Sunday
}

// drift is a random level that forgets its past over so many hours. Its standard deviation is 1.
type drift struct{ hours, level float64 }

func (d *drift) next(random *rand.Rand, step time.Duration) float64 {
	kept := math.Exp(-step.Hours() / d.hours)
	d.level = kept*d.level + math.Sqrt(1-kept*kept)*random.NormFloat64()
	return d.level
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
