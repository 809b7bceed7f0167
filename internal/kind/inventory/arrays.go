package inventory

import (
	"errors"
	"math"
	"slices"

	"github.com/edgerule/edgerule/internal/support/safetensors"
)

// Arrays returns errors whose items share their scenarios as a model file's arrays.
func (e *Errors) Arrays() map[string]safetensors.Tensor {
	arrays := map[string]safetensors.Tensor{}
	for name, values := range map[string][]float64{
		"spread_scales": e.Scales, "spread_floors": e.Floors, "spread_power": {e.Power}, "scenarios": e.Scenarios[0].errors,
	} {
		arrays[name] = safetensors.NewTensor(safetensors.F32, values, len(values))
	}
	return arrays
}

// ReadErrors returns the errors of so many items from a model file's arrays.
func ReadErrors(arrays map[string]safetensors.Tensor, items int) (*Errors, error) {
	const mostScenarios = 4096
	valid := true
	read := func(name string, low, high float64) []float64 {
		tensor, ok := arrays[name]
		if !ok {
			return nil
		}
		values := safetensors.Values[float64](tensor)
		valid = valid && !slices.ContainsFunc(values, func(v float64) bool { return !(v >= low && v <= high) })
		return values
	}
	e := &Errors{Scales: read("spread_scales", 0, math.MaxFloat32), Floors: read("spread_floors", 0, math.MaxFloat32)}
	power := read("spread_power", 0, 1)
	scenarios := read("scenarios", -Largest, Largest)
	if !valid || len(e.Scales) != items || len(e.Floors) != items || len(power) != 1 ||
		len(scenarios) == 0 || len(scenarios) > mostScenarios || !slices.IsSorted(scenarios) {
		return nil, errors.New("its scenarios of demand do not fit its items")
	}
	e.Power, e.Scenarios = power[0], []*Scenarios{NewScenarios(scenarios)}
	return e, nil
}
