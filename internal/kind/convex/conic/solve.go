package conic

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"
)

// The ways in which a solve can fail.
var (
	ErrUnbounded = errors.New("the cost has no minimum")
	ErrInexact   = errors.New("the solver stopped short of its tolerance")
	ErrNotFinite = errors.New("the problem's numbers are not finite")
)

const (
	tolerance = 1e-8
	// The Newton matrix's condition grows with the square of the penalty.
	firstPenalty, lastPenalty = 10, 1e6
	maxRounds                 = 40
	// The cost is unbounded if the point is this many scales away and is not slowing down.
	farAway = 100
)

// iterate is the state of a solve. Each round minimises the augmented Lagrangian
// plus ‖x − anchor‖²/(2·penalty), and then moves the multipliers and the anchor.
type iterate struct {
	penalty float64
	// stepsLeft bounds the time of the whole solve.
	stepsLeft int
	// By variable:
	anchor, gradient, step, direction, hessian []float64
	// By row:
	values, changes, slopes, multipliers []float64
}

// Solve writes the minimiser into x, or with an error the last point. The constraints must be feasible.
func (s *Solver) Solve(x []float64) error {
	n := len(s.Linear)
	rows := len(s.offsets)
	s.iterate = iterate{
		firstPenalty, 400 + 8*n, zeros(s.anchor, n), zeros(s.gradient, n), zeros(s.step, n), zeros(s.direction, n), zeros(s.hessian, n*n),
		zeros(s.values, rows), zeros(s.changes, rows), zeros(s.slopes, rows), zeros(s.multipliers, rows),
	}
	clear(x)
	if !s.normalizeCost() {
		return ErrNotFinite
	}
	residual := 1.0
	drift := 0.0
	for range maxRounds {
		size := 1 + largest(x)
		slack := s.minimize(x, max(0.1*tolerance, 1e-15*s.penalty*size, 0.01*residual/s.penalty))
		drift = floats.Distance(x, s.anchor, math.Inf(1)) / s.penalty
		violation := 0.0
		for _, b := range s.blocks {
			if b.kind > SquaredHinge {
				violation = max(violation, floats.Distance(s.slopes[b.from:b.to], s.multipliers[b.from:b.to], math.Inf(1))/s.penalty)
			}
		}
		residual = max(drift, violation/size, slack/size)
		if residual <= tolerance {
			return nil
		}
		if s.stepsLeft == 0 {
			break
		}
		copy(s.anchor, x)
		copy(s.multipliers, s.slopes)
		s.penalty = min(lastPenalty, 10*s.penalty)
	}
	if drift > tolerance && drift*s.penalty > largest(x)/(2*maxRounds) && largest(x) > farAway {
		return ErrUnbounded
	}
	return ErrInexact
}

func largest(v []float64) float64 { return floats.Norm(v, math.Inf(1)) }

// minimize takes Newton steps until the gradient is small enough, and returns its size.
func (s *Solver) minimize(x []float64, enough float64) float64 {
	for steps := 50 + 2*len(x); ; steps-- {
		s.updateGradient(x)
		size := largest(s.gradient)
		if size <= enough || steps == 0 || s.stepsLeft == 0 {
			return size
		}
		s.stepsLeft--
		s.newtonStep()
		floats.AddScaled(x, s.lineSearch(x), s.step)
	}
}

func (s *Solver) multiply(dst, x []float64) {
	for i := range dst {
		sum := 0.0
		for _, e := range s.row(i) {
			sum += e.factor * x[e.variable]
		}
		dst[i] = sum
	}
}

func (s *Solver) updateGradient(x []float64) {
	s.multiply(s.values, x)
	floats.Add(s.values, s.offsets)
	s.updateSlopes(0)
	for j := range x {
		s.gradient[j] = s.Linear[j] + (x[j]-s.anchor[j])/s.penalty
	}
	for _, b := range s.blocks {
		for i := b.from; i < b.to; i++ {
			for _, e := range s.row(i) {
				s.gradient[e.variable] += b.weight * s.slopes[i] * e.factor
			}
		}
	}
}

// newtonStep solves Hessian·step = −gradient by Cholesky. No pivot may fall
// below the proximal term, which only rounding could make it do.
func (s *Solver) newtonStep() {
	n := len(s.Linear)
	clear(s.hessian)
	for _, b := range s.blocks {
		s.addCurvature(b)
	}
	for i := range n {
		row := s.hessian[i*n:][:i+1]
		for j := range i {
			row[j] = (row[j] - floats.Dot(row[:j], s.hessian[j*n:][:j])) / s.hessian[j*n+j]
		}
		row[i] = math.Sqrt(max(0, row[i]-floats.Dot(row[:i], row[:i])) + 1/s.penalty)
		s.step[i] = (-s.gradient[i] - floats.Dot(row[:i], s.step[:i])) / row[i]
	}
	for i := n - 1; i >= 0; i-- {
		s.step[i] /= s.hessian[i*n+i]
		floats.AddScaled(s.step[:i], -s.step[i], s.hessian[i*n:][:i])
	}
}

// probe is the slope along the step at some length.
type probe struct{ length, slope float64 }

// lineSearch returns the length, at most 1, at which the slope along the step
// turns. The slope is nearly linear in pieces, so two probes on one side of the
// turn usually point at it.
func (s *Solver) lineSearch(x []float64) float64 {
	s.multiply(s.changes, s.step)
	start := 0.0
	bend := floats.Dot(s.step, s.step) / s.penalty
	for j, d := range s.step {
		start += d * (s.Linear[j] + (x[j]-s.anchor[j])/s.penalty)
	}
	at := func(length float64) probe {
		s.updateSlopes(length)
		slope := start + length*bend
		for _, b := range s.blocks {
			for i := b.from; i < b.to; i++ {
				slope += b.weight * s.slopes[i] * s.changes[i]
			}
		}
		return probe{length, slope}
	}
	low := probe{0, floats.Dot(s.gradient, s.step)}
	high := at(1)
	flat := -0.01 * low.slope
	if high.slope <= flat {
		return 1
	}
	length := 0.5
	for tries := range 60 {
		now := at(length)
		before := high
		if math.Abs(now.slope) <= flat {
			return length
		}
		if now.slope < 0 {
			before = low
			low = now
		} else {
			high = now
		}
		length -= now.slope * (now.length - before.length) / (now.slope - before.slope)
		if !(length > low.length && length < high.length) || tries%4 == 3 {
			length = (low.length + high.length) / 2
		}
	}
	return low.length
}
