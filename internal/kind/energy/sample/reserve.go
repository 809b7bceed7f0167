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

var reserveSample = train.Generator{
	Name: "reserve", Summary: "Electricity prices, and a reserve's price in blocks of 4 hours", DefaultRows: 120 * 24,
	Flags: timedSample("2021-01-01", writeReserve),
}

// writeReserve makes prices whose daily spread wanders, and a reserve that is dearest at night, when few plants run.
func writeReserve(w io.Writer, at time.Time, step time.Duration, rows int, seed uint64) error {
	const block = 4 * time.Hour
	random := rand.New(rand.NewPCG(seed, 0))
	spread := drift{hours: 200}
	level := drift{hours: 30}
	scarcity := drift{hours: 150}
	paid := 0.0
	_, err := fmt.Fprintln(w, "time,price,fcr")
	for row := 0; row < rows && err == nil; row, at = row+1, at.Add(step) {
		hour := series.SinceMidnight(at).Hours()
		shape := 30*bump(hour, 8, 1.7) + 50*bump(hour, 19, 2) - 25*bump(hour, 13.5, 2.2) - 15*bump(hour, 3, 2)
		price := 80 + 15*level.next(random, step) + shape*math.Exp(0.5*spread.next(random, step)) + 4*random.NormFloat64()
		if row == 0 || series.SinceMidnight(at)%block == 0 {
			paid = (11 + 7*bump(hour, 1, 4)) * math.Exp(0.5*scarcity.next(random, block)+0.15*random.NormFloat64())
		}
		_, err = fmt.Fprintf(w, "%s,%.2f,%.2f\n", at.Format(time.RFC3339), price, paid)
	}
	return err
}
