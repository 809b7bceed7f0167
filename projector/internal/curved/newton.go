package curved

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/projector/internal/qp"
)

// newton holds the quadratic model of one Newton step, as a projection in the
// metric's coordinates. Its rows are the polyhedron's constraints in their own
// numbering, a tangent plane for each function, then cuts that stand in for kinks.
type newton struct {
	model  *qp.ActiveSet
	metric metric
	scale  []float64 // by row: what its normal was multiplied by
	slotOf []int     // for each cut in the model, its slot
	kinked []bool    // by function: it has no gradient at the solution
	fresh  bool      // the model was built at the solution

	multipliers       []float64 // by function
	linearMultipliers []float64
	x, step           []float64
}

func newNewton(linear *qp.Problem, functions int) newton {
	n := len(linear.Min)
	constraints := len(linear.Rows) + len(linear.Min)
	problem := qp.NewProblem(denseRows(constraints+functions+n, n), n)
	for j := range n {
		problem.Min[j] = math.Inf(-1)
		problem.Max[j] = math.Inf(1)
	}
	return newton{
		model: qp.NewActiveSet(problem), metric: newMetric(n),
		scale: make([]float64, len(problem.Rows)), slotOf: make([]int, 0, n), kinked: make([]bool, functions),
		multipliers: make([]float64, functions), linearMultipliers: make([]float64, constraints),
		x: make([]float64, n), step: make([]float64, n),
	}
}

// polish runs Newton's method from the cuts' solution, which lies a relative
// distance outside the set, and reports whether Y is now the projection.
func (s *Solver) polish(distance float64) bool {
	w := &s.newton
	copy(s.Y, s.cuts.Y)
	s.cuts.multipliers(w.multipliers)
	s.findKinks(distance)
	w.fresh = false
	shortest := math.Inf(1)
	setbacks := 0
	for range 30 {
		if !s.factorise(false) || !s.solveModel(s.point) {
			return false
		}
		s.readMultipliers()
		s.move()
		size := s.size(s.Y)
		length := largest(w.step)
		// Beside a kink the Hessian is huge and steps are short, so length alone proves nothing.
		if length <= 1e-8*size && w.metric.force(w.step) <= 1e-7*(size+floats.Distance(s.point, s.Y, 2)) {
			_, distance := s.mostViolated(s.Y)
			return distance <= 1e-9 && s.repair()
		}
		if !(length < 0.9*shortest) {
			setbacks++
			if setbacks > 3 {
				return false
			}
		}
		shortest = min(shortest, length)
	}
	return false
}

// findKinks marks the functions whose cuts have converged but still have different normals. The model
// then uses those cuts in place of the function.
func (s *Solver) findKinks(distance float64) {
	w := &s.newton
	c := &s.cuts
	clear(w.kinked)
	w.slotOf = w.slotOf[:0]
	if distance > 1e-7 {
		return
	}
	for slot, k := range c.owner {
		if c.Working(c.first+slot) && !w.kinked[k] {
			evaluate(s.functions[k], s.gradient, s.Y)
			w.kinked[k] = !(c.Rows[c.first+slot].Dot(s.gradient) > 0.999*floats.Norm(s.gradient, 2)) || s.apexOf(k) != nil
		}
	}
	for slot, k := range c.owner {
		if c.Working(c.first+slot) && w.kinked[k] {
			w.slotOf = append(w.slotOf, slot)
		}
	}
}

// apexOf returns a function that is a cone with its apex at Y, or else nil.
func (s *Solver) apexOf(k int) *Cone {
	cone, ok := s.functions[k].(*Cone)
	if ok && cone.norm(s.gradient, s.Y) <= 1e-10*s.size(s.Y)*math.Sqrt(largest(cone.Gram)) {
		return cone
	}
	return nil
}

// factorise builds the metric at Y. At a cone's apex, Y cannot move in any direction that changes the
// norm, but the cuts cover only some of those directions. For a derivative, stiffen blocks the rest
// with a very large curvature.
func (s *Solver) factorise(stiffen bool) bool {
	w := &s.newton
	w.metric.reset()
	for k, g := range s.functions {
		switch {
		case w.multipliers[k] <= 0:
		case !w.kinked[k]:
			w.metric.add(g, s.Y, w.multipliers[k], s.size(s.Y))
		case stiffen:
			cone := s.apexOf(k)
			if cone != nil && largest(cone.Gram) > 0 {
				floats.AddScaled(w.metric.l, 1e8/largest(cone.Gram), cone.Gram)
			}
		}
	}
	return w.metric.factorise()
}

// solveModel minimises ½ΔᵀHΔ + (Y − target)·Δ over the constraints linearised at Y.
func (s *Solver) solveModel(target []float64) bool {
	w := &s.newton
	linear := s.linear
	row := 0
	for i, normal := range linear.Rows {
		w.metric.normalIn(w.model.Rows[row].Value, normal)
		row = w.finishRow(row, linear.Lower[i], linear.Upper[i])
	}
	for j := range linear.Min {
		copy(w.model.Rows[row].Value, w.metric.column(j))
		row = w.finishRow(row, linear.Min[j], linear.Max[j])
	}
	for k, g := range s.functions {
		upper := math.Inf(1)
		if !w.kinked[k] && !math.IsInf(s.Limits[k], 1) {
			value := evaluate(g, s.gradient, s.Y)
			if math.IsNaN(value) {
				return false
			}
			w.metric.normalIn(w.model.Rows[row].Value, qp.Row{Value: s.gradient})
			upper = floats.Dot(s.gradient, s.Y) - (value - s.Limits[k])
		}
		row = w.finishRow(row, math.Inf(-1), upper)
	}
	for _, slot := range w.slotOf {
		w.metric.normalIn(w.model.Rows[row].Value, s.cuts.Rows[s.cuts.first+slot])
		row = w.finishRow(row, math.Inf(-1), s.cuts.Upper[s.cuts.first+slot])
	}
	for row < len(w.scale) {
		row = w.finishRow(row, math.Inf(-1), math.Inf(1))
	}
	w.metric.normalIn(w.x, qp.Row{Value: floats.SubTo(w.step, target, s.Y)})
	w.metric.addPointIn(w.x, s.Y)
	return w.model.Solve(w.x) == qp.Solved
}

// finishRow scales a row of the model to unit length, and returns the next row.
func (w *newton) finishRow(row int, lower, upper float64) int {
	w.scale[row] = 0
	w.model.Lower[row] = math.Inf(-1)
	w.model.Upper[row] = math.Inf(1)
	if math.IsInf(lower, -1) && math.IsInf(upper, 1) {
		return row + 1
	}
	normal := w.model.Rows[row].Value
	scale := 1 / math.Sqrt(floats.Dot(normal, normal))
	if !math.IsInf(scale, 0) {
		floats.Scale(scale, normal)
		w.scale[row] = scale
		w.model.Lower[row] = lower * scale
		w.model.Upper[row] = upper * scale
	}
	return row + 1
}

func (s *Solver) readMultipliers() {
	w := &s.newton
	row := 0
	next := func() float64 {
		row++
		return w.model.Multiplier(row-1) * w.scale[row-1]
	}
	for id := range w.linearMultipliers {
		w.linearMultipliers[id] = next()
	}
	for k := range w.multipliers {
		w.multipliers[k] = next()
	}
	for _, slot := range w.slotOf {
		w.multipliers[s.cuts.owner[slot]] += next() / s.cuts.slope[slot]
	}
}

// move takes Y to the model's solution, exactly onto the bounds that bind there.
func (s *Solver) move() {
	w := &s.newton
	linear := s.linear
	w.metric.pointOut(w.x, w.model.Y)
	for j, y := range w.x {
		multiplier := w.model.Multiplier(len(linear.Rows) + j)
		switch {
		case multiplier > 0 || y > linear.Max[j]:
			y = linear.Max[j]
		case multiplier < 0 || y < linear.Min[j]:
			y = linear.Min[j]
		}
		w.step[j] = y - s.Y[j]
		s.Y[j] = y
	}
}

// repair moves Y, which is almost feasible, to the nearest feasible point.
func (s *Solver) repair() bool {
	w := &s.newton
	for range 20 {
		worst, _ := s.mostViolated(s.Y)
		if worst < 0 && s.rowsHold() {
			return true
		}
		w.metric.reset()
		if !w.metric.factorise() || !s.solveModel(s.Y) {
			return false
		}
		s.move()
	}
	return false
}

func (s *Solver) rowsHold() bool {
	slack := feasibility * s.size(s.Y)
	for i := range s.linear.Rows {
		value := s.linear.Rows[i].Dot(s.Y)
		if value > s.linear.Upper[i]+slack || value < s.linear.Lower[i]-slack {
			return false
		}
	}
	return true
}

// newtonDerivative applies J = L⁻ᵀ·P·L⁻¹, where P projects onto the model's face.
func (s *Solver) newtonDerivative(direction []float64) bool {
	w := &s.newton
	if !w.fresh {
		// The last step's model was built one iterate and one set of multipliers ago.
		w.fresh = s.factorise(true) && s.solveModel(s.point)
		if !w.fresh {
			return false
		}
	}
	w.metric.normalIn(w.x, qp.Row{Value: direction})
	w.model.Derivative(w.x)
	w.metric.pointOut(direction, w.x)
	return true
}
