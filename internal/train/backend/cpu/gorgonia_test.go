package cpu

import (
	"slices"
	"testing"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/edgerule/edgerule/internal/rule/network"
)

func TestGradientsMatchGorgonia(t *testing.T) {
	for _, s := range []shape{
		{inputs: 19, hidden: 101, outputs: 10, batch: 32, activation: network.Sigmoid, linear: true},
		{inputs: 50, hidden: 53, outputs: 3, batch: 141, activation: network.ReLU, linear: true},
	} {
		t.Run(s.String(), func(t *testing.T) {
			f := newFixture(s)
			rows, outputGradients := f.drawRows(s.batch), f.normal(s.batch*s.outputs, 1)
			wantClose(t, "gradient", f.gradientAt(t, f.start, rows, outputGradients), gorgoniaGradient(t, f, rows, outputGradients), 2e-5)
		})
	}
}

func gorgoniaGradient(t *testing.T, f *fixture, rows []int32, outputGradients []float32) []float64 {
	graph, must, n := gorgonia.NewGraph(), gorgonia.Must, f.start
	matrix := func(name string, values []float32, rows, cols int) *gorgonia.Node {
		value := tensor.New(tensor.WithShape(rows, cols), tensor.WithBacking(widen(values)))
		return gorgonia.NewMatrix(graph, tensor.Float64, gorgonia.WithName(name), gorgonia.WithValue(value))
	}
	var batch []float32
	for _, row := range rows {
		batch = append(batch, f.features[int(row)*f.inputs:][:f.inputs]...)
	}
	x := matrix("x", batch, len(rows), f.inputs)
	hidden, hiddenBias := matrix("hidden", n.HiddenWeights, f.inputs, f.hidden), matrix("hiddenBias", n.HiddenBias, 1, f.hidden)
	output := matrix("output", n.OutputWeights, f.hidden, f.outputs)
	outputBias := matrix("outputBias", n.OutputBias, 1, f.outputs)
	linear := matrix("linear", n.LinearWeights, f.inputs, f.outputs)

	activate := gorgonia.Rectify
	if f.activation == network.Sigmoid {
		activate = gorgonia.Sigmoid
	}
	units := must(activate(must(gorgonia.BroadcastAdd(must(gorgonia.Mul(x, hidden)), hiddenBias, nil, []byte{0}))))
	y := must(gorgonia.Add(must(gorgonia.Mul(units, output)), must(gorgonia.Mul(x, linear))))
	y = must(gorgonia.BroadcastAdd(y, outputBias, nil, []byte{0}))
	loss := must(gorgonia.Sum(must(gorgonia.HadamardProd(y, matrix("given", outputGradients, len(rows), f.outputs)))))

	weights := gorgonia.Nodes{hidden, hiddenBias, output, linear, outputBias}
	_, err := gorgonia.Grad(loss, weights...)
	check(t, err)
	machine := gorgonia.NewTapeMachine(graph, gorgonia.BindDualValues(weights...))
	defer machine.Close()
	check(t, machine.RunAll())
	var parts [][]float64
	for _, w := range weights {
		gradient, err := w.Grad()
		check(t, err)
		parts = append(parts, gradient.Data().([]float64))
	}
	return slices.Concat(parts...)
}
