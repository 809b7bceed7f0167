package projector

import "math"

// A run is Links[from:to], which all have the same bounds. A battery's day is mostly one run, so it is checked once.
type run struct {
	from, to int
	// steady is the first link from which the whole band can be reached, or to.
	steady int
}

func (c *Chain) findRuns() {
	c.runs = c.runs[:0]
	for from := 0; from < len(c.Links); {
		to := from + runLength(c.Links[from:])
		c.runs = append(c.runs, run{from, to, to})
		from = to
	}
}

// runLength counts the links that have the first one's bounds. It compares bits, which is quicker than numbers.
func runLength(links []Link) int {
	first := links[0]
	for t := range links {
		l := &links[t]
		differs := bitDifference(l.MinChange, first.MinChange) | bitDifference(l.MaxChange, first.MaxChange) |
			bitDifference(l.MinLevel, first.MinLevel) | bitDifference(l.MaxLevel, first.MaxLevel) |
			bitDifference(l.Retention, first.Retention)
		if differs != 0 {
			return t
		}
	}
	return len(links)
}

func bitDifference(a, b float64) uint64 { return math.Float64bits(a) ^ math.Float64bits(b) }

// findGroups divides the links into groups whose projected changes are equal, so that each is solved as one link.
// Equal links that want the same change share it evenly, if the level is within their bounds when they begin.
func (c *Chain) findGroups() {
	c.groups = c.groups[:0]
	for _, run := range c.runs {
		link := &c.Links[run.from]
		low, high := c.Start, c.Start
		if run.from > 0 {
			before := &c.solver.Steps[run.from-1]
			low, high = before.MinLevel, before.MaxLevel
		}
		beginsWithin := low >= link.MinLevel && high <= link.MaxLevel
		keepsLevel := link.retention() == 1
		c.groups = append(c.groups, run.from)
		for t := run.from + 1; t < run.to; t++ {
			joins := c.point[t] == c.point[t-1] && keepsLevel && (beginsWithin || t > run.from+1)
			if !joins {
				c.groups = append(c.groups, t)
			}
		}
	}
	c.groups = append(c.groups, len(c.Links))
}
