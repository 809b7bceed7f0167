package qp

import "math"

const (
	newtonSteps = 60
	// leastPivot stands in for the curvature where the dual function has none.
	leastPivot = 1e-11
)

// Newton is the semismooth Newton method on the rows' multipliers λ. The box is
// solved in closed form, y = clamp(point − Aᵀλ), which leaves a concave, piecewise
// quadratic function of λ to maximise. A step is linear in the non-zeros of A.
type Newton struct {
	*Problem
	Y []float64

	point     []float64
	lambda    []float64
	unclamped []float64 // point − Aᵀλ
	free      []uint8   // by variable: 1 where the box does not bind
	changed   []int32
	activity  []float64 // A·Y
	gram      *gram
	gramExact bool      // built afresh for the solution, and factorised
	mask      []float64 // 1 at the variables that the derivative moves

	// A step.
	side, residual []float64
	use            []bool
	step, partial  []float64
	start, rate    []float64
	line           line
}

// NewNewton returns nil if the rows overlap too much for the method to be faster. It is fastest with
// the narrowest rows first.
func NewNewton(p *Problem) *Newton {
	n := len(p.Min)
	m := len(p.Rows)
	if m == 0 || m > n {
		return nil
	}
	g := newGram(p.Rows, n, float64(n)*float64(m)*math.Sqrt(float64(m))/2+float64(n))
	if g == nil {
		return nil
	}
	perRow := func() []float64 { return make([]float64, m) }
	return &Newton{
		Problem: p, gram: g, Y: make([]float64, n), point: make([]float64, n), unclamped: make([]float64, n),
		free: make([]uint8, n), changed: make([]int32, n+1), mask: make([]float64, n), rate: make([]float64, n), line: line{make([]term, 0, n)},
		lambda: perRow(), activity: perRow(), side: perRow(), residual: perRow(),
		step: perRow(), partial: perRow(), start: perRow(), use: make([]bool, m),
	}
}

// Solve reports whether it found the projection, which is then in Y.
func (s *Newton) Solve(point []float64) bool {
	copy(s.point, point)
	clear(s.lambda)
	copy(s.gram.value, s.gram.full)
	for j := range s.free {
		s.free[j] = 1
	}
	s.gramExact = false
	s.evaluate()
	tolerance := 10 * feasibility
	for count := range newtonSteps {
		if count == newtonSteps/4 {
			tolerance *= 30
		}
		if s.optimal(tolerance) {
			return true
		}
		moved, bounded := s.solveFlatRows()
		if !bounded {
			return false
		}
		if moved {
			s.evaluate()
			if s.optimal(tolerance) {
				return true
			}
		}
		if !s.takeStep() {
			return false
		}
	}
	return false
}

// evaluate brings everything up to date with the multipliers.
func (s *Newton) evaluate() {
	copy(s.unclamped, s.point)
	for i, lambda := range s.lambda {
		if lambda != 0 {
			s.Rows[i].AddTo(s.unclamped, -lambda)
		}
	}
	for _, j := range s.changed[:clampAll(s.Y, s.unclamped, s.Min, s.Max, s.free, s.changed)] {
		s.gram.update(int(j), float64(2*int(s.free[j])-1))
	}
	for i := range s.Rows {
		s.activity[i] = s.Rows[i].Dot(s.Y)
	}
}

// clampAll clamps v into y, updates free, and lists the variables whose flag
// changed. It is written on bit patterns so that it compiles without branches,
// which half-bound items would mispredict.
func clampAll(y, v, lower, upper []float64, free []uint8, changed []int32) (count int) {
	y = y[:len(v)]
	lower = lower[:len(v)]
	upper = upper[:len(v)]
	free = free[:len(v)]
	for j, value := range v {
		low := lower[j]
		high := upper[j]
		own := math.Float64bits(value)
		lowBits := math.Float64bits(low)
		highBits := math.Float64bits(high)
		bits := own
		if low > value {
			bits = lowBits
		}
		if value > high {
			bits = highBits
		}
		y[j] = math.Float64frombits(bits)
		var isFree uint8
		if bits == own {
			isFree = 1
		}
		changed[count] = int32(j)
		count += int(isFree ^ free[j])
		free[j] = isFree
	}
	return count
}

// optimal finds the bound that each row is at or beyond, and reports whether all are met.
func (s *Newton) optimal(tolerance float64) bool {
	// no row's magnitude is larger
	met := true
	most := math.Sqrt(dot(s.Y, s.Y))
	for i, activity := range s.activity {
		excess, side := beyond(activity, s.Lower[i], s.Upper[i])
		if s.lambda[i] != 0 {
			side = math.Copysign(1, s.lambda[i])
		} else if excess <= 0 && !s.isEquality(i) {
			s.side[i] = 0
			s.residual[i] = 0
			continue
		}
		bound := s.bound(i, side)
		s.side[i] = side
		s.residual[i] = activity - bound
		miss := math.Abs(s.residual[i])
		met = met && (miss <= tolerance*math.Abs(bound) || miss <= tolerance*most && miss <= tolerance*s.Rows[i].Magnitude(s.Y))
	}
	return met
}

// solveFlatRows solves each violated row that has no free variable, one at a time, since Newton's
// model has no curvature there. If bounded is false, the problem may be infeasible.
func (s *Newton) solveFlatRows() (moved, bounded bool) {
	for i := range s.Rows {
		if s.residual[i] == 0 || s.gram.diagonal(i) > leastPivot {
			continue
		}
		row := &s.Rows[i]
		residual := -s.bound(i, s.side[i])
		direction := math.Copysign(1, s.residual[i])
		s.line.reset()
		for k, a := range row.Value {
			j := row.Variable(k)
			residual += a * clamp(s.unclamped[j], s.Min[j], s.Max[j])
			s.line.add(s.unclamped[j], direction*a, s.Min[j], s.Max[j])
		}
		slope := direction*residual - feasibility*math.Abs(s.bound(i, s.side[i]))
		if slope <= 0 {
			continue // the rows before it did its work
		}
		limit := math.Inf(1)
		if direction != s.side[i] && !s.isEquality(i) {
			limit = math.Abs(s.lambda[i])
		}
		t := s.line.root(slope, limit)
		if !(t <= math.MaxFloat64) {
			return moved, false
		}
		s.lambda[i] += direction * t
		row.AddTo(s.unclamped, -direction*t)
		moved = true
	}
	return moved, true
}

// findStep maximises the quadratic model, holding at zero each multiplier that would change sign.
func (s *Newton) findStep() {
	clear(s.step)
	for i, side := range s.side {
		s.use[i] = side != 0
	}
	remaining := 1.0
	for {
		s.gram.factorise(s.use, leastPivot)
		copy(s.partial, s.residual)
		s.gram.solve(s.partial)
		t := remaining
		for i := range s.partial {
			t = min(t, s.room(i))
		}
		for i, d := range s.partial {
			if s.room(i) <= t {
				s.step[i] = -s.lambda[i]
				s.use[i] = false
			} else {
				s.step[i] += t * d
			}
		}
		// What is left of the model's gradient shrinks in proportion.
		remaining -= t
		if !(remaining > 0) {
			return
		}
	}
}

// room returns how much of the partial step a multiplier can take before it changes sign.
func (s *Newton) room(i int) float64 {
	if s.side[i]*s.partial[i] < 0 && !s.isEquality(i) {
		return math.Abs((s.lambda[i] + s.step[i]) / s.partial[i])
	}
	return math.Inf(1)
}

// takeStep tries the whole step, and searches along it only if that overshot badly.
func (s *Newton) takeStep() bool {
	s.findStep()
	before := dot(s.step, s.residual)
	if !(before > 0 && before <= math.MaxFloat64) {
		return false
	}
	copy(s.start, s.lambda)
	addScaled(s.lambda, 1, s.step)
	s.evaluate()
	after := 0.0
	for i, d := range s.step {
		if d != 0 {
			after += d * (s.activity[i] - s.bound(i, s.side[i]))
		}
	}
	if after >= -0.1*before {
		return true
	}
	copy(s.unclamped, s.point)
	clear(s.rate)
	for i := range s.Rows {
		s.Rows[i].AddTo(s.unclamped, -s.start[i])
		s.Rows[i].AddTo(s.rate, s.step[i])
	}
	s.line.reset()
	for j, rate := range s.rate {
		s.line.add(s.unclamped[j], rate, s.Min[j], s.Max[j])
	}
	copy(s.lambda, s.start)
	addScaled(s.lambda, s.line.root(before, 1), s.step)
	s.evaluate()
	return true
}

// Multiplier returns a constraint's multiplier at the solution.
func (s *Newton) Multiplier(id int) float64 {
	j := id - len(s.Rows)
	if j >= 0 {
		return s.unclamped[j] - s.Y[j]
	}
	return s.lambda[id]
}

// Derivative projects direction, in place, onto the face that the solution lies on.
func (s *Newton) Derivative(direction []float64) {
	if !s.gramExact {
		// Updates leave rounding behind, which would pass for a row's last free variable.
		clear(s.gram.value)
		for j, free := range s.free {
			s.mask[j] = 0
			if free == 1 && s.Min[j] != s.Max[j] {
				s.mask[j] = 1
				s.gram.update(j, 1)
			}
		}
		for i, lambda := range s.lambda {
			s.use[i] = lambda != 0 || s.isEquality(i)
		}
		s.gram.factorise(s.use, 0)
		s.gramExact = true
	}
	s.keepFree(direction)
	for range 2 { // the second round recovers the digits that A·Aᵀ loses
		for i := range s.Rows {
			s.partial[i] = s.Rows[i].Dot(direction)
		}
		s.gram.solve(s.partial)
		for i, d := range s.partial {
			if d != 0 {
				s.Rows[i].AddTo(direction, -d)
			}
		}
		s.keepFree(direction)
	}
}

func (s *Newton) keepFree(direction []float64) {
	for j, keep := range s.mask {
		direction[j] *= keep
	}
}
