package table

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/support/phrase"
	"github.com/edgerule/edgerule/internal/support/safetext"
)

// gaps sums up the time without values between a series' first and last.
type gaps struct {
	count                          int
	seconds, longest, longestStart int64
}

func findGaps(slots []series.Point) gaps {
	var g gaps
	reached := int64(noTime)
	for _, p := range slots {
		if isHole(p) {
			continue
		}
		length := p.Start - reached
		if reached != noTime && length > 0 {
			g.count++
			g.seconds += length
			if length > g.longest {
				g.longest, g.longestStart = length, reached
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

func describeMoment(moment int64, zone *time.Location) string {
	return time.Unix(moment, 0).In(zone).Format("2006-01-02 15:04 MST")
}

func describeLength(seconds int64) string {
	switch {
	case seconds%daySeconds == 0 || seconds > 4*daySeconds:
		return phrase.Count(int((seconds+daySeconds/2)/daySeconds), "day", "days")
	case seconds%3600 == 0 || seconds > 4*3600:
		return fmt.Sprintf("%d h", (seconds+1800)/3600)
	case seconds >= 60:
		return fmt.Sprintf("%d min", (seconds+30)/60)
	}
	return fmt.Sprintf("%d s", seconds)
}

var plainWord = regexp.MustCompile(`^[\w=./:@+-]+$`)

// ShellWord quotes a suggested argument so that it can be pasted.
func ShellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(safetext.Line(text), "'", `'\''`) + "'"
}
