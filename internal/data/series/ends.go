package series

import (
	"math"
	"time"
)

const (
	hourSeconds = 3600
	// localDay stands for the distance from one midnight to the next, whatever the clocks do.
	localDay = math.MaxInt64
)

// SetEnds sets the end of each point whose End is not after its Start. The points must be oldest
// first, with distinct starts.
//
// A point lasts as long as the step between its neighbours, so missing rows leave a gap. A new
// distance that keeps repeating is a change of step. Points at midnight in zone are local days. A
// single point lasts for fallback, and so do two or three that are hours apart.
func SetEnds(points []Point, fallback time.Duration, zone *time.Location) {
	if len(points) == 0 {
		return
	}
	days := daysEach(points, fallback, zone)
	if days > 0 {
		for i := range points {
			setEnd(points, i, Midnight(time.Unix(points[i].Start, 0).In(zone), days).Unix())
		}
		return
	}
	grid := spacing{points, zone}
	shortest := grid.shortest()
	step := grid.firstStep(shortest, int64(fallback/time.Second))
	last := len(points) - 1
	for i := 0; i < last; {
		distance, past := grid.run(i)
		if grid.isStep(distance, shortest, i, past) {
			step = distance
		}
		for ; i < past; i++ {
			setEnd(points, i, grid.after(i, step))
		}
	}
	if last > 0 && step != localDay && step%grid.distance(last-1) == 0 {
		step = grid.distance(last - 1) // a shorter step that has only just begun
	}
	setEnd(points, last, grid.after(last, step))
}

func setEnd(points []Point, i int, end int64) {
	if points[i].End > points[i].Start {
		return
	}
	if i+1 < len(points) {
		end = min(end, points[i+1].Start)
	}
	points[i].End = end
}

// daysEach returns 1 for daily points, 7 for weekly ones, and otherwise 0.
func daysEach(points []Point, fallback time.Duration, zone *time.Location) int {
	if len(points) == 1 && fallback < 24*time.Hour {
		return 0
	}
	weekly := len(points) > 2
	weekday := time.Unix(points[0].Start, 0).In(zone).Weekday()
	for _, p := range points {
		start := time.Unix(p.Start, 0).In(zone)
		if Midnight(start, 0).Unix() != p.Start {
			return 0
		}
		weekly = weekly && start.Weekday() == weekday
	}
	if weekly {
		return 7
	}
	return 1
}

// spacing reads steps from the distances between starts.
type spacing struct {
	points []Point
	zone   *time.Location
}

func (s spacing) distance(i int) int64 {
	seconds := s.points[i+1].Start - s.points[i].Start
	if seconds >= 23*hourSeconds && seconds <= 25*hourSeconds {
		start := time.Unix(s.points[i].Start, 0).In(s.zone)
		if Midnight(start, 0).Equal(start) && Midnight(start, 1).Unix() == s.points[i+1].Start {
			return localDay
		}
	}
	return max(seconds, 1)
}

func (s spacing) after(i int, step int64) int64 {
	if step == localDay {
		return Midnight(time.Unix(s.points[i].Start, 0).In(s.zone), 1).Unix()
	}
	return s.points[i].Start + step
}

func (s spacing) shortest() int64 {
	shortest := int64(localDay)
	for i := range len(s.points) - 1 {
		shortest = min(shortest, s.distance(i))
	}
	return shortest
}

// run returns the distance from point i to the next, and the first point at which that distance
// changes.
func (s spacing) run(i int) (distance int64, past int) {
	distance = s.distance(i)
	past = i + 1
	for past < len(s.points)-1 && s.distance(past) == distance {
		past++
	}
	return distance, past
}

// isStep reports whether a run of equal distances is the series' step, and not a few equally long
// gaps.
func (s spacing) isStep(distance, shortest int64, first, past int) bool {
	if hourSeconds%distance != 0 && distance != localDay {
		return distance == shortest && past-first >= 3
	}
	atEdge := first == 0 || past == len(s.points)-1
	return past-first >= 3 || past-first == 2 && (atEdge || distance == shortest)
}

func (s spacing) firstStep(shortest, fallback int64) int64 {
	for i := 0; i < len(s.points)-1; {
		distance, past := s.run(i)
		if s.isStep(distance, shortest, i, past) {
			return distance
		}
		i = past
	}
	if shortest > hourSeconds {
		return fallback
	}
	return shortest
}

// HoldUntilNext extends each point without an end to the start of the next. It is for sources that
// leave out repeated values. Such a source starts each day with a value, so no point extends past the
// end of its day, which is endsEarly before midnight. The points must be oldest first.
func HoldUntilNext(points []Point, zone *time.Location, endsEarly time.Duration) {
	for i, p := range points {
		day := time.Unix(p.Start, 0).In(zone).Add(endsEarly)
		setEnd(points, i, Midnight(day, 1).Add(-endsEarly).Unix())
	}
}
