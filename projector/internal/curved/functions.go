package curved

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// Function is a convex function. Evaluate returns its value and writes its gradient.
type Function interface {
	Evaluate(gradient, y []float64) float64
}

// Exact is a function that knows its own size and second derivatives.
type Exact interface {
	Function
	Variables() int
	// addHessian adds weight·∇²g(y) to a matrix stored by rows.
	addHessian(hessian, y []float64, weight float64, scratch []float64)
}

// Quadratic is yᵀQy + Linear·y, with Q symmetric and stored by rows.
type Quadratic struct{ Q, Linear []float64 }

// Variables implements [Exact].
func (q *Quadratic) Variables() int { return len(q.Linear) }

// Evaluate implements [Function].
func (q *Quadratic) Evaluate(gradient, y []float64) float64 {
	n := len(q.Linear)
	value := 0.0
	if len(y) != n || len(gradient) != n {
		return math.NaN()
	}
	for i, linear := range q.Linear {
		product := floats.Dot(q.Q[i*n:(i+1)*n], y)
		gradient[i] = 2*product + linear
		value += (product + linear) * y[i]
	}
	return value
}

func (q *Quadratic) addHessian(hessian, _ []float64, weight float64, _ []float64) {
	floats.AddScaled(hessian, 2*weight, q.Q)
}

// Cone is ‖A·y + Offset‖ + Linear·y, with A stored by rows and Gram = AᵀA.
type Cone struct{ A, Gram, Offset, Linear []float64 }

// Variables implements [Exact].
func (c *Cone) Variables() int { return len(c.Linear) }

// Evaluate implements [Function].
func (c *Cone) Evaluate(gradient, y []float64) float64 {
	if len(y) != len(c.Linear) || len(gradient) != len(y) {
		return math.NaN()
	}
	length := c.norm(gradient, y)
	floats.Add(gradient, c.Linear)
	return length + floats.Dot(c.Linear, y)
}

// norm returns ‖A·y + Offset‖ and writes its gradient, which at the apex is zero.
func (c *Cone) norm(gradient, y []float64) float64 {
	n := len(y)
	squares := 0.0
	clear(gradient)
	for i, offset := range c.Offset {
		row := c.A[i*n : (i+1)*n]
		u := floats.Dot(row, y) + offset
		floats.AddScaled(gradient, u, row)
		squares += u * u
	}
	length := math.Sqrt(squares)
	if length > 0 {
		floats.Scale(1/length, gradient)
	}
	return length
}

// The Hessian is (AᵀA − wwᵀ)/‖A·y + Offset‖, with w the norm's gradient.
func (c *Cone) addHessian(hessian, y []float64, weight float64, w []float64) {
	length := c.norm(w, y)
	n := len(y)
	if length == 0 {
		return
	}
	floats.AddScaled(hessian, weight/length, c.Gram)
	for i := range n {
		floats.AddScaled(hessian[i*n:(i+1)*n], -weight/length*w[i], w)
	}
}
