package cpu

import (
	"errors"
	"fmt"

	"github.com/edgerule/edgerule/internal/rule/kernel"
	"github.com/edgerule/edgerule/internal/train/backend"
)

// updateWork is what updating one weight costs, in multiply-adds.
const updateWork = 24

// stepScratch holds one block's gradients, which never leave the cache.
type stepScratch struct {
	sumsT, hidden, output kernel.Matrix
}

func (l *learner) Step(outputGradients []float32, size backend.StepSize) error {
	if l.rows == 0 {
		return errors.New("a step needs a forward pass on at least one row before it")
	}
	if len(outputGradients) < l.rows*l.outputs {
		return fmt.Errorf("%d gradients are too few for %d rows of %d outputs", len(outputGradients), l.rows, l.outputs)
	}
	for i := range l.chunks {
		c := &l.chunks[i]
		given := kernel.Dense(outputGradients[i*chunkRows*l.outputs:], c.rows, l.outputs)
		c.gradients = shaped(c.gradients.Data, c.rows, l.outputs)
		c.gradientsT = shaped(c.gradientsT.Data, l.outputs, c.rows)
		copyMatrix(c.gradients, given)
		kernel.Transpose(c.gradientsT.ColRange(0, c.rows), given)
	}
	l.steps++
	l.update = l.updater(size.Rate, size.Decay, size.Noise)
	l.updateLinear = l.updater(size.LinearRate, size.Decay, size.Noise)
	l.linearFrozen = size.LinearRate == 0
	l.updateBias = l.updater(size.Rate, 0, 0)
	l.job.run(l.unitBlocks()+ceilDiv(l.direct.Rows, blockUnits), l.work(l.rows+updateWork), l.stepTask)
	return nil
}

func (l *learner) updater(rate, decay, noise float32) kernel.Updater {
	o := l.optimizer
	return kernel.NewUpdater(kernel.Step{
		Rate: rate, Decay: decay, Noise: noise, Adam: o.Adam, Beta1: o.Beta1, Beta2: o.Beta2, Seed: o.Seed, Number: l.steps,
	})
}

func (l *learner) unitBlocks() int { return ceilDiv(l.hidden.Rows, blockUnits) }

func (l *learner) stepBlock(task, worker int) {
	if task < l.unitBlocks() {
		first := task * blockUnits
		l.stepUnits(&l.scratch[worker], first, min(blockUnits, l.hidden.Rows-first))
		return
	}
	first := (task - l.unitBlocks()) * blockUnits
	l.stepDirect(&l.scratch[worker], first, min(first+blockUnits, l.direct.Rows))
}

func (l *learner) stepUnits(s *stepScratch, first, count int) {
	hidden, hiddenMoments := unitBlock(l.hidden, first, count)
	output, outputMoments := unitBlock(l.output, first, count)
	s.hidden = shaped(s.hidden.Data, count, hidden.Cols)
	s.output = shaped(s.output.Data, count, output.Cols)
	var hiddenSoFar, outputSoFar kernel.Matrix
	for i := range l.chunks {
		c := &l.chunks[i]
		units := c.unitsT.RowRange(first, count)
		s.sumsT = shaped(s.sumsT.Data, count, c.rows)
		after(l.output.Matrix, first).Product(s.sumsT, kernel.Matrix{}, output.ColRange(0, l.outputs), c.gradientsT)
		l.activation.Backward(s.sumsT.Data, units.Data)
		hiddenMoments.Product(s.hidden, hiddenSoFar, s.sumsT.ColRange(0, c.rows), c.features)
		outputMoments.Product(s.output, outputSoFar, units.ColRange(0, c.rows), c.gradients)
		hiddenSoFar = s.hidden
		outputSoFar = s.output
	}
	l.update.Update(output, s.output)
	l.update.Update(hidden, s.hidden)
}

// stepDirect updates the direct weights' rows from first to before end.
func (l *learner) stepDirect(s *stepScratch, first, end int) {
	bias := l.direct.Rows - 1
	if l.linearFrozen {
		first = max(first, bias)
	}
	if first >= end {
		return
	}
	s.output = shaped(s.output.Data, end-first, l.outputs)
	var soFar kernel.Matrix
	for i := range l.chunks {
		c := &l.chunks[i]
		kernel.Product(s.output, soFar, l.directInputs(c).RowRange(first, end-first).ColRange(0, c.rows), c.gradients)
		soFar = s.output
	}
	linearRows := min(end, bias) - first
	l.updateLinear.Update(l.direct.Block(first, linearRows), s.output.RowRange(0, linearRows))
	if end > bias {
		l.updateBias.Update(l.direct.Block(bias, 1), s.output.RowRange(linearRows, 1))
	}
}
