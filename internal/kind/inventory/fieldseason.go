package inventory

import "math"

// FieldSeason is the yearly wave that a number in the context follows, as the temperature does.
// An item's latest sales already show the effect of the values that the number had then. A request does not hold
// those, so the number is measured from the wave's latest periods, and the rule does not count a cold month twice.
type FieldSeason struct {
	// Feature is the number's place among the context's features.
	Feature int `json:"feature"`
	// The feature is usually Cos·cos(a) + Sin·sin(a) above its mean, where a is the YearAngle.
	Cos float32 `json:"cos"`
	Sin float32 `json:"sin"`
}

// YearAngle returns a period's place in the year, in radians.
func (c Calendar) YearAngle(period int) float64 {
	return 2 * math.Pi * float64(period) / c.PerYear()
}

// mean returns the wave's mean over the periods from first up to end.
func (s FieldSeason) mean(calendar Calendar, first, end int) float32 {
	total := 0.0
	for period := first; period < end; period++ {
		sin, cos := math.Sincos(calendar.YearAngle(period))
		total += float64(s.Cos)*cos + float64(s.Sin)*sin
	}
	return float32(total / float64(end-first))
}
