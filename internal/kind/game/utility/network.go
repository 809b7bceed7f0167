package utility

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// network evaluates the derivatives of one player's network.
type network struct {
	layout  Layout
	weights []float64
	// from and to span the player's own actions.
	from, to int

	layers        [Depth]layerState
	linear, spare []float64
}

type layerState struct {
	// These follow from the context: actions is the layer's Actions with their gate applied.
	context, actionGate, actions, offset, unitGate []float64
	// These follow from the actions. slope and bend are the units' first and second
	// derivatives in their inputs, and pull is the cost's derivative in the units.
	units, slope, bend, pull []float64
	// tangents has a row for each action: the derivative of the units' inputs in it.
	tangents []float64
}

func newNetwork(layout Layout, weights []float64, from, to int) *network {
	row := func() []float64 { return make([]float64, layout.Width) }
	n := &network{layout: layout, weights: weights, from: from, to: to, linear: make([]float64, layout.Actions+1), spare: row()}
	for k := range n.layers {
		n.layers[k] = layerState{
			context: row(), offset: row(), unitGate: row(), units: row(), slope: row(), bend: row(), pull: row(),
			actionGate: make([]float64, layout.Actions+1),
			actions:    make([]float64, layout.Actions*layout.Width),
			tangents:   make([]float64, layout.Actions*layout.Width),
		}
	}
	return n
}

// softplus returns log(1 + eˣ) and its derivative.
func softplus(x float64) (value, slope float64) {
	small := math.Exp(-math.Abs(x))
	value = math.Log1p(small)
	if x > 0 {
		return value + x, 1 / (1 + small)
	}
	return value, small / (1 + small)
}

// addProduct adds vector·matrix to dst.
func addProduct(dst, vector, matrix []float64) {
	for i, v := range vector {
		floats.AddScaled(dst, v, matrix[i*len(dst):][:len(dst)])
	}
}

func (n *network) product(dst, vector []float64, block Block) {
	clear(dst)
	addProduct(dst, vector, block.Of(n.weights))
}

func (n *network) activate(dst, vector []float64, block Block) {
	n.product(dst, vector, block)
	for i, x := range dst {
		dst[i], _ = softplus(x)
	}
}

func (n *network) setContext(context []float64) {
	width := n.layout.Width
	count := n.layout.Actions
	for k := range n.layers {
		state := &n.layers[k]
		layer := &n.layout.Layers[k]
		n.product(state.offset, context, layer.Offset)
		n.product(state.actionGate, context, layer.ActionGate)
		actions := layer.Actions.Of(n.weights)
		for a := range count {
			floats.ScaleTo(state.actions[a*width:][:width], 1+state.actionGate[a], actions[a*width:][:width])
		}
		floats.AddScaled(state.offset, 1+state.actionGate[count], actions[count*width:])
		n.activate(state.context, context, layer.Context)
		context = state.context
		n.activate(state.unitGate, context, layer.UnitGate)
	}
	n.product(n.linear, context, n.layout.Linear)
}

func (n *network) forward(actions []float64) {
	for k := range n.layers {
		state := &n.layers[k]
		copy(state.units, state.offset)
		addProduct(state.units, actions, state.actions)
		if k > 0 {
			addProduct(state.units, n.layers[k-1].units, n.layout.Layers[k].Convex.Of(n.weights))
		}
		for i, gate := range state.unitGate {
			value, slope := softplus(state.units[i])
			state.units[i] = gate * value
			state.slope[i] = gate * slope
			state.bend[i] = gate * slope * (1 - slope)
		}
	}
}

// addGradient adds the cost's gradient in the player's own actions to their part of dst.
func (n *network) addGradient(dst, actions []float64) {
	n.forward(actions)
	width := n.layout.Width
	inputPull := n.spare
	for k := Depth - 1; k >= 0; k-- {
		state := &n.layers[k]
		copy(state.pull, n.layout.Layers[k].Output.Of(n.weights))
		if k < Depth-1 {
			convex := n.layout.Layers[k+1].Convex.Of(n.weights)
			for i := range state.pull {
				state.pull[i] += floats.Dot(convex[i*width:][:width], inputPull)
			}
		}
		floats.MulTo(inputPull, state.pull, state.slope)
		for a := n.from; a < n.to; a++ {
			dst[a] += floats.Dot(state.actions[a*width:][:width], inputPull)
		}
	}
	floats.Add(dst[n.from:n.to], n.linear[n.from:n.to])
}

// addHessian adds the player's rows of Σₖ tangentsₖ·diag(pull ∘ bend)·tangentsₖᵀ, at the last gradient.
func (n *network) addHessian(dst []float64) {
	width := n.layout.Width
	count := n.layout.Actions
	for k := range n.layers {
		state := &n.layers[k]
		copy(state.tangents, state.actions)
		for a := 0; k > 0 && a < count; a++ {
			below := &n.layers[k-1]
			floats.MulTo(n.spare, below.tangents[a*width:][:width], below.slope)
			addProduct(state.tangents[a*width:][:width], n.spare, n.layout.Layers[k].Convex.Of(n.weights))
		}
		for a := n.from; a < n.to; a++ {
			floats.Mul(floats.MulTo(n.spare, state.pull, state.bend), state.tangents[a*width:][:width])
			for b := range count {
				dst[a*count+b] += floats.Dot(n.spare, state.tangents[b*width:][:width])
			}
		}
	}
}
