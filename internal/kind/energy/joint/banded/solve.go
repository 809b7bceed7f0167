package banded

import "math"

// The user scales a problem so that its usual widths and costs are about 1.
const (
	// narrowest is the least width that leaves a variable any freedom.
	narrowest = 1e-9
	// A solve ends when the mean product of a bound's distance and its multiplier is below gapTolerance,
	// and no row is further off than rowTolerance.
	gapTolerance = 1e-10
	rowTolerance = 1e-8
	// damping keeps the weights finite where a variable is far from both bounds.
	damping = 1e-9
	// A step covers this share of the way to the nearest bound.
	stepShare     = 0.999
	maxIterations = 80
)

// Solve runs Mehrotra's predictor-corrector interior-point method, and reports whether it converged.
// The variables are within their bounds either way. Where several points are optimal, it ends between them.
func (p *Problem) Solve() bool {
	if len(p.variables) == 0 {
		return true
	}
	gap := p.start()
	for range maxIterations {
		p.linearise()
		if gap < gapTolerance && largest(p.residual) < rowTolerance {
			return true
		}
		p.normal.Factor(invertPivot)
		predicted, length := p.predict()
		shrink := min(1, predicted/gap)
		// The second-order term of a step that hardly fits would throw the iterate far off.
		p.correct(max(gap*shrink*shrink*shrink, gapTolerance/100), min(1, 2*length))
		gap = p.advance(p.stepLengths())
	}
	return false
}

// start puts each variable where its cost and its barrier balance, and returns the gap there.
func (p *Problem) start() (gap float64) {
	const startGap = 0.25
	rows := len(p.target)
	p.multipliers = zeros(p.multipliers, rows)
	p.residual = zeros(p.residual, rows)
	p.move = zeros(p.move, rows)
	p.shapeNormal(rows)
	for j := range p.variables {
		v := &p.variables[j]
		// near is the distance from the cheaper bound at which startGap/near − startGap/(width − near) is the slope.
		slope := v.cost + v.curvature*v.width/2
		pull := math.Abs(slope) * v.width / (2 * startGap)
		near := v.width / (1 + pull + math.Sqrt(1+pull*pull))
		v.x = near
		v.room = v.width - near
		if slope < 0 {
			v.x, v.room = v.room, v.x
		}
		v.lower = startGap / v.x
		v.upper = startGap / v.room
	}
	return startGap
}

// linearise sets the residual, and the normal equations of the step that aims at a gap of 0.
func (p *Problem) linearise() {
	copy(p.residual, p.target)
	clear(p.move)
	p.normal.Clear()
	for j := range p.variables {
		v := &p.variables[j]
		overBoth := 1 / (v.x * v.room)
		v.overX = v.room * overBoth
		v.overRoom = v.x * overBoth
		v.weight = 1 / (v.curvature + v.lower*v.overX + v.upper*v.overRoom + damping)
		v.force = v.dot(p.multipliers) - v.cost - v.curvature*v.x
		v.addTo(p.residual, -v.x)
		v.addTo(p.move, -v.weight*v.force)
		p.addOuter(v)
	}
}

// solveRows completes the right side in move, and replaces it by the multipliers' step.
func (p *Problem) solveRows() {
	for i, residual := range p.residual {
		p.move[i] += residual
	}
	p.normal.Solve(p.move)
}

// predict finds the step that aims at a gap of 0, and returns the gap where it meets the bounds, and how much of it fits.
func (p *Problem) predict() (predicted, length float64) {
	p.solveRows()
	// The gap after steps of a and b is gap + a·byPrimal + b·byDual + a·b·byBoth.
	var gap, byPrimal, byDual, byBoth float64
	// highest and lowest are the extremes of the moves, each as a share of the distance to its bound.
	var highest, lowest float64
	for j := range p.variables {
		v := &p.variables[j]
		v.dx = v.weight * (v.force + v.dot(p.move))
		fromLower := v.dx * v.overX
		fromUpper := -v.dx * v.overRoom
		v.dLower = -v.lower * (1 + fromLower)
		v.dUpper = -v.upper * (1 + fromUpper)
		if fromLower > highest || fromUpper > highest {
			highest = max(fromLower, fromUpper)
		}
		if fromLower < lowest || fromUpper < lowest {
			lowest = min(fromLower, fromUpper)
		}
		gap += v.x*v.lower + v.room*v.upper
		byPrimal += v.dx * (v.lower - v.upper)
		byDual += v.x*v.dLower + v.room*v.dUpper
		byBoth += v.dx * (v.dLower - v.dUpper)
	}
	primal := 1 / max(1, -lowest)
	dual := 1 / (1 + highest)
	return (gap + primal*byPrimal + dual*byDual + primal*dual*byBoth) / float64(2*len(p.variables)), min(primal, dual)
}

// correct finds the multipliers' step that aims at this gap, and allows for a share of the predicted step's second-order term.
func (p *Problem) correct(gap, share float64) {
	clear(p.move)
	for j := range p.variables {
		v := &p.variables[j]
		v.lowerTarget = (gap - share*v.dx*v.dLower) * v.overX
		v.upperTarget = (gap + share*v.dx*v.dUpper) * v.overRoom
		v.force += v.lowerTarget - v.upperTarget
		v.addTo(p.move, -v.weight*v.force)
	}
	p.solveRows()
}

// stepLengths completes the corrected step, and returns how much of it the variables and the multipliers can take.
func (p *Problem) stepLengths() (primal, dual float64) {
	primal = 1 / stepShare
	dual = 1 / stepShare
	for j := range p.variables {
		v := &p.variables[j]
		v.dx = v.weight * (v.force + v.dot(p.move))
		v.dLower = v.lowerTarget - v.lower*(1+v.dx*v.overX)
		v.dUpper = v.upperTarget - v.upper*(1-v.dx*v.overRoom)
		primal = shorten(primal, v.x, v.dx)
		primal = shorten(primal, v.room, -v.dx)
		dual = shorten(dual, v.lower, v.dLower)
		dual = shorten(dual, v.upper, v.dUpper)
	}
	return stepShare * primal, stepShare * dual
}

// shorten returns the longest step up to length that keeps a value at 0 or more.
func shorten(length, value, change float64) float64 {
	if value+length*change < 0 {
		return -value / change
	}
	return length
}

// advance takes the step, and returns the new gap.
func (p *Problem) advance(primal, dual float64) (gap float64) {
	for i, move := range p.move {
		p.multipliers[i] += dual * move
	}
	for j := range p.variables {
		v := &p.variables[j]
		v.x += primal * v.dx
		v.room -= primal * v.dx
		v.lower += dual * v.dLower
		v.upper += dual * v.dUpper
		gap += v.x*v.lower + v.room*v.upper
	}
	return gap / float64(2*len(p.variables))
}

func largest(values []float64) (size float64) {
	for _, value := range values {
		size = max(size, math.Abs(value))
	}
	return size
}
