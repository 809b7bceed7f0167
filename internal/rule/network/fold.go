package network

// Folded returns a network with the same outputs that is no slower to run. A linear path to one or two outputs
// fills a fraction of a vector, so it becomes two ReLU units for each output: x = max(x, 0) − max(−x, 0).
// Any other network is returned as it is.
func (n *Network) Folded() *Network {
	const mostOutputs = 2
	if n.LinearWeights == nil || n.Hidden == 0 || n.Activation != ReLU || n.Outputs > mostOutputs {
		return n
	}
	path := New(n.Inputs, 2*n.Outputs, n.Outputs, ReLU, false)
	for at, weight := range n.LinearWeights {
		path.HiddenWeights[2*at] = weight
		path.HiddenWeights[2*at+1] = -weight
	}
	for output := range n.Outputs {
		path.OutputWeights[2*output*n.Outputs+output] = 1
		path.OutputWeights[(2*output+1)*n.Outputs+output] = -1
	}
	units := *n
	units.LinearWeights = nil
	return Merge([]*Network{&units, path}, []float32{1, 1})
}
