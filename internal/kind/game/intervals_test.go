package game

import (
	"math"
	"testing"

	"github.com/edgerule/edgerule/internal/kind/game/utility"
)

// The follower plays 1 + r·(the leader's action) with r = 0.5, and r may be off by 0.1.
func TestIntervalIsTheDeviationCarriedThroughTheEquilibrium(t *testing.T) {
	rules := mustRules(t, Settings{Context: []string{"x"}}, []Player{
		{Name: "follower", Actions: []string{"f"}, Min: []Bound{"0"}}, {Name: "leader", Actions: []string{"l"}},
	})
	quadratic := []float64{1, -0.5, 0, -1, 0, 1, 0, 0}
	some, none := [][]float64{{0, 0.1, 0, 0, 0, 0, 0, 0}}, [][]float64{make([]float64, 8)}
	for _, c := range []struct {
		fromNoise, leftOpen [][]float64
		leader, predicted   float64
		// below and above are the standard deviations on either side.
		below, above float64
		identified   bool
	}{
		{some, none, 4, 3, 0.4, 0.4, true},
		{none, some, 4, 3, 0.4, 0.4, false},
		{none, some, 0, 1, 0, 0, true},        // the doubt has no bearing here
		{none, some, -2.2, 0, 0, 0.12, false}, // at its bound, which the deviation would leave
	} {
		u := &Uncertainty{Reference: quadratic, FromNoise: c.fromNoise, LeftOpen: c.leftOpen, Scatter: []float64{0, 0}}
		solver, err := rules.newIntervalSolver(Learnt{
			Scaling:     Scaling{Action: []float64{1, 1}, Mean: []float64{0}, Spread: []float64{1}},
			Costs:       &utility.Costs{Starts: rules.Starts, Center: []float64{0, 0}, Features: 1, Quadratic: quadratic},
			Uncertainty: u,
		})
		var situation Situation
		if err == nil {
			err = rules.Read(&situation, map[string]any{"x": 0.0, "l.fixed": c.leader})
		}
		if err != nil {
			t.Fatal(err)
		}
		intervals, err := solver.solve(situation, []float64{c.predicted, c.leader})
		if err != nil {
			t.Fatal(err)
		}
		got, quantile := intervals[0], u.Reach(Spread{Scatter: 1})
		miss := math.Abs(got.Low-(c.predicted-quantile*c.below)) + math.Abs(got.High-(c.predicted+quantile*c.above))
		if miss > 1e-8 || got.Identified != c.identified || intervals[1] != (Interval{c.leader, c.leader, true}) {
			t.Errorf("%+v: got %+v", c, intervals)
		}
	}
}
