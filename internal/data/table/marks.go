package table

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/spec"
)

// hasIntervals reports whether the rows give both their start and their end.
func (t *timeColumns) hasIntervals() bool {
	if t.end != none {
		return true
	}
	if t.clock != none {
		clocks, ok := parseClockCell(t.sheet.cell(t.clock, 0))
		return ok && clocks.hasEnd
	}
	written, ok := t.sheet.spanAt(t.start, 0)
	return ok && written.hasEnd
}

// inferMarks detects times that mark the ends of their intervals without a header that says so. Whole
// days of such times run from one step after midnight to midnight.
func (r *timeReader) inferMarks() error {
	namesStart := hasWord(r.sheet.headers[r.start], startWords) || r.clock != none && hasWord(r.sheet.headers[r.clock], startWords)
	if r.marksEnd || r.onChange || r.numbering != nil || namesStart || r.hasIntervals() {
		return nil
	}
	first, second, hasOffset := r.edgeTimes(0, 1)
	last, beforeLast, _ := r.edgeTimes(r.sheet.len()-1, -1)
	if first > last {
		first, second, last, beforeLast = last, beforeLast, first, second
	}
	step := second - first
	coversWholeDays := step > 0 && 3600%step == 0 && last-beforeLast == step && first%daySeconds == step && last%daySeconds == 0
	// Start times can look the same: in a feed of the coming days, or in UTC days written in CET.
	const week = 7 * daySeconds
	const advice = `set data.time_marks (--time-marks) to "end" if each is its interval's end, or to "start"`
	switch {
	case r.writesHour24():
		r.marksEnd = true
	case !coversWholeDays:
	case step < 3600 && (!hasOffset || last-first > week):
		r.marksEnd = true
		r.note(`times that run from %s past midnight to midnight are read as the ends of their intervals; data.time_marks (--time-marks) overrides this`, describeLength(step))
	case hasOffset:
		r.note("times that run from %s past midnight to midnight are read as starts; %s", describeLength(step), advice)
	default:
		return fmt.Errorf("%s: the times run from 01:00 to midnight; %s", r.sheet.name, advice)
	}
	return nil
}

// edgeTimes returns the first two different local times, searching from row in direction 1 or -1.
func (r *timeReader) edgeTimes(row, direction int) (outer, inner int64, hasOffset bool) {
	outer = noTime
	for ; row >= 0 && row < r.sheet.len(); row += direction {
		var written span
		if r.parse(row, &written) != nil {
			continue
		}
		inner, _ = written.start.wall(r.order)
		hasOffset = written.start.hasOffset
		if outer == noTime {
			outer = inner
		}
		if inner != outer {
			break
		}
	}
	return outer, inner, hasOffset
}

// writesHour24 reports whether the first day ends at 24:00 and has no 00:00.
func (r *timeReader) writesHour24() bool {
	found := false
	for row := range min(r.sheet.len(), maxDaySlots) {
		var written span
		if r.parse(row, &written) != nil {
			continue
		}
		if written.start.seconds == 0 {
			return false
		}
		found = found || written.start.seconds == daySeconds
	}
	return found
}

// moveToStarts turns points whose Start holds the end of their interval into proper slots.
func (q *query) moveToStarts(points []series.Point) {
	edges := make([]int64, len(points))
	for i, p := range points {
		edges[i] = -p.Start
	}
	slices.Sort(edges)
	edges = slices.Compact(edges)
	// Negating the times turns ends into starts, so that SetEnds can infer the step.
	mirrored := make([]series.Point, len(edges))
	zone := q.zone()
	daily := len(edges) > 1
	for i, edge := range edges {
		mirrored[i] = series.Point{Start: edge, End: edge}
		daily = daily && series.Midnight(time.Unix(-edge, 0).In(zone), 0).Unix() == -edge
	}
	series.SetEnds(mirrored, q.defaultStep(), time.UTC)
	for i, p := range points {
		at, _ := slices.BinarySearch(edges, -p.Start)
		points[i].Start = -mirrored[at].End
		if daily {
			points[i].Start = series.Midnight(time.Unix(p.End, 0).In(zone), -1).Unix()
		}
	}
}

// moveHourlyMeans turns the hourly means in Home Assistant's history into slots, and returns how many
// it found. Home Assistant replaces readings older than a few days with such means. They are
// consecutive, and dated exactly at the end of their hour. points has one entry for each of the part's
// rows.
func (p *part) moveHourlyMeans(points []series.Point) int {
	onTheHour := func(i int) bool {
		if i < 0 || i >= len(points) || points[i].End%3600 != 0 {
			return false
		}
		_, fraction, _ := strings.Cut(p.sheet.cell(p.times.start, int(p.rows[i])), ":00.")
		fraction = strings.TrimLeft(fraction, "0")
		return fraction == "" || !isDigit(fraction[0])
	}
	moved := 0
	for i := range points {
		if onTheHour(i) && (onTheHour(i-1) || onTheHour(i+1)) {
			points[i].Start = points[i].End - 3600
			moved++
		}
	}
	return moved
}

// applyMarks moves the points of a part's rows to their starts, where the rows give their ends.
func (q *query) applyMarks(p *part, points []series.Point) error {
	saysEnd := q.times.marks == spec.MarksEnd
	hasSlots := q.Readings == spec.ReadingsMean || q.Readings == spec.ReadingsEnergy
	switch {
	case q.Readings == spec.ReadingsCounter || p.times.hasIntervals():
		// A counter's total belongs to the moment given, so there is nothing to move.
	case p.times.onChange && q.times.marks != spec.MarksStart && (!saysEnd || !hasSlots):
		if p.moveHourlyMeans(points) == 0 && saysEnd {
			return q.errNoIntervals(p.sheet)
		}
	case !p.times.marksEnd:
	case q.Readings != spec.ReadingsInstant:
		q.moveToStarts(points)
	case saysEnd:
		return q.errNoIntervals(p.sheet)
	}
	return nil
}

func (q *query) errNoIntervals(s *sheet) error {
	return fmt.Errorf(`%s: time_marks (--time-marks) is "end", but the rows of %q are readings of a moment, and end no interval; `+
		`leave it out, or set readings (--readings) to "mean" if each is its interval's mean`, s.name, q.column)
}
