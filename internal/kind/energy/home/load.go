package home

import (
	"fmt"
	"math"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/plausible"
)

// NetLoad writes the net load of the slots between edges, with NaN where the view does not know all of it.
func (s *Site) NetLoad(dst []float64, view series.View, edges []int64) {
	var value [1]float64
	for t := range dst {
		dst[t] = s.Net(func(name string) float64 {
			if view.Read(value[:], name, edges[t:t+2]) > 0 {
				return s.MissingValue(name, view, edges[t])
			}
			return value[0]
		})
	}
}

// Net returns the net load, given each measured series' value in its own unit.
func (s *Site) Net(value func(name string) float64) (netW float64) {
	if s.Watts[LoadSeries] > 0 {
		netW = s.Watts[LoadSeries] * value(LoadSeries)
	}
	if s.Watts[SolarSeries] > 0 {
		netW -= s.Watts[SolarSeries] * value(SolarSeries)
	}
	return netW
}

// MissingValue returns the value to assume for a series without a reading at a time. That is NaN, except
// that solar power which was last near 0 counts as 0 for the night, since many inverters then sleep.
func (s *Site) MissingValue(name string, view series.View, at int64) float64 {
	const nightSeconds = 20 * 3600
	const duskShare = 0.02
	if name == SolarSeries {
		last := view.Points(name, at-nightSeconds, at)
		if len(last) > 0 && last[len(last)-1].Value*s.Watts[name] <= duskShare*s.RatingW() {
			return 0
		}
	}
	return math.NaN()
}

// RatingW returns the larger of the battery's two power limits or, without a battery, the largest of any asset.
func (s *Site) RatingW() float64 {
	ratingW := 1000 * max(s.Battery.ChargeKW, s.Battery.DischargeKW)
	if s.Battery.Absent {
		for _, a := range s.Assets {
			ratingW = max(ratingW, a.Info().MaxW)
		}
	}
	return ratingW
}

// CheckPower says why a value cannot be right for a series of power, or returns nil.
func (s *Site) CheckPower(name string, value float64) error {
	const (
		// No household reaches householdW, and few businesses have a load of so many times their battery's rating.
		householdW = 60_000
		ratings    = 20
		// A solar inverter on standby may draw this share of the rating.
		standbyShare = 0.1
		meterErrorW  = 100
	)
	largestW := max(householdW, ratings*s.RatingW())
	if !math.IsInf(s.ImportLimitW, 1) {
		largestW = max(largestW, 2*s.ImportLimitW)
	}
	watts := s.Watts[name]
	switch {
	case watts == 1e3 && math.Abs(value)*watts > largestW:
		return fmt.Errorf(`%s is %.6g kW beside a battery of %.6g kW, so it looks like W where kW was declared: write unit = "W", `+
			"or give grid.import_limit_kw if the site is that large", name, value, s.RatingW()/1000)
	case name == LoadSeries && s.Watts[SolarSeries] > 0 && value*watts < -meterErrorW:
		return fmt.Errorf("%s is %.6g, so it has the wrong sign: beside a solar series, the load is what the site consumes", name, value)
	case name != LoadSeries && value*watts < -standbyShare*min(s.RatingW(), householdW/ratings):
		return fmt.Errorf("%s is %.6g, so it has the wrong sign: solar power is positive", name, value)
	}
	return nil
}

// LargestValue returns the size past which a value of a series of power is a fault, given its usual size. Both are in the series' unit.
func (s *Site) LargestValue(name string, usual float64, limits battery.GridLimits) float64 {
	watts := s.Watts[name]
	return plausible.LargestPowerW(usual*watts, s.RatingW(), s.Within(limits).ImportLimitW) / watts
}
