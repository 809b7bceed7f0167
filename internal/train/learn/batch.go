package learn

import (
	"math"
	"slices"

	"github.com/edgerule/edgerule/internal/rule/network"
	"github.com/edgerule/edgerule/internal/train/backend"
)

// largestMeanOutput is far above what outputs scaled to order one ever need.
const largestMeanOutput = 1e3

// batchLearner is a back end's learner seen by examples, in float64.
type batchLearner struct {
	backend.Learner
	rowsPerExample, width int
	// unbounded turns the check for divergence off, for outputs that have no known scale.
	unbounded bool

	rows               []int32
	outputs, gradients []float32
	y                  []float64
}

func newBatchLearner(config FitConfig, start *network.Network, seed uint64) (*batchLearner, error) {
	learner, err := config.Data.NewLearner(start, config.Settings.optimizer(seed))
	if err != nil {
		return nil, err
	}
	width := config.Rows * start.Outputs
	return &batchLearner{Learner: learner, rowsPerExample: config.Rows, width: width, y: make([]float64, width)}, nil
}

func (b *batchLearner) forward(examples []int) error {
	b.rows = b.rows[:0]
	for _, example := range examples {
		for row := range b.rowsPerExample {
			b.rows = append(b.rows, int32(example*b.rowsPerExample+row))
		}
	}
	size := len(examples) * b.width
	b.outputs = slices.Grow(b.outputs[:0], size)[:size]
	b.gradients = slices.Grow(b.gradients[:0], size)[:size]
	if err := b.Forward(b.outputs, b.rows); err != nil {
		return err
	}
	total := 0.0
	for _, output := range b.outputs {
		total += math.Abs(float64(output))
	}
	if math.IsNaN(total) || math.IsInf(total, 0) || !b.unbounded && total > largestMeanOutput*float64(size) {
		return ErrDiverged
	}
	return nil
}

// output returns the outputs of the batch's example i, valid until the next call.
func (b *batchLearner) output(i int) []float64 {
	for j, output := range b.outputs[i*b.width:][:b.width] {
		b.y[j] = float64(output)
	}
	return b.y
}

// setGradient takes example i's part in the gradient of the batch's mean loss.
func (b *batchLearner) setGradient(i int, gradient []float64) {
	weight := float64(b.width) / float64(len(b.outputs))
	for j, g := range gradient {
		b.gradients[i*b.width+j] = float32(weight * g)
	}
}
