package curved

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/projector/internal/qp"
)

// cuts is the polyhedron plus a ring buffer of cutting planes, each tangent to one of the functions.
type cuts struct {
	*qp.ActiveSet
	first int       // the row of slot 0
	next  int       // the slot to try next
	owner []int     // by slot: the function that it touches
	slope []float64 // by slot: the norm of that function's gradient
	alone int       // a function whose limit is below its minimum, or −1
	probe []float64
	// Another point to try in place of the probe, and the gradient there.
	nearer, gradient []float64
}

func newCuts(linear *qp.Problem, functions int) cuts {
	n := len(linear.Min)
	slots := n + 8 + min(n, 2*functions) // at most n are working
	problem := qp.NewProblem(slices.Concat(linear.Rows, denseRows(slots, n)), 0)
	problem.Min = linear.Min
	problem.Max = linear.Max
	return cuts{
		ActiveSet: qp.NewActiveSet(problem), first: len(linear.Rows),
		owner: make([]int, slots), slope: make([]float64, slots), probe: make([]float64, n),
		nearer: make([]float64, n), gradient: make([]float64, n),
	}
}

func denseRows(count, variables int) []qp.Row {
	rows := make([]qp.Row, count)
	for i := range rows {
		rows[i].Value = make([]float64, variables)
	}
	return rows
}

func (c *cuts) start(linear *qp.Problem, point []float64) qp.Status {
	copy(c.Lower, linear.Lower)
	copy(c.Upper, linear.Upper)
	for row := c.first; row < len(c.Rows); row++ {
		c.Lower[row] = math.Inf(-1)
		c.Upper[row] = math.Inf(1)
	}
	c.next = 0
	c.alone = -1
	return c.Solve(point)
}

// multipliers adds up each function's multiplier from those of its cuts.
func (c *cuts) multipliers(dst []float64) {
	clear(dst)
	for slot, k := range c.owner {
		if c.Working(c.first + slot) {
			dst[k] += c.Multiplier(c.first+slot) / c.slope[slot]
		}
	}
}

// cut separates the current point from a constraint that it violates, and projects again.
func (s *Solver) cut(k int) qp.Status {
	c := &s.cuts
	value := s.findViolation(k)
	if math.IsNaN(value) {
		return qp.Undefined
	}
	if value-s.Limits[k] > 100*math.Abs(s.Limits[k]) {
		value = s.deepen(k, value)
	}
	slope := floats.Norm(s.gradient, 2)
	if slope == 0 {
		c.alone = k
		return qp.Infeasible
	}
	for c.Working(c.first + c.next) {
		c.next = (c.next + 1) % len(c.owner)
	}
	slot := c.next
	row := c.first + c.next
	c.next = (c.next + 1) % len(c.owner)
	c.owner[slot] = k
	c.slope[slot] = slope
	normal := floats.ScaleTo(c.Rows[row].Value, 1/slope, s.gradient)
	// Far out the terms cancel, and without the margin their rounding could cut into the set.
	margin := 1e-14 * (c.Rows[row].Magnitude(c.probe) + math.Abs(value-s.Limits[k])/slope)
	c.Upper[row] = floats.Dot(normal, c.probe) - (value-s.Limits[k])/slope + margin
	c.Forget(row)
	return c.Resume()
}

// anchor is the box's point nearest the origin.
func (c *cuts) anchor(j int) float64 { return min(max(0, c.Min[j]), c.Max[j]) }

// deepen halves the probe's distance to the anchor for as long as the tangent
// there cuts off more, and returns the value at the probe. The tangent of a
// steep function, such as an exponential, gains almost nothing from far out.
func (s *Solver) deepen(k int, value float64) float64 {
	c := &s.cuts
	depth := func(value float64, gradient, at []float64) float64 {
		for j, y := range c.Y {
			value += gradient[j] * (y - at[j])
		}
		return (value - s.Limits[k]) / floats.Norm(gradient, 2)
	}
	best := depth(value, s.gradient, c.probe)
	for {
		for j, v := range c.probe {
			c.nearer[j] = (v + c.anchor(j)) / 2
		}
		nearerValue := evaluate(s.functions[k], c.gradient, c.nearer)
		deeper := depth(nearerValue, c.gradient, c.nearer)
		if !(nearerValue > s.Limits[k] && deeper > best) {
			return value
		}
		value = nearerValue
		best = deeper
		copy(c.probe, c.nearer)
		copy(s.gradient, c.gradient)
	}
}

// findViolation evaluates a function at the current point, which it leaves in
// cuts.probe. Where the function overflows there, it looks on the way to the
// anchor for a place where it is finite and too large.
func (s *Solver) findViolation(k int) float64 {
	c := &s.cuts
	inside := 0.0
	outside := 1.0
	t := 1.0
	copy(c.probe, c.Y)
	for range 500 {
		value := evaluate(s.functions[k], s.gradient, c.probe)
		switch {
		case value > s.Limits[k]:
			return value
		case math.IsNaN(value):
			outside = t
		default:
			inside = t
		}
		t = (inside + outside) / 2
		for j, y := range c.Y {
			c.probe[j] = c.anchor(j) + t*(y-c.anchor(j))
		}
	}
	return math.NaN()
}
