package chaindp

import (
	"math"
	"slices"
)

type interval struct{ low, high float64 }

// An arc is an interval on which one branch is the cheapest, and one parabola of it.
type arc struct {
	interval
	parabola int32 // in envelope.parabolas
	owner    int32
}

// A parabola has a value and a slope at x.
type parabola struct{ x, value, slope, curvature float64 }

func (p *parabola) at(x float64) (value, slope float64) {
	d := x - p.x
	return p.value + d*(p.slope+p.curvature*d/2), p.slope + p.curvature*d
}

// An envelope is the minimum of some branches, as arcs in rising order.
type envelope struct {
	arcs, merged []arc
	parabolas    []parabola
	wins         []interval
	costSlack    float64
}

// winners returns for each branch the least interval that holds all the levels
// where it is the cheapest. It is empty for a branch that is not needed.
func (e *envelope) winners(f *functions, branches []branch, slack, costSlack float64) []interval {
	e.arcs = e.arcs[:0]
	e.parabolas = e.parabolas[:0]
	e.wins = e.wins[:0]
	e.costSlack = costSlack
	for owner, b := range branches {
		e.add(f.curve(b), b.value, int32(owner))
		e.wins = append(e.wins, interval{math.Inf(1), math.Inf(-1)})
	}
	for i := 0; i < len(e.arcs); {
		run := e.arcs[i].interval
		owner := e.arcs[i].owner
		for ; i < len(e.arcs) && e.arcs[i].owner == owner; i++ {
			run.high = e.arcs[i].high
		}
		win := &e.wins[owner]
		if run.high-run.low > slack {
			*win = interval{min(win.low, run.low), run.high}
		}
	}
	return e.wins
}

// add merges a branch into the lower envelope, touching only the arcs that it overlaps.
func (e *envelope) add(c curve, value float64, owner int32) {
	first := len(e.arcs)
	for first > 0 && e.arcs[first-1].high > c.left() {
		first--
	}
	e.merged = e.merged[:0]
	next := first
	at := c.left()
	if next < len(e.arcs) && e.arcs[next].low < at {
		e.emit(e.arcs[next], e.arcs[next].low, at)
	}
	for i := 1; i < len(c); i++ {
		a := c[i-1]
		b := c[i]
		if !(b.X > at) {
			continue
		}
		fresh := arc{parabola: int32(len(e.parabolas)), owner: owner}
		curvature := 0.0
		if b.Slope != a.Slope {
			curvature = (b.Slope - a.Slope) / (b.X - at)
		}
		e.parabolas = append(e.parabolas, parabola{at, value, a.Slope, curvature})
		value += (b.X - at) * (a.Slope + b.Slope) / 2
		for at < b.X {
			end := b.X
			switch {
			case next == len(e.arcs):
				e.emit(fresh, at, end)
			case e.arcs[next].low > at:
				end = Clamp(end, at, e.arcs[next].low)
				e.emit(fresh, at, end)
			default:
				end = Clamp(end, at, e.arcs[next].high)
				e.emitLower(e.arcs[next], fresh, at, end)
				if end == e.arcs[next].high {
					next++
				}
			}
			at = end
		}
	}
	if next < len(e.arcs) && e.arcs[next].low < at {
		e.emit(e.arcs[next], at, e.arcs[next].high)
		next++
	}
	e.arcs = slices.Replace(e.arcs, first, next, e.merged...)
}

// emit appends a part of an arc, joining it to the part before if there is one.
func (e *envelope) emit(a arc, low, high float64) {
	n := len(e.merged) - 1
	if n >= 0 && e.merged[n].parabola == a.parabola {
		e.merged[n].high = high
		return
	}
	e.merged = append(e.merged, arc{interval{low, high}, a.parabola, a.owner})
}

// emitLower emits the lower of two arcs on [low, high]. The existing arc wins ties.
func (e *envelope) emitLower(existing, fresh arc, low, high float64) {
	h := &e.parabolas[existing.parabola]
	f := &e.parabolas[fresh.parabola]
	held, heldSlope := h.at(low)
	value, slope := f.at(low)
	// The fresh arc lies c + b·d + a·d² above the holder at low+d.
	a := (f.curvature - h.curvature) / 2
	b := slope - heldSlope
	c := value - held
	width := high - low
	switch {
	case c-width*(math.Abs(b)+math.Abs(a)*width) >= -e.costSlack:
		e.emit(existing, low, high)
		return
	case c+width*(math.Abs(b)+math.Abs(a)*width) < -e.costSlack:
		e.emit(fresh, low, high)
		return
	}
	first := -c / b
	second := math.Inf(1)
	if a != 0 {
		q := -(b + math.Copysign(math.Sqrt(b*b-4*a*c), b)) / 2 // NaN if they never cross
		first = c / q
		second = q / a
		if first > second {
			first, second = second, first
		}
	}
	at := low
	for _, end := range [...]float64{low + first, low + second, high} {
		if !(end > at && end <= high) {
			continue
		}
		d := (at+end)/2 - low
		if c+d*(b+a*d) < -e.costSlack {
			e.emit(fresh, at, end)
		} else {
			e.emit(existing, at, end)
		}
		at = end
	}
}
