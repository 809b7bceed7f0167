// Package series holds time series, and reads them as they were known at a moment.
package series

import (
	"slices"
	"sort"
)

// Point is a value that holds from Start up to End, both in Unix seconds.
type Point struct {
	Start, End int64
	Value      float64
}

// Series is a step function of time, with gaps. Its points may differ in length, so the step can
// change within one history. The zero value is empty.
type Series struct {
	points []Point
	// packed takes the place of points, if it is set.
	packed  *packedPoints
	version version
}

// version changes whenever a series does, except by gaining points at its end or losing them at its start.
type version struct {
	// identity tells series apart, also when one is assigned to another.
	identity *byte
	edits    int
}

// New returns a series that takes over points, which must be oldest first and not overlap.
func New(points []Point) *Series {
	return &Series{points: points, version: version{identity: new(byte)}}
}

// Points returns the points oldest first. The caller must not change them.
func (s *Series) Points() []Point {
	if s.packed != nil {
		return s.packed.all()
	}
	return s.points
}

// Len returns the number of points.
func (s *Series) Len() int {
	if s.packed != nil {
		return s.packed.count
	}
	return len(s.points)
}

// Last returns the newest point, if there is one.
func (s *Series) Last() (Point, bool) {
	if s.packed != nil {
		return s.packed.last, s.packed.count > 0
	}
	if len(s.points) == 0 {
		return Point{}, false
	}
	return s.points[len(s.points)-1], true
}

// Set replaces the points by a copy of these, which must be oldest first and not overlap.
func (s *Series) Set(points []Point) {
	if s.packed != nil {
		s.packed.set(points)
		return
	}
	*s = *New(slices.Clone(points)) // a copy has no room to spare
}

// Put stores points. Each replaces whatever the series held during its span.
func (s *Series) Put(points ...Point) {
	if s.packed != nil {
		s.packed.put(points)
		return
	}
	for _, p := range points {
		if p.End > p.Start {
			s.put(p)
		}
	}
}

func (s *Series) put(p Point) {
	n := len(s.points)
	if s.version.identity == nil {
		s.version.identity = new(byte)
	}
	if n == 0 {
		s.version.edits++ // the point may lie among those that were dropped
	}
	if n == 0 || s.points[n-1].End <= p.Start {
		s.points = append(s.points, p)
		return
	}
	s.version.edits++
	first := firstEndingAfter(s.points, p.Start)
	past := firstStartingFrom(s.points, p.End)
	pieces := make([]Point, 0, 3)
	if first < past && s.points[first].Start < p.Start {
		pieces = append(pieces, Point{s.points[first].Start, p.Start, s.points[first].Value})
	}
	pieces = append(pieces, p)
	if first < past && s.points[past-1].End > p.End {
		pieces = append(pieces, Point{p.End, s.points[past-1].End, s.points[past-1].Value})
	}
	s.points = slices.Replace(s.points, first, past, pieces...)
}

// DropBefore forgets the points that ended at or before t.
func (s *Series) DropBefore(t int64) {
	if s.packed != nil {
		s.packed.dropBefore(t)
		return
	}
	s.points = slices.Delete(s.points, 0, firstEndingAfter(s.points, t))
}

// Between returns the points that overlap the span from from up to to.
func (s *Series) Between(from, to int64) []Point {
	if s.packed != nil {
		return s.packed.between(nil, from, to)
	}
	return between(s.points, from, to)
}

// Mean returns the time-weighted mean from from up to to. Where no point overlaps that, it is NaN and not known.
func (s *Series) Mean(from, to int64) (mean float64, known bool) {
	var cell [1]float64
	missing := Resample(cell[:], s.Between(from, to), []int64{from, to})
	return cell[0], missing == 0
}

func between(points []Point, from, to int64) []Point {
	points = points[firstEndingAfter(points, from):]
	return points[:firstStartingFrom(points, to)]
}

func firstEndingAfter(points []Point, t int64) int {
	if len(points) == 0 || points[0].End > t {
		return 0
	}
	last := points[len(points)-1]
	if last.End <= t {
		return len(points)
	}
	// Most points are as long as the last, so guess the index first. That is several times faster than a
	// search.
	i := len(points) - 1 - int((last.End-1-t)/max(last.End-last.Start, 1))
	if i > 0 && i < len(points) && points[i].End > t && points[i-1].End <= t {
		return i
	}
	return sort.Search(len(points), func(i int) bool { return points[i].End > t })
}

func firstStartingFrom(points []Point, t int64) int {
	i := firstEndingAfter(points, t)
	if i < len(points) && points[i].Start < t {
		return i + 1
	}
	return i
}
