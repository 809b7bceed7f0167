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

const siteFirstDay = "2024-01-01"

var siteSample = train.Generator{
	Name: "site", Summary: "A home with a heat pump, solar power and hot water; site-car has its car", DefaultRows: 366 * 24,
	Flags: timedSample(siteFirstDay, writeSite),
}

// SiteRow is one slot of a made-up site. Powers are the slot's means, and prices are for each kWh.
type SiteRow struct {
	Start time.Time
	// LoadKW leaves out the car and the tank's heater. HotWaterKW is the heat that is drawn from the tank.
	LoadKW, SolarKW, HotWaterKW float64
	ImportPrice, ExportPrice    float64
}

// Site makes up a household with a heat pump and 9 kW of solar panels. Its export price is negative on bright, windy days.
type Site struct {
	at                              time.Time
	step                            time.Duration
	random                          *rand.Rand
	presence, bustle, cold          drift
	clouds, wisps, fuel, wind, bath drift
	spot                            float64
}

// NewSite returns a site whose first row starts at start. Its days are those of start's zone.
func NewSite(start time.Time, step time.Duration, seed uint64) *Site {
	return &Site{
		at: start, step: step, random: rand.New(rand.NewPCG(seed, 2)), spot: math.NaN(),
		presence: drift{hours: 60}, bustle: drift{hours: 1.5}, cold: drift{hours: 90}, bath: drift{hours: 2},
		clouds: drift{hours: 30}, wisps: drift{hours: 1}, fuel: drift{hours: 2000}, wind: drift{hours: 25},
	}
}

// Next returns the next row.
func (s *Site) Next() SiteRow {
	const (
		gridFee, exportFee = 0.15, 0.02
		// maxHotWaterKW is within what a heating rod makes up for.
		maxHotWaterKW = 2.8
	)
	next := func(d *drift) float64 { return d.next(s.random, s.step) }
	hour := series.SinceMidnight(s.at).Hours()
	winter := winterOf(s.at)
	activity := 0.5*bump(hour, 7, 1.2) + 1.1*bump(hour, 19, 2)
	showers := 1.1*bump(hour, 7, 0.8) + 0.9*bump(hour, 20, 1.3)
	if isWeekend(s.at) {
		activity = 0.7*bump(hour, 11, 2.5) + 0.9*bump(hour, 19, 2.3)
		showers = 0.8*bump(hour, 9, 1.2) + 0.9*bump(hour, 20, 1.3)
	}
	presence := next(&s.presence)
	heating := max(0, 0.3+0.6*winter+0.2*next(&s.cold))
	clearSky := (6.6 - 2.6*winter) * max(0, bump(hour, 12, 3-0.7*winter)-0.05)
	cover := 1.3*next(&s.clouds) - 0.7 + 0.6*winter

	// The market clears each hour, whatever the row's length.
	level := math.Exp(0.2*next(&s.fuel)) * (0.085 + 0.05*bump(hour, 8, 1.5) + 0.09*bump(hour, 19, 1.8))
	wind := next(&s.wind)
	if s.at.Minute() == 0 || math.IsNaN(s.spot) {
		s.spot = level - 0.017*clearSky/(1+math.Exp(cover)) - 0.025*wind
	}
	row := SiteRow{
		Start:       s.at,
		LoadKW:      heating + (0.25+activity)*math.Exp(0.25*presence+0.35*next(&s.bustle)),
		SolarKW:     clearSky / (1 + math.Exp(cover+0.5*next(&s.wisps))),
		HotWaterKW:  min(showers*math.Exp(0.2*presence+0.5*next(&s.bath)), maxHotWaterKW),
		ImportPrice: s.spot + gridFee,
		ExportPrice: s.spot - exportFee,
	}
	s.at = s.at.Add(s.step)
	return row
}

func writeSite(w io.Writer, at time.Time, step time.Duration, rows int, seed uint64) error {
	site := NewSite(at, step, seed)
	_, err := fmt.Fprintln(w, "time,load_kw,pv_kw,hot_water_kw,import_price,export_price")
	for i := 0; i < rows && err == nil; i++ {
		r := site.Next()
		_, err = fmt.Fprintf(w, "%s,%.3f,%.3f,%.3f,%.5f,%.5f\n", r.Start.Format(time.RFC3339), r.LoadKW, r.SolarKW, r.HotWaterKW, r.ImportPrice, r.ExportPrice)
	}
	return err
}
