package gorgonia

import (
	"slices"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/edgerule/edgerule/internal/rule/network"
)

// pass is a network's graph for one size of batch.
type pass struct {
	graph                     *gorgonia.ExprGraph
	machine                   gorgonia.VM
	weights                   gorgonia.Nodes
	outputs                   *gorgonia.Node
	features, outputGradients []float32
}

// newPass builds the forward pass and, if asked, the gradient of Σ outputs·outputGradients.
func newPass(n *network.Network, rows int, backward bool) (*pass, error) {
	p := &pass{graph: gorgonia.NewGraph(), features: make([]float32, rows*n.Inputs)}
	x := p.matrix("features", p.features, rows)
	ones := p.matrix("ones", slices.Repeat([]float32{1}, rows), rows)
	p.outputs = p.layer(ones, "output_bias", n.OutputBias)
	if n.Hidden > 0 {
		sums := gorgonia.Must(gorgonia.Add(p.layer(x, "hidden_weights", n.HiddenWeights), p.layer(ones, "hidden_bias", n.HiddenBias)))
		activate := gorgonia.Rectify
		if n.Activation == network.Sigmoid {
			activate = gorgonia.Sigmoid
		}
		p.outputs = gorgonia.Must(gorgonia.Add(p.outputs, p.layer(gorgonia.Must(activate(sums)), "output_weights", n.OutputWeights)))
	}
	if n.LinearWeights != nil {
		p.outputs = gorgonia.Must(gorgonia.Add(p.outputs, p.layer(x, "linear_weights", n.LinearWeights)))
	}
	if !backward {
		p.machine = gorgonia.NewTapeMachine(p.graph)
		return p, nil
	}
	p.outputGradients = make([]float32, rows*n.Outputs)
	seed := p.matrix("output_gradients", p.outputGradients, rows)
	if _, err := gorgonia.Backpropagate(gorgonia.Nodes{p.outputs}, gorgonia.Nodes{seed}, p.weights); err != nil {
		return nil, err
	}
	p.machine = gorgonia.NewTapeMachine(p.graph, gorgonia.BindDualValues(p.weights...))
	return p, nil
}

// matrix returns a node that reads values in place.
func (p *pass) matrix(name string, values []float32, rows int) *gorgonia.Node {
	value := tensor.New(tensor.WithShape(rows, len(values)/rows), tensor.WithBacking(values))
	return gorgonia.NewMatrix(p.graph, tensor.Float32, gorgonia.WithName(name), gorgonia.WithValue(value))
}

// layer returns input·weights, and enters the weights as learnable.
func (p *pass) layer(input *gorgonia.Node, name string, weights []float32) *gorgonia.Node {
	node := p.matrix(name, weights, input.Shape()[1])
	p.weights = append(p.weights, node)
	return gorgonia.Must(gorgonia.Mul(input, node))
}
