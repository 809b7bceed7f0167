package convex

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/edgerule/edgerule/internal/kind/convex/conic"
	"github.com/edgerule/edgerule/projector"
)

// Frame is where a problem's decisions lie: around Center, and about Scale away.
// Nearness is measured in those scales, so a variable's unit does not matter.
type Frame struct {
	// Scale holds powers of two, which rescale a bound without rounding.
	Center, Scale []float64
}

// Case is a program with the values of one context and outcome. It serves one goroutine at a time.
type Case struct {
	program *Program
	frame   Frame
	// custom are a Go program's own constraints g(y) ≤ 0. They are numbered after the spec's limits.
	custom []projector.Constraint

	values, inputs, scratch []float64
	region                  region
	solver                  conic.Solver
	scenarios               int
}

// NewCase returns a case whose inputs and outcome are 0. The zero Frame has its center at 0 and scales of 1.
func (p *Program) NewCase(frame Frame, custom []projector.Constraint) *Case {
	n := len(p.Variables)
	if frame.Scale == nil {
		frame = Frame{make([]float64, n), slices.Repeat([]float64{1}, n)}
	}
	c := &Case{program: p, frame: frame, custom: custom, values: p.tape.newValues(), scratch: make([]float64, n)}
	c.region.reshapes = slices.ContainsFunc(p.limits, func(l limit) bool {
		return slices.ContainsFunc(l.factors, p.varies) || l.atomsHaveSlot(p.varies)
	})
	return c
}

// Frame returns the case's frame.
func (c *Case) Frame() Frame { return c.frame }

// Set takes the values of the program's Inputs and Outcomes. Those left out are 0.
func (c *Case) Set(inputs, outcome []float64) {
	if !slices.Equal(c.inputs, inputs) {
		c.inputs = append(c.inputs[:0], inputs...)
		c.region.current = false
	}
	c.program.tape.run(c.values, inputs, outcome)
}

// NotConvexError says that a formula is not convex with the values at hand.
type NotConvexError struct {
	Formula string
}

func (e *NotConvexError) Error() string {
	return e.Formula + " is not convex with these values: a square, max, abs or norm of the decision has a negative weight"
}

// CheckCost returns an error unless the cost is finite and convex with the case's values.
func (c *Case) CheckCost() error {
	for _, t := range c.program.terms {
		if err := c.check("the cost ", t.name, t.form); err != nil {
			return err
		}
	}
	return nil
}

func (c *Case) check(what, name string, f form) error {
	const largest = 1e100
	if f.hasSlot(func(s slot) bool { return !(math.Abs(c.values[s]) < largest) }) {
		return fmt.Errorf("%s%s has no finite value: look for a division by zero, or the root of a negative number", what, name)
	}
	if slices.ContainsFunc(f.atoms, func(a atom) bool { return c.values[a.weight] < 0 }) {
		return &NotConvexError{what + name}
	}
	return nil
}

// Cost returns the cost of y, and overwrites gradient, unless it is nil, with a subgradient.
func (c *Case) Cost(gradient, y []float64) (cost float64) {
	clear(gradient)
	for i := range c.program.terms {
		cost += c.evaluate(&c.program.terms[i].form, y, gradient, 1)
	}
	return cost
}

// Term returns one part of the cost.
func (c *Case) Term(i int, y []float64) float64 {
	return c.evaluate(&c.program.terms[i].form, y, nil, 0)
}

// Limits returns the number of limits.
func (c *Case) Limits() int { return len(c.program.limits) + len(c.custom) }

// LimitName returns what messages call limit k.
func (c *Case) LimitName(k int) string {
	own := len(c.program.limits)
	if k >= own {
		return "custom[" + strconv.Itoa(k-own+1) + "]"
	}
	return c.program.limits[k].name
}

// IsEquality reports whether limit k keeps its value at 0, and not at most at 0.
func (c *Case) IsEquality(k int) bool { return k < len(c.program.limits) && c.program.limits[k].equal }

// Limit returns limit k's value at y, and adds weight times its gradient to gradient, unless that is nil.
func (c *Case) Limit(k int, y, gradient []float64, weight float64) float64 {
	own := len(c.program.limits)
	if k < own {
		return c.evaluate(&c.program.limits[k].form, y, gradient, weight)
	}
	clear(c.scratch)
	value := c.custom[k-own].Evaluate(c.scratch, y)
	for j := range gradient {
		gradient[j] += weight * c.scratch[j]
	}
	return value
}

func (c *Case) at(a *affine, y []float64) float64 {
	sum := c.values[a.offset]
	for k, j := range a.variables {
		sum += c.values[a.factors[k]] * y[j]
	}
	return sum
}

// addFactors adds weight times a's gradient to dst, unless that is nil.
func (c *Case) addFactors(dst []float64, a *affine, weight float64) {
	if dst == nil || weight == 0 {
		return
	}
	for k, j := range a.variables {
		dst[j] += weight * c.values[a.factors[k]]
	}
}

func (c *Case) evaluate(f *form, y, gradient []float64, weight float64) float64 {
	total := c.at(&f.affine, y)
	c.addFactors(gradient, &f.affine, weight)
	for i := range f.atoms {
		a := &f.atoms[i]
		total += c.values[a.weight] * c.evaluateAtom(a, y, gradient, weight*c.values[a.weight])
	}
	return total
}

func (c *Case) evaluateAtom(a *atom, y, gradient []float64, weight float64) float64 {
	if a.shape == norm {
		squares := 0.0
		for i := range a.rows {
			u := c.at(&a.rows[i], y)
			squares += u * u
		}
		length := math.Sqrt(squares)
		for i := 0; i < len(a.rows) && gradient != nil && length > 0; i++ {
			c.addFactors(gradient, &a.rows[i], weight*c.at(&a.rows[i], y)/length)
		}
		return length
	}
	u := c.at(&a.rows[0], y)
	switch {
	case u <= 0 && a.shape != square:
		return 0
	case a.shape == hinge:
		c.addFactors(gradient, &a.rows[0], weight)
		return u
	default:
		c.addFactors(gradient, &a.rows[0], 2*weight*u)
		return u * u
	}
}
