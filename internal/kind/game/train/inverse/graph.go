package inverse

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	g "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/edgerule/edgerule/internal/kind/game/utility"
)

// graph gives the gradient, in one network's weights, of Σ pull·(the cost's gradient
// in the actions) over a batch. Gorgonia cannot differentiate a gradient, so that
// derivative along the pull is written as forward operations beside the network's own.
type graph struct {
	// Each has a row for each example. Those of actions and context end in 1, and those of pull,
	// the gradient of the loss in the field, end in 0.
	actions, context, pull []float64

	expression *g.ExprGraph
	machine    g.VM
	inputs     []input
	blocks     []blockInput
}

type input struct {
	node  *g.Node
	value *tensor.Dense
}

// blockInput holds a block's weights. A block of one row is repeated for each example.
type blockInput struct {
	utility.Block
	input
	gradient g.Value
}

func newGraph(layout utility.Layout, features, batch int) (*graph, error) {
	n := &graph{expression: g.NewGraph()}
	actions := n.add("actions", batch, layout.Actions+1)
	context := n.add("context", batch, features+1)
	pull := n.add("pull", batch, layout.Actions+1)
	n.actions = actions.value.Float64s()
	n.context = context.value.Float64s()
	n.pull = pull.value.Float64s()
	var weights []*g.Node
	for _, block := range layout.Blocks {
		copies := 1
		if block.Rows == 1 {
			copies = batch
		}
		added := n.add(block.Name, block.Rows*copies, block.Columns)
		n.blocks = append(n.blocks, blockInput{Block: block, input: added})
		weights = append(weights, added.node)
	}
	of := func(block utility.Block) *g.Node { return weights[slices.Index(layout.Blocks, block)] }
	gradients, err := g.Grad(derivative(layout, of, actions.node, context.node, pull.node), weights...)
	if err != nil {
		return nil, err
	}
	for i, gradient := range gradients {
		g.Read(gradient, &n.blocks[i].gradient)
	}
	n.machine = g.NewTapeMachine(n.expression)
	return n, nil
}

func (n *graph) add(name string, rows, columns int) input {
	added := input{
		node:  g.NewMatrix(n.expression, tensor.Float64, g.WithShape(rows, columns), g.WithName(name)),
		value: tensor.New(tensor.Of(tensor.Float64), tensor.WithShape(rows, columns)),
	}
	n.inputs = append(n.inputs, added)
	return added
}

// derivative follows the formula of utility.Layout, with each value's derivative along the pull.
func derivative(layout utility.Layout, of func(utility.Block) *g.Node, actions, context, pull *g.Node) *g.Node {
	times := func(a *g.Node, block utility.Block) *g.Node { return g.Must(g.Mul(a, of(block))) }
	plus := func(a, b *g.Node) *g.Node { return g.Must(g.Add(a, b)) }
	each := func(a, b *g.Node) *g.Node { return g.Must(g.HadamardProd(a, b)) }
	softplus := func(a *g.Node) *g.Node { return g.Must(g.Softplus(a)) }
	var units, unitsChange, total *g.Node
	for k, layer := range layout.Layers {
		gate := times(context, layer.ActionGate)
		sum := plus(times(plus(actions, each(actions, gate)), layer.Actions), times(context, layer.Offset))
		sumChange := times(plus(pull, each(pull, gate)), layer.Actions)
		if k > 0 {
			sum = plus(sum, times(units, layer.Convex))
			sumChange = plus(sumChange, times(unitsChange, layer.Convex))
		}
		context = softplus(times(context, layer.Context))
		unitGate := softplus(times(context, layer.UnitGate))
		if k < utility.Depth-1 {
			units = each(softplus(sum), unitGate)
		}
		unitsChange = each(each(g.Must(g.Sigmoid(sum)), sumChange), unitGate)
		output := each(unitsChange, of(layer.Output))
		if k == 0 {
			total = output
		} else {
			total = plus(total, output)
		}
	}
	return plus(g.Must(g.Sum(total)), g.Must(g.Sum(each(pull, times(context, layout.Linear)))))
}

// gradient writes the gradient at weights, for the batch that the graph holds.
func (n *graph) gradient(dst, weights []float64) error {
	for _, block := range n.blocks {
		for values := range slices.Chunk(block.value.Float64s(), block.Rows*block.Columns) {
			copy(values, block.Of(weights))
		}
	}
	for _, in := range n.inputs {
		if err := g.Let(in.node, in.value); err != nil {
			return err
		}
	}
	defer n.machine.Reset()
	if err := n.machine.RunAll(); err != nil {
		return err
	}
	clear(dst)
	for _, block := range n.blocks {
		for values := range slices.Chunk(block.gradient.Data().([]float64), block.Rows*block.Columns) {
			floats.Add(block.Of(dst), values)
		}
	}
	return nil
}
