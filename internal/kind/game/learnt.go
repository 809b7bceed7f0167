package game

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/edgerule/edgerule/internal/kind/game/equilibrium"
	"github.com/edgerule/edgerule/internal/kind/game/utility"
	"github.com/edgerule/edgerule/internal/support/safetensors"
)

// MaxWidth is the most units that a network's layer may have.
const MaxWidth = 128

// Learnt is what training finds for a game.
type Learnt struct {
	Scaling Scaling
	Costs   *utility.Costs
	// Uncertainty is nil in a model file that was trained without it.
	Uncertainty *Uncertainty
}

// WithQuadratic returns the same game with other, quadratic costs.
func (l Learnt) WithQuadratic(quadratic []float64) Learnt {
	costs := &utility.Costs{Starts: l.Costs.Starts, Center: l.Costs.Center, Features: l.Costs.Features, Quadratic: quadratic}
	return Learnt{Scaling: l.Scaling, Costs: costs}
}

// Family returns the name of the costs' family.
func (l Learnt) Family() string {
	if l.Costs.Width > 0 {
		return Networks
	}
	return Quadratic
}

type vector struct {
	name   string
	values *[]float64
	shape  []int
}

func (l *Learnt) vectors(actions, features, inputs int) []vector {
	s := &l.Scaling
	return []vector{
		{"action_scale", &s.Action, []int{actions}},
		{"action_center", &l.Costs.Center, []int{actions}},
		{"context_mean", &s.Mean, []int{inputs}},
		{"context_spread", &s.Spread, []int{inputs}},
		{"context_min", &s.Min, []int{inputs}},
		{"context_max", &s.Max, []int{inputs}},
		{"quadratic", &l.Costs.Quadratic, []int{actions, actions + features + 1}},
	}
}

// Arrays returns what the model file stores. The networks' weights are rounded to float16.
func (l Learnt) Arrays() map[string]safetensors.Tensor {
	arrays := map[string]safetensors.Tensor{}
	for _, v := range l.vectors(l.Costs.Actions(), l.Costs.Features, len(l.Scaling.Mean)) {
		arrays[v.name] = safetensors.NewTensor(safetensors.F64, *v.values, v.shape...)
	}
	if l.Uncertainty != nil {
		l.Uncertainty.addArrays(arrays)
	}
	if l.Costs.Width == 0 {
		return arrays
	}
	for _, block := range l.Costs.Layout().Blocks {
		var stacked []float64
		for _, weights := range l.Costs.Networks {
			stacked = append(stacked, block.Of(weights)...)
		}
		arrays[block.Name] = safetensors.NewTensor(safetensors.F16, stacked, len(l.Costs.Networks), block.Rows, block.Columns)
	}
	return arrays
}

// ReadArray returns the values of a model file's array, which must be finite and of that shape.
func ReadArray(arrays map[string]safetensors.Tensor, name string, shape ...int) ([]float64, error) {
	if !slices.Equal(arrays[name].Shape, shape) {
		return nil, fmt.Errorf("its array %s has the shape %v, not %v", name, arrays[name].Shape, shape)
	}
	values := safetensors.Values[float64](arrays[name])
	if slices.ContainsFunc(values, func(v float64) bool { return !(math.Abs(v) <= math.MaxFloat32) }) {
		return nil, fmt.Errorf("its array %s is not finite", name)
	}
	return values, nil
}

// ReadLearnt returns what a model file's arrays hold, and checks what makes a
// solution an equilibrium: that each player's cost is convex in their own actions.
func (r *Rules) ReadLearnt(family string, arrays map[string]safetensors.Tensor) (l Learnt, err error) {
	if family != Quadratic && family != Networks {
		return l, fmt.Errorf("the decoder %.40q is unknown: a newer edgerule may have written it", family)
	}
	n := len(r.Actions)
	l.Costs = &utility.Costs{Starts: r.Starts, Features: len(r.Features)}
	for _, v := range l.vectors(n, len(r.Features), len(r.Inputs)) {
		*v.values, err = ReadArray(arrays, v.name, v.shape...)
		if err != nil {
			return l, err
		}
	}
	if slices.ContainsFunc(l.Scaling.Action, notPowerOfTwo) || slices.Min(l.Scaling.Spread) <= 0 {
		return l, errors.New("its scales are not valid")
	}
	if !equilibrium.Monotone(make([]float64, n*n), l.Costs.Quadratic, n, 0) {
		return l, errors.New("its quadratic costs are not monotone")
	}
	l.Uncertainty, err = readUncertainty(arrays, n, l.Costs.Terms())
	if err == nil && family == Networks {
		err = readNetworks(l.Costs, arrays)
	}
	return l, err
}

func notPowerOfTwo(scale float64) bool {
	fraction, _ := math.Frexp(scale)
	return fraction != 0.5
}

func readNetworks(costs *utility.Costs, arrays map[string]safetensors.Tensor) error {
	shape := arrays[costs.Layout().Linear.Name].Shape
	if len(shape) != 3 || shape[1] < 1 || shape[1] > MaxWidth {
		return fmt.Errorf("its networks must have 1 to %d units in a layer", MaxWidth)
	}
	costs.Width = shape[1]
	costs.Networks = make([][]float64, len(costs.Starts)-1)
	for _, block := range costs.Layout().Blocks {
		stacked, err := ReadArray(arrays, block.Name, len(costs.Networks), block.Rows, block.Columns)
		if err != nil {
			return err
		}
		if block.NonNegative && slices.Min(stacked) < 0 {
			return fmt.Errorf("its array %s has a negative weight, so its networks are not convex", block.Name)
		}
		size := block.Rows * block.Columns
		for player := range costs.Networks {
			costs.Networks[player] = append(costs.Networks[player], stacked[player*size:][:size]...)
		}
	}
	return nil
}
