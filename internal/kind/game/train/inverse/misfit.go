package inverse

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/internal/kind/game"
	"github.com/edgerule/edgerule/internal/kind/game/utility"
	"github.com/edgerule/edgerule/internal/train/learn"
)

// misfit measures how far costs are from explaining a row. For the two-stage fit,
// learn.Forecast, that is the residual of the equilibrium conditions at the
// observed actions. For learn.Task it is the error of the equilibrium itself.
type misfit struct {
	data   *Data
	method learn.Method
	layer  *game.Layer
	// damping is the residual's b: a limit within |F|/b of the observed actions counts as touched.
	damping float64

	// These describe the last row. Its residual changes by slope·dF, where dF is
	// the change of the field at point.
	residual, slope, point, observed []float64
}

// newMisfit returns a misfit that follows changes to the weights of costs.
func newMisfit(data *Data, method learn.Method, costs *utility.Costs) (*misfit, error) {
	layer, err := data.Rules.NewLayer(data.Learnt(costs))
	n := costs.Actions()
	vector := make([]float64, n)
	return &misfit{
		data: data, method: method, layer: layer, damping: 2,
		residual: vector, point: slices.Clone(vector), observed: slices.Clone(vector), slope: make([]float64, n*n),
	}, err
}

// measure describes a row, and returns the terms that the field was last evaluated with.
func (m *misfit) measure(row int) (terms []float64, err error) {
	observation := m.data.Rows[row]
	floats.DivTo(m.observed, observation.Actions, m.data.Scaling.Action)
	if err := m.layer.Enter(observation.Situation); err != nil {
		return nil, err
	}
	if err := m.layer.Region.Project(m.point, m.observed); err != nil {
		return nil, err
	}
	if m.method == learn.Forecast {
		return m.layer.Field.Terms(), m.layer.Solver.Residual(m.residual, m.slope, m.point, m.damping)
	}
	if err := m.layer.Solve(m.point); err != nil {
		return nil, err
	}
	floats.SubTo(m.residual, m.point, m.observed)
	return m.layer.Field.Terms(), m.layer.Solver.Sensitivity(m.slope, m.point)
}

// fieldGradient writes slopeᵀ·residual: the gradient of half the squared residual in the field.
func (m *misfit) fieldGradient(dst []float64) {
	clear(dst)
	for i, r := range m.residual {
		floats.AddScaled(dst, r, m.slope[i*len(dst):][:len(dst)])
	}
}
