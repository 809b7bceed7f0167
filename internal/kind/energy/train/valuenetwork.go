package train

import (
	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/kind/energy/features"
	"github.com/edgerule/edgerule/internal/kind/energy/value"
	"github.com/edgerule/edgerule/internal/rule/network"
	"github.com/edgerule/edgerule/internal/train/learn"
)

// networksInRound is how many networks each round of policy iteration trains and averages.
var networksInRound = [...]int{1, 2}

// fitNetwork learns by how much the chain's curve is wrong, and standardises d's rows on the way.
//
// Foresight's values would overrate stored energy, since a real rule cannot time its use. So the
// target is what each level turned out to be worth to the rule itself: first to the chain,
// and then to the chain with the first round's network.
func (d *valueData) fitNetwork(run learn.Run, keys spec.Train) (learn.Result, error) {
	inputs := d.recipe.Shape().Inputs
	d.scaler = standardise(d.rows, inputs)
	data, err := run.Device.Load(d.rows, inputs)
	if err != nil {
		return learn.Result{}, err
	}
	defer data.Close()
	config := learn.FitConfig{Data: data, Rows: 1, Settings: d.settings().With(keys), Train: learn.Indices(len(d.slots))}
	result := learn.Result{Network: network.New(inputs, 0, features.ValueOutputs, config.Settings.Activation, false)}
	targets := make([]value.Curve, len(d.slots))
	for round, count := range networksInRound {
		d.realise(targets, result.Network)
		results, err := learn.Each(run.Branch(round).Share(1.0/float64(len(networksInRound))), count, func(run learn.Run, _ int) (learn.Result, error) {
			own := config
			own.Start = config.Settings.NewNetwork(inputs, features.ValueOutputs, run.Seed)
			clear(own.Start.OutputWeights) // so that it starts as the chain
			clear(own.Start.LinearWeights)
			return learn.Descend(run, own, d.loss(targets))
		})
		if err != nil {
			return learn.Result{}, err
		}
		result = learn.Result{Network: average(results), Curve: results[0].Curve}
	}
	result.Network = d.scaler.absorb(result.Network)
	return result, nil
}

func (d *valueData) settings() learn.Settings {
	const slotsToShow, mostEpochs = 420_000, 40
	return learn.Settings{
		Hidden: 48, Activation: network.ReLU, LinearPath: true, LinearShare: 1,
		Epochs: min(max(2, slotsToShow/len(d.slots)), mostEpochs), Batch: 256, Rate: 2e-3, Decay: 3,
	}
}

// realise writes what each level after each slot turned out to be worth to the rule with network n.
// That is the derivative of the rule's replayed earnings in its charge.
func (d *valueData) realise(targets []value.Curve, n *network.Network) {
	var outputs [features.ValueOutputs]float32
	scratch := make([]float32, n.ScratchLen())
	last := len(d.slots) - 1
	targets[last] = d.slots[last].curve
	for i := last; i > 0; i-- {
		slot := &d.slots[i]
		n.Forward(outputs[:], d.rows[i*n.Inputs:][:n.Inputs], scratch)
		believed := slot.curve
		for level := range believed {
			believed[level] += slot.scale * outputs[level]
		}
		expected := slot.expected
		if d.recipe.Blind {
			expected += slot.scale * outputs[value.Levels]
		}
		targets[i-1] = d.recipe.Store.Realised(&believed, &targets[i], expected, slot.actual)
	}
}

// loss is a Huber loss in units of the day's scale. Its knee lies far out, since spikes are where the money is.
func (d *valueData) loss(targets []value.Curve) learn.Loss {
	const knee, priceWeight = 8, 3
	return func(gradient, outputs []float64, example int, _ float64) (float64, error) {
		slot := &d.slots[example]
		gain := 1 / slot.scale
		total := 0.0
		for level, target := range &targets[example] {
			loss, slope := learn.Huber(outputs[level]-float64(gain*(target-slot.curve[level])), knee)
			total += loss
			gradient[level] = slope
		}
		gradient[value.Levels] = 0
		if d.recipe.Blind {
			loss, slope := learn.Huber(outputs[value.Levels]-float64(gain*(slot.actual-slot.expected)), knee)
			total += priceWeight * loss
			gradient[value.Levels] = priceWeight * slope
		}
		return total, nil
	}
}
