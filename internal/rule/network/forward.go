package network

import "github.com/edgerule/edgerule/internal/rule/kernel"

// Forward works on this many rows and units at a time, which stay in cache from one layer to the next.
const (
	blockRows  = 48
	blockUnits = 256
)

// ScratchLen is the length of the scratch that Forward needs, for any number of rows.
func (n *Network) ScratchLen() int { return blockRows * min(n.Hidden, blockUnits) }

// Forward writes the outputs for each row of features into dst, both row-major.
// A row's outputs do not depend on the rows beside it, to the last bit.
// It allocates nothing, and goroutines with their own scratch may share the network.
// A network without inputs fills all of dst.
func (n *Network) Forward(dst, features, scratch []float32) {
	var rows int
	if n.Inputs > 0 {
		rows = len(features) / n.Inputs
	} else if n.Outputs > 0 {
		rows = len(dst) / n.Outputs
	}
	x := kernel.Dense(features, rows, n.Inputs)
	y := kernel.Dense(dst, rows, n.Outputs)
	for first := 0; first < rows; first += blockRows {
		count := min(blockRows, rows-first)
		n.forwardBlock(y.RowRange(first, count), inputs{rows: x.RowRange(first, count)}, scratch)
	}
}

// inputs is a block of features: a table, or else rows.
type inputs struct {
	table *Table
	rows  kernel.Matrix
}

// multiply sets dst = bias + x·weights.
func (x inputs) multiply(dst kernel.Matrix, bias []float32, weights kernel.Matrix) {
	if x.table != nil {
		x.table.multiply(dst, bias, weights)
		return
	}
	kernel.Product(dst, kernel.Matrix{Data: bias, Rows: dst.Rows, Cols: dst.Cols}, x.rows, weights)
}

func (n *Network) forwardBlock(y kernel.Matrix, x inputs, scratch []float32) {
	sums := kernel.Matrix{Data: n.OutputBias, Rows: y.Rows, Cols: y.Cols}
	if n.LinearWeights != nil {
		x.multiply(y, n.OutputBias, kernel.Dense(n.LinearWeights, n.Inputs, n.Outputs))
		sums = y
	} else if n.Hidden == 0 {
		for row := range y.Rows {
			copy(y.Row(row), n.OutputBias)
		}
	}
	for first := 0; first < n.Hidden; first += blockUnits {
		count := min(blockUnits, n.Hidden-first)
		units := kernel.Dense(scratch, y.Rows, count)
		n.activate(units, x, first)
		kernel.Product(y, sums, units, kernel.Dense(n.OutputWeights[first*n.Outputs:], count, n.Outputs))
		sums = y
	}
}

// Units writes the activations of count units, starting at first, for each row of features into dst, row-major.
func (n *Network) Units(dst []float32, features kernel.Matrix, first, count int) {
	n.activate(kernel.Dense(dst, features.Rows, count), inputs{rows: features}, first)
}

func (n *Network) activate(units kernel.Matrix, x inputs, first int) {
	weights := kernel.Dense(n.HiddenWeights, n.Inputs, n.Hidden).ColRange(first, units.Cols)
	x.multiply(units, n.HiddenBias[first:], weights)
	n.Activation.Apply(units.Data[:units.Rows*units.Cols])
}

// Apply replaces each unit's sum by its activation.
func (a Activation) Apply(sums []float32) {
	if a == Sigmoid {
		kernel.Sigmoid(sums)
	} else {
		kernel.ReLU(sums)
	}
}

// Backward turns gradients in the activations into gradients in the sums that gave them.
func (a Activation) Backward(gradients, activations []float32) {
	if a == Sigmoid {
		kernel.SigmoidSlope(gradients, activations)
	} else {
		kernel.ReLUSlope(gradients, activations)
	}
}
