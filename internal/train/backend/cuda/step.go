//go:build gpu

package cuda

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"unsafe"

	"gorgonia.org/cu"

	"github.com/edgerule/edgerule/internal/rule/kernel"
	"github.com/edgerule/edgerule/internal/train/backend"
)

// maxResults keeps the kernels' 32-bit indices from overflowing.
const maxResults = 1 << 30

// Forward is three launches and one wait. The kernels read the rows and write
// the outputs in host memory, which saves two copies.
func (l *learner) Forward(outputs []float32, rows []int32) error {
	l.batch = noBatch
	results := len(rows) * l.outputs
	if results > maxResults {
		return fmt.Errorf("a batch of %d outputs is past the GPU's limit of %d", results, maxResults)
	}
	if len(outputs) < results {
		return fmt.Errorf("%d outputs do not fit in %d places", results, len(outputs))
	}
	for _, row := range rows {
		if row < 0 || int(row) >= l.data.rows {
			return fmt.Errorf("row %d is not among the data's %d", row, l.data.rows)
		}
	}
	if len(rows) > 0 {
		if err := l.device.do("running a batch", func() error { return l.forward(rows) }); err != nil {
			return err
		}
	}
	copy(outputs, l.results.values[:results])
	l.batch = len(rows)
	return nil
}

func (l *learner) forward(rows []int32) error {
	batch := len(rows)
	spans, span := l.spans(batch)
	if err := cmp.Or(
		l.grow(&l.activations, batch*l.depth), l.grow(&l.partials, spans*batch*l.outputWidth),
		l.grow(&l.picks, batch), l.grow(&l.results, batch*l.outputs),
	); err != nil {
		return err
	}
	copy(l.picks.values, rows)
	if err := l.launch(l.device.activate, tiles(batch)*(tiles(l.hiddenWidth)+1), batch,
		uint64(l.data.features.at), uint64(l.picks.at), uint64(l.weights.at), uint64(l.activations.at), flag(l.sigmoid),
	); err != nil {
		return err
	}
	if err := l.launch(l.device.sumSpans, spans*tiles(batch)*tiles(l.outputWidth), batch,
		uint64(l.activations.at), uint64(l.weights.at), uint64(l.partials.at), uint64(span),
	); err != nil {
		return err
	}
	if err := l.launch(l.device.addSpans, divideUp(batch*l.outputs, blockThreads), batch,
		uint64(l.partials.at), uint64(l.results.at), uint64(spans),
	); err != nil {
		return err
	}
	return l.wait()
}

// Step is one copy and two launches, and does not wait for them: a fault on the
// GPU is reported by the next call.
func (l *learner) Step(outputGradients []float32, size backend.StepSize) error {
	if l.batch == noBatch {
		return errors.New("a step needs a forward pass first")
	}
	if len(outputGradients) < l.batch*l.outputs {
		return fmt.Errorf("%d gradients are too few for %d outputs", len(outputGradients), l.batch*l.outputs)
	}
	return l.device.do("taking a step", func() error {
		if err := l.propagate(outputGradients); err != nil {
			return err
		}
		return l.descend(size)
	})
}

func (l *learner) propagate(outputGradients []float32) error {
	words := l.batch * l.outputWidth
	// An earlier step's copy may still be reading the staged gradients.
	err := cmp.Or(l.wait(), l.stagedGradients.reserve(words), l.gradients.reserve(words), l.deltas.reserve(l.batch*l.hiddenWidth))
	if err != nil || words == 0 {
		return err
	}
	for row := range l.batch {
		copy(l.stagedGradients.values[row*l.outputWidth:], outputGradients[row*l.outputs:][:l.outputs])
	}
	l.queued = true
	err = cu.MemcpyHtoDAsync(l.gradients.at, l.stagedGradients.host(), bytesOf(words), l.stream)
	if err != nil || l.hidden == 0 {
		return err
	}
	return l.launch(l.device.propagate, tiles(l.batch)*tiles(l.hiddenWidth), l.batch,
		uint64(l.gradients.at), uint64(l.weights.at), uint64(l.activations.at), uint64(l.deltas.at), flag(l.sigmoid))
}

func (l *learner) descend(size backend.StepSize) error {
	if !l.linearPath {
		size.LinearRate = 0
	}
	l.steps++
	o := l.optimizer
	key := kernel.NewNoiseKey(o.Seed, l.steps)
	unbias := func(beta float32) float32 { return float32(1 / (1 - math.Pow(float64(beta), float64(l.steps)))) }
	blocks := tiles(l.inputWidth)*tiles(l.hiddenWidth) + tiles(l.depth)*tiles(l.outputWidth)
	return l.launch(l.device.descend, blocks, l.batch,
		uint64(l.activations.at), uint64(l.deltas.at), uint64(l.gradients.at),
		uint64(l.weights.at), uint64(l.means.at), uint64(l.squares.at),
		float(size.Rate), float(size.LinearRate), float(size.Decay), float(size.Noise),
		uint64(key.High)<<32|uint64(key.Low),
		float(o.Beta1), float(o.Beta2), float(unbias(o.Beta1)), float(unbias(o.Beta2)))
}

// call holds a launch's arguments. Package cu reads 8 bytes for each, and the
// driver takes the low ones of a shorter parameter.
type call struct {
	values   []uint64
	pointers []unsafe.Pointer
}

func float(value float32) uint64 { return uint64(math.Float32bits(value)) }

func flag(set bool) uint64 {
	if set {
		return 1
	}
	return 0
}

// launch queues a kernel. The parameters of each end with the batch and the network's sizes.
func (l *learner) launch(function cu.Function, blocks, batch int, arguments ...uint64) error {
	c := &l.call
	c.values = append(append(c.values[:0], arguments...), uint64(batch), uint64(l.inputs), uint64(l.hidden), uint64(l.outputs))
	c.pointers = c.pointers[:0]
	for i := range c.values {
		c.pointers = append(c.pointers, unsafe.Pointer(&c.values[i]))
	}
	l.queued = true
	return function.Launch(blocks, 1, 1, blockThreads, 1, 1, 0, l.stream, c.pointers)
}
