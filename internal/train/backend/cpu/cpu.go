// Package cpu trains networks on the processor's cores.
//
// Hidden units interact only in the sum that makes the outputs, so the work is split by unit. The sum
// is split into groups that depend only on the network's shape, and the groups are added in order. Any
// number of cores therefore gives the same bits.
package cpu

import (
	"errors"
	"fmt"
	"runtime"

	"github.com/edgerule/edgerule/internal/rule/kernel"
	"github.com/edgerule/edgerule/internal/rule/network"
	"github.com/edgerule/edgerule/internal/train/backend"
)

type device struct{ team *team }

// New returns the processor as a training device that uses up to GOMAXPROCS cores.
func New() backend.Device { return device{newTeam(runtime.GOMAXPROCS(0))} }

// Close has nothing to release: helper goroutines exit when they find no work.
func (device) Close() error { return nil }

func (d device) Load(features []float32, inputs int) (backend.Data, error) {
	if _, err := kernel.Level(); err != nil {
		return nil, err
	}
	if inputs < 1 || len(features)%inputs != 0 {
		return nil, fmt.Errorf("%d feature values do not make rows of %d inputs", len(features), inputs)
	}
	return data{team: d.team, features: kernel.Dense(features, len(features)/inputs, inputs)}, nil
}

type data struct {
	team     *team
	features kernel.Matrix
}

func (data) Close() error { return nil }

func (d data) NewLearner(start *network.Network, optimizer backend.Optimizer) (backend.Learner, error) {
	switch {
	case start.Inputs != d.features.Cols:
		return nil, fmt.Errorf("the network has %d inputs, but the data has %d", start.Inputs, d.features.Cols)
	case start.Outputs < 1:
		return nil, errors.New("the network has no outputs")
	case optimizer.Adam && !(isShare(optimizer.Beta1) && isShare(optimizer.Beta2)):
		return nil, fmt.Errorf("the betas of Adam must be at least 0 and below 1, not %v and %v", optimizer.Beta1, optimizer.Beta2)
	}
	return newLearner(d, start, optimizer), nil
}

func isShare(beta float32) bool { return 0 <= beta && beta < 1 }
