// Package cpu trains networks on the processor's cores.
package cpu

import (
	"math"

	"github.com/edgerule/edgerule/internal/backend"
	"github.com/edgerule/edgerule/internal/kernel"
	"github.com/edgerule/edgerule/internal/network"
)

type device struct{}

// New returns the processor as a training device.
func New() backend.Device { return device{} }

func (device) Close() error { return nil }

func (device) Load(features []float32, _ int) (backend.Data, error) { return data(features), nil }

type data []float32

func (data) Close() error { return nil }

func (d data) NewLearner(start *network.Network, optimizer backend.Optimizer) (backend.Learner, error) {
	n := start.Parameters()
	return &learner{data: d, net: start.Clone(), optimizer: optimizer,
		gradient: make([]float32, n), mean: make([]float32, n), square: make([]float32, n)}, nil
}

type learner struct {
	data                   data
	net                    *network.Network
	optimizer              backend.Optimizer
	rows                   []int32
	hidden                 []float32
	gradient, mean, square []float32
	steps                  uint64
}

func (l *learner) Close() error { return nil }

func (l *learner) Forward(outputs []float32, rows []int32) error {
	n := l.net
	l.rows = append(l.rows[:0], rows...)
	l.hidden = append(l.hidden[:0], make([]float32, len(rows)*n.Hidden)...)
	for i, row := range rows {
		n.Forward(outputs[i*n.Outputs:], l.data[int(row)*n.Inputs:][:n.Inputs], l.hidden[i*n.Hidden:])
	}
	return nil
}

func addOuter(dst, left, right []float32) []float32 {
	for _, a := range left {
		row := dst[:len(right)]
		for j, b := range right {
			row[j] += a * b
		}
		dst = dst[len(right):]
	}
	return dst
}

func (l *learner) Step(outputGradients []float32, size backend.StepSize) error {
	n := l.net
	clear(l.gradient)
	back, one := make([]float32, n.Hidden), []float32{1}
	for i, row := range l.rows {
		x, h, dy := l.data[int(row)*n.Inputs:][:n.Inputs], l.hidden[i*n.Hidden:][:n.Hidden], outputGradients[i*n.Outputs:][:n.Outputs]
		for j := range back {
			var sum float32
			for o, g := range dy {
				sum += g * n.OutputWeights[j*n.Outputs+o]
			}
			if n.Activation == network.Sigmoid {
				sum *= h[j] * (1 - h[j])
			} else if h[j] <= 0 {
				sum = 0
			}
			back[j] = sum
		}
		rest := addOuter(addOuter(addOuter(l.gradient, x, back), one, back), h, dy)
		if n.LinearWeights != nil {
			rest = addOuter(rest, x, dy)
		}
		addOuter(rest, one, dy)
	}
	l.steps++
	at := l.update(n.HiddenWeights, 0, size)
	at = l.update(n.HiddenBias, at, size)
	at = l.update(n.OutputWeights, at, size)
	if size.LinearRate != 0 {
		l.update(n.LinearWeights, at, backend.StepSize{Rate: size.LinearRate, Decay: size.Decay, Noise: size.Noise})
	}
	l.update(n.OutputBias, at+len(n.LinearWeights), backend.StepSize{Rate: size.Rate})
	return nil
}

func (l *learner) update(weights []float32, at int, size backend.StepSize) int {
	o := l.optimizer
	key := kernel.NewNoiseKey(o.Seed, l.steps)
	c1, c2 := 1-math.Pow(float64(o.Beta1), float64(l.steps)), 1-math.Pow(float64(o.Beta2), float64(l.steps))
	for i, w := range weights {
		g := l.gradient[at]
		if o.Adam {
			l.mean[at] = o.Beta1*l.mean[at] + (1-o.Beta1)*g
			l.square[at] = o.Beta2*l.square[at] + (1-o.Beta2)*g*g
			g = float32(float64(l.mean[at]) / c1 / (math.Sqrt(float64(l.square[at])/c2) + 1e-8))
		}
		weights[i] = w - size.Rate*(g+size.Decay*w) + size.Noise*kernel.Noise(key, uint32(at))
		at++
	}
	return at
}

func (l *learner) Weights(dst *network.Network) error {
	copy(dst.HiddenWeights, l.net.HiddenWeights)
	copy(dst.HiddenBias, l.net.HiddenBias)
	copy(dst.OutputWeights, l.net.OutputWeights)
	copy(dst.LinearWeights, l.net.LinearWeights)
	copy(dst.OutputBias, l.net.OutputBias)
	return nil
}
