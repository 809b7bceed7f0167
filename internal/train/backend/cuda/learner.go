//go:build gpu

package cuda

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"unsafe"

	"gorgonia.org/cu"

	"github.com/edgerule/edgerule/internal/rule/network"
	"github.com/edgerule/edgerule/internal/train/backend"
)

// learner has a stream of its own, so one network's step overlaps another's pass.
type learner struct {
	layout
	device    *Device
	data      *data
	optimizer backend.Optimizer
	sigmoid   bool
	stream    cu.Stream

	weights, means, squares                  buffer
	activations, partials, gradients, deltas buffer
	picks                                    shared[int32]
	results, stagedGradients                 shared[float32]

	batch  int // of the last Forward; noBatch before it
	steps  uint64
	queued bool // work that nobody has waited for
	call   call
}

const noBatch = -1

func (d *data) NewLearner(start *network.Network, optimizer backend.Optimizer) (backend.Learner, error) {
	l := &learner{
		layout: layoutOf(start), device: d.device, data: d, optimizer: optimizer,
		sigmoid: start.Activation == network.Sigmoid, batch: noBatch,
	}
	switch {
	case l.inputs != d.inputs || l.outputs < 1:
		return nil, fmt.Errorf("a network of %d inputs and %d outputs does not fit rows of %d features", l.inputs, l.outputs, d.inputs)
	case l.words() > math.MaxInt32:
		return nil, fmt.Errorf("a network of %d weights is past the GPU's limit of %d", l.words(), math.MaxInt32)
	}
	doing := fmt.Sprintf("placing a network of %d weights", start.Parameters())
	if err := d.device.do(doing, func() error { return l.place(start) }); err != nil {
		_ = l.Close()
		return nil, err
	}
	return l, nil
}

func (l *learner) place(start *network.Network) error {
	stream, err := cu.MakeStream(cu.NonBlocking)
	if err != nil {
		return err
	}
	l.stream = stream
	if err := l.weights.reserve(l.words()); err != nil {
		return err
	}
	if l.optimizer.Adam {
		if err := cmp.Or(l.zeros(&l.means), l.zeros(&l.squares)); err != nil {
			return err
		}
	}
	packed := make([]float32, l.words())
	l.pairRows(start, packed, func(own, place []float32) { copy(place, own) })
	return l.weights.write(0, packed)
}

func (l *learner) zeros(moments *buffer) error {
	if err := moments.reserve(l.words()); err != nil {
		return err
	}
	l.queued = true
	return cu.MemsetD32Async(moments.at, 0, int64(l.words()), l.stream)
}

// wait returns when the GPU has done what this learner queued.
func (l *learner) wait() error {
	if !l.queued {
		return nil
	}
	l.queued = false
	return l.stream.Synchronize()
}

// allocation is a buffer on the GPU or in page-locked memory.
type allocation interface {
	fits(words int) bool
	reserve(words int) error
	free() error
}

// grow waits only when it must free something, so a pass can queue behind a step.
func (l *learner) grow(r allocation, words int) error {
	if r.fits(words) {
		return nil
	}
	if err := l.wait(); err != nil {
		return err
	}
	return r.reserve(words)
}

func (l *learner) Weights(dst *network.Network) error {
	if layoutOf(dst) != l.layout {
		return errors.New("the network that takes the weights has another shape")
	}
	packed := make([]float32, l.words())
	err := l.device.do("reading the weights", func() error {
		if err := l.wait(); err != nil {
			return err
		}
		return cu.MemcpyDtoH(unsafe.Pointer(&packed[0]), l.weights.at, bytesOf(len(packed)))
	})
	if err == nil {
		l.pairRows(dst, packed, func(own, place []float32) { copy(own, place) })
	}
	return err
}

func (l *learner) Close() error {
	return l.device.do("freeing a network", func() error {
		err := l.wait()
		for _, r := range []allocation{
			&l.weights, &l.means, &l.squares, &l.activations, &l.partials, &l.gradients, &l.deltas,
			&l.picks, &l.results, &l.stagedGradients,
		} {
			err = cmp.Or(err, r.free())
		}
		if l.stream != cu.NoStream {
			err = cmp.Or(err, l.stream.Destroy())
		}
		return err
	})
}
