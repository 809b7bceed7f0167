package home

import (
	"math"
	"slices"

	"github.com/edgerule/edgerule/projector"
)

// cellsPerCapacity is how finely a levelCost divides the battery. Twice as many did not lower any bill that was tried.
const cellsPerCapacity = 48

// A segment is a stretch of a piecewise linear function.
type segment struct{ width, slope float64 }

// levelCost is a convex, piecewise linear cost of the charge level, less a constant. Its cells follow each other from low on.
type levelCost struct {
	low   float64
	cells []segment
}

// reset makes c the cost that link puts on its level. The cells inside the band are
// the same for every band, so that a band that is never reached changes nothing.
func (c *levelCost) reset(link *projector.Link) {
	const narrowest = 1e-6
	c.low = link.MinLevel
	c.cells = c.cells[:0]
	high := max(link.MaxLevel, c.low+narrowest)
	for level, i := c.low, math.Floor((c.low+narrowest)*cellsPerCapacity)+1; level < high; i++ {
		top := i / cellsPerCapacity
		if top > high-narrowest {
			top = high
		}
		c.cells = append(c.cells, segment{top - level, link.LevelSlope + link.LevelCurvature*(level+top)/2})
		level = top
	}
}

// appendBestTotal appends the segments of min over d of stage(d) + c(level + d), as a function
// of the level. Both are convex, so that is their segments in the order of their slopes.
func (c *levelCost) appendBestTotal(total, stage []segment) []segment {
	cells := c.cells
	for _, step := range slices.Backward(stage) {
		lower := 0
		for lower < len(cells) && cells[lower].slope <= -step.slope {
			lower++
		}
		total = append(total, cells[:lower]...)
		total = append(total, segment{step.width, -step.slope})
		cells = cells[lower:]
	}
	return append(total, cells...)
}

// add adds weight·f(retention·level) to c, where f has those segments from origin on.
// Outside them no move keeps the bounds, and f rises by penalty.
func (c *levelCost) add(segments []segment, origin, retention, weight, penalty float64) {
	at := retention * c.low
	// f has that slope from at up to end.
	slope := -penalty
	end := origin
	for i := range c.cells {
		cell := &c.cells[i]
		top := at + retention*cell.width
		rise := 0.0
		for end < top {
			if end > at {
				rise += (end - at) * slope
				at = end
			}
			if len(segments) == 0 {
				slope = penalty
				end = math.Inf(1)
				break
			}
			slope = segments[0].slope
			end += segments[0].width
			segments = segments[1:]
		}
		rise += (top - at) * slope
		at = top
		cell.slope += weight * rise / cell.width
	}
}

// appendEnvelope appends the convex envelope of a slot's cost, whose pieces begin at the
// change from, for so many repeats of that slot. A curved piece becomes several straight ones.
func appendEnvelope(envelope []segment, pieces []projector.Piece, from, repeats float64) []segment {
	const partsOfACurve = 8
	for _, piece := range pieces {
		parts := 1
		if piece.Curvature > 0 {
			parts = partsOfACurve
		}
		width := (piece.UpTo - from) / float64(parts)
		if width <= 0 {
			continue
		}
		for range parts {
			next := segment{repeats * width, piece.Slope + piece.Curvature*(from+width/2)}
			for len(envelope) > 0 && envelope[len(envelope)-1].slope > next.slope {
				previous := envelope[len(envelope)-1]
				envelope = envelope[:len(envelope)-1]
				both := previous.width + next.width
				next = segment{both, (previous.slope*previous.width + next.slope*next.width) / both}
			}
			envelope = append(envelope, next)
			from += width
		}
	}
	return envelope
}
