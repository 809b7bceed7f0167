package projector

import (
	"fmt"
	"math"

	"github.com/edgerule/edgerule/projector/internal/chaindp"
)

const (
	// reachTolerance is the share of the levels' size by which a bound may be missed.
	reachTolerance = 4e-13
	// reportTolerance is the share by which a bound may give way unreported.
	reportTolerance = 1e-9
)

// A Relaxation says what gave way in [Chain.Relax].
type Relaxation struct{ Band, Budget, End bool }

// Relax widens bounds in place, just enough that the chain is feasible. Change
// limits never give way. The band of levels gives way only to them, a budget
// only to the band too, and the end target to all of these. A level outside
// the band therefore returns as fast as the change limits allow. Of two bounds
// that cross, the lower gives way. Widening by mere rounding is not reported.
//
// Relax does not repair misuse, such as NaN, which Project and Minimize report.
func (c *Chain) Relax() Relaxation {
	c.task = noTask
	var gave Relaxation
	if c.plainlyFeasible() || c.checkBounds() != nil {
		return gave
	}
	r := c.startingReach()
	for t := range c.Links {
		link := &c.Links[t]
		r.advance(link)
		gave.Band = r.widen(&link.MinLevel, &link.MaxLevel) || gave.Band
	}
	if c.HasEnd {
		gave.End = r.widen(&c.MinEnd, &c.MaxEnd)
	}
	if len(c.Budgets) > 0 {
		c.relaxBudgets(&gave)
	}
	return gave
}

// plainlyFeasible reports whether the level may go straight to the nearest end within
// every band. That is the usual case, and widening would take a tenth of a battery's decision.
func (c *Chain) plainlyFeasible() bool {
	if len(c.Budgets) > 0 || !c.HasEnd || c.MinEnd > c.MaxEnd {
		return false
	}
	end := min(max(c.Start, c.MinEnd), c.MaxEnd)
	low := min(c.Start, end)
	high := max(c.Start, end)
	lowest, highest := c.Start, c.Start
	for t := range c.Links {
		l := &c.Links[t]
		if !(l.retention() == 1 && l.MinChange <= 0 && l.MaxChange >= 0 && l.MinLevel <= low && l.MaxLevel >= high) {
			return false
		}
		lowest = lowest + l.MinChange
		highest = highest + l.MaxChange
	}
	return lowest <= end && end <= highest
}

func (l *Link) retention() float64 {
	if l.Retention == 0 {
		return 1
	}
	return l.Retention
}

// A reach is the range of levels that can be had, and the largest seen so far.
type reach struct{ low, high, scale float64 }

// startingReach takes its scale from the bounds too, as a level that is 0 but
// for rounding says nothing of the units.
func (c *Chain) startingReach() reach {
	scale := math.Abs(c.Start)
	for t := range c.Links {
		l := &c.Links[t]
		swing := l.MaxChange - l.MinChange
		if swing > scale && l.MaxLevel-l.MinLevel > scale {
			size := min(swing, l.MaxLevel-l.MinLevel)
			if size <= chainLimit {
				scale = size
			}
		}
	}
	return reach{c.Start, c.Start, scale}
}

func (r *reach) advance(link *Link) {
	retention := link.retention()
	r.low = retention*r.low + link.MinChange
	r.high = retention*r.high + link.MaxChange
}

// narrow keeps the levels in [low, high], or else the nearest, and returns by
// how much that misses.
func (r *reach) narrow(low, high float64) (miss float64) {
	r.low, r.high = chaindp.Clamp(low, r.low, r.high), chaindp.Clamp(high, r.low, r.high)
	if r.low > r.high {
		r.low = r.high
	}
	if r.high > r.scale && r.high <= chainLimit {
		r.scale = r.high
	}
	if -r.low > r.scale && -r.low <= chainLimit {
		r.scale = -r.low
	}
	if r.low < low {
		miss = low - r.low
	}
	if r.high > high {
		miss += r.high - high
	}
	return miss
}

// widen narrows the reach to the bounds, and moves those that it cannot meet.
// It reports whether that was more than rounding.
func (r *reach) widen(low, high *float64) bool {
	miss := r.narrow(*low, *high)
	*low, *high = min(*low, r.low), max(*high, r.high)
	return miss > reportTolerance*r.scale
}

func (c *Chain) checkBounds() error {
	if !usable(c.Start) {
		return fmt.Errorf("projector: the chain starts at %g, not a number within ±%g", c.Start, chainLimit)
	}
	if c.HasEnd && (math.IsNaN(c.MinEnd) || math.IsNaN(c.MaxEnd)) {
		return fmt.Errorf("projector: the end target [%g, %g] is not a range", c.MinEnd, c.MaxEnd)
	}
	for t := range c.Links {
		l := &c.Links[t]
		switch {
		case !(l.MinChange <= l.MaxChange) || l.MinChange > chainLimit || l.MaxChange < -chainLimit:
			return fmt.Errorf("projector: link %d's change limits [%g, %g] hold no usable change", t, l.MinChange, l.MaxChange)
		case math.IsNaN(l.MinLevel) || math.IsNaN(l.MaxLevel):
			return fmt.Errorf("projector: link %d's level bounds [%g, %g] are not a range", t, l.MinLevel, l.MaxLevel)
		case !(l.Retention >= 0 && l.Retention <= 1):
			return fmt.Errorf("projector: link %d's retention is %g, not in (0, 1]", t, l.Retention)
		}
	}
	return c.checkBudgets()
}

// tighten gives the solver its steps: the levels that can be reached from the
// start and can reach the end, and the changes between them.
func (c *Chain) tighten(toEnd bool) error {
	if err := c.checkBounds(); err != nil {
		return err
	}
	steps := resized(c.solver.Steps, len(c.Links))
	c.solver.Start, c.solver.Steps = c.Start, steps
	r := c.startingReach()
	for t := range c.Links {
		link, step := &c.Links[t], &steps[t]
		r.advance(link)
		miss := r.narrow(link.MinLevel, link.MaxLevel)
		if miss > reachTolerance*r.scale {
			return fmt.Errorf("%w: link %d misses its levels [%g, %g] by %g", ErrInfeasible, t, link.MinLevel, link.MaxLevel, miss)
		}
		step.MinChange = link.MinChange
		step.MaxChange = link.MaxChange
		step.MinLevel = r.low
		step.MaxLevel = r.high
		step.Retention = link.retention()
		step.LevelSlope = 0
		step.LevelCurvature = 0
	}
	if toEnd && r.narrow(c.MinEnd, c.MaxEnd) > reachTolerance*r.scale {
		return fmt.Errorf("%w: the level nearest to the end target [%g, %g] is %g", ErrInfeasible, c.MinEnd, c.MaxEnd, r.low)
	}
	c.scale = r.scale
	low, high := r.low, r.high
	for t := len(steps) - 1; t >= 0; t-- {
		if !usable(low) || !usable(high) {
			return fmt.Errorf("projector: link %d's level can be anywhere in [%g, %g]; bound it within ±%g", t, low, high, chainLimit)
		}
		step := &steps[t]
		step.MinLevel, step.MaxLevel = low, high
		lowBefore, highBefore := c.Start, c.Start
		if t > 0 {
			lowBefore, highBefore = step.Entries(low, high, steps[t-1].MinLevel, steps[t-1].MaxLevel)
		}
		step.MinChange = chaindp.Clamp(low-step.Retention*highBefore, step.MinChange, step.MaxChange)
		step.MaxChange = chaindp.Clamp(high-step.Retention*lowBefore, step.MinChange, step.MaxChange)
		low, high = lowBefore, highBefore
	}
	return nil
}
