package network

import "math"

// ScratchLen is the length of the scratch that Forward needs, for any number of rows.
func (n *Network) ScratchLen() int { return n.Hidden }

// Forward writes the outputs for each row of features into dst, both row-major.
// It allocates nothing, and goroutines with their own scratch may share the network.
func (n *Network) Forward(dst, features, scratch []float32) {
	for row := range len(features) / n.Inputs {
		x, y, h := features[row*n.Inputs:][:n.Inputs], dst[row*n.Outputs:][:n.Outputs], scratch[:n.Hidden]
		copy(h, n.HiddenBias)
		addProduct(h, x, n.HiddenWeights)
		for j, v := range h {
			if n.Activation == Sigmoid {
				h[j] = float32(1 / (1 + math.Exp(-float64(v))))
			} else {
				h[j] = max(v, 0)
			}
		}
		copy(y, n.OutputBias)
		addProduct(y, h, n.OutputWeights)
		if n.LinearWeights != nil {
			addProduct(y, x, n.LinearWeights)
		}
	}
}

func addProduct(dst, x, weights []float32) {
	for i, v := range x {
		for j, w := range weights[i*len(dst):][:len(dst)] {
			dst[j] += v * w
		}
	}
}
