package network

import (
	"math"
	"math/rand/v2"
	"slices"
)

// Clone returns a copy that shares no memory with n.
func (n *Network) Clone() *Network {
	c := *n
	c.HiddenWeights = slices.Clone(n.HiddenWeights)
	c.HiddenBias = slices.Clone(n.HiddenBias)
	c.OutputWeights = slices.Clone(n.OutputWeights)
	c.OutputBias = slices.Clone(n.OutputBias)
	c.LinearWeights = slices.Clone(n.LinearWeights)
	return &c
}

// Parameters counts the weights and biases.
func (n *Network) Parameters() int {
	return len(n.HiddenWeights) + len(n.HiddenBias) + len(n.OutputWeights) + len(n.LinearWeights) + len(n.OutputBias)
}

// Randomize draws the hidden layer so that standardised inputs give each unit a
// sum of about unit variance, and the output weights so that the units add less
// than about 0.1 to each output. The linear path and OutputBias stay as they
// are, so that training can start from a constant or a linear fit.
func (n *Network) Randomize(seed uint64) {
	random := rand.New(rand.NewPCG(seed, 0))
	draw := func(weights []float32, deviation float64) {
		for i := range weights {
			weights[i] = float32(deviation * random.NormFloat64())
		}
	}
	draw(n.HiddenWeights, 1/math.Sqrt(float64(n.Inputs)))
	draw(n.HiddenBias, 0.3)
	draw(n.OutputWeights, 0.1/math.Sqrt(float64(n.Hidden)))
}

// Merge returns one network that computes the sum of weights[i]·nets[i]. It has
// the units of all of them. The networks, at least one, must have the same
// inputs and outputs, and those with units the same activation.
func Merge(nets []*Network, weights []float32) *Network {
	merged := newMerged(nets)
	first := 0
	for i, n := range nets {
		for input := range n.Inputs {
			copy(merged.HiddenWeights[input*merged.Hidden+first:], n.HiddenWeights[input*n.Hidden:][:n.Hidden])
		}
		copy(merged.HiddenBias[first:], n.HiddenBias)
		addScaled(merged.OutputWeights[first*n.Outputs:], weights[i], n.OutputWeights)
		addScaled(merged.LinearWeights, weights[i], n.LinearWeights)
		addScaled(merged.OutputBias, weights[i], n.OutputBias)
		first += n.Hidden
	}
	return merged
}

func newMerged(nets []*Network) *Network {
	inputs := nets[0].Inputs
	outputs := nets[0].Outputs
	activation := nets[0].Activation
	hidden := 0
	linearPath := false
	for _, n := range nets {
		if hidden == 0 && n.Hidden > 0 {
			activation = n.Activation
		}
		if n.Inputs != inputs || n.Outputs != outputs || n.Hidden > 0 && n.Activation != activation {
			panic("network: merging networks that differ in inputs, outputs or activation")
		}
		hidden += n.Hidden
		linearPath = linearPath || n.LinearWeights != nil
	}
	return New(inputs, hidden, outputs, activation, linearPath)
}

func addScaled(dst []float32, scale float32, values []float32) {
	for i, v := range values {
		dst[i] += scale * v
	}
}
