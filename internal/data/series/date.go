package series

import (
	"fmt"
	"strings"
	"time"
)

// dateLayouts leaves out 01/02/2024, which is ambiguous.
var dateLayouts = []string{"2006-1-2", "2006/1/2", "2.1.2006", "20060102", "2 Jan 2006", "2 January 2006", "Jan 2, 2006"}

// ParseDate reads a date as typed for a flag, with or without a time of day.
// Unless it has an offset, it is in zone; a day alone means its start.
func ParseDate(text string, zone *time.Location) (time.Time, error) {
	text = strings.TrimSpace(text)
	for _, date := range dateLayouts {
		for _, clock := range []string{"", "T15:04", " 15:04", "T15:04:05", " 15:04:05"} {
			wall, err := time.Parse(date+clock, text)
			if err == nil {
				noon := time.Date(wall.Year(), wall.Month(), wall.Day(), 12, 0, 0, 0, zone)
				return WallClock(noon, 0, SinceMidnight(wall)), nil
			}
			moment, err := time.Parse(date+clock+"Z07:00", text)
			if err == nil && clock != "" {
				return moment.In(zone), nil
			}
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a date; write it year first, as in 2024-03-31 or 2024-03-31T13:00", text)
}
