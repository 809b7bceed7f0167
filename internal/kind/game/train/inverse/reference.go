package inverse

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/edgerule/edgerule/internal/kind/game/equilibrium"
	"github.com/edgerule/edgerule/internal/kind/game/utility"
	"github.com/edgerule/edgerule/internal/train/learn"
)

// referenceFit is the quadratic game that explains all the rows best, with almost no prior.
// It overfits too much to predict with, but it tells noise from lack of fit, and the intervals start from it.
type referenceFit struct {
	rows  []int
	costs *utility.Costs
	// at holds the fit's residuals and their curvature, without a prior.
	at        expansion
	lackOfFit float64
	// open marks the coefficients that a lack of fit leaves open. It is nil without one.
	open []bool
}

// nearestRows returns, for up to some hundreds of the rows, the place in rows of the one with the most similar inputs.
func (d *Data) nearestRows(rows []int) []int {
	const mostRows = 500
	count := min(len(rows), mostRows)
	inputs := mat.NewDense(count, len(d.Rules.Inputs), nil)
	for r, row := range rows[:count] {
		d.Scaling.Features(inputs.RawRowView(r), d.Rows[row].Situation.Inputs)
	}
	nearest := make([]int, count)
	for r := range nearest {
		least := math.Inf(1)
		for other := range count {
			distance := floats.Distance(inputs.RawRowView(r), inputs.RawRowView(other), 2)
			if other != r && distance < least {
				nearest[r] = other
				least = distance
			}
		}
	}
	return nearest
}

// lackOfFit returns the mean square of the part of the residuals that similar rows share,
// less what chance gives. That part is not noise: the true game is not of the fitted family.
func lackOfFit(residuals *mat.Dense, nearest []int) float64 {
	_, actions := residuals.Dims()
	products := make([]float64, len(nearest))
	for r, other := range nearest {
		products[r] = floats.Dot(residuals.RawRowView(r), residuals.RawRowView(other)) / float64(actions)
	}
	chance := 2 * floats.Norm(products, 2)
	return max(0, floats.Sum(products)-chance) / float64(len(products))
}

// ensureReference sets d.reference, unless that has been done.
func (d *Data) ensureReference(run learn.Run, rows []int) error {
	// The prior divides by the root of its strength, so that cannot be 0.
	const weakestPrior, noPrior = 0.02, 1e-40
	if d.reference.costs != nil {
		return nil
	}
	q, err := newQuadraticLearner(d, learn.Task, rows)
	if err != nil {
		return err
	}
	q.weakestPrior = weakestPrior
	q.twoStage.weakestPrior = weakestPrior
	var costs *utility.Costs
	for err == nil && (costs == nil || !run.Stopped()) {
		costs, err = q.next(run)
	}
	if err != nil && !errors.Is(err, errFinished) {
		return err
	}
	q.keepsSlopes = true
	at, err := q.expand(costs.Quadratic, prior{strength: noPrior})
	if err != nil {
		return err
	}
	if math.IsInf(at.value, 1) {
		return equilibrium.ErrNoConvergence
	}
	d.reference = referenceFit{rows: rows, costs: costs, at: at, lackOfFit: lackOfFit(at.residuals, d.nearestRows(rows))}
	if d.reference.lackOfFit > 0 {
		d.reference.open = d.reference.openSlopes(run.Seed)
	}
	return nil
}
