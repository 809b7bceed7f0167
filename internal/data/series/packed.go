package series

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
)

// packedPoints holds points without loss, in about a fifth of their memory. Each is three varints: the gap
// before it, its length less the last one's, and its value with the bytes reversed, which makes a round one short.
type packedPoints struct {
	bytes []byte
	count int
	last  Point
}

// usualPoints is how many points are unpacked without an allocation.
const usualPoints = 256

// Pack makes the series keep its points packed from now on. Every use then takes time in proportion to all
// of them, and Points and Between return copies. That suits thousands of short series.
func (s *Series) Pack() {
	if s.packed == nil {
		s.packed = &packedPoints{}
		s.packed.set(s.points)
		s.points = nil
	}
}

// Pack packs every series of the history, also those that it gains later.
func (h *History) Pack() {
	h.packs = true
	for _, t := range h.tracks {
		t.Pack()
	}
}

// set replaces the points.
func (p *packedPoints) set(points []Point) {
	*p = packedPoints{bytes: p.bytes[:0]}
	for _, point := range points {
		p.add(point)
	}
}

// add appends a point that follows the last.
func (p *packedPoints) add(point Point) {
	var room [3 * binary.MaxVarintLen64]byte
	entry := binary.AppendVarint(room[:0], point.Start-p.last.End)
	entry = binary.AppendVarint(entry, point.End-point.Start-(p.last.End-p.last.Start))
	entry = binary.AppendUvarint(entry, bits.ReverseBytes64(math.Float64bits(point.Value)))
	if len(p.bytes)+len(entry) > cap(p.bytes) {
		// Append would double the room.
		p.bytes = append(make([]byte, 0, len(p.bytes)*5/4+2*len(entry)), p.bytes...)
	}
	p.bytes = append(p.bytes, entry...)
	p.count++
	p.last = point
}

// between appends the points that overlap the span from from up to to.
func (p *packedPoints) between(points []Point, from, to int64) []Point {
	if p.count == 0 || p.last.End <= from {
		return points
	}
	if p.last.Start <= from && p.last.Start < to {
		return append(points, p.last)
	}
	var end, length int64
	for rest := p.bytes; len(rest) > 0; {
		gap, n := binary.Varint(rest)
		change, m := binary.Varint(rest[n:])
		value, k := binary.Uvarint(rest[n+m:])
		rest = rest[n+m+k:]
		start := end + gap
		length += change
		end = start + length
		if start >= to {
			break
		}
		if end > from {
			points = append(points, Point{start, end, math.Float64frombits(bits.ReverseBytes64(value))})
		}
	}
	return points
}

func (p *packedPoints) all() []Point {
	return p.between(make([]Point, 0, p.count), math.MinInt64, math.MaxInt64)
}

func (p *packedPoints) put(points []Point) {
	for k, point := range points {
		if p.count > 0 && point.Start < p.last.End {
			plain := Series{points: p.all()}
			plain.Put(points[k:]...)
			p.set(plain.points)
			return
		}
		if point.End > point.Start {
			p.add(point)
		}
	}
}

func (p *packedPoints) dropBefore(t int64) {
	var room [usualPoints]Point
	old := p.between(room[:0], math.MinInt64, t)
	if slices.ContainsFunc(old, func(point Point) bool { return point.End <= t }) {
		p.set(p.between(room[:0], t, math.MaxInt64))
	}
}

// readPacked is Read for a packed series.
func (v View) readPacked(dst []float64, t *track, edges []int64) (missing int) {
	var room [usualPoints]Point
	return Resample(dst, v.published(t, t.packed.between(room[:0], edges[0], edges[len(dst)])), edges)
}
