package learn

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"github.com/edgerule/edgerule/internal/rule/network"
)

// SumMoments returns the moments of the parts' rows together.
func SumMoments(parts ...*Moments) *Moments {
	inputs := parts[0].inputs
	outputs := parts[0].outputs
	sum := &Moments{inputs, outputs, mat.NewSymDense(inputs+1, nil), mat.NewDense(inputs+1, outputs, nil)}
	for _, part := range parts {
		sum.gram.AddSym(sum.gram, part.gram)
		sum.cross.Add(sum.cross, part.cross)
	}
	return sum
}

// Misfit returns a linear network's weighted sum of squared errors on the
// moments' rows, less that of predicting 0.
func (m *Moments) Misfit(n *network.Network) float64 {
	weights := mat.NewDense(m.inputs+1, m.outputs, nil)
	flat := weights.RawMatrix().Data
	for i, w := range slices.Concat(n.LinearWeights, n.OutputBias) {
		flat[i] = float64(w)
	}
	var fitted mat.Dense
	fitted.Mul(m.gram, weights)
	return floats.Dot(flat, fitted.RawMatrix().Data) - 2*floats.Dot(flat, m.cross.RawMatrix().Data)
}

// LassoPath is a lasso fit of each output, followed from a large penalty to smaller ones.
type LassoPath struct {
	moments *Moments
	// correlation is that of the inputs, and zero for one that never changes.
	correlation       []float64
	means, deviations []float64
	// By output: its mean, its covariances with the standardised inputs, and its weights on them.
	targetMeans          []float64
	covariances, weights [][]float64
}

// LassoPath returns the start of the path, where every weight is 0.
func (m *Moments) LassoPath() *LassoPath {
	n := m.inputs
	total := m.gram.At(m.inputs, m.inputs)
	p := &LassoPath{moments: m, correlation: make([]float64, n*n), means: make([]float64, n), deviations: make([]float64, n)}
	for i := range n {
		p.means[i] = m.gram.At(i, n) / total
		p.deviations[i] = math.Inf(1)
		variance := m.gram.At(i, i)/total - p.means[i]*p.means[i]
		if variance > 1e-9 {
			p.deviations[i] = math.Sqrt(variance)
		}
	}
	for i := range n {
		for k := range n {
			p.correlation[i*n+k] = (m.gram.At(i, k)/total - p.means[i]*p.means[k]) / p.deviations[i] / p.deviations[k]
		}
	}
	for j := range m.outputs {
		mean := m.cross.At(n, j) / total
		covariances := make([]float64, n)
		for i := range n {
			covariances[i] = (m.cross.At(i, j)/total - p.means[i]*mean) / p.deviations[i]
		}
		p.targetMeans = append(p.targetMeans, mean)
		p.covariances = append(p.covariances, covariances)
		p.weights = append(p.weights, make([]float64, n))
	}
	return p
}

// Largest returns the least penalty at which every weight is 0.
func (p *LassoPath) Largest() (penalty float64) {
	for _, covariances := range p.covariances {
		penalty = max(penalty, floats.Norm(covariances, math.Inf(1)))
	}
	return penalty
}

// Fit minimises half the mean squared error plus penalty·Σ|weight|, on standardised
// inputs. It returns that fit, and least squares on the inputs that it chose.
func (p *LassoPath) Fit(penalty float64) (shrunk, refitted *network.Network) {
	m := p.moments
	shrunk = network.New(m.inputs, 0, m.outputs, network.ReLU, true)
	refitted = network.New(m.inputs, 0, m.outputs, network.ReLU, true)
	for j, weights := range p.weights {
		p.descend(weights, p.covariances[j], penalty)
		p.store(shrunk, j, weights)
		p.store(refitted, j, p.refit(weights, p.covariances[j]))
	}
	return shrunk, refitted
}

// descend is cyclic coordinate descent, from the weights of the last penalty.
func (p *LassoPath) descend(weights, covariances []float64, penalty float64) {
	const sweeps = 200
	n := len(weights)
	residual := slices.Clone(covariances)
	for i, w := range weights {
		if w != 0 {
			floats.AddScaled(residual, -w, p.correlation[i*n:][:n])
		}
	}
	for range sweeps {
		largest := 0.0
		for i, w := range weights {
			free := w + residual[i]
			weights[i] = math.Copysign(max(0, math.Abs(free)-penalty), free)
			if weights[i] != w {
				floats.AddScaled(residual, w-weights[i], p.correlation[i*n:][:n])
				largest = max(largest, math.Abs(w-weights[i]))
			}
		}
		if largest <= 1e-3*penalty {
			return
		}
	}
}

func (p *LassoPath) refit(weights, covariances []float64) []float64 {
	const ridge = 1e-3 // chosen inputs may repeat each other
	var chosen []int
	for i, w := range weights {
		if w != 0 {
			chosen = append(chosen, i)
		}
	}
	if chosen == nil {
		return weights
	}
	system := mat.NewSymDense(len(chosen), nil)
	solution := mat.NewDense(len(chosen), 1, nil)
	for a, i := range chosen {
		for b := a + 1; b < len(chosen); b++ {
			system.SetSym(a, b, p.correlation[i*len(weights)+chosen[b]])
		}
		system.SetSym(a, a, 1+ridge)
		solution.Set(a, 0, covariances[i])
	}
	factor, ok := lapack64.Potrf(system.RawSymmetric())
	if !ok {
		return weights
	}
	lapack64.Potrs(factor, solution.RawMatrix())
	refitted := make([]float64, len(weights))
	for a, i := range chosen {
		refitted[i] = solution.At(a, 0)
	}
	return refitted
}

func (p *LassoPath) store(n *network.Network, output int, weights []float64) {
	bias := p.targetMeans[output]
	for i, w := range weights {
		n.LinearWeights[i*n.Outputs+output] = float32(w / p.deviations[i])
		bias -= w / p.deviations[i] * p.means[i]
	}
	n.OutputBias[output] = float32(bias)
}
