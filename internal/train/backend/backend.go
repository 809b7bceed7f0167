// Package backend is the interface between learning methods and processors. A processor runs forward
// passes and takes gradient steps. Costs and constraints are computed by the method, so they are the
// same on every device.
package backend

import "github.com/edgerule/edgerule/internal/rule/network"

// Device is a processor that trains networks.
type Device interface {
	// Load puts a row-major matrix of features, inputs wide, on the device.
	// The caller leaves it unchanged until the Data is closed.
	Load(features []float32, inputs int) (Data, error)
	Close() error
}

// Data is a feature matrix on a device. Its learners may run in different goroutines.
type Data interface {
	// NewLearner starts training from a copy of start.
	NewLearner(start *network.Network, optimizer Optimizer) (Learner, error)
	Close() error
}

// Learner is one network in training. It is not safe for concurrent use.
type Learner interface {
	// Forward writes the outputs for the given rows of the Data, row-major,
	// and keeps what a Step on that batch needs.
	Forward(outputs []float32, rows []int32) error
	// Step descends along the gradient of a loss, given its gradient in the last
	// Forward's outputs. It sums over the batch, so the caller divides for a mean.
	Step(outputGradients []float32, size StepSize) error
	// Weights copies the current weights into dst, which has the learner's shape.
	Weights(dst *network.Network) error
	Close() error
}

// Optimizer fixes how a Learner turns gradients into directions.
type Optimizer struct {
	// Adam preconditions the gradient, with bias correction. Without it the
	// direction is the gradient itself, as in the paper's Algorithm 1.
	// With it, at step t = 1, 2, ... and from m = v = 0:
	//
	//	m ← β1·m + (1−β1)·g        v ← β2·v + (1−β2)·g²
	//	direction = m/(1−β1^t) / (√(v/(1−β2^t)) + 1e-8)
	Adam         bool
	Beta1, Beta2 float32
	// Seed keys the noise, which depends only on it, the step's number and the weight's index.
	Seed uint64
}

// StepSize is one update: w ← w − Rate·(direction + Decay·w) + Noise·ξ, with ξ
// from kernel.Noise. OutputBias gets no decay and no noise.
type StepSize struct {
	Rate, Decay, Noise float32
	// LinearRate replaces Rate on the linear path. 0 freezes that path, including its noise and moments.
	LinearRate float32
}
