package cpu

import (
	"fmt"
	"slices"

	"github.com/edgerule/edgerule/internal/rule/kernel"
	"github.com/edgerule/edgerule/internal/rule/network"
	"github.com/edgerule/edgerule/internal/train/backend"
)

const (
	chunkRows  = 128 // of a batch, taken at a time
	blockUnits = 48  // taken from one layer to the next while they are in cache
	maxGroups  = 16  // parts of the sum over units, and so the most cores that a forward pass uses
	sumOutputs = 64  // outputs in one task of adding up those parts
)

type learner struct {
	data
	weights
	inputs, outputs int
	activation      network.Activation
	optimizer       backend.Optimizer
	steps           uint64

	chunks []chunk // of the last Forward's batch
	rows   int     // in that batch
	job    *job

	// What the tasks of a forward pass share.
	groupUnits, groups int
	current            *chunk
	parts              kernel.Matrix // (groups+1)·Outputs × rows: the direct weights' share of the outputs, then each group's
	total              kernel.Matrix // Outputs × rows
	result             kernel.Matrix // the caller's, rows × Outputs
	ones               []float32

	// What the tasks of a step share.
	update, updateLinear, updateBias kernel.Updater
	linearFrozen                     bool
	scratch                          []stepScratch // for each worker

	// The tasks as values, made once so that no call allocates.
	forwardTask, sumTask, stepTask func(task, worker int)
}

// chunk is a part of the batch, stored in both layouts. The forward and backward passes use the
// transposed one, so that vector lanes stay full with few outputs and weights need no transposing. The
// weights' gradients use the other.
type chunk struct {
	rows                  int
	features, featuresT   kernel.Matrix // with the constant input
	unitsT                kernel.Matrix
	gradients, gradientsT kernel.Matrix // in the outputs
}

func newLearner(d data, start *network.Network, optimizer backend.Optimizer) *learner {
	l := &learner{
		data: d, weights: newWeights(start, optimizer.Adam), inputs: start.Inputs, outputs: start.Outputs,
		activation: start.Activation, optimizer: optimizer, job: newJob(d.team), scratch: make([]stepScratch, d.team.cores),
	}
	l.groupUnits = roundUp(max(ceilDiv(start.Hidden, maxGroups), 1), blockUnits)
	l.groups = ceilDiv(start.Hidden, l.groupUnits)
	for range l.groups + 1 {
		l.ones = append(l.ones, 1)
	}
	l.forwardTask = l.forwardGroup
	l.sumTask = l.sumParts
	l.stepTask = l.stepBlock
	return l
}

func (l *learner) Close() error { return nil }

// work is the multiply-adds of a forward pass.
func (l *learner) work(rows int) int64 {
	return int64(rows) * (int64(l.hidden.Rows)*int64(l.inputs+l.outputs) + int64(l.direct.Rows)*int64(l.outputs))
}

func (l *learner) Forward(outputs []float32, rows []int32) error {
	if len(outputs) < len(rows)*l.outputs {
		return fmt.Errorf("%d rows of %d outputs do not fit in %d values", len(rows), l.outputs, len(outputs))
	}
	for _, row := range rows {
		if row < 0 || int(row) >= l.features.Rows {
			return fmt.Errorf("row %d is not among the data's %d rows", row, l.features.Rows)
		}
	}
	l.rows = len(rows)
	l.chunks = l.chunks[:0]
	for first := 0; first < len(rows); first += chunkRows {
		l.chunks = slices.Grow(l.chunks, 1)[:len(l.chunks)+1] // keeps the memory of an earlier batch
		c := &l.chunks[len(l.chunks)-1]
		l.gather(c, rows[first:min(first+chunkRows, len(rows))])
		l.current = c
		l.result = kernel.Dense(outputs[first*l.outputs:], c.rows, l.outputs)
		l.parts = shaped(l.parts.Data, (l.groups+1)*l.outputs, c.rows)
		l.total = shaped(l.total.Data, l.outputs, c.rows)
		l.job.run(l.groups+1, l.work(c.rows), l.forwardTask)
		// An addition that waits on memory takes as long as several multiply-adds.
		l.job.run(ceilDiv(l.outputs, sumOutputs), 8*int64(len(l.parts.Data)), l.sumTask)
	}
	return nil
}

func (l *learner) gather(c *chunk, rows []int32) {
	c.rows = len(rows)
	c.features = shaped(c.features.Data, c.rows, l.inputs+1)
	for i, row := range rows {
		features := c.features.Row(i)
		features[copy(features, l.features.Row(int(row)))] = 1
	}
	c.featuresT = shaped(c.featuresT.Data, c.features.Cols, c.rows)
	kernel.Transpose(c.featuresT.ColRange(0, c.rows), c.features)
	c.featuresT.Rows = l.inputs + 1
	c.unitsT = shaped(c.unitsT.Data, l.hidden.Rows, c.rows)
}

// directInputs are the rows of the transposed features that the direct weights multiply.
func (l *learner) directInputs(c *chunk) kernel.Matrix {
	return c.featuresT.RowRange(l.inputs+1-l.direct.Rows, l.direct.Rows)
}

// forwardGroup works out one part of the outputs. The direct weights' part goes first, as it may be the largest.
func (l *learner) forwardGroup(task, _ int) {
	c := l.current
	part := l.parts.RowRange(task*l.outputs, l.outputs)
	var start kernel.Matrix
	if task == 0 {
		kernel.TransposedProduct(part, start, l.direct.ColRange(0, l.outputs), l.directInputs(c))
		return
	}
	end := min(task*l.groupUnits, l.hidden.Rows)
	for first := (task - 1) * l.groupUnits; first < end; first += blockUnits {
		count := min(blockUnits, end-first)
		units := c.unitsT.RowRange(first, count)
		nextHidden := after(l.hidden.Matrix, first)
		nextHidden.Product(units, kernel.Matrix{}, l.hidden.RowRange(first, count).ColRange(0, l.inputs+1), c.featuresT)
		l.activation.Apply(units.Data[:count*units.Stride])
		nextOutput := after(l.output.Matrix, first)
		nextOutput.TransposedProduct(part, start, l.output.RowRange(first, count).ColRange(0, l.outputs), units)
		start = part
	}
}

// after returns the rows of the block of units after the one that starts at first.
func after(m kernel.Matrix, first int) kernel.Prefetch {
	rest := m.Data[min((first+blockUnits)*m.Stride, len(m.Data)):]
	return rest[:min(blockUnits*m.Stride, len(rest))]
}

// sumParts adds up the parts for some of the outputs, as a product with a row of ones, and hands them over.
func (l *learner) sumParts(task, _ int) {
	first := task * sumOutputs
	count := min(sumOutputs, l.outputs-first)
	total := l.total.RowRange(first, count)
	parts := kernel.Dense(l.parts.Data, len(l.ones), len(l.total.Data)).ColRange(first*total.Stride, count*total.Stride)
	kernel.Product(kernel.Dense(total.Data, 1, parts.Cols), kernel.Matrix{}, kernel.Dense(l.ones, 1, parts.Rows), parts)
	kernel.Transpose(l.result.ColRange(first, count), total.ColRange(0, l.result.Rows))
}
