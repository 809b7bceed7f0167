// Package gorgonia trains networks with Gorgonia's automatic differentiation and its Adam.
package gorgonia

import (
	"errors"

	"gorgonia.org/gorgonia"

	"github.com/edgerule/edgerule/internal/rule/network"
	"github.com/edgerule/edgerule/internal/train/backend"
)

// Load wraps a row-major matrix of features as data to train on. Its learners always use Adam, and use
// only a step's Rate and Decay.
func Load(features []float32) backend.Data { return data(features) }

type data []float32

func (data) Close() error { return nil }

func (d data) NewLearner(start *network.Network, optimizer backend.Optimizer) (backend.Learner, error) {
	solver := gorgonia.NewAdamSolver(gorgonia.WithBeta1(float64(optimizer.Beta1)), gorgonia.WithBeta2(float64(optimizer.Beta2)))
	return &learner{data: d, net: start.Clone(), solver: solver, passes: map[passKey]*pass{}}, nil
}

type learner struct {
	data   data
	net    *network.Network
	solver *gorgonia.AdamSolver
	// passes holds a graph for each size of batch, since a graph's shapes are fixed. They share net's weights.
	passes map[passKey]*pass
	batch  []float32
}

type passKey struct {
	rows     int
	backward bool
}

// pass returns the graph for the batch, with the batch loaded.
func (l *learner) pass(backward bool) (*pass, error) {
	key := passKey{len(l.batch) / l.net.Inputs, backward}
	if l.passes[key] == nil {
		p, err := newPass(l.net, key.rows, backward)
		if err != nil {
			return nil, err
		}
		l.passes[key] = p
	}
	copy(l.passes[key].features, l.batch)
	return l.passes[key], nil
}

func (l *learner) Forward(outputs []float32, rows []int32) error {
	l.batch = l.batch[:0]
	for _, row := range rows {
		l.batch = append(l.batch, l.data[int(row)*l.net.Inputs:][:l.net.Inputs]...)
	}
	p, err := l.pass(false)
	if err != nil {
		return err
	}
	defer p.machine.Reset()
	if err := p.machine.RunAll(); err != nil {
		return err
	}
	copy(outputs, p.outputs.Value().Data().([]float32))
	return nil
}

func (l *learner) Step(outputGradients []float32, size backend.StepSize) error {
	p, err := l.pass(true)
	if err != nil {
		return err
	}
	defer p.machine.Reset()
	copy(p.outputGradients, outputGradients)
	if err := p.machine.RunAll(); err != nil {
		return err
	}
	for _, weights := range [][]float32{l.net.HiddenWeights, l.net.HiddenBias, l.net.OutputWeights, l.net.LinearWeights} {
		for i := range weights {
			weights[i] *= 1 - size.Rate*size.Decay
		}
	}
	gorgonia.WithLearnRate(float64(size.Rate))(l.solver)
	return l.solver.Step(gorgonia.NodesToValueGrads(p.weights))
}

func (l *learner) Weights(dst *network.Network) error {
	*dst = *l.net.Clone()
	return nil
}

func (l *learner) Close() (err error) {
	for _, p := range l.passes {
		err = errors.Join(err, p.machine.Close())
	}
	return err
}
