package table

import (
	"fmt"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
)

// gaps summarises the periods without values between a series' first and last value.
type gaps struct {
	count                          int
	seconds, longest, longestStart int64
}

func findGaps(slots []series.Point) gaps {
	var g gaps
	reached := int64(noTime)
	for _, p := range slots {
		if isGap(p) {
			continue
		}
		length := p.Start - reached
		if reached != noTime && length > 0 {
			g.count++
			g.seconds += length
			if length > g.longest {
				g.longest = length
				g.longestStart = reached
			}
		}
		reached = p.End
	}
	return g
}

func (g gaps) describe(zone *time.Location) string {
	longest := fmt.Sprintf("%s from %s", describeLength(g.longest), describeMoment(g.longestStart, zone))
	if g.count == 1 {
		return "1 gap of " + longest
	}
	return fmt.Sprintf("%d gaps, %s in all; the longest is %s", g.count, describeLength(g.seconds), longest)
}
