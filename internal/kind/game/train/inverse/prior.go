package inverse

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/edgerule/edgerule/internal/kind/game/utility"
)

// margin is the least eigenvalue of the quadratic field's symmetric part, for own curvatures that average 1.
const margin = 0.01

// The weights of the prior's terms, chosen on generated games.
const (
	barrierWeight = 10
	// A pair of actions is cheaper than a column of the context: play cannot tell a
	// response to a rival from one to what moves the rival, and rivals usually matter.
	pairWeight = 0.5
	// The two slopes of a pair are alike in most markets, where both act through one price.
	skewWeight, skewKnee = 3, 0.1
	// The ridge is this times the lack of fit times the rows.
	ridgeWeight = 100
)

// prior chooses among the many quadratic games that explain the same play. With
// λ its strength, A the field's slope in the actions and S = (A + Aᵀ)/2 − margin, it is
//
//	λ/2·Σ weight·log(1 + θ²/√λ) + λ·barrierWeight·(tr S − log det S) + anchor/2·Σ (a player's mean own curvature − 1)²
//
// The first term prefers few θ that are not zero: the context's coefficients, and
// the entries of A's symmetric and skew parts. The second keeps the game monotone.
// The third sets each player's scale, which their play cannot show.
//
// Where the true game is not quadratic, the fit can use other actions to imitate its curvature, and their
// slopes then say nothing of responses. So ridge/2·Aᵢⱼ² is added for each i ≠ j that the play
// leaves open. Without evidence, a what-if then assumes no response, as a regression does.
type prior struct {
	strength, anchor, ridge float64
	// open marks the coefficients that the ridge is on. It may be nil.
	open []bool

	// These are at the last value. inverse is S⁻¹. Weights bound the first term's
	// curvature in each coefficient, and twins that between Aᵢⱼ and Aⱼᵢ.
	inverse        mat.SymDense
	weights, twins []float64
}

// value returns the prior at costs, which is infinite unless they are monotone, and adds its gradient to gradient.
func (p *prior) value(gradient []float64, costs *utility.Costs) float64 {
	n := costs.Actions()
	terms := costs.Terms()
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
	barrier := barrierWeight * p.strength
	value := barrier*(symmetric.Trace()-factor.LogDet()-float64(n)) + p.sparsity(gradient, costs)
	for a := range n {
		gradient[a*terms+a] += barrier
		for b := range n {
			gradient[a*terms+b] -= barrier * p.inverse.At(a, b)
		}
	}
	for player := range costs.Starts[1:] {
		excess := meanCurvature(costs.Quadratic, costs, player) - 1
		value += p.anchor / 2 * excess * excess
		addCurvature(gradient, costs, player, p.anchor*excess/ownActions(costs, player))
	}
	return value
}

// sparsity returns the prior's first term, and adds its gradient to gradient.
func (p *prior) sparsity(gradient []float64, costs *utility.Costs) (value float64) {
	n := costs.Actions()
	terms := costs.Terms()
	knee := math.Sqrt(p.strength)
	// For noisy play the knee is wide, and the term spreads an effect over many θ instead of choosing
	// one. It would explain a shared cause as rivals that follow each other, so it then weighs less.
	const leastWeight, fullWeightStrength = 0.3, 3e-3
	sparsityWeight := max(leastWeight, min(1, fullWeightStrength/p.strength))
	// add adds one θ to the value, and returns the slope of that over θ.
	add := func(theta, weight, knee float64) float64 {
		value += weight * p.strength / 2 * math.Log1p(theta*theta/knee)
		return weight * p.strength / (knee + theta*theta)
	}
	p.weights = make([]float64, len(gradient))
	p.twins = make([]float64, n*n)
	for i, coefficient := range costs.Quadratic {
		a := i / terms
		term := i % terms
		switch {
		case term == a || term == terms-1:
		case term >= n:
			p.weights[i] = add(coefficient, sparsityWeight, knee)
			gradient[i] += p.weights[i] * coefficient
		default: // each of a pair's two coefficients adds half of its terms
			twin := costs.Row(term)[a]
			mean := add((coefficient+twin)/2, sparsityWeight*pairWeight/2, knee)
			skew := add((coefficient-twin)/2, skewWeight/2.0, skewKnee*knee)
			p.weights[i] = (mean + skew) / 2
			p.twins[a*n+term] = (mean - skew) / 2
			if p.open != nil && p.open[i] {
				p.weights[i] += p.ridge
				value += p.ridge / 2 * coefficient * coefficient
			}
			gradient[i] += p.weights[i]*coefficient + p.twins[a*n+term]*twin
		}
	}
	return value
}

// addProduct adds the prior's curvature times direction to dst.
func (p *prior) addProduct(dst, direction []float64, costs *utility.Costs) {
	n := costs.Actions()
	terms := costs.Terms()
	for i, weight := range p.weights {
		dst[i] += weight * direction[i]
	}
	var left, both mat.Dense
	left.Mul(&p.inverse, mat.NewDense(n, terms, direction).Slice(0, n, 0, n))
	both.Mul(&left, &p.inverse)
	for a := range n {
		for b := range n {
			dst[a*terms+b] += barrierWeight*p.strength*(both.At(a, b)+both.At(b, a))/2 + p.twins[a*n+b]*direction[b*terms+a]
		}
	}
	for player := range costs.Starts[1:] {
		addCurvature(dst, costs, player, p.anchor*meanCurvature(direction, costs, player)/ownActions(costs, player))
	}
}

// entry returns the prior's curvature between term i of action a and term j of action b.
func (p *prior) entry(costs *utility.Costs, a, i, b, j int) (curvature float64) {
	n := costs.Actions()
	if i < n && j < n {
		curvature = barrierWeight * p.strength * (p.inverse.At(a, b)*p.inverse.At(i, j) + p.inverse.At(a, j)*p.inverse.At(b, i)) / 2
	}
	if a == j && b == i {
		curvature += p.twins[a*costs.Actions()+b]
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

// constrain makes each player's slopes in their own actions those of a cost's
// gradient, and clears their slopes in other players' columns.
func constrain(quadratic []float64, costs *utility.Costs) {
	terms := costs.Terms()
	for a := range costs.Actions() {
		for _, feature := range costs.Unread[costs.Owner(a)] {
			quadratic[a*terms+costs.Actions()+feature] = 0
		}
		for b := costs.Starts[costs.Owner(a)]; b < a; b++ {
			mean := (quadratic[a*terms+b] + quadratic[b*terms+a]) / 2
			quadratic[a*terms+b] = mean
			quadratic[b*terms+a] = mean
		}
	}
}
