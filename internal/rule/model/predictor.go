package model

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/edgerule/edgerule/internal/rule/network"
	"github.com/edgerule/edgerule/internal/support/safetensors"
)

const (
	networkPredictor = "network"
	maxHidden        = 1 << 20
)

// weightArray is one of a network's arrays, as the file names and shapes it.
type weightArray struct {
	name   string
	values *[]float32
	shape  []int
}

func weightArrays(n *network.Network, linearPath bool) []weightArray {
	arrays := []weightArray{{"output_bias", &n.OutputBias, []int{n.Outputs}}}
	if n.Hidden > 0 {
		arrays = append(arrays,
			weightArray{"hidden_weights", &n.HiddenWeights, []int{n.Inputs, n.Hidden}},
			weightArray{"hidden_bias", &n.HiddenBias, []int{n.Hidden}},
			weightArray{"output_weights", &n.OutputWeights, []int{n.Hidden, n.Outputs}})
	}
	if linearPath {
		arrays = append(arrays, weightArray{"linear_weights", &n.LinearWeights, []int{n.Inputs, n.Outputs}})
	}
	return arrays
}

func putPredictor(file safetensors.File, n *network.Network, half bool) {
	const largestHalf = 65504
	file.Metadata["predictor"] = networkPredictor
	file.Metadata["activation"] = string(n.Activation)
	for _, array := range weightArrays(n, n.LinearWeights != nil) {
		format := safetensors.F32
		overflows := slices.ContainsFunc(*array.values, func(w float32) bool { return max(w, -w) > largestHalf })
		if half && len(array.shape) == 2 && !overflows {
			format = safetensors.F16
		}
		file.Tensors[predictorPrefix+array.name] = safetensors.NewTensor(format, *array.values, array.shape...)
	}
}

func takePredictor(file safetensors.File) (n *network.Network, half bool, err error) {
	kind := file.Metadata["predictor"]
	if kind != networkPredictor {
		return nil, false, fmt.Errorf("the predictor %.40q is unknown: a newer edgerule may have written it", kind)
	}
	length := func(name string) int {
		shape := file.Tensors[predictorPrefix+name].Shape
		if len(shape) > 0 {
			return shape[0]
		}
		return 0
	}
	n = &network.Network{
		Inputs: max(length("hidden_weights"), length("linear_weights")), Hidden: length("hidden_bias"), Outputs: length("output_bias"),
		Activation: network.Activation(file.Metadata["activation"]),
	}
	if n.Hidden > maxHidden || n.Hidden > 0 && n.Activation != network.ReLU && n.Activation != network.Sigmoid {
		return nil, false, errors.New("its predictor has an unknown activation or too many units")
	}
	_, linearPath := file.Tensors[predictorPrefix+"linear_weights"]
	for _, array := range weightArrays(n, linearPath) {
		tensor := file.Tensors[predictorPrefix+array.name]
		if !slices.Equal(tensor.Shape, array.shape) {
			return nil, false, fmt.Errorf("its predictor's %s has the shape %v, not %v", array.name, tensor.Shape, array.shape)
		}
		*array.values = safetensors.Values[float32](tensor)
		if slices.ContainsFunc(*array.values, func(w float32) bool { return !(max(w, -w) <= math.MaxFloat32) }) {
			return nil, false, fmt.Errorf("its predictor's %s is not finite", array.name)
		}
		half = half || tensor.Type == safetensors.F16
	}
	return n, half, nil
}
