// Package compare checks one training device against another, and times them.
package compare

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/edgerule/edgerule/internal/rule/network"
	"github.com/edgerule/edgerule/internal/train/backend"
)

const (
	dataRows = 1024
	// Shares of a typical output, and of a typical weight's movement since the start.
	outputTolerance = 1e-4
	weightTolerance = 1e-3
)

// Case is a network's shape and the sizes of the batches that it steps through.
type Case struct {
	Inputs, Hidden, Outputs int
	Activation              network.Activation
	LinearPath, Adam        bool
	Batches                 []int
}

func (c Case) String() string {
	name := fmt.Sprintf("%d-%d-%d %s", c.Inputs, c.Hidden, c.Outputs, c.Activation)
	if c.LinearPath {
		name += " linear"
	}
	if c.Adam {
		name += " Adam"
	}
	return name
}

// OddCases are small shapes at the edges of a GPU's tiles.
func OddCases() []Case {
	var cases []Case
	for _, c := range []Case{
		{Inputs: 1, Hidden: 1, Outputs: 1, Batches: []int{1, 2, 1}},
		{Inputs: 7, Hidden: 0, Outputs: 3, LinearPath: true, Batches: []int{5, 70, 3}},
		{Inputs: 4, Hidden: 0, Outputs: 2, Batches: []int{3, 4}},
		{Inputs: 63, Hidden: 64, Outputs: 64, LinearPath: true, Batches: []int{64, 32, 33}},
		{Inputs: 64, Hidden: 131, Outputs: 67, Batches: []int{31, 129, 65}},
		{Inputs: 173, Hidden: 257, Outputs: 24, LinearPath: true, Batches: []int{96, 17, 97}},
		{Inputs: 2, Hidden: 1501, Outputs: 5, LinearPath: true, Batches: []int{9, 40, 8}},
	} {
		c.Activation = network.Sigmoid
		cases = append(cases, c)
		c.Activation = network.ReLU
		c.Adam = true
		cases = append(cases, c)
	}
	return cases
}

// Steps trains a case on both devices with the same rows, gradients and noise.
// After each step it compares every weight, and the candidate's outputs with
// those that a controller would compute from its weights.
func Steps(reference, candidate backend.Device, c Case) (err error) {
	random := rand.New(rand.NewPCG(1, 2))
	// Features and gradients lean positive, so the sums for the linear path do not cancel.
	features := uniform(random, dataRows*c.Inputs, -1, 2)
	start := c.start(random)
	var opened resources
	defer func() { err = cmp.Or(err, opened.close()) }()
	var learners [2]backend.Learner
	for i, device := range []backend.Device{reference, candidate} {
		started, err := opened.learners(device, features, c.Adam, start)
		if err != nil {
			return err
		}
		learners[i] = started[0]
	}

	weights := [2]*network.Network{start.Clone(), start.Clone()}
	for step, batch := range c.Batches {
		rows := pickRows(random, make([]int32, batch))
		outputs := make([]float32, batch*c.Outputs)
		wanted := forward(weights[1], features, rows)
		gradients := uniform(random, len(outputs), -1/float32(batch), 2/float32(batch))
		size := backend.StepSize{Rate: 0.01, Decay: 0.1, Noise: 0.001, LinearRate: 0.003}
		if step == 1 {
			size.LinearRate = 0
		}
		for i, learner := range learners {
			if err := learner.Forward(outputs, rows); err != nil {
				return err
			}
			if err := cmp.Or(learner.Step(gradients, size), learner.Weights(weights[i])); err != nil {
				return err
			}
		}
		if err := cmp.Or(sameOutputs(outputs, wanted), c.sameWeights(weights[1], weights[0], start)); err != nil {
			return fmt.Errorf("step %d, batch of %d: %w", step+1, batch, err)
		}
	}
	return nil
}

// start has weights large enough that every term of an update shows beside the others.
func (c Case) start(random *rand.Rand) *network.Network {
	n := network.New(c.Inputs, c.Hidden, c.Outputs, c.Activation, c.LinearPath)
	fill := func(weights []float32, terms int) {
		scale := float32(1 / math.Sqrt(float64(terms)))
		copy(weights, uniform(random, len(weights), -scale, scale))
	}
	fill(n.HiddenWeights, c.Inputs)
	fill(n.HiddenBias, 1)
	fill(n.OutputWeights, c.Outputs)
	fill(n.LinearWeights, c.Inputs)
	fill(n.OutputBias, 1)
	return n
}

func forward(n *network.Network, features []float32, rows []int32) []float32 {
	var batch []float32
	for _, row := range rows {
		batch = append(batch, features[int(row)*n.Inputs:][:n.Inputs]...)
	}
	outputs := make([]float32, len(rows)*n.Outputs)
	n.Forward(outputs, batch, make([]float32, n.ScratchLen()))
	return outputs
}

func sameOutputs(got, want []float32) error {
	tolerance := outputTolerance * max(1, distance(want, make([]float32, len(want))))
	for i := range want {
		if !near(got[i], want[i], tolerance) {
			return fmt.Errorf("output %d is %g, not %g", i, got[i], want[i])
		}
	}
	return nil
}

// strayUnits is how many hidden units may differ. If a sum is zero apart from rounding, ReLU's kink
// and Adam's first step can go either way. Since the gradients are given, that affects only the one
// unit.
func (c Case) strayUnits() int {
	if c.Hidden < 32 || c.Activation == network.Sigmoid && !c.Adam {
		return 0
	}
	return 1 + c.Hidden/200
}

func (c Case) sameWeights(got, want, start *network.Network) error {
	strays := map[int]bool{}
	for _, part := range []struct {
		name             string
		got, want, start []float32
		unit             func(index int) int
	}{
		{"hidden weight", got.HiddenWeights, want.HiddenWeights, start.HiddenWeights, func(i int) int { return i % c.Hidden }},
		{"hidden bias", got.HiddenBias, want.HiddenBias, start.HiddenBias, func(i int) int { return i }},
		{"output weight", got.OutputWeights, want.OutputWeights, start.OutputWeights, func(i int) int { return i / c.Outputs }},
		{"linear weight", got.LinearWeights, want.LinearWeights, start.LinearWeights, nil},
		{"output bias", got.OutputBias, want.OutputBias, start.OutputBias, nil},
	} {
		tolerance := weightTolerance * distance(part.want, part.start)
		for i := range part.want {
			if near(part.got[i], part.want[i], tolerance) {
				continue
			}
			if part.unit != nil && near(part.got[i], part.want[i], 1) {
				strays[part.unit(i)] = true
				if len(strays) <= c.strayUnits() {
					continue
				}
			}
			return fmt.Errorf("%s %d is %g, not %g", part.name, i, part.got[i], part.want[i])
		}
	}
	return nil
}

// near allows for float32's rounding, and is false for NaN.
func near(got, want float32, tolerance float64) bool {
	return math.Abs(float64(got-want)) <= tolerance+1e-6*math.Abs(float64(want))
}

// distance is the root mean square of a − b.
func distance(a, b []float32) float64 {
	var sum float64
	for i := range a {
		sum += float64(a[i]-b[i]) * float64(a[i]-b[i])
	}
	return math.Sqrt(sum / float64(max(1, len(a))))
}
