package inverse

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/edgerule/edgerule/internal/kind/game"
	"github.com/edgerule/edgerule/internal/kind/game/utility"
)

const (
	// openDeviation is how far a coefficient that play does not show may be from the
	// fit: a standard deviation, for scaled actions and context and an own curvature of 1.
	openDeviation = 0.35
	// leastNoise keeps the curvature invertible for exact play.
	leastNoise = 1e-8
	// independentErrors is how many independent errors a lack of fit counts as. More rows average noise away, but not these.
	independentErrors = 2
)

// drawCount returns how many deviations of each source are kept: fewer for a large game, to bound its file.
func drawCount(coefficients int) int {
	const fewest, most, usualValues = 8, 32, 6000
	return max(fewest, min(most, usualValues/coefficients))
}

// uncertainty returns how far the truth may be from the reference fit. Costs are the
// chosen ones, and heldError is their mean squared error on held-out rows, in the actions' unit.
func (d *Data) uncertainty(costs *utility.Costs, heldError float64, seed uint64) (*game.Uncertainty, error) {
	_, squares, err := d.squaredErrors(costs, d.reference.rows)
	if err != nil {
		return nil, err
	}
	// A fit to few rows is closer to them than it will be to new ones.
	optimism := heldError/d.squaredUnit() - floats.Sum(squares)/float64(len(squares))
	if !(optimism > 0) {
		optimism = 0
	}
	u := d.reference.deviations(optimism, seed)
	for _, squared := range squares {
		u.Scatter = append(u.Scatter, math.Sqrt(squared+optimism))
	}
	return u, nil
}

// deviations returns an Uncertainty without its Scatter. Optimism is noise that the residuals do not show.
//
// With J the equilibria's derivative in the coefficients, σ² the noise and τ the
// openDeviation, the Laplace approximation has the covariance σ²·H⁻¹, H = JᵀJ + σ²/τ².
// It is the sum of two parts, which are drawn apart: H⁻¹Jᵀε for noise ε, and
// ξ − H⁻¹JᵀJξ, which is what the play leaves open of a deviation ξ of size τ.
func (s *referenceFit) deviations(optimism float64, seed uint64) *game.Uncertainty {
	at := s.at
	reference := s.costs
	u := &game.Uncertainty{Reference: reference.Quadratic}
	rows, actions := at.residuals.Dims()
	extraNoise := leastNoise + optimism + s.lackOfFit*float64(rows)/independentErrors
	damping := (at.squares/float64(rows*actions) + extraNoise) / (openDeviation * openDeviation)
	blocks := at.factorize(reference, damping)
	random := rand.New(rand.NewPCG(seed, 1))
	for range drawCount(len(reference.Quadratic)) {
		fromNoise := at.solve(at.noisePull(math.Sqrt(extraNoise), random), reference, blocks, damping)
		u.FromNoise = append(u.FromNoise, withoutRescaling(fromNoise, reference))

		open := randomDeviation(reference, random)
		shown := make([]float64, len(fromNoise))
		at.multiply(shown, open, reference, 0)
		floats.Sub(open, at.solve(shown, reference, blocks, damping))
		u.LeftOpen = append(u.LeftOpen, withoutRescaling(open, reference))
	}
	return u
}

// openSlopes reports for each coefficient whether the play leaves it open.
func (s *referenceFit) openSlopes(seed uint64) []bool {
	u := s.deviations(0, seed)
	open := make([]bool, len(u.Reference))
	for i := range open {
		var spread game.Spread
		for draw, deviation := range u.FromNoise {
			spread.FromNoise += deviation[i] * deviation[i] / float64(len(u.FromNoise))
			spread.LeftOpen += u.LeftOpen[draw][i] * u.LeftOpen[draw][i] / float64(len(u.LeftOpen))
		}
		open[i] = !spread.Identified(1)
	}
	return open
}

// noisePull returns Jᵀε. Each row's ε is its own residual times one random number, which keeps
// how the actions' errors go together and differ between rows, plus independent noise of the size extra.
func (e *expansion) noisePull(extra float64, random *rand.Rand) []float64 {
	rows, n := e.residuals.Dims()
	pulls := mat.NewDense(rows, n, nil)
	for r := range rows {
		weight := random.NormFloat64()
		for i, residual := range e.residuals.RawRowView(r) {
			floats.AddScaled(pulls.RawRowView(r), weight*residual+extra*random.NormFloat64(), e.slopes.RawRowView(r)[i*n:][:n])
		}
	}
	var sum mat.Dense
	sum.Mul(pulls.T(), e.terms)
	return sum.RawMatrix().Data
}

// randomDeviation returns a change of the coefficients by openDeviation, in each player's own scale.
func randomDeviation(costs *utility.Costs, random *rand.Rand) []float64 {
	deviation := make([]float64, len(costs.Quadratic))
	for i := range deviation {
		scale := meanCurvature(costs.Quadratic, costs, costs.Owner(i/costs.Terms()))
		deviation[i] = openDeviation * scale * random.NormFloat64()
	}
	constrain(deviation, costs)
	return deviation
}

// withoutRescaling takes out of a deviation what only multiplies a player's cost by a factor, which changes no play.
func withoutRescaling(deviation []float64, costs *utility.Costs) []float64 {
	deviation = slices.Clone(deviation)
	for player := range costs.Starts[1:] {
		factor := meanCurvature(deviation, costs, player) / meanCurvature(costs.Quadratic, costs, player)
		from := costs.Starts[player] * costs.Terms()
		to := costs.Starts[player+1] * costs.Terms()
		floats.AddScaled(deviation[from:to], -factor, costs.Quadratic[from:to])
	}
	return deviation
}
