package inverse

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/internal/kind/game/equilibrium"
	"github.com/edgerule/edgerule/internal/kind/game/utility"
	"github.com/edgerule/edgerule/internal/train/learn"
)

// epochSteps is the number of batches between two looks at the validation rows.
const epochSteps = 50

// networkSettings are the networks' shape and how they are trained.
type networkSettings struct {
	width, batch int
	rate, decay  float64
}

// networkLearner trains the networks and the quadratic together with Adam. It
// first gives the costs that it started from, and then a running average of the weights.
type networkLearner struct {
	settings networkSettings
	misfit   *misfit
	graph    *graph
	random   *rand.Rand

	rows, waiting  []int
	costs, average *utility.Costs
	started        bool
	steps          int
	// loss is a running mean of the squared residual.
	loss float64

	quadratic *adam
	networks  []*adam
	// pulls has a row for each example of the batch.
	pulls []float64
}

func newNetworkLearner(data *Data, method learn.Method, rows []int, start *utility.Costs, settings networkSettings, seed uint64) (*networkLearner, error) {
	settings.batch = max(2, min(settings.batch, len(rows)))
	l := &networkLearner{settings: settings, rows: rows, costs: start.Clone(), random: rand.New(rand.NewPCG(seed, uint64(len(method))))}
	if l.costs.Width == 0 {
		addNetworks(l.costs, settings.width, l.random)
	}
	l.average = l.costs.Clone()
	l.pulls = make([]float64, settings.batch*start.Actions())
	l.quadratic = newAdam(len(start.Quadratic))
	for _, weights := range l.costs.Networks {
		l.networks = append(l.networks, newAdam(len(weights)))
	}
	var err error
	l.misfit, err = newMisfit(data, method, l.costs)
	if err == nil {
		l.graph, err = newGraph(l.costs.Layout(), start.Features, settings.batch)
	}
	return l, err
}

// addNetworks adds random networks whose output is zero, so that the equilibria stay as they are.
func addNetworks(costs *utility.Costs, width int, random *rand.Rand) {
	costs.Width = width
	layout := costs.Layout()
	for player := range costs.Starts[1:] {
		weights := make([]float64, layout.Size)
		fill := func(block utility.Block, gain float64) {
			for i := range block.Of(weights) {
				block.Of(weights)[i] = gain * random.NormFloat64() / math.Sqrt(float64(block.Rows))
			}
		}
		for _, layer := range layout.Layers {
			fill(layer.Context, 1)
			fill(layer.Actions, 1.5)
			fill(layer.Offset, 1)
			fill(layer.ActionGate, 0.1)
			fill(layer.UnitGate, 0.3)
			for i := range layer.Convex.Of(weights) {
				layer.Convex.Of(weights)[i] = random.Float64() / float64(width)
			}
		}
		clearUnread(weights, layout, costs.Unread[player])
		costs.Networks = append(costs.Networks, weights)
	}
}

// clearUnread cuts a network off from some features. Only its first layer reads them.
func clearUnread(weights []float64, layout utility.Layout, features []int) {
	first := layout.Layers[0]
	for _, block := range []utility.Block{first.Context, first.ActionGate, first.Offset} {
		for _, feature := range features {
			clear(block.Of(weights)[feature*block.Columns:][:block.Columns])
		}
	}
}

// next implements learner.
func (l *networkLearner) next(run learn.Run) (*utility.Costs, error) {
	for i := 0; l.started && i < epochSteps && !run.Stopped(); i++ {
		if err := l.step(); err != nil {
			return nil, err
		}
	}
	l.started = true
	return l.average.Clone(), nil
}

func (l *networkLearner) step() error {
	// The rate falls with the misfit, so that steps which suit a rough fit do not shake a close one.
	const roughLoss = 0.01
	l.misfit.layer.Solver.Tolerance = 1e-10 + 0.01*math.Sqrt(l.loss) // a closer equilibrium would hardly change the gradient
	loss, err := l.measureBatch()
	if err != nil {
		return err
	}
	l.steps++
	l.loss += (loss - l.loss) / min(float64(l.steps), 20)
	rate := l.settings.rate * min(1, float64(l.steps)/20) * min(1, math.Pow(l.loss/roughLoss, 0.25))
	share := 1 / min(float64(l.steps), 5+float64(l.steps)/15)
	l.stepQuadratic(rate)
	blend(l.average.Quadratic, l.costs.Quadratic, share)
	for player, weights := range l.costs.Networks {
		if err := l.stepNetwork(player, rate); err != nil {
			return err
		}
		blend(l.average.Networks[player], weights, share)
	}
	return nil
}

// blend moves average towards weights. Convex and monotone costs stay so.
func blend(average, weights []float64, share float64) {
	floats.Scale(1-share, average)
	floats.AddScaled(average, share, weights)
}

// measureBatch draws a batch, and sets the graph's inputs, the pulls and the quadratic's gradient.
func (l *networkLearner) measureBatch() (loss float64, err error) {
	n := l.costs.Actions()
	width := l.costs.Terms()
	clear(l.pulls)
	clear(l.quadratic.gradient)
	for example := range l.settings.batch {
		terms, err := l.misfit.measure(l.draw())
		if errors.Is(err, equilibrium.ErrNoConvergence) {
			continue // it has no gradient; validation refuses costs that keep doing this
		} else if err != nil {
			return 0, err
		}
		pull := l.pulls[example*n:][:n]
		l.misfit.fieldGradient(pull)
		loss += floats.Dot(l.misfit.residual, l.misfit.residual)
		for a := range n {
			floats.AddScaled(l.quadratic.gradient[a*width:][:width], pull[a], terms)
		}
		copy(l.graph.actions[example*(n+1):], terms[:n])
		l.graph.actions[example*(n+1)+n] = 1
		copy(l.graph.context[example*(width-n):], terms[n:])
	}
	return loss / float64(len(l.pulls)), nil
}

func (l *networkLearner) draw() int {
	if len(l.waiting) == 0 {
		l.waiting = slices.Clone(l.rows)
		l.random.Shuffle(len(l.waiting), func(i, j int) { l.waiting[i], l.waiting[j] = l.waiting[j], l.waiting[i] })
	}
	row := l.waiting[0]
	l.waiting = l.waiting[1:]
	return row
}

// stepQuadratic moves the context's coefficients and the constants. The slopes in the actions stay
// as the warm start's prior chose them: steps that only lower the misfit would use a rival's
// action to bend the fit, and the what-ifs would suffer. So the quadratic also stays monotone.
func (l *networkLearner) stepQuadratic(rate float64) {
	costs := l.costs
	constrain(l.quadratic.gradient, costs)
	for row := range slices.Chunk(l.quadratic.gradient, costs.Terms()) {
		clear(row[:costs.Actions()])
	}
	floats.AddScaled(costs.Quadratic, -rate/math.Sqrt(float64(costs.Terms())), l.quadratic.direction())
}

func (l *networkLearner) stepNetwork(player int, rate float64) error {
	if err := l.networkGradient(player); err != nil {
		return err
	}
	weights := l.costs.Networks[player]
	step := l.networks[player].direction()
	for _, block := range l.graph.blocks {
		// A unit's input moves with the root of its number of weights, or with that number if they share a sign.
		blockRate := rate / math.Sqrt(float64(block.Rows))
		least := math.Inf(-1)
		if block.NonNegative {
			blockRate = 2 * rate / float64(block.Columns)
			least = 0
		}
		for i := block.Start; i < block.Start+block.Rows*block.Columns; i++ {
			weights[i] = max(least, weights[i]-blockRate*(step[i]+l.settings.decay*weights[i]))
		}
	}
	clearUnread(weights, l.costs.Layout(), l.costs.Unread[player])
	return nil
}

func (l *networkLearner) networkGradient(player int) error {
	n := l.costs.Actions()
	from := l.costs.Starts[player]
	to := l.costs.Starts[player+1]
	clear(l.graph.pull)
	for example := range l.settings.batch {
		copy(l.graph.pull[example*(n+1)+from:], l.pulls[example*n:][from:to])
	}
	return l.graph.gradient(l.networks[player].gradient, l.costs.Networks[player])
}

// adam turns gradients into the directions of Kingma and Ba's method.
type adam struct {
	gradient, mean, square []float64
	steps                  float64
}

func newAdam(size int) *adam {
	return &adam{gradient: make([]float64, size), mean: make([]float64, size), square: make([]float64, size)}
}

// direction overwrites the gradient with the direction to step against, and returns it.
func (a *adam) direction() []float64 {
	const meanMemory, squareMemory, tiny = 0.9, 0.99, 1e-10
	a.steps++
	meanBias := 1 - math.Pow(meanMemory, a.steps)
	squareBias := 1 - math.Pow(squareMemory, a.steps)
	for i, gradient := range a.gradient {
		a.mean[i] += (1 - meanMemory) * (gradient - a.mean[i])
		a.square[i] += (1 - squareMemory) * (gradient*gradient - a.square[i])
		a.gradient[i] = a.mean[i] / meanBias / (math.Sqrt(a.square[i]/squareBias) + tiny)
	}
	return a.gradient
}
