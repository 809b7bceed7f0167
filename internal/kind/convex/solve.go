package convex

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/internal/kind/convex/conic"
)

// ErrUnbounded says that some decision always costs less than the last.
var ErrUnbounded = errors.New("the cost has no minimum")

// BeginSolve starts the search for the decision with the lowest mean cost over
// some scenarios, within the limits that the case has now.
func (c *Case) BeginSolve() error {
	// An empty set is found, and named, by the projector.
	if err := c.Project(c.scratch, c.frame.Center); err != nil {
		return err
	}
	c.solver.Reset(len(c.scratch))
	c.scenarios = 0
	for k := range c.program.limits {
		l := &c.program.limits[k]
		switch {
		case l.equal:
			c.addBlock(conic.Zero, 1, l.affine)
		case l.isAffine():
			c.addBlock(conic.NotPositive, 1, l.affine)
		default:
			c.addCone(&l.form)
		}
	}
	return nil
}

// AddScenario adds the cost that the case has now. A forecast may give an atom a negative weight, which counts as 0.
func (c *Case) AddScenario() {
	c.scenarios++
	for i := range c.program.terms {
		t := &c.program.terms[i]
		for k, j := range t.variables {
			c.solver.Linear[j] += c.values[t.factors[k]] * c.frame.Scale[j]
		}
	}
	c.addAtoms(c.program.varyingAtoms, 1)
}

func (c *Case) addAtoms(atoms []atom, count float64) {
	kinds := [...]conic.Kind{square: conic.Square, hinge: conic.Hinge, squaredHinge: conic.SquaredHinge, norm: conic.Norm}
	for _, a := range atoms {
		c.addBlock(kinds[a.shape], count*c.values[a.weight], a.rows...)
	}
}

// FinishSolve writes the best decision into dst. It is feasible even with
// conic.ErrInexact, and after ErrUnbounded dst lies far out where the cost falls.
func (c *Case) FinishSolve(dst []float64) error {
	c.addAtoms(c.program.constantAtoms, float64(c.scenarios))
	err := c.solver.Solve(dst)
	floats.Mul(dst, c.frame.Scale)
	farthest := floats.MaxIdx(floats.MulTo(c.scratch, dst, dst))
	floats.Add(dst, c.frame.Center)
	if errors.Is(err, conic.ErrUnbounded) {
		return fmt.Errorf("%w: it falls without end as %s moves, so give that a min, a max or a constraint", ErrUnbounded, c.program.Variables[farthest])
	}
	c.pushPastNearBounds(dst)
	projectErr := c.Project(dst, dst)
	if projectErr != nil {
		return projectErr
	}
	return err
}

// pushPastNearBounds moves each variable that the solver left just inside a
// bound to just outside it, so that the projection puts it exactly there: an order of 0, not of 1e-9.
func (c *Case) pushPastNearBounds(y []float64) {
	const near, push = 1e-7, 1e-6
	for k := range c.program.limits {
		l := &c.program.limits[k]
		if l.equal || !l.isAffine() || len(l.variables) != 1 {
			continue
		}
		j := l.variables[0]
		factor := c.values[l.factors[0]]
		scale := c.frame.Scale[j]
		if math.Abs(c.at(&l.affine, y)) < near*scale*math.Abs(factor) {
			y[j] += math.Copysign(push*scale, factor)
		}
	}
}

func (c *Case) addBlock(kind conic.Kind, weight float64, rows ...affine) {
	for i := range rows {
		c.addRow(&rows[i], 1, 0)
	}
	c.solver.EndBlock(kind, weight)
}

// addRow adds factor·a + shift, in the frame's coordinates.
func (c *Case) addRow(a *affine, factor, shift float64) {
	for k, j := range a.variables {
		c.solver.Add(j, factor*c.values[a.factors[k]]*c.frame.Scale[j])
	}
	c.solver.EndRow(factor*c.at(a, c.frame.Center) + shift)
}

// addCone adds a curved limit. With the room t that its affine part leaves,
// ‖u‖² ≤ t is ‖(2√κ·u, t − κ)‖ ≤ t + κ for any κ > 0, best near t.
func (c *Case) addCone(f *form) {
	a := f.atoms[0]
	if a.shape == norm {
		c.addRow(&f.affine, -1, 0)
		for i := range a.rows {
			c.addRow(&a.rows[i], c.values[a.weight], 0)
		}
		c.solver.EndBlock(conic.Cone, 1)
		return
	}
	room := -c.at(&f.affine, c.frame.Center)
	factor := 1.0
	if len(f.variables) == 0 {
		c.solver.EndRow(math.Sqrt(max(0, room)))
	} else {
		kappa := max(math.Abs(room), math.SmallestNonzeroFloat64)
		for k, j := range f.variables {
			kappa += math.Abs(c.values[f.factors[k]]) * c.frame.Scale[j]
		}
		c.addRow(&f.affine, -1, kappa)
		c.addRow(&f.affine, -1, -kappa)
		factor = 2 * math.Sqrt(kappa)
	}
	for _, a := range f.atoms {
		c.addRow(&a.rows[0], factor*math.Sqrt(c.values[a.weight]), 0)
	}
	c.solver.EndBlock(conic.Cone, 1)
}

// GuessScales returns each variable's likely size with the case's values: the
// median of the sizes at which it alone would fill a limit or reach a kink.
func (c *Case) GuessScales() []float64 {
	sizes := make([][]float64, len(c.scratch))
	note := func(a affine, room float64) {
		for k, j := range a.variables {
			size := math.Abs(room / c.values[a.factors[k]])
			if size > 0 && isFinite(size) {
				sizes[j] = append(sizes[j], size)
			}
		}
	}
	for _, t := range c.program.terms {
		for _, a := range t.atoms {
			for _, row := range a.rows {
				note(row, c.values[row.offset])
			}
		}
	}
	for _, l := range c.program.limits {
		room := c.values[l.offset]
		note(l.affine, room)
		for _, a := range l.atoms {
			reach := math.Abs(room / c.values[a.weight])
			if a.shape == square {
				reach = math.Sqrt(reach)
			}
			for _, row := range a.rows {
				note(row, reach+math.Abs(c.values[row.offset]))
			}
		}
	}
	scales := slices.Repeat([]float64{1}, len(sizes))
	for j, list := range sizes {
		slices.Sort(list)
		if len(list) > 0 {
			scales[j] = PowerOfTwo(list[(len(list)-1)/2])
		}
	}
	return scales
}

// PowerOfTwo returns the scale nearest to a positive size.
func PowerOfTwo(size float64) float64 {
	return math.Ldexp(1, int(max(-200, min(200, math.Round(math.Log2(size))))))
}
