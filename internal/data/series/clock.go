package series

import "time"

// Midnight returns the start of the day that lies days after t's, in t's zone.
func Midnight(t time.Time, days int) time.Time { return WallClock(t, days, 0) }

// WallClock returns the first moment at which the clock reads sinceMidnight or
// later, on the day that lies days after t's.
func WallClock(t time.Time, days int, sinceMidnight time.Duration) time.Time {
	const day, widestOffset = 24 * 3600, 15 * 3600
	_, offset := t.Zone()
	local := t.Unix() + int64(offset)
	midnight := local - (local%day+day)%day
	wanted := time.Unix(midnight+int64(days)*day, int64(sinceMidnight)).Unix()
	// time.Date may pick either side of a clock change, so walk the zone's periods.
	period := time.Unix(wanted-widestOffset, 0).In(t.Location())
	for {
		_, offset := period.Zone()
		_, end := period.ZoneBounds()
		moment := max(wanted-int64(offset), period.Unix())
		if end.IsZero() || moment < end.Unix() || !end.After(period) {
			return time.Unix(moment, 0).In(t.Location())
		}
		period = end
	}
}

// SinceMidnight returns what the wall clock reads at t.
func SinceMidnight(t time.Time) time.Duration {
	hour, minute, second := t.Clock()
	return time.Duration(hour*3600+minute*60+second) * time.Second
}

// SlotStart returns the start of the slot that holds t, where slots of length
// step divide each hour of t's zone.
func SlotStart(t time.Time, step time.Duration) time.Time {
	return t.Truncate(time.Second).Add(-(SinceMidnight(t) % step))
}
