// Package qp solves the plans that are more than a chain: those with a limit on ramps,
// and those that share the battery with reserve. They are linear or convex quadratic programs.
//
// Every limit has a price at which it gives way, so a program always has a solution, and the prices
// rank the limits. Time is linear in the size if each limit joins variables that were made close
// together. Make last the few variables that appear everywhere.
package qp

// MaxTerms is the most terms that an expression can have.
const MaxTerms = 12

type term struct {
	variable int
	factor   float64
}

// Expression is a constant plus a weighted sum of variables. The zero value is 0.
type Expression struct {
	constant float64
	count    int
	terms    [MaxTerms]term
}

// Constant returns an expression without variables.
func Constant(value float64) Expression { return Expression{constant: value} }

// Plus returns e + factor·other.
func (e Expression) Plus(factor float64, other Expression) Expression {
	e.constant += factor * other.constant
	for _, t := range other.terms[:other.count] {
		at := 0
		for at < e.count && e.terms[at].variable != t.variable {
			at++
		}
		e.terms[at].variable = t.variable
		e.terms[at].factor += factor * t.factor
		e.count = max(e.count, at+1)
	}
	return e
}

// Times returns factor·e.
func (e Expression) Times(factor float64) Expression { return Expression{}.Plus(factor, e) }

// row is a stored expression, whose terms are Program.terms[from:to].
type row struct {
	from, to int
	constant float64
	// weight is a limit's price, or a square's curvature.
	weight float64
}

// Program is a cost and limits. Its variables and costs should be of order 1. It reuses its memory.
type Program struct {
	costs           []float64
	terms           []term
	limits, squares []row
	solver
}

// Reset empties the program.
func (p *Program) Reset() {
	p.costs = p.costs[:0]
	p.terms = p.terms[:0]
	p.limits = p.limits[:0]
	p.squares = p.squares[:0]
}

// Variable returns a new variable. Limits must bound it both ways.
func (p *Program) Variable() Expression {
	e := Expression{count: 1}
	e.terms[0] = term{len(p.costs), 1}
	p.costs = append(p.costs, 0)
	return e
}

// AddCost adds slope·e + curvature·e²/2 to the cost.
func (p *Program) AddCost(e Expression, slope, curvature float64) {
	for _, t := range e.terms[:e.count] {
		p.costs[t.variable] += slope * t.factor
	}
	if curvature > 0 {
		p.squares = append(p.squares, p.store(e, curvature))
	}
}

// AtMost asks for e ≤ bound. Each unit above it costs price.
func (p *Program) AtMost(e Expression, bound, price float64) {
	e.constant -= bound
	p.limits = append(p.limits, p.store(e, price))
}

// AtLeast asks for e ≥ bound. Each unit below it costs price.
func (p *Program) AtLeast(e Expression, bound, price float64) { p.AtMost(e.Times(-1), -bound, price) }

// Between asks for low ≤ e ≤ high.
func (p *Program) Between(e Expression, low, high, price float64) {
	p.AtLeast(e, low, price)
	p.AtMost(e, high, price)
}

// Limits returns how many limits there are. KeepLimits takes back all that came after.
func (p *Program) Limits() int { return len(p.limits) }

// KeepLimits drops all but the first limits.
func (p *Program) KeepLimits(count int) { p.limits = p.limits[:count] }

func (p *Program) store(e Expression, weight float64) row {
	from := len(p.terms)
	p.terms = append(p.terms, e.terms[:e.count]...)
	return row{from, len(p.terms), e.constant, weight}
}

// Value returns what an expression is in the last solution.
func (p *Program) Value(e Expression) float64 { return e.constant + dot(e.terms[:e.count], p.x) }

func dot(terms []term, x []float64) (sum float64) {
	for _, t := range terms {
		sum += t.factor * x[t.variable]
	}
	return sum
}

func addTo(dst []float64, terms []term, factor float64) {
	for _, t := range terms {
		dst[t.variable] += factor * t.factor
	}
}
