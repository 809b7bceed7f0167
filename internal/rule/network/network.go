// Package network holds the predictor's weights and its forward pass.
package network

// Activation names the hidden units' function.
type Activation string

// The activations that a model file can name.
const (
	ReLU    Activation = "relu"
	Sigmoid Activation = "sigmoid"
)

// Network is one hidden layer beside a linear path:
//
//	y = act(x·HiddenWeights + HiddenBias)·OutputWeights + x·LinearWeights + OutputBias
//
// Matrices are row-major. OutputWeights already include the mean-field factor 1/N. Hidden may be 0,
// and LinearWeights may be nil.
type Network struct {
	Inputs, Hidden, Outputs int
	Activation              Activation

	HiddenWeights []float32 // Inputs × Hidden
	HiddenBias    []float32 // Hidden
	OutputWeights []float32 // Hidden × Outputs
	LinearWeights []float32 // Inputs × Outputs
	OutputBias    []float32 // Outputs
}

// New returns a network whose weights are all zero.
func New(inputs, hidden, outputs int, activation Activation, linearPath bool) *Network {
	n := &Network{
		Inputs: inputs, Hidden: hidden, Outputs: outputs, Activation: activation,
		HiddenWeights: make([]float32, inputs*hidden),
		HiddenBias:    make([]float32, hidden),
		OutputWeights: make([]float32, hidden*outputs),
		OutputBias:    make([]float32, outputs),
	}
	if linearPath {
		n.LinearWeights = make([]float32, inputs*outputs)
	}
	return n
}
