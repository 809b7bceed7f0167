package convex

import "math"

// slot is the place of a number that does not depend on the decision: a
// constant, or something worked out from the context and the outcome.
type slot int32

// The slots that every tape starts with.
const (
	zero slot = iota
	one
	minusOne
)

type operation uint8

const (
	constant operation = iota
	readContext
	readOutcome
	plus
	times
	over
	power
	larger
)

// step fills a slot from two earlier ones, or from the input numbered a.
type step struct {
	operation operation
	a, b      slot
	number    float64
}

// dependence says how a slot follows the outcome.
type dependence uint8

const (
	notAtAll dependence = iota
	linearly
	nonlinearly
)

// tape lists the steps that fill the slots. Equal steps share a slot, and constants are folded.
type tape struct {
	steps   []step
	follows []dependence
	// varying lists the slots that are not constants.
	varying []slot
	places  map[step]slot
}

func newTape() *tape {
	t := &tape{places: map[step]slot{}}
	for _, number := range []float64{0, 1, -1} {
		t.constant(number)
	}
	return t
}

func (t *tape) enter(s step, follows dependence) slot {
	place, known := t.places[s]
	if !known {
		place = slot(len(t.steps))
		t.places[s] = place
		t.steps = append(t.steps, s)
		t.follows = append(t.follows, follows)
		if s.operation != constant {
			t.varying = append(t.varying, place)
		}
	}
	return place
}

func (t *tape) constant(number float64) slot {
	if !isFinite(number) {
		refuse("has no finite value: look for a division by zero, or the root of a negative number")
	}
	return t.enter(step{number: number}, notAtAll)
}

func (t *tape) isConstant(s slot) bool { return t.steps[s].operation == constant }

// apply returns the slot of op(a, b).
func (t *tape) apply(op operation, a, b slot) slot {
	switch {
	case t.isConstant(a) && t.isConstant(b):
		return t.constant(op.on(t.steps[a].number, t.steps[b].number))
	case op == plus && a == zero, op == times && (a == one || b == zero):
		return b
	case op == plus && b == zero, op == times && (b == one || a == zero):
		return a
	}
	first := t.follows[a]
	second := t.follows[b]
	follows := max(first, second)
	keepsLinear := op == plus || op == times && min(first, second) == notAtAll || op == over && second == notAtAll
	if follows == linearly && !keepsLinear {
		follows = nonlinearly
	}
	return t.enter(step{operation: op, a: a, b: b}, follows)
}

func (op operation) on(a, b float64) float64 {
	switch op {
	case plus:
		return a + b
	case times:
		return a * b
	case over:
		return a / b
	case power:
		return math.Pow(a, b)
	}
	return max(a, b)
}

// newValues returns the slots with their constants filled in.
func (t *tape) newValues() []float64 {
	values := make([]float64, len(t.steps))
	for i, s := range t.steps {
		values[i] = s.number
	}
	return values
}

// run fills the varying slots. An input past the end of its slice is 0.
func (t *tape) run(values, context, outcome []float64) {
	for _, place := range t.varying {
		s := &t.steps[place]
		switch s.operation {
		case readContext:
			values[place] = entry(context, s.a)
		case readOutcome:
			values[place] = entry(outcome, s.a)
		default:
			values[place] = s.operation.on(values[s.a], values[s.b])
		}
	}
}

func entry(inputs []float64, i slot) float64 {
	if int(i) < len(inputs) {
		return inputs[i]
	}
	return 0
}

func isFinite(number float64) bool { return math.Abs(number) <= math.MaxFloat64 }
