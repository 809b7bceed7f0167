//go:build gpu

package cuda

import "github.com/edgerule/edgerule/internal/rule/network"

// As in kernels/tile.cuh.
const (
	blockThreads = 256
	tileSize     = 64
	stageDepth   = 32
)

// busyBlocks fills an H100: two on each of its 132 multiprocessors. It is not
// read from the GPU, because it decides the order of sums.
const busyBlocks = 264

func divideUp(n, unit int) int { return (n + unit - 1) / unit }
func tiles(size int) int       { return divideUp(size, tileSize) }
func padded(size int) int      { return divideUp(size, 4) * 4 }

// layout is how a network is stored on the GPU: see kernels/kernels.cu.
type layout struct {
	inputs, hidden, outputs              int
	inputWidth, hiddenWidth, outputWidth int
	depth                                int
	linearPath                           bool
}

func layoutOf(n *network.Network) layout {
	l := layout{
		inputs: n.Inputs, hidden: n.Hidden, outputs: n.Outputs, linearPath: len(n.LinearWeights) > 0,
		inputWidth: padded(n.Inputs + 1), hiddenWidth: padded(n.Hidden), outputWidth: padded(n.Outputs),
	}
	l.depth = l.hiddenWidth + l.inputWidth
	return l
}

func (l layout) words() int { return l.inputWidth*l.hiddenWidth + l.depth*l.outputWidth }

// spans splits the output layer's long sum into enough parts to keep the GPU busy.
func (l layout) spans(batch int) (count, length int) {
	wanted := max(1, busyBlocks/(tiles(batch)*tiles(l.outputWidth)))
	length = max(2, divideUp(l.depth, wanted*stageDepth)) * stageDepth
	return divideUp(l.depth, length), length
}

// pairRows visits each row of n's weights beside its place in the packed ones.
func (l layout) pairRows(n *network.Network, packed []float32, visit func(own, place []float32)) {
	pair := func(own []float32, columns int, into []float32, firstRow int) {
		for row := firstRow; len(own) > 0; row++ {
			visit(own[:columns], into[row*padded(columns):][:columns])
			own = own[columns:]
		}
	}
	second := packed[l.inputWidth*l.hiddenWidth:]
	pair(n.HiddenWeights, l.hidden, packed, 0)
	pair(n.HiddenBias, l.hidden, packed, l.inputs)
	pair(n.OutputWeights, l.outputs, second, 0)
	pair(n.LinearWeights, l.outputs, second, l.hiddenWidth)
	pair(n.OutputBias, l.outputs, second, l.hiddenWidth+l.inputs)
}
