package convex

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/edgerule/edgerule/internal/support/phrase"
	"github.com/edgerule/edgerule/projector"
)

// ConflictError names limits that cannot hold together.
type ConflictError struct {
	Limits []string
}

func (e *ConflictError) Error() string {
	if len(e.Limits) == 1 {
		return e.Limits[0] + " cannot be met"
	}
	return phrase.FirstFew(e.Limits) + " cannot hold together"
}

// Unwrap returns projector.ErrInfeasible.
func (*ConflictError) Unwrap() error { return projector.ErrInfeasible }

// region is the feasible set of y/scale.
type region struct {
	set interface {
		projector.Set
		SetBounds(lower, upper []float64) error
	}
	// curves is the set, if it has curved limits.
	curves *projector.Intersection
	// linear and curved are the limits' numbers, in the set's order.
	linear, curved     []int
	lower, upper, caps []float64
	point, gradient    []float64
	// reshapes says that the context changes more than right-hand sides, so that each needs a new set.
	reshapes bool
	// current says that the set is up to date with the inputs.
	current bool
}

// Project writes the feasible decision nearest to y into dst, which may be y.
func (c *Case) Project(dst, y []float64) error {
	r := &c.region
	if !r.current {
		if err := c.updateRegion(); err != nil {
			return err
		}
	}
	floats.DivTo(r.point, y, c.frame.Scale)
	if err := r.set.Project(r.point, r.point); err != nil {
		return c.explain(err)
	}
	floats.MulTo(dst, r.point, c.frame.Scale)
	return nil
}

// Derivative carries a gradient in y/scale back through the last projection, in place.
func (c *Case) Derivative(gradient []float64) { c.region.set.Derivative(gradient, gradient) }

// Binding appends the names of the inequalities that y touches.
func (c *Case) Binding(names []string, y []float64) []string {
	const touching = 1e-6
	gradient := c.region.gradient
	for k := range c.Limits() {
		clear(gradient)
		value := c.Limit(k, y, gradient, 1)
		size := 0.0
		for j, slope := range gradient {
			size += math.Abs(slope) * c.frame.Scale[j]
		}
		name := c.LimitName(k)
		if !c.IsEquality(k) && value >= -touching*size && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func (c *Case) explain(err error) error {
	conflict, ok := errors.AsType[*projector.ConflictError](err)
	if !ok {
		return err
	}
	var names []string
	for _, k := range conflict.Constraints {
		names = append(names, c.LimitName(c.region.curved[k]))
	}
	for _, row := range slices.Backward(conflict.Rows) { // constraints before bounds
		names = append(names, c.LimitName(c.region.linear[row]))
	}
	return &ConflictError{slices.Compact(names)}
}

func (c *Case) updateRegion() error {
	r := &c.region
	limits := c.program.limits
	for _, l := range limits {
		if err := c.check("the constraint ", l.name, l.form); err != nil {
			return err
		}
	}
	if r.set == nil || r.reshapes {
		if err := c.buildRegion(); err != nil {
			return fmt.Errorf("the constraints cannot be used: %w", err)
		}
	}
	for row, k := range r.linear {
		r.upper[row] = -c.values[limits[k].offset]
		if limits[k].equal {
			r.lower[row] = r.upper[row]
		}
	}
	for i, k := range r.curved[:len(r.curved)-len(c.custom)] {
		r.caps[i] = -c.values[limits[k].offset]
		for _, a := range limits[k].atoms {
			offset := c.values[a.rows[0].offset]
			if a.shape == square {
				r.caps[i] -= c.values[a.weight] * offset * offset
			}
		}
	}
	err := r.set.SetBounds(r.lower, r.upper)
	if err == nil && r.curves != nil {
		err = r.curves.SetLimits(r.caps)
	}
	r.current = err == nil
	return err
}

func (c *Case) buildRegion() error {
	r := &c.region
	n := len(c.scratch)
	*r = region{reshapes: r.reshapes, point: make([]float64, n), gradient: make([]float64, n)}
	rows := projector.NewRows(n)
	var curves []projector.Constraint
	for k := range c.program.limits {
		l := &c.program.limits[k]
		if l.isAffine() {
			factors := make([]float64, len(l.variables))
			for i, j := range l.variables {
				factors[i] = c.values[l.factors[i]] * c.frame.Scale[j]
			}
			rows.Add(l.variables, factors)
			r.linear = append(r.linear, k)
			continue
		}
		curve, err := c.curve(&l.form)
		if err != nil {
			return err
		}
		curves = append(curves, curve)
		r.curved = append(r.curved, k)
	}
	for i, g := range c.custom {
		curves = append(curves, &rescaled{g, c.frame.Scale, make([]float64, n)})
		r.curved = append(r.curved, len(c.program.limits)+i)
	}
	rows.Add([]int{0}, []float64{1}) // without bounds, since a polyhedron needs a row
	r.lower = slices.Repeat([]float64{math.Inf(-1)}, len(r.linear)+1)
	r.upper = slices.Repeat([]float64{math.Inf(1)}, len(r.linear)+1)
	r.caps = make([]float64, len(curves))
	polyhedron, err := projector.NewPolyhedron(rows, r.lower, r.upper)
	if err != nil {
		return err
	}
	if len(curves) == 0 {
		r.set = polyhedron
		return nil
	}
	r.curves, err = projector.NewIntersection(polyhedron, curves, r.caps)
	if err != nil {
		return err
	}
	r.set = r.curves
	return nil
}

// curve returns a quadratic or a cone in y/scale, less its constant.
func (c *Case) curve(f *form) (projector.Constraint, error) {
	n := len(c.scratch)
	dense := func(dst []float64, a *affine, weight float64) []float64 {
		c.addFactors(dst, a, weight)
		floats.Mul(dst, c.frame.Scale)
		return dst
	}
	linear := dense(make([]float64, n), &f.affine, 1)
	cone := f.atoms[0]
	if cone.shape == norm {
		matrix := mat.NewDense(len(cone.rows), n, nil)
		offsets := make([]float64, len(cone.rows))
		for i := range cone.rows {
			dense(matrix.RawRowView(i), &cone.rows[i], c.values[cone.weight])
			offsets[i] = c.values[cone.weight] * c.values[cone.rows[i].offset]
		}
		return projector.NewCone(matrix, offsets, linear)
	}
	matrix := mat.NewSymDense(n, nil)
	for _, a := range f.atoms {
		row := dense(make([]float64, n), &a.rows[0], 1)
		matrix.SymRankOne(matrix, c.values[a.weight], mat.NewVecDense(n, row))
		floats.AddScaled(linear, 2*c.values[a.weight]*c.values[a.rows[0].offset], row)
	}
	return projector.NewQuadratic(matrix, linear)
}

// rescaled is a constraint on y as one on y/scale.
type rescaled struct {
	projector.Constraint
	scale, y []float64
}

func (r *rescaled) Evaluate(gradient, point []float64) float64 {
	clear(gradient)
	value := r.Constraint.Evaluate(gradient, floats.MulTo(r.y, point, r.scale))
	floats.Mul(gradient, r.scale)
	return value
}
