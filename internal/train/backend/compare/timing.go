package compare

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/rule/network"
	"github.com/edgerule/edgerule/internal/train/backend"
)

// The paper's newsvendor has this many features, and this many resources for the dual network to price.
const (
	newsvendorFeatures  = 100
	newsvendorResources = 3
)

// The timed rounds follow one round of warming up.
const (
	timedRounds = 5
	roundTime   = 50 * time.Millisecond
)

// Newsvendor returns the primal and the dual network of the paper's newsvendor.
func Newsvendor(hidden, items, batch int) (primal, dual Case) {
	primal = Case{
		Inputs: newsvendorFeatures, Hidden: hidden, Outputs: items,
		Activation: network.Sigmoid, Adam: true, Batches: []int{batch, batch, batch},
	}
	dual = primal
	dual.Outputs = newsvendorResources
	dual.Activation = network.ReLU
	return primal, dual
}

// stepTime is the time that a device takes for one ALM-SGDA step on the
// newsvendor's networks: the median over several rounds.
// The gradients are made up, so the costs and constraints are not in it.
func stepTime(device backend.Device, hidden, items, batch int) (median time.Duration, err error) {
	random := rand.New(rand.NewPCG(3, 4))
	primalCase, dualCase := Newsvendor(hidden, items, batch)
	var opened resources
	defer func() { err = cmp.Or(err, opened.close()) }()
	learners, err := opened.learners(device, uniform(random, dataRows*newsvendorFeatures, -1, 1), true,
		primalCase.start(random), dualCase.start(random))
	if err != nil {
		return 0, err
	}
	primal := learners[0]
	dual := learners[1]
	rows := make([]int32, batch)
	orders := make([]float32, batch*items)
	prices := make([]float32, batch*newsvendorResources)
	orderGradients := uniform(random, len(orders), -1, 1)
	priceGradients := uniform(random, len(prices), -1, 1)
	size := backend.StepSize{Rate: 1e-5, Decay: 0.01, Noise: 3e-5}

	// A device may still be working on a step after returning from it. The next step waits for that, so
	// over many steps the whole time is counted.
	var rounds []time.Duration
	for range 1 + timedRounds {
		began := time.Now()
		steps := 0
		for ; steps == 0 || time.Since(began) < roundTime; steps++ {
			pickRows(random, rows)
			if err := cmp.Or(
				dual.Forward(prices, rows),
				primal.Forward(orders, rows), primal.Step(orderGradients, size), primal.Forward(orders, rows),
				dual.Step(priceGradients, size),
			); err != nil {
				return 0, err
			}
		}
		rounds = append(rounds, time.Since(began)/time.Duration(steps))
	}
	return slices.Sorted(slices.Values(rounds[1:]))[timedRounds/2], nil
}
