package sample

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/sessions"
	"github.com/edgerule/edgerule/internal/train"
)

var carSample = train.Generator{
	Name: "site-car", Summary: "A charger's list of sessions for the sample site, one a row", DefaultRows: 250,
	Flags: timedSample(siteFirstDay, writeCar),
}

// Car makes up a commuter's stays at the charger at home.
type Car struct {
	// day is the midnight before the next stay's earliest evening.
	day    time.Time
	step   time.Duration
	random *rand.Rand
}

// NewCar returns a car that first comes home on start's day or later. It arrives and leaves at multiples of step.
func NewCar(start time.Time, step time.Duration, seed uint64) *Car {
	return &Car{day: series.Midnight(start, 0), step: step, random: rand.New(rand.NewPCG(seed, 3))}
}

// Next returns the next stay. It lasts a night, and at a weekend well into the day. 7.4 kW is enough for its energy.
func (c *Car) Next() sessions.Session {
	const pluggedShare = 0.7
	days := 1.0
	for c.random.Float64() > pluggedShare {
		c.day = series.Midnight(c.day, 1)
		days++
	}
	between := func(earliest, latest float64) time.Time {
		hours := earliest + (latest-earliest)*c.random.Float64()
		return series.WallClock(c.day, 0, time.Duration(hours*float64(time.Hour)).Round(c.step))
	}
	s := sessions.Session{PlugIn: between(17, 21)}
	c.day = series.Midnight(c.day, 1)
	s.Leave = between(6.5, 8)
	if isWeekend(c.day) {
		s.Leave = between(10, 16)
	}
	s.EnergyKWh = min(9*days*math.Exp(0.35*c.random.NormFloat64()), 50)
	return s
}

func writeCar(w io.Writer, at time.Time, step time.Duration, rows int, seed uint64) error {
	car := NewCar(at, step, seed)
	_, err := fmt.Fprintln(w, "plug_in,leave,energy_kwh")
	for i := 0; i < rows && err == nil; i++ {
		s := car.Next()
		_, err = fmt.Fprintf(w, "%s,%s,%.2f\n", s.PlugIn.Format(time.RFC3339), s.Leave.Format(time.RFC3339), s.EnergyKWh)
	}
	return err
}
