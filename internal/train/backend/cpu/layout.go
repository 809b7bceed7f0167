package cpu

import (
	"errors"
	"unsafe"

	"github.com/edgerule/edgerule/internal/rule/kernel"
	"github.com/edgerule/edgerule/internal/rule/network"
)

const (
	vectorLen = 8  // rows are padded to this, which spares AVX2 its slow masked stores
	lineLen   = 16 // floats in a cache line
)

func ceilDiv(n, by int) int { return (n + by - 1) / by }

func roundUp(n, multiple int) int { return ceilDiv(n, multiple) * multiple }

// shaped returns a matrix that uses memory, or new memory if that is too short. Rows are padded to
// whole vectors and start on a cache line. The stride avoids large powers of two, which would map a
// column to only a few cache sets. Kernels compute the padding too, but no result depends on it.
func shaped(memory []float32, rows, cols int) kernel.Matrix {
	m := kernel.Matrix{Rows: rows, Cols: roundUp(cols, vectorLen), Stride: vectorLen}
	if m.Cols > vectorLen {
		m.Stride = roundUp(cols, lineLen)
	}
	if m.Stride%(4*lineLen) == 0 {
		m.Stride += lineLen
	}
	if cap(memory) < rows*m.Stride {
		memory = aligned(rows * m.Stride)
	}
	m.Data = memory[:rows*m.Stride]
	return m
}

func aligned(length int) []float32 {
	memory := make([]float32, length+lineLen)
	past := int(uintptr(unsafe.Pointer(&memory[0])) / unsafe.Sizeof(memory[0]) % lineLen)
	return memory[lineLen-past:][:length]
}

// weights hold a network with a row for each unit in both layers, so that a
// block of units is contiguous. Biases are the weights of one more input, always 1.
type weights struct {
	hidden kernel.Weights // Hidden × (Inputs+1)
	output kernel.Weights // Hidden × Outputs
	direct kernel.Weights // the linear path's Inputs rows, if it has one, then OutputBias
}

func newWeights(n *network.Network, adam bool) weights {
	layer := func(rows, cols, index, rowIndex, colIndex int) kernel.Weights {
		w := kernel.Weights{Matrix: shaped(nil, rows, cols), Index: uint32(index), RowIndex: uint32(rowIndex), ColIndex: uint32(colIndex)}
		if adam {
			w.Mean = aligned(2 * len(w.Data))
			w.Square = w.Mean[len(w.Data):]
		}
		return w
	}
	outputIndex := len(n.HiddenWeights) + len(n.HiddenBias)
	w := weights{
		hidden: layer(n.Hidden, n.Inputs+1, 0, 1, n.Hidden),
		output: layer(n.Hidden, n.Outputs, outputIndex, n.Outputs, 1),
		direct: layer(len(n.LinearWeights)/n.Outputs+1, n.Outputs, outputIndex+len(n.OutputWeights), n.Outputs, 1),
	}
	w.pair(n, kernel.Transpose, copyMatrix)
	return w
}

// unitBlock returns a block of units, and its moments. It keeps those of each block together, the means
// and then the squares, so that they can be prefetched as one.
func unitBlock(w kernel.Weights, first, count int) (block kernel.Weights, moments kernel.Prefetch) {
	block = w.Block(first, count)
	if w.Mean != nil {
		moments = w.Mean[2*first*w.Stride:][:2*count*w.Stride]
		block.Mean = moments
		block.Square = moments[count*w.Stride:]
	}
	return block, moments
}

// pair calls transposed or straight with each part of w and the matching part of n, according to how w
// stores that part.
func (w *weights) pair(n *network.Network, transposed, straight func(ours, theirs kernel.Matrix)) {
	transposed(w.hidden.ColRange(0, n.Inputs), kernel.Dense(n.HiddenWeights, n.Inputs, n.Hidden))
	transposed(w.hidden.ColRange(n.Inputs, 1), kernel.Dense(n.HiddenBias, 1, n.Hidden))
	straight(w.output.ColRange(0, n.Outputs), kernel.Dense(n.OutputWeights, n.Hidden, n.Outputs))
	direct := w.direct.ColRange(0, n.Outputs)
	linearRows := w.direct.Rows - 1
	straight(direct.RowRange(0, linearRows), kernel.Dense(n.LinearWeights, linearRows, n.Outputs))
	straight(direct.RowRange(linearRows, 1), kernel.Dense(n.OutputBias, 1, n.Outputs))
}

func (l *learner) Weights(dst *network.Network) error {
	if dst.Inputs != l.inputs || dst.Hidden != l.hidden.Rows || dst.Outputs != l.outputs ||
		len(dst.LinearWeights) != (l.direct.Rows-1)*l.outputs {
		return errors.New("the network that is to take the weights has another shape than the learner")
	}
	l.pair(dst,
		func(ours, theirs kernel.Matrix) { kernel.Transpose(theirs, ours) },
		func(ours, theirs kernel.Matrix) { copyMatrix(theirs, ours) })
	return nil
}

// copyMatrix copies src into the first columns of dst.
func copyMatrix(dst, src kernel.Matrix) {
	for i := range src.Rows {
		copy(dst.Row(i), src.Row(i))
	}
}
