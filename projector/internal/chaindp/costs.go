package chaindp

import (
	"math"
	"slices"
)

// Costs holds each link's continuous cost of change, split into convex
// branches where the marginal cost falls.
type Costs struct {
	functions
	hull  []corner
	sides []Piece // of the hull
}

// Reset removes all links.
func (c *Costs) Reset() {
	c.vertices = c.vertices[:0]
	c.branches = c.branches[:0]
	c.links = c.links[:0]
}

// A Piece has the marginal cost Slope + Curvature*change as far as UpTo.
type Piece struct{ UpTo, Slope, Curvature float64 }

// AddLink appends a link's cost on [from, end], with a multiplier on each unit of
// decrease. There is at least one piece, and the last extends for ever.
func AddLink[P ~struct{ UpTo, Slope, Curvature float64 }](c *Costs, pieces []P, from, end, multiplier float64) {
	if len(pieces) == 2 && multiplier == 0 && c.addKink(Piece(pieces[0]), Piece(pieces[1]), from, end) {
		return
	}
	n := len(c.vertices)
	firstBranch := len(c.branches)
	lastPiece := len(pieces) - 1
	room := 2*len(pieces) + 2
	if n+room > cap(c.vertices) {
		c.vertices = slices.Grow(c.vertices, room)
	}
	v := c.vertices[:cap(c.vertices)]
	start := n
	value := 0.0
	i := 0
	before := 0.0
	for {
		p := Piece(pieces[i])
		to := end
		if i < lastPiece {
			if p.UpTo <= from {
				i++
				continue
			}
			if p.UpTo < to {
				to = p.UpTo
			}
		}
		if multiplier != 0 && from < 0 {
			p.Slope -= multiplier
			to = min(to, 0)
		}
		a := p.Slope + p.Curvature*from
		b := p.Slope + p.Curvature*to
		size := math.Abs(p.Slope) + math.Abs(a) + before // of the terms whose rounding shows at the joint
		before = math.Abs(p.Slope)
		switch {
		case n == start || a > v[n-1].Slope:
			v[n] = Vertex{from, a}
			n++
		case v[n-1].Slope-a > 4*roundoff*size: // a fall by mere rounding is not worth a branch
			c.branches = append(c.branches, branch{span{start, n}, value})
			value += curve(v[start:n]).rise(from)
			start = n
			v[n] = Vertex{from, a}
			n++
		case b <= v[n-1].Slope:
			b = v[n-1].Slope
			if b == v[n-2].Slope {
				n--
			}
		}
		v[n] = Vertex{to, b}
		n++
		from = to
		if from >= end {
			break
		}
	}
	c.vertices = c.vertices[:n]
	c.branches = append(c.branches, branch{span{start, n}, value})
	c.links = append(c.links, span{firstBranch, len(c.branches)})
}

// addKink is a quick AddLink for a battery's usual cost: two pieces with a convex kink between them. It reports false for any other.
func (c *Costs) addKink(below, above Piece, from, end float64) bool {
	kink := below.UpTo
	left := below.Slope + below.Curvature*kink
	right := above.Slope + above.Curvature*kink
	if !(from < kink && kink < end && left < right) {
		return false
	}
	n := len(c.vertices)
	c.vertices = slices.Grow(c.vertices, 4)[:n+4]
	v := (*[4]Vertex)(c.vertices[n:])
	v[0] = Vertex{from, below.Slope + below.Curvature*from}
	v[1] = Vertex{kink, left}
	v[2] = Vertex{kink, right}
	v[3] = Vertex{end, above.Slope + above.Curvature*end}
	c.links = append(c.links, span{len(c.branches), len(c.branches) + 1})
	c.branches = append(c.branches, branch{span: span{n, n + 4}})
	return true
}

// addCurve appends a link whose cost is convex.
func (c *Costs) addCurve(cost curve) {
	c.links = append(c.links, span{len(c.branches), len(c.branches) + 1})
	c.branches = append(c.branches, branch{span: span{len(c.vertices), len(c.vertices) + len(cost)}})
	c.vertices = append(c.vertices, cost...)
}

// Convex reports whether every link's cost is convex.
func (c *Costs) Convex() bool { return len(c.branches) == len(c.links) }

// Range returns the changes that a link's first branch covers.
func (c *Costs) Range(link int) (from, to float64) {
	first := c.curve(c.of(link)[0])
	return first.left(), first.right()
}

// Restrict keeps, of each link's cost, the convex branch that holds its change.
func (c *Costs) Restrict(changes []float64) {
	for t := range c.links {
		branches := c.of(t)
		for len(branches) > 1 && c.curve(branches[0]).right() < changes[t] {
			branches = branches[1:]
		}
		c.branches[t] = branches[0]
		c.links[t] = span{t, t + 1}
	}
	c.branches = c.branches[:len(c.links)]
}
