package inverse

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/edgerule/edgerule/internal/utility"
)

// margin is the least eigenvalue of the quadratic field's symmetric part, for own curvatures that average 1.
const margin = 0.01

// prior chooses among the many quadratic games that explain the same play. With
// λ its strength, A the field's slope in the actions and S = (A + Aᵀ)/2 − margin, it is
//
//	λ/2·Σ log(1 + θ²/√λ) + λ·(tr S − log det S) + anchor/2·Σ (a player's mean own curvature − 1)²
//
// The first term prefers few coefficients θ, the second keeps the game monotone,
// and the third sets each player's scale, which their play cannot show.
type prior struct {
	strength, anchor float64

	// These are at the last value. inverse is S⁻¹, and weights bound the first term's curvature.
	inverse mat.SymDense
	weights []float64
}

// value returns the prior at costs, which is infinite unless they are monotone, and adds its gradient to gradient.
func (p *prior) value(gradient []float64, costs *utility.Costs) float64 {
	n, terms := costs.Actions(), costs.Terms()
	symmetric := mat.NewSymDense(n, nil)
	for a := range n {
		for b := a; b < n; b++ {
			symmetric.SetSym(a, b, (costs.Row(a)[b]+costs.Row(b)[a])/2)
		}
		symmetric.SetSym(a, a, costs.Row(a)[a]-margin)
	}
	var factor mat.Cholesky
	if !factor.Factorize(symmetric) || factor.InverseTo(&p.inverse) != nil {
		return math.Inf(1)
	}
	value, knee := p.strength*(symmetric.Trace()-factor.LogDet()-float64(n)), math.Sqrt(p.strength)
	p.weights = make([]float64, len(gradient))
	for i, coefficient := range costs.Quadratic {
		a, term := i/terms, i%terms
		if term < n {
			gradient[i] -= p.strength * p.inverse.At(a, term)
		}
		if term == a {
			gradient[i] += p.strength
		} else if term < terms-1 {
			value += p.strength / 2 * math.Log1p(coefficient*coefficient/knee)
			p.weights[i] = p.strength / (knee + coefficient*coefficient)
			gradient[i] += p.weights[i] * coefficient
		}
	}
	for player := range costs.Starts[1:] {
		excess := meanCurvature(costs.Quadratic, costs, player) - 1
		value += p.anchor / 2 * excess * excess
		addCurvature(gradient, costs, player, p.anchor*excess/ownActions(costs, player))
	}
	return value
}

// addProduct adds the prior's curvature times direction to dst.
func (p *prior) addProduct(dst, direction []float64, costs *utility.Costs) {
	n, terms := costs.Actions(), costs.Terms()
	for i, weight := range p.weights {
		dst[i] += weight * direction[i]
	}
	var left, both mat.Dense
	left.Mul(&p.inverse, mat.NewDense(n, terms, direction).Slice(0, n, 0, n))
	both.Mul(&left, &p.inverse)
	for a := range n {
		for b := range n {
			dst[a*terms+b] += p.strength * (both.At(a, b) + both.At(b, a)) / 2
		}
	}
	for player := range costs.Starts[1:] {
		addCurvature(dst, costs, player, p.anchor*meanCurvature(direction, costs, player)/ownActions(costs, player))
	}
}

// entry returns the prior's curvature between term i of action a and term j of action b.
func (p *prior) entry(costs *utility.Costs, a, i, b, j int) (curvature float64) {
	if n := costs.Actions(); i < n && j < n {
		curvature = p.strength * (p.inverse.At(a, b)*p.inverse.At(i, j) + p.inverse.At(a, j)*p.inverse.At(b, i)) / 2
	}
	if a == b && i == j {
		curvature += p.weights[a*costs.Terms()+i]
	}
	if a == i && b == j && costs.Owner(a) == costs.Owner(b) {
		own := ownActions(costs, costs.Owner(a))
		curvature += p.anchor / (own * own)
	}
	return curvature
}

// The functions below work on any array that is laid out as costs.Quadratic.

func ownActions(costs *utility.Costs, player int) float64 {
	return float64(costs.Starts[player+1] - costs.Starts[player])
}

func meanCurvature(quadratic []float64, costs *utility.Costs, player int) (mean float64) {
	for a := costs.Starts[player]; a < costs.Starts[player+1]; a++ {
		mean += quadratic[a*costs.Terms()+a]
	}
	return mean / ownActions(costs, player)
}

func addCurvature(quadratic []float64, costs *utility.Costs, player int, amount float64) {
	for a := costs.Starts[player]; a < costs.Starts[player+1]; a++ {
		quadratic[a*costs.Terms()+a] += amount
	}
}

// symmetrize makes each player's slopes in their own actions those of a cost's gradient.
func symmetrize(quadratic []float64, costs *utility.Costs) {
	terms := costs.Terms()
	for a := range costs.Actions() {
		for b := costs.Starts[costs.Owner(a)]; b < a; b++ {
			mean := (quadratic[a*terms+b] + quadratic[b*terms+a]) / 2
			quadratic[a*terms+b], quadratic[b*terms+a] = mean, mean
		}
	}
}
