package chaindp

import "math"

// A Vertex is a corner of a convex function's derivative.
type Vertex struct{ X, Slope float64 }

// A curve is the derivative of a convex piecewise-quadratic function on an
// interval: at least one vertex, rising in both coordinates, joined by lines.
// A kink is two vertices with one X, a linear stretch two with one Slope.
type curve []Vertex

func (c curve) left() float64  { return c[0].X }
func (c curve) right() float64 { return c[len(c)-1].X }

// slopeAt interpolates, exactly on a linear stretch so that ties stay ties.
func slopeAt(a, b Vertex, x float64) float64 {
	if a.Slope == b.Slope {
		return a.Slope
	}
	return Clamp(a.Slope+(b.Slope-a.Slope)*((x-a.X)/(b.X-a.X)), a.Slope, b.Slope)
}

// Clamp returns the value in [low, high] nearest to x, and low for NaN.
func Clamp(x, low, high float64) float64 {
	if x > high {
		return high
	}
	if x >= low {
		return x
	}
	return low
}

// rise is the function's value at x less its value at the left end.
func (c curve) rise(x float64) float64 {
	sum := 0.0
	for i := 1; i < len(c) && c[i-1].X < x; i++ {
		a := c[i-1]
		b := c[i]
		if b.X > x {
			b = Vertex{x, slopeAt(a, b, x)}
		}
		sum += (b.X - a.X) * (a.Slope + b.Slope) / 2
	}
	return sum
}

// clip restricts c to [low, high] in place, and returns the range of vertices
// that remain. If the two do not meet, what remains is the nearest point of
// [low, high].
func (c curve) clip(low, high float64) (from, to int) {
	last := len(c) - 1
	for from < last && c[from+1].X <= low {
		from++
	}
	for last > from && c[last-1].X >= high {
		last--
	}
	if from == last {
		c[from].X = Clamp(c[from].X, low, high)
		return from, from + 1
	}
	if c[from].X < low {
		c[from] = Vertex{low, slopeAt(c[from], c[from+1], low)}
	}
	if c[last].X > high {
		c[last] = Vertex{high, slopeAt(c[last-1], c[last], high)}
	}
	return from, last + 1
}

// bestChange minimises cost(e) + ahead(carried+e). It walks downhill from the
// change nearest to zero, so of equal changes it returns the smallest.
func bestChange(ahead, cost curve, carried float64) float64 {
	start := Clamp(0, ahead.left()-carried, ahead.right()-carried)
	start = Clamp(start, cost.left(), cost.right())
	// Segments i and j, which end at those vertices, lie just above the start.
	i := 0
	j := 0
	for i < len(ahead) && ahead[i].X-carried <= start {
		i++
	}
	for j < len(cost) && cost[j].X <= start {
		j++
	}
	if i == 0 || j == 0 {
		return start
	}
	e := walkUp(ahead, cost, carried, start, i, j)
	if e != start {
		return e
	}
	return walkDown(ahead, cost, carried, start, i-1, j-1)
}

// netSlope adds two slopes, and takes those that cancel but for rounding as a tie.
func netSlope(a, b float64) float64 {
	if math.Abs(a+b) <= roundoff*math.Abs(b) {
		return 0
	}
	return a + b
}

func walkUp(ahead, cost curve, carried, e float64, i, j int) float64 {
	for i < len(ahead) && j < len(cost) {
		aheadEnd := ahead[i].X - carried
		switch {
		case !(aheadEnd > e):
			i++
			continue
		case !(cost[j].X > e):
			j++
			continue
		}
		here := netSlope(slopeAt(ahead[i-1], ahead[i], carried+e), slopeAt(cost[j-1], cost[j], e))
		if here >= 0 {
			break
		}
		end := min(aheadEnd, cost[j].X)
		there := slopeAt(ahead[i-1], ahead[i], carried+end) + slopeAt(cost[j-1], cost[j], end)
		if there > 0 {
			return e + (end-e)*(here/(here-there))
		}
		e = end
	}
	return e
}

// walkDown mirrors walkUp; its segments start at vertices i and j.
func walkDown(ahead, cost curve, carried, e float64, i, j int) float64 {
	if ahead.right()-carried < e {
		return e
	}
	i = min(i, len(ahead)-2)
	j = min(j, len(cost)-2)
	for i >= 0 && j >= 0 {
		aheadEnd := ahead[i].X - carried
		switch {
		case !(aheadEnd < e):
			i--
			continue
		case !(cost[j].X < e):
			j--
			continue
		}
		here := netSlope(slopeAt(ahead[i], ahead[i+1], carried+e), slopeAt(cost[j], cost[j+1], e))
		if here <= 0 {
			break
		}
		end := max(aheadEnd, cost[j].X)
		there := slopeAt(ahead[i], ahead[i+1], carried+end) + slopeAt(cost[j], cost[j+1], end)
		if there < 0 {
			return e + (end-e)*(here/(here-there))
		}
		e = end
	}
	return e
}
