package game

import (
	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/internal/kind/game/equilibrium"
	"github.com/edgerule/edgerule/internal/kind/game/utility"
)

// Scaling brings actions and context to order one.
type Scaling struct {
	// Action holds powers of two, so that a bound is met exactly in either unit.
	Action []float64
	// The rules' Inputs are scaled as (value − Mean)/Spread. Training saw them from Min to Max.
	Mean, Spread, Min, Max []float64
}

// Features fills dst with the first of the rules' Inputs, scaled.
func (s Scaling) Features(dst, inputs []float64) {
	for i := range dst {
		dst[i] = (inputs[i] - s.Mean[i]) / s.Spread[i]
	}
}

// Layer finds the equilibrium of learnt costs in one context after another. It
// allocates nothing, and serves one goroutine at a time.
type Layer struct {
	Solver *equilibrium.Solver
	Region *Region
	Field  *utility.Field

	learnt           Learnt
	iterate          bool
	features, scaled []float64
}

// NewLayer returns a layer that follows changes to the weights of the learnt costs.
func (r *Rules) NewLayer(learnt Learnt) (*Layer, error) {
	region, err := r.NewRegion(learnt.Scaling.Action)
	if err != nil {
		return nil, err
	}
	field := utility.NewField(learnt.Costs)
	return &Layer{
		Solver: equilibrium.NewSolver(field, region, len(r.Actions)), Region: region, Field: field,
		learnt: learnt, iterate: r.Solver == FixedPoint,
		features: make([]float64, len(r.Features)), scaled: make([]float64, len(r.Actions)),
	}, nil
}

// Enter moves the costs and the limits to a situation.
func (l *Layer) Enter(situation Situation) error {
	l.learnt.Scaling.Features(l.features, situation.Inputs)
	l.Field.SetContext(l.features)
	return l.Region.Enter(situation)
}

// Solve moves the scaled actions y to an equilibrium, with the spec's solver.
func (l *Layer) Solve(y []float64) error {
	if l.iterate {
		return l.Region.Explain(l.Solver.Iterate(y))
	}
	return l.Region.Explain(l.Solver.Solve(y))
}

// Predict writes the certified equilibrium in the actions' own units. It always
// starts from the same point, so that an answer does not depend on earlier ones.
func (l *Layer) Predict(actions []float64) (equilibrium.Certificate, error) {
	copy(l.scaled, l.learnt.Costs.Center)
	if err := l.Solve(l.scaled); err != nil {
		return equilibrium.Certificate{}, err
	}
	certificate, err := l.Solver.Certify(l.scaled)
	if err == nil {
		floats.MulTo(actions, l.scaled, l.learnt.Scaling.Action)
		floats.AddConst(0, actions) // turns −0 into 0
	}
	return certificate, err
}
