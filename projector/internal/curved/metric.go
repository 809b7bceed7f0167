package curved

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/projector/internal/qp"
)

// metric is the Hessian of the Lagrangian, H = I + Σ μₖ∇²gₖ = L·Lᵀ. In the
// coordinates x = Lᵀy a Newton step is a plain projection.
type metric struct {
	n                    int
	l                    []float64 // H by rows, then L in its lower triangle
	inverse              []float64 // the columns of L⁻¹
	probe, ahead, behind []float64
}

func newMetric(n int) metric {
	return metric{
		n: n, l: make([]float64, n*n), inverse: make([]float64, n*n),
		probe: make([]float64, n), ahead: make([]float64, n), behind: make([]float64, n),
	}
}

func (m *metric) reset() {
	clear(m.l)
	for i := range m.n {
		m.l[i*m.n+i] = 1
	}
}

// add adds weight·∇²g(y), from differences of the gradient where g does not supply it.
func (m *metric) add(g Function, y []float64, weight, size float64) {
	exact, ok := g.(Exact)
	if ok {
		exact.addHessian(m.l, y, weight, m.probe)
		return
	}
	copy(m.probe, y)
	for i, v := range y {
		step := 1e-5 * (math.Abs(v) + size/100)
		m.probe[i] = v + step
		ahead := evaluate(g, m.ahead, m.probe)
		m.probe[i] = v - step
		behind := evaluate(g, m.behind, m.probe)
		m.probe[i] = v
		if math.IsNaN(ahead) || math.IsNaN(behind) {
			continue // at the edge of g's domain, where a bound holds the variable
		}
		floats.Sub(m.ahead, m.behind)
		floats.AddScaled(m.l[i*m.n:(i+1)*m.n], weight/(2*step), m.ahead)
	}
}

// factorise turns H into L and L⁻¹. gonum's routines would allocate.
func (m *metric) factorise() bool {
	n := m.n
	for i := range n {
		row := m.l[i*n : i*n+i+1]
		for j := range i {
			row[j] = (row[j] - floats.Dot(row[:j], m.l[j*n:j*n+j])) / m.l[j*n+j]
		}
		pivot := row[i] - floats.Dot(row[:i], row[:i])
		if !(pivot > 1e-13*math.Abs(row[i])) {
			return false
		}
		row[i] = math.Sqrt(pivot)
	}
	for j := range n {
		column := m.column(j)
		column[j] = 1 / m.l[j*n+j]
		for i := j + 1; i < n; i++ {
			column[i] = -floats.Dot(m.l[i*n+j:i*n+i], column[j:i]) / m.l[i*n+i]
		}
	}
	return true
}

func (m *metric) column(j int) []float64 { return m.inverse[j*m.n : (j+1)*m.n] }

// normalIn writes L⁻¹·normal, which is the normal in the new coordinates.
func (m *metric) normalIn(dst []float64, normal qp.Row) {
	clear(dst)
	for k, v := range normal.Value {
		j := normal.Variable(k)
		if v != 0 {
			floats.AddScaled(dst[j:], v, m.column(j)[j:])
		}
	}
}

// addPointIn adds Lᵀy to x.
func (m *metric) addPointIn(x, y []float64) {
	for i, v := range y {
		floats.AddScaled(x[:i+1], v, m.l[i*m.n:i*m.n+i+1])
	}
}

// pointOut writes L⁻ᵀx.
func (m *metric) pointOut(y, x []float64) {
	for j := range y {
		y[j] = floats.Dot(m.column(j)[j:], x[j:])
	}
}

// force returns the largest entry of H·step.
func (m *metric) force(step []float64) float64 {
	clear(m.probe)
	m.addPointIn(m.probe, step)
	largest := 0.0
	for i := range m.n {
		largest = max(largest, math.Abs(floats.Dot(m.l[i*m.n:i*m.n+i+1], m.probe[:i+1])))
	}
	return largest
}
