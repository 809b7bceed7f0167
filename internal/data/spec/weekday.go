package spec

import (
	"strings"
	"time"
)

// Weekday returns the number of the day that a name such as "mon" or "Monday" stands for, from 0 for Sunday, or -1.
func Weekday(name string) int {
	for day := range 7 {
		full := time.Weekday(day).String()
		if strings.EqualFold(name, full) || strings.EqualFold(name, full[:3]) {
			return day
		}
	}
	return -1
}
