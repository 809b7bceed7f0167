package inverse

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/edgerule/edgerule/internal/kind/game/equilibrium"
	"github.com/edgerule/edgerule/internal/kind/game/utility"
	"github.com/edgerule/edgerule/internal/train/learn"
)

// strengths is the path of the prior. Each is the variance of the noise that it
// suits, so the last is for exact play. Each fit starts from the one before.
var strengths = []float64{0.3, 0.1, 0.03, 0.01, 3e-3, 1e-3, 3e-4, 1e-4, 1e-5, 1e-6, 1e-7, 1e-8, 1e-10}

// quadraticLearner fits quadratic costs at one strength of the prior after another.
type quadraticLearner struct {
	rows   []int
	costs  *utility.Costs
	misfit *misfit
	// twoStage gives the warm starts of learn.Task.
	twoStage *quadraticLearner

	// The path ends where the prior's strength is this share of the unexplained variance.
	weakestPrior float64
	// keepsSlopes makes expansions hold each row's slope.
	keepsSlopes bool

	fitted int
	// unexplained is the mean squared residual of the last fit.
	unexplained float64
}

func newQuadraticLearner(data *Data, method learn.Method, rows []int) (*quadraticLearner, error) {
	// A weaker prior predicts the observed play as well, but lets noise choose the responses that what-ifs rest on.
	const weakestPrior = 0.5
	costs := &utility.Costs{Starts: data.Rules.Starts, Center: data.center, Features: len(data.Rules.Features), Unread: data.Rules.Unread}
	costs.Quadratic = make([]float64, costs.Actions()*costs.Terms())
	for a := range costs.Actions() {
		costs.Row(a)[a] = 1
	}
	q := &quadraticLearner{rows: rows, costs: costs, weakestPrior: weakestPrior}
	var err error
	q.misfit, err = newMisfit(data, method, costs)
	if err == nil && method == learn.Task {
		q.twoStage, err = newQuadraticLearner(data, learn.Forecast, rows)
	}
	return q, err
}

// next implements learner. The path ends early where the prior no longer matters beside the misfit.
func (q *quadraticLearner) next(run learn.Run) (*utility.Costs, error) {
	if q.fitted == len(strengths) || strengths[q.fitted] < q.weakestPrior*q.unexplained {
		return q.costs.Clone(), errFinished
	}
	p := prior{strength: strengths[q.fitted], anchor: float64(len(q.rows) * q.costs.Actions())}
	q.fitted++
	// With little noise, a limit that the play does not touch is known not to bind, and the fit becomes convex.
	q.misfit.damping = max(1, min(100, 0.2/math.Sqrt(p.strength)))
	if q.twoStage != nil {
		// The error of the equilibrium does not reward small costs, so a player's scale may give way to monotonicity.
		p.anchor = 10 * p.strength * float64(len(q.costs.Quadratic))
	}
	reference := &q.misfit.data.reference
	p.ridge = ridgeWeight * reference.lackOfFit * float64(len(q.rows))
	p.open = reference.open
	p.anchor += 10 * p.ridge // or the ridge would shrink whole costs
	at, err := q.start(run, p)
	if err != nil {
		return nil, err
	}
	at, err = q.descend(run, at)
	q.unexplained = at.squares / float64(len(q.rows)*q.costs.Actions())
	return q.costs.Clone(), err
}

// start moves to the better of the last fit and the two-stage fit.
func (q *quadraticLearner) start(run learn.Run, p prior) (expansion, error) {
	last, err := q.expand(q.costs.Quadratic, p)
	if err != nil || q.twoStage == nil {
		return last, err
	}
	costs, err := q.twoStage.next(run)
	if errors.Is(err, errFinished) {
		return last, nil
	} else if err != nil {
		return last, err
	}
	warm, err := q.expand(costs.Quadratic, p)
	if err != nil || warm.value < last.value || q.fitted == 1 {
		return warm, err
	}
	return last, nil
}

// descend takes Levenberg-Marquardt steps, and leaves the learner's costs at the best point.
func (q *quadraticLearner) descend(run learn.Run, at expansion) (expansion, error) {
	const mostSteps, smallGain, shortest = 12, 2e-3, 1.0 / 100
	defer func() { copy(q.costs.Quadratic, at.quadratic) }()
	if math.IsInf(at.value, 1) {
		return at, equilibrium.ErrNoConvergence
	}
	damping := 0.1 * at.prior.strength
	trial := make([]float64, len(at.quadratic))
	for step := 0; step < mostSteps && !run.Stopped(); step++ {
		direction := at.newtonStep(q.costs, damping)
		before := at.value
		length := 1.0
		for ; length > shortest; length /= 3 {
			moved, err := q.expand(floats.AddScaledTo(trial, at.quadratic, length, direction), at.prior)
			if err != nil {
				return at, err
			}
			if moved.value < at.value {
				at = moved
				break
			}
			damping *= 5
		}
		if length == 1 {
			damping /= 5
		}
		if before-at.value < smallGain*at.value && (length == 1 || step > 2) {
			break
		}
	}
	return at, nil
}

// expansion is the objective, half the squared residuals plus the prior, near one point.
type expansion struct {
	quadratic, gradient []float64
	prior               prior
	value, squares      float64
	// terms and metrics have a row for each observation: the field's terms, and
	// slopeᵀ·slope. The curvature of the squares is the sum of metric ⊗ terms·termsᵀ.
	terms, metrics *mat.Dense
	// So do residuals and, if the learner keeps them, slopes.
	residuals, slopes *mat.Dense
}

// expand gives an infinite value for costs that are not monotone, or whose equilibria do not converge.
func (q *quadraticLearner) expand(quadratic []float64, p prior) (expansion, error) {
	copy(q.costs.Quadratic, quadratic)
	n := q.costs.Actions()
	width := q.costs.Terms()
	e := expansion{
		quadratic: slices.Clone(quadratic), gradient: make([]float64, len(quadratic)),
		prior: prior{strength: p.strength, anchor: p.anchor, ridge: p.ridge, open: p.open},
	}
	e.value = e.prior.value(e.gradient, q.costs)
	if math.IsInf(e.value, 1) {
		return e, nil
	}
	e.terms = mat.NewDense(len(q.rows), width, nil)
	e.metrics = mat.NewDense(len(q.rows), n*n, nil)
	e.residuals = mat.NewDense(len(q.rows), n, nil)
	if q.keepsSlopes {
		e.slopes = mat.NewDense(len(q.rows), n*n, nil)
	}
	pull := make([]float64, n)
	for r, row := range q.rows {
		terms, err := q.misfit.measure(row)
		if errors.Is(err, equilibrium.ErrNoConvergence) {
			e.value = math.Inf(1)
			return e, nil
		} else if err != nil {
			return e, err
		}
		e.terms.SetRow(r, terms)
		e.residuals.SetRow(r, q.misfit.residual)
		if q.keepsSlopes {
			e.slopes.SetRow(r, q.misfit.slope)
		}
		e.squares += floats.Dot(q.misfit.residual, q.misfit.residual)
		q.misfit.fieldGradient(pull)
		for a := range n {
			floats.AddScaled(e.gradient[a*width:][:width], pull[a], terms)
		}
		metric := e.metrics.RawRowView(r)
		for i, slope := range q.misfit.slope {
			if slope != 0 {
				floats.AddScaled(metric[i%n*n:][:n], slope, q.misfit.slope[i/n*n:][:n])
			}
		}
	}
	e.value += e.squares / 2
	return e, nil
}
