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

var realTimeSample = train.Generator{
	Name: "realtime", Summary: "A real-time electricity price with spikes, and its day-ahead price", DefaultRows: 181 * 288,
	Flags: timedSampleEvery(5, "2024-09-01", writeRealTime),
}

// writeRealTime writes an hourly day-ahead price with two daily peaks. The real-time price wanders
// around it, and spikes for a few slots at a time, most often in the evening of a tight day.
func writeRealTime(w io.Writer, at time.Time, step time.Duration, rows int, seed uint64) error {
	const spikeHours = 0.3
	random := rand.New(rand.NewPCG(seed, 0))
	tightness := drift{hours: 60}
	slowMiss := drift{hours: 5}
	quickMiss := drift{hours: 0.3}
	var dayAhead, spike float64
	_, err := fmt.Fprintln(w, "time,rt,da")
	for row := 0; row < rows && err == nil; row++ {
		hour := series.SinceMidnight(at).Hours()
		peak := 0.5*bump(hour, 7.5, 1.5) + bump(hour, 18, 2)
		if at.Minute() == 0 {
			tightness.next(random, time.Hour)
			dayAhead = math.Exp(0.2*tightness.level) * (28 + 30*peak - 9*bump(hour, 12.5, 2))
		}
		miss := slowMiss.next(random, step)
		spikesPerHour := (0.012 + 0.1*peak) * math.Exp(0.5*tightness.level+0.6*miss)
		switch {
		case spike > 0 && random.Float64() > math.Exp(-step.Hours()/spikeHours):
			spike = 0
		case spike == 0 && random.Float64() < spikesPerHour*step.Hours():
			spike = 130 * math.Exp(random.NormFloat64())
		}
		price := dayAhead + 6*miss + 7*quickMiss.next(random, step) + spike*math.Exp(0.3*random.NormFloat64())
		_, err = fmt.Fprintf(w, "%s,%.2f,%.2f\n", at.Format(time.RFC3339), price, dayAhead)
		at = at.Add(step)
	}
	return err
}
