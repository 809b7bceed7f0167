package qp

import (
	"errors"
	"math"

	"github.com/edgerule/edgerule/internal/kind/energy/skyline"
	"github.com/edgerule/edgerule/internal/support/buffer"
)

const (
	maxSteps = 100
	// tolerance bounds the mean product of a slack and its multiplier, and the limits' residuals.
	tolerance = 1e-11
	// A step goes so far of the way to the nearest bound.
	stepShare = 0.995
)

var errNoSolution = errors.New("the plan's solver did not converge")

// point holds the unknowns of a limit e ≤ 0, written as e + slack − excess = 0. All four are positive,
// and the two multipliers add up to the limit's price.
type point struct{ slack, excess, slackPrice, excessPrice float64 }

func (a point) plus(length float64, b point) point {
	return point{a.slack + length*b.slack, a.excess + length*b.excess, a.slackPrice + length*b.slackPrice, a.excessPrice + length*b.excessPrice}
}

func (a point) gap() float64 { return a.slack*a.slackPrice + a.excess*a.excessPrice }

// limitState is a limit's part in one step.
type limitState struct {
	at, move         point
	residual, weight float64
	// slackPull and excessPull are the changes that the step wants in the two products.
	slackPull, excessPull, offset float64
}

type solver struct {
	x, move, gradient []float64
	states            []limitState
	matrix            skyline.Matrix
}

// Solve minimises the cost by Mehrotra's predictor-corrector method. It returns the cost, less its constants.
func (p *Program) Solve() (float64, error) {
	p.start()
	for range maxSteps {
		gap, scale, residual := p.linearize()
		if !(gap > tolerance*scale || residual > 100*tolerance) {
			break
		}
		p.matrix.Factor(invertPivot)
		length := p.direct(0)
		predicted := 0.0
		for i := range p.states {
			s := &p.states[i]
			predicted += s.at.plus(length, s.move).gap()
		}
		ratio := predicted / float64(2*len(p.states)) / gap
		length = stepShare * p.direct(max(gap*ratio*ratio*ratio, 0.01*tolerance))
		for i := range p.x {
			p.x[i] += length * p.move[i]
		}
		for i := range p.states {
			s := &p.states[i]
			s.at = s.at.plus(length, s.move)
			s.move = point{}
		}
	}
	gap, scale, residual := p.linearize()
	if !(gap < 1e4*tolerance*scale && residual < 1e4*tolerance) {
		return 0, errNoSolution
	}
	return p.cost(), nil
}

func (p *Program) start() {
	p.x = buffer.Resized(p.x, len(p.costs))
	p.move = buffer.Resized(p.move, len(p.costs))
	p.gradient = buffer.Resized(p.gradient, len(p.costs))
	p.states = buffer.Resized(p.states, len(p.limits))
	clear(p.x)
	p.shapeMatrix()
	for i, r := range p.limits {
		multiplier := min(1, r.weight/2)
		at := point{slack: max(-r.constant, 0) + 1, slackPrice: multiplier, excessPrice: r.weight - multiplier}
		at.excess = 1 / at.excessPrice
		p.states[i] = limitState{at: at}
	}
}

// linearize sets the Newton system. It returns the mean complementarity, its scale, and the largest residual.
func (p *Program) linearize() (gap, scale, residual float64) {
	p.matrix.Clear()
	copy(p.gradient, p.costs)
	for _, r := range p.squares {
		terms := p.terms[r.from:r.to]
		addTo(p.gradient, terms, r.weight*(r.constant+dot(terms, p.x)))
		p.addOuter(terms, r.weight)
	}
	scale = 1
	for i, r := range p.limits {
		s := &p.states[i]
		terms := p.terms[r.from:r.to]
		s.residual = r.constant + dot(terms, p.x) + s.at.slack - s.at.excess
		s.weight = 1 / (s.at.slack/s.at.slackPrice + s.at.excess/s.at.excessPrice)
		addTo(p.gradient, terms, s.at.slackPrice)
		p.addOuter(terms, s.weight)
		gap += s.at.gap()
		// Where a limit gives way its price sets the precision that can be had.
		scale = max(scale, 1e-3*s.at.slackPrice)
		residual = max(residual, math.Abs(s.residual))
	}
	return gap / float64(2*len(p.limits)), scale, residual
}

// direct sets the move that aims each product at target, corrected by the last move. It returns how much of it is possible.
func (p *Program) direct(target float64) float64 {
	for i, slope := range p.gradient {
		p.move[i] = -slope
	}
	for i, r := range p.limits {
		s := &p.states[i]
		s.slackPull = (target-s.move.slack*s.move.slackPrice)/s.at.slackPrice - s.at.slack
		s.excessPull = (target-s.move.excess*s.move.excessPrice)/s.at.excessPrice - s.at.excess
		s.offset = s.residual + s.slackPull - s.excessPull
		addTo(p.move, p.terms[r.from:r.to], -s.weight*s.offset)
	}
	p.matrix.Solve(p.move)
	length := 1.0
	shorten := func(value, move float64) {
		if value+length*move < 0 {
			length = -value / move
		}
	}
	for i, r := range p.limits {
		s := &p.states[i]
		rise := s.weight * (dot(p.terms[r.from:r.to], p.move) + s.offset)
		s.move = point{
			slack: s.slackPull - s.at.slack*rise/s.at.slackPrice, slackPrice: rise,
			excess: s.excessPull + s.at.excess*rise/s.at.excessPrice, excessPrice: -rise,
		}
		shorten(s.at.slack, s.move.slack)
		shorten(s.at.excess, s.move.excess)
		shorten(s.at.slackPrice, rise)
		shorten(s.at.excessPrice, -rise)
	}
	return length
}

func (p *Program) cost() (total float64) {
	for i, slope := range p.costs {
		total += slope * p.x[i]
	}
	for _, r := range p.squares {
		value := r.constant + dot(p.terms[r.from:r.to], p.x)
		total += r.weight * value * value / 2
	}
	for i, r := range p.limits {
		total += r.weight * p.states[i].at.excess
	}
	return total
}
