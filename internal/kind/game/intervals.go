package game

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/internal/kind/game/utility"
)

// intervalSolver finds the interval of each action under a what-if. For each deviation it
// shifts the reference game's field by what that deviation adds at the equilibrium, and
// solves again. That is exact to first order, follows the limits, and keeps the game monotone.
type intervalSolver struct {
	uncertainty *Uncertainty
	scale       []float64
	// shifted is the reference game with other constants, and layer solves it.
	shifted *utility.Costs
	layer   *Layer

	center, moved, terms []float64
	below, above         []Spread
	intervals            []Interval
}

func (r *Rules) newIntervalSolver(learnt Learnt) (*intervalSolver, error) {
	n := len(r.Actions)
	shifted := learnt.WithQuadratic(slices.Clone(learnt.Uncertainty.Reference))
	layer, err := r.NewLayer(shifted)
	if err != nil {
		return nil, err
	}
	layer.iterate = false // there are many solves, and Newton's are the quicker
	return &intervalSolver{
		uncertainty: learnt.Uncertainty, scale: learnt.Scaling.Action, shifted: shifted.Costs, layer: layer,
		center: make([]float64, n), moved: make([]float64, n), terms: make([]float64, shifted.Costs.Terms()),
		below: make([]Spread, n), above: make([]Spread, n), intervals: make([]Interval, n),
	}, nil
}

// solve returns an interval for each of the predicted actions, valid until the next call.
func (s *intervalSolver) solve(situation Situation, predicted []float64) ([]Interval, error) {
	u := s.uncertainty
	copy(s.shifted.Quadratic, u.Reference)
	copy(s.center, s.shifted.Center)
	if err := s.layer.Enter(situation); err != nil {
		return nil, err
	}
	if err := s.layer.Solve(s.center); err != nil {
		return nil, err
	}
	s.layer.Field.Evaluate(s.moved, s.center)
	copy(s.terms, s.layer.Field.Terms())

	clear(s.below)
	clear(s.above)
	if err := s.addMoves(u.FromNoise, func(spread *Spread) *float64 { return &spread.FromNoise }); err != nil {
		return nil, err
	}
	if err := s.addMoves(u.LeftOpen, func(spread *Spread) *float64 { return &spread.LeftOpen }); err != nil {
		return nil, err
	}
	for a, scale := range s.scale {
		below := s.below[a]
		above := s.above[a]
		below.Scatter = u.Scatter[a] * u.Scatter[a]
		above.Scatter = below.Scatter
		center := scale * s.center[a]
		least, most := s.layer.Region.bounds(a)
		s.intervals[a] = Interval{
			Low:        max(least, min(center, predicted[a])-scale*u.Reach(below)),
			High:       min(most, max(center, predicted[a])+scale*u.Reach(above)),
			Identified: below.Identified(1) && above.Identified(1),
		}
	}
	return s.intervals, nil
}

// addMoves adds the mean squared move of each action, downwards and upwards, to one source of their spreads.
func (s *intervalSolver) addMoves(deviations [][]float64, source func(*Spread) *float64) error {
	width := len(s.terms)
	for _, deviation := range deviations {
		for _, sign := range [...]float64{-1, 1} {
			for a := range s.center {
				constant := (a+1)*width - 1
				s.shifted.Quadratic[constant] = s.uncertainty.Reference[constant] + sign*floats.Dot(deviation[a*width:][:width], s.terms)
			}
			copy(s.moved, s.center)
			if err := s.layer.Solve(s.moved); err != nil {
				return err
			}
			for a, center := range s.center {
				move := s.moved[a] - center
				side := &s.above[a]
				if move < 0 {
					side = &s.below[a]
				}
				*source(side) += move * move / float64(len(deviations))
			}
		}
	}
	return nil
}
