// Package inverse learns the players' costs from their observed play.
package inverse

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/edgerule/edgerule/internal/kind/game"
	"github.com/edgerule/edgerule/internal/kind/game/utility"
)

// Observation is what the players did in a situation, in the actions' own units.
type Observation struct {
	Situation game.Situation
	Actions   []float64
}

// Data is observed play, with the scales that bring it to order one.
type Data struct {
	Rules   *game.Rules
	Rows    []Observation
	Scaling game.Scaling

	center []float64
	// reference is made before the first candidate is tried.
	reference referenceFit
}

// NewData scales at least one observation.
func NewData(rules *game.Rules, rows []Observation) *Data {
	d := &Data{Rules: rules, Rows: rows}
	column := make([]float64, len(rows))
	for i := range rules.Inputs {
		for r, row := range rows {
			column[r] = row.Situation.Inputs[i]
		}
		s := &d.Scaling
		mean, spread := meanAndSpread(column)
		if spread == 0 {
			spread = max(1, math.Abs(mean))
		}
		s.Mean = append(s.Mean, mean)
		s.Spread = append(s.Spread, spread)
		s.Min = append(s.Min, floats.Min(column))
		s.Max = append(s.Max, floats.Max(column))
	}
	spreads := make([]float64, len(rules.Actions))
	d.center = make([]float64, len(rules.Actions))
	for a := range spreads {
		for r, row := range rows {
			column[r] = row.Actions[a]
		}
		d.center[a], spreads[a] = meanAndSpread(column)
	}
	d.Scaling.Action = actionScales(spreads, d.center)
	floats.Div(d.center, d.Scaling.Action)
	return d
}

// meanAndSpread gives a spread of exactly 0 for values that do not change.
func meanAndSpread(values []float64) (mean, spread float64) {
	const smallest = 1e-15
	mean, spread = stat.PopMeanStdDev(values, nil)
	if !(spread > smallest+1e-12*math.Abs(mean)) {
		return values[0], 0
	}
	return mean, spread
}

// actionScales gives actions of a like size one scale, so that their errors weigh
// as they do in their own unit, and any other action a scale of its own.
func actionScales(spreads, means []float64) []float64 {
	const alike = 6
	varying := slices.DeleteFunc(slices.Clone(spreads), func(s float64) bool { return s == 0 })
	slices.Sort(varying)
	common := max(1, floats.Norm(means, math.Inf(1)))
	if len(varying) > 0 {
		common = varying[len(varying)/2]
	}
	scales := make([]float64, len(spreads))
	for a, spread := range spreads {
		if spread == 0 || spread < alike*common && common < alike*spread {
			spread = common
		}
		scales[a] = math.Exp2(math.Round(math.Log2(spread)))
	}
	return scales
}

// Learnt returns costs with the data's scales.
func (d *Data) Learnt(costs *utility.Costs) game.Learnt {
	return game.Learnt{Scaling: d.Scaling, Costs: costs}
}

// squaredUnit turns a squared error of scaled actions into one in their own unit, if they share a scale.
func (d *Data) squaredUnit() float64 {
	return floats.Dot(d.Scaling.Action, d.Scaling.Action) / float64(len(d.Scaling.Action))
}

// score returns the mean squared error of the scaled equilibria on some rows. It
// is infinite if one of them does not converge, so such costs are never chosen.
func (d *Data) score(costs *utility.Costs, rows []int) (float64, error) {
	_, squares, err := d.squaredErrors(costs, rows)
	if errors.Is(err, errUnsolved) {
		return math.Inf(1), nil
	}
	return floats.Sum(squares) / float64(len(squares)), err
}

var errUnsolved = errors.New("a training row has no equilibrium under the learnt utilities")

// squaredErrors returns the mean squared error of the scaled actions, for each of some rows and for each action.
func (d *Data) squaredErrors(costs *utility.Costs, rows []int) (byRow, byAction []float64, err error) {
	layer, err := d.Rules.NewLayer(d.Learnt(costs))
	if err != nil {
		return nil, nil, err
	}
	predicted := make([]float64, costs.Actions())
	byAction = make([]float64, costs.Actions())
	for _, row := range rows {
		if err := layer.Enter(d.Rows[row].Situation); err != nil {
			return nil, nil, err
		}
		if _, err := layer.Predict(predicted); err != nil {
			return nil, nil, errUnsolved
		}
		floats.Sub(predicted, d.Rows[row].Actions)
		floats.Div(predicted, d.Scaling.Action)
		floats.Mul(predicted, predicted)
		floats.Add(byAction, predicted)
		byRow = append(byRow, stat.Mean(predicted, nil))
	}
	floats.Scale(1/float64(len(rows)), byAction)
	return byRow, byAction, nil
}
