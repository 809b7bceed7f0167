package plausible

import (
	"math"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
)

const (
	// Two days have a border between them if their levels are borderFactor apart, and one seems to be in another unit.
	borderFactor = 20
	// A plan takes the other day at trustedFactor times today's level, or that much below it. It then
	// meets a real crisis with full stores, and loses little if the unit was wrong.
	trustedFactor = 2
	// Forecasts read so many days back.
	borderDays = 28
)

// Scale is a factor for the prices from one Unix time up to another.
type Scale struct {
	From   int64   `json:"from"`
	To     int64   `json:"to"`
	Factor float64 `json:"factor"`
}

// Borders returns the days that lie across a border from today, with the factors that a plan is to apply.
// Taken as they are, they would make it buy or sell at any of today's prices. Today's own stay as they are.
func Borders(view series.View, name string) (scales []Scale) {
	today := series.Midnight(view.Moment(), 0)
	start := today.Unix()
	todays := view.Points(name, start, series.Midnight(today, 1).Unix())
	if len(todays) < minValues {
		return nil
	}
	todaysMean := meanSize(todays)
	for ahead := -borderDays; ahead <= 1; ahead++ {
		// Whole days are near enough for a first look, which nearly all days fail.
		const day, slack = 24 * 3600, 4
		ratio := meanSize(view.Points(name, start+int64(ahead)*day+3600, start+int64(ahead+1)*day-3600)) / todaysMean
		if !(max(ratio, 1/ratio) >= borderFactor/slack) {
			continue
		}
		midnight := series.Midnight(today, ahead)
		factor := borderScale(view, name, today, midnight)
		if factor != 1 {
			scales = append(scales, Scale{From: midnight.Unix(), To: series.Midnight(midnight, 1).Unix(), Factor: factor})
		}
	}
	return scales
}

// borderScale returns the factor for the day that starts at midnight.
func borderScale(view series.View, name string, today, midnight time.Time) float64 {
	between := func(from, to int64) []series.Point { return view.Points(name, from, to) }
	present := measureDay(between, today)
	other := measureDay(between, midnight)
	level := present.median
	if !present.odd {
		level = max(level, present.usual) // a windy day's is near 0
	}
	ratio := other.median / level
	suspect := other.odd || present.odd && midnight.After(today)
	if !suspect || !(ratio > 0) || max(ratio, 1/ratio) < borderFactor {
		return 1
	}
	return min(max(ratio, 1.0/trustedFactor), trustedFactor) / ratio
}

func meanSize(points []series.Point) float64 {
	sum := 0.0
	for _, p := range points {
		sum += math.Abs(p.Value)
	}
	return sum / float64(len(points))
}
