package train

import (
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
)

// checkCode tries the custom cost and constraints on random pairs of points
// within the bounds. A convex function never lies below its tangent, so one that
// does is not convex, or has a wrong gradient.
func (s *trainingSet) checkCode() error {
	const pairs = 200
	random := rand.New(rand.NewPCG(0, 0))
	n := len(s.problem.Variables)
	from := make([]float64, n)
	to := make([]float64, n)
	gradient := make([]float64, n)
	unused := make([]float64, n)
	belowTangent := func(f func(gradient, y []float64) float64) bool {
		clear(gradient)
		clear(unused)
		start := f(gradient, from)
		end := f(unused, to)
		rise := floats.Dot(gradient, floats.SubTo(unused, to, from))
		return end < start+rise-1e-6*(math.Abs(start)+math.Abs(end)+math.Abs(rise))
	}
	for pair := range pairs {
		reach := math.Pow(10, -float64(pair%3))
		for k, v := range s.problem.Variables {
			draw := func() float64 { return v.Min[0] + random.Float64()*(v.Max[0]-v.Min[0]) }
			from[k] = draw()
			to[k] = from[k] + reach*(draw()-from[k])
		}
		outcome := s.outcomes[random.IntN(len(s.outcomes))]
		culprit := ""
		for k, g := range s.code.Constraints {
			if belowTangent(g.Evaluate) {
				culprit = fmt.Sprintf("the constraint custom[%d]", k+1)
			}
		}
		if belowTangent(func(gradient, y []float64) float64 { return s.code.Cost.Evaluate(gradient, y, outcome) }) {
			culprit = "the cost"
		}
		if culprit != "" {
			return fmt.Errorf("%s is not convex, or its gradient is wrong: at %.6g it lies below its tangent from %.6g", culprit, to, from)
		}
	}
	return nil
}
