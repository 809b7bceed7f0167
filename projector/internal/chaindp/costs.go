package chaindp

import "math"

// Costs holds each link's continuous cost of change, split into convex
// branches where the marginal cost falls.
type Costs struct {
	functions
	open int // the first branch of the link being written
	hull []corner
}

// Reset removes all links.
func (c *Costs) Reset() {
	c.vertices, c.branches, c.links, c.open = c.vertices[:0], c.branches[:0], c.links[:0], 0
}

// Add continues the present link's marginal cost with a line from a to b.
func (c *Costs) Add(a, b Vertex) {
	n := len(c.vertices)
	if len(c.branches) > c.open {
		// A fall by mere rounding is not worth a branch.
		if last := c.vertices[n-1].Slope; a.Slope < last && last-a.Slope <= roundoff*math.Abs(last) {
			a.Slope, b.Slope = last, max(last, b.Slope)
		}
	}
	switch {
	case len(c.branches) == c.open:
		c.branches = append(c.branches, branch{span: span{from: n}})
		c.vertices = append(c.vertices, a)
	case a.Slope < c.vertices[n-1].Slope:
		last := c.branches[len(c.branches)-1]
		c.branches = append(c.branches, branch{span{from: n}, last.value + c.curve(last).rise(a.X)})
		c.vertices = append(c.vertices, a)
	case a.Slope > c.vertices[n-1].Slope:
		c.vertices = append(c.vertices, a)
	case b.Slope == c.vertices[n-2].Slope:
		c.vertices = c.vertices[:n-1]
	}
	c.vertices = append(c.vertices, b)
	c.branches[len(c.branches)-1].to = len(c.vertices)
}

// EndLink completes a link, after at least one Add.
func (c *Costs) EndLink() {
	c.links = append(c.links, span{c.open, len(c.branches)})
	c.open = len(c.branches)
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
		c.branches[t], c.links[t] = branches[0], span{t, t + 1}
	}
	c.branches = c.branches[:len(c.links)]
}
