package utility

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// randomNetworks returns the field of networks alone, for players with two and three actions, and a point.
func randomNetworks(seed uint64) (*Field, []float64) {
	random := rand.New(rand.NewPCG(seed, 0))
	costs := &Costs{Starts: []int{0, 2, 5}, Center: make([]float64, 5), Features: 2, Width: 6}
	costs.Quadratic = make([]float64, costs.Actions()*costs.Terms())
	for range 2 {
		weights := make([]float64, costs.Layout().Size)
		for _, block := range costs.Layout().Blocks {
			for i := range block.Of(weights) {
				block.Of(weights)[i] = 0.4 * random.NormFloat64()
				if block.NonNegative {
					block.Of(weights)[i] = 0.4 * random.Float64()
				}
			}
		}
		costs.Networks = append(costs.Networks, weights)
	}
	field := NewField(costs)
	field.SetContext([]float64{random.NormFloat64(), random.NormFloat64()})
	y := make([]float64, costs.Actions())
	for i := range y {
		y[i] = random.NormFloat64()
	}
	return field, y
}

func (n *network) cost(actions []float64) float64 {
	n.forward(actions)
	cost := floats.Dot(n.linear[:len(actions)], actions)
	for k, layer := range n.layout.Layers {
		cost += floats.Dot(n.layers[k].units, layer.Output.Of(n.weights))
	}
	return cost
}

func TestFieldAndJacobianMatchFiniteDifferences(t *testing.T) {
	for seed := range uint64(20) {
		field, y := randomNetworks(seed)
		force := make([]float64, len(y))
		jacobian := mat.NewDense(len(y), len(y), nil)
		want := mat.NewDense(len(y), len(y), nil)
		field.Evaluate(force, y)
		field.Jacobian(jacobian.RawMatrix().Data)
		for _, n := range field.networks {
			gradient := fd.Gradient(nil, n.cost, y, &fd.Settings{Formula: fd.Central})
			if !floats.EqualApprox(force[n.from:n.to], gradient[n.from:n.to], 1e-6) {
				t.Errorf("seed %d: the field is %v, and the cost's gradient %v", seed, force, gradient)
			}
		}
		fd.Jacobian(want, field.Evaluate, y, &fd.JacobianSettings{Formula: fd.Central})
		if !mat.EqualApprox(jacobian, want, 1e-6) {
			t.Errorf("seed %d: the Jacobian is\n%v\nwant\n%v", seed, mat.Formatted(jacobian), mat.Formatted(want))
		}
	}
}

func TestNetworksAreConvexInTheActions(t *testing.T) {
	for seed := range uint64(200) {
		field, y := randomNetworks(seed)
		other := slices.Clone(y)
		slices.Reverse(other)
		middle := floats.ScaleTo(make([]float64, len(y)), 0.5, floats.AddTo(make([]float64, len(y)), y, other))
		if n := field.networks[seed%2]; 2*n.cost(middle) > n.cost(y)+n.cost(other) {
			t.Fatalf("seed %d: the cost lies above its chord", seed)
		}
	}
}

func TestSoftplusHoldsAtTheExtremes(t *testing.T) {
	for _, c := range [][3]float64{{-1e300, 0, 0}, {0, math.Ln2, 0.5}, {1e300, 1e300, 1}} {
		if value, slope := softplus(c[0]); value != c[1] || slope != c[2] {
			t.Errorf("softplus(%g) is %g with slope %g", c[0], value, slope)
		}
	}
}
