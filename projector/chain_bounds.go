package projector

import (
	"fmt"
	"math"
	"slices"

	"github.com/edgerule/edgerule/projector/internal/chaindp"
)

const (
	// reachTolerance is the share of the levels' size by which a bound may be missed.
	reachTolerance = 4e-13
	// reportTolerance is the share by which Relax may widen a bound without reporting it.
	reportTolerance = 1e-9
)

// A Relaxation says which bounds [Chain.Relax] widened: the level bounds, a budget, or the end target.
type Relaxation struct{ Band, Budget, End bool }

// Relax widens bounds in place, just enough to make the chain feasible. The order of priority is the
// change limits, which are never widened, then the level bounds, the budgets, and the end target. A
// level outside its bounds therefore returns as fast as the change limits allow. If two bounds cross,
// the lower is moved. Widening by a mere rounding error is not reported.
//
// Relax does not repair invalid input, such as NaN, which Project and Minimize report.
func (c *Chain) Relax() Relaxation {
	c.task = noTask
	c.findRuns()
	var widened Relaxation
	if c.plainlyFeasible() || c.checkBounds() != nil {
		return widened
	}
	r := c.startingReach()
	for t := range c.Links {
		link := &c.Links[t]
		r.advance(link)
		widened.Band = r.widen(&link.MinLevel, &link.MaxLevel) || widened.Band
	}
	if c.HasEnd {
		widened.End = r.widen(&c.MinEnd, &c.MaxEnd)
	}
	if len(c.Budgets) > 0 {
		c.relaxBudgets(&widened)
	}
	return widened
}

// plainlyFeasible reports whether the level can go straight to the end target within all bounds. That
// is the usual case, and skipping the full check saves a tenth of a battery's decision time.
func (c *Chain) plainlyFeasible() bool {
	if len(c.Budgets) > 0 || !c.HasEnd || c.MinEnd > c.MaxEnd {
		return false
	}
	end := min(max(c.Start, c.MinEnd), c.MaxEnd)
	low := min(c.Start, end)
	high := max(c.Start, end)
	lowest := c.Start
	highest := c.Start
	for _, run := range c.runs {
		l := &c.Links[run.from]
		if !(l.canRest() && l.MinLevel <= low && l.MaxLevel >= high) {
			return false
		}
		count := float64(run.to - run.from)
		lowest += count * l.MinChange
		highest += count * l.MaxChange
	}
	return lowest <= end && end <= highest
}

// canRest reports whether the link can keep any level as it is.
func (l *Link) canRest() bool { return l.retention() == 1 && l.MinChange <= 0 && l.MaxChange >= 0 }

func (l *Link) retention() float64 {
	if l.Retention == 0 {
		return 1
	}
	return l.Retention
}

// A reach is the range of levels that can be reached. scale is the largest size seen so far.
type reach struct{ low, high, scale float64 }

// startingReach takes its scale from the bounds too, since a start near 0 does not show the units.
func (c *Chain) startingReach() reach {
	scale := math.Abs(c.Start)
	for _, run := range c.runs {
		l := &c.Links[run.from]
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

// narrow intersects the reach with [low, high]. If they do not overlap, it keeps the nearest reachable
// level and returns the distance.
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
	*low = min(*low, r.low)
	*high = max(*high, r.high)
	return miss > reportTolerance*r.scale
}

func (c *Chain) checkBounds() error {
	if !usable(c.Start) {
		return fmt.Errorf("projector: the chain starts at %g, not a number within ±%g", c.Start, chainLimit)
	}
	if c.HasEnd && (math.IsNaN(c.MinEnd) || math.IsNaN(c.MaxEnd)) {
		return fmt.Errorf("projector: the end target [%g, %g] is not a range", c.MinEnd, c.MaxEnd)
	}
	for _, run := range c.runs {
		t := run.from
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

// tighten sets the solver's steps. Their bounds are narrowed to the levels that are reachable from the
// start and from which the end is reachable.
func (c *Chain) tighten(toEnd bool) error {
	c.findRuns()
	if err := c.checkBounds(); err != nil {
		return err
	}
	c.solver.Start = c.Start
	c.solver.Steps = resized(c.solver.Steps, len(c.Links))
	r := c.startingReach()
	for i := range c.runs {
		if err := c.reachThrough(&c.runs[i], &r); err != nil {
			return err
		}
	}
	if toEnd && r.narrow(c.MinEnd, c.MaxEnd) > reachTolerance*r.scale {
		return fmt.Errorf("%w: the level nearest to the end target [%g, %g] is %g", ErrInfeasible, c.MinEnd, c.MaxEnd, r.low)
	}
	c.scale = r.scale
	for _, run := range slices.Backward(c.runs) {
		if err := c.leadThrough(run, &r); err != nil {
			return err
		}
	}
	return nil
}

// reachThrough sets a run's steps to the levels that can be reached from r, and leaves r at the run's end.
func (c *Chain) reachThrough(run *run, r *reach) error {
	link := &c.Links[run.from]
	steps := c.solver.Steps[:run.to]
	step := chaindp.Step{MinChange: link.MinChange, MaxChange: link.MaxChange, Retention: link.retention()}
	t := run.from
	for ; t < run.to; t++ {
		if t > 0 && r.low == link.MinLevel && r.high == link.MaxLevel && link.canRest() {
			break
		}
		r.advance(link)
		miss := r.narrow(link.MinLevel, link.MaxLevel)
		if miss > reachTolerance*r.scale {
			return fmt.Errorf("%w: link %d misses its levels [%g, %g] by %g", ErrInfeasible, t, link.MinLevel, link.MaxLevel, miss)
		}
		steps[t] = step
		steps[t].MinLevel = r.low
		steps[t].MaxLevel = r.high
	}
	run.steady = t
	step.MinLevel = r.low
	step.MaxLevel = r.high
	for ; t < run.to; t++ {
		steps[t] = step
	}
	return nil
}

// leadThrough narrows a run's steps to the levels that lead into r, and leaves r at the run's start.
func (c *Chain) leadThrough(run run, r *reach) error {
	steps := c.solver.Steps
	for t := run.to - 1; t >= run.from; t-- {
		low, high := r.low, r.high
		if !usable(low) || !usable(high) {
			return fmt.Errorf("projector: link %d's level can be anywhere in [%g, %g]; bound it within ±%g", t, low, high, chainLimit)
		}
		step := &steps[t]
		wholeBand := step.MinLevel == low && step.MaxLevel == high
		if t >= run.steady && wholeBand && low-high <= step.MinChange && step.MaxChange <= high-low {
			t = run.steady // nothing narrows in the steady links
			continue
		}
		step.MinLevel = low
		step.MaxLevel = high
		r.low, r.high = c.Start, c.Start
		if t > 0 {
			r.low, r.high = step.Entries(low, high, steps[t-1].MinLevel, steps[t-1].MaxLevel)
		}
		step.MinChange = chaindp.Clamp(low-step.Retention*r.high, step.MinChange, step.MaxChange)
		step.MaxChange = chaindp.Clamp(high-step.Retention*r.low, step.MinChange, step.MaxChange)
	}
	return nil
}
