package utility

import "fmt"

// Depth is a network's number of hidden layers. The output is its fourth layer.
const Depth = 3

// Layout places a partially input-convex network (Amos, Xu and Kolter, 2017) in
// one flat array. With x = (actions, 1), h₀ = (context, 1) and s the softplus:
//
//	hₖ₊₁ = s(hₖ·Context)
//	zₖ   = s((x ∘ (1 + hₖ·ActionGate))·Actions + hₖ·Offset + zₖ₋₁·Convex) ∘ s(hₖ₊₁·UnitGate)
//	cost = Σ zₖ·Output + x·(h₃·Linear)
//
// Convex and Output are not negative, so the cost is convex in the actions. Being
// convex in the rivals' actions too costs nothing, since a term in those alone
// changes no gradient that counts; and it leaves the context's path out of a solve.
type Layout struct {
	Actions, Width int
	Layers         [Depth]Layer
	Linear         Block
	// Blocks lists every block that has weights, in the array's order.
	Blocks []Block
	Size   int
}

// Layer is the blocks of one hidden layer. The first one's Convex is empty.
type Layer struct {
	Context, ActionGate, Actions, Offset, Convex, UnitGate, Output Block
}

// Block is a row-major matrix within the array.
type Block struct {
	Name                 string
	Start, Rows, Columns int
	NonNegative          bool
}

// Of returns the block's part of weights.
func (b Block) Of(weights []float64) []float64 { return weights[b.Start:][:b.Rows*b.Columns] }

// NewLayout returns the layout for so many actions of all players, context features and units in a layer.
func NewLayout(actions, features, width int) Layout {
	l := Layout{Actions: actions, Width: width}
	add := func(name string, rows, columns int, nonNegative bool) Block {
		block := Block{name, l.Size, rows, columns, nonNegative}
		l.Blocks = append(l.Blocks, block)
		l.Size += rows * columns
		return block
	}
	inputs := features + 1
	for k := range l.Layers {
		prefix := fmt.Sprintf("layer%d.", k+1)
		l.Layers[k] = Layer{
			Context:    add(prefix+"context", inputs, width, false),
			ActionGate: add(prefix+"action_gate", inputs, actions+1, false),
			Actions:    add(prefix+"actions", actions+1, width, false),
			Offset:     add(prefix+"offset", inputs, width, false),
			UnitGate:   add(prefix+"unit_gate", width, width, false),
			Output:     add(prefix+"output", 1, width, true),
		}
		if k > 0 {
			l.Layers[k].Convex = add(prefix+"convex", width, width, true)
		}
		inputs = width
	}
	l.Linear = add("linear", width, actions+1, false)
	return l
}
