// Package sample makes up prices, homes and sites to try edgerule on.
package sample

import (
	"io"
	"math"
	"math/rand/v2"
	"time"

	"github.com/spf13/pflag"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/support/cli"
	"github.com/edgerule/edgerule/internal/train"
)

// Generators returns the data sets of `edgerule sample`.
func Generators() []train.Generator {
	return []train.Generator{marketSample, homeSample, realTimeSample, siteSample, carSample, reserveSample}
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
