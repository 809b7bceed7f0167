package train

import (
	"math"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/features"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/network"
	"github.com/edgerule/edgerule/internal/train"
	"github.com/edgerule/edgerule/internal/train/learn"
)

// mixedShare is the network's part in the mean of its curve and the chain's. The network
// does better on calm days, and the chain keeps more charge for a spike.
const mixedShare = 2.0 / 3

// valueFit is the chain and the network that were learnt from the slots before some moment.
type valueFit struct {
	recipe *features.StoredValue
	learn.Result
	// rows are a few of the training rows, for thinning the network.
	rows []float32
}

// valueRules are the candidates that predict the value of stored energy. They share their fits.
func (p *periods) valueRules() []learn.Candidate {
	var held *valueFit
	candidate := func(name string, rank int, share float32) learn.Candidate {
		finish := func(run learn.Run) (learn.Fitted, error) {
			if held != nil && run.Stopped() {
				return p.valueRule(held, share), nil
			}
			fit, err := p.fitValues(run, p.to)
			if err != nil {
				return learn.Fitted{}, err
			}
			return p.valueRule(fit, share), nil
		}
		try := func(run learn.Run) (trial learn.Trial, err error) {
			trial.Finish = finish
			if len(p.folds) == 0 {
				return trial, nil
			}
			if held == nil {
				held, err = p.fitValues(run, p.validationSpan(p.folds).From)
				if err != nil {
					return trial, err
				}
			}
			trial.Curve = held.Curve
			trial.Costs, err = p.replay(p.folds, p.valueRule(held, share).Parts)
			return trial, err
		}
		return learn.Candidate{Method: learn.Value, Name: name, Complexity: rank, Try: try}
	}
	return []learn.Candidate{
		candidate("a mean of the network and the chain", rankMixedValues, mixedShare),
		candidate("a network that corrects the chain", rankNetworkValues, 1),
		candidate("a Markov chain of the price", rankChainValues, 0),
	}
}

// valueRule returns the rule that takes a share of the network's correction.
func (p *periods) valueRule(fit *valueFit, share float32) learn.Fitted {
	if share == 0 {
		return learn.Fitted{Parts: p.uncorrected(fit.recipe)}
	}
	predictor := network.Merge([]*network.Network{fit.Network}, []float32{share})
	return learn.Fitted{Parts: model.Parts{Problem: p.Problem, Recipe: fit.recipe, Predictor: predictor, Decoder: battery.Thresholds}, Features: fit.rows}
}

// uncorrected returns the rule that acts on a recipe's own curve. It reads no context.
func (m market) uncorrected(r *features.StoredValue) model.Parts {
	bare := *r
	bare.Context = nil
	zero := network.New(bare.Shape().Inputs, 0, features.ValueOutputs, network.ReLU, false)
	return model.Parts{Problem: m.Problem, Recipe: &bare, Predictor: zero, Decoder: battery.Thresholds}
}

func (p *periods) fitValues(run learn.Run, until time.Time) (*valueFit, error) {
	const keptRows = 4000
	r := p.fitChain(p.chooseBase(until), until)
	if err := p.priceCycleCap(r, until); err != nil {
		return nil, err
	}
	for _, scaled := range p.scalers.Context {
		if scaled.Name != r.DayAhead {
			r.Context = append(r.Context, scaled)
		}
	}
	data := p.readValueData(r, until)
	if len(data.slots) == 0 {
		return nil, train.TooLittleData("too little history: there are no prices to learn from before %s; lower train.validation_percent", day(until))
	}
	result, err := data.fitNetwork(run, p.Train)
	if err != nil {
		return nil, err
	}
	fit := &valueFit{recipe: r, Result: result}
	inputs := r.Shape().Inputs
	for slot := 0; slot < len(data.slots); slot += 1 + len(data.slots)/keptRows {
		fit.rows = append(fit.rows, data.scaler.restore(data.rows[slot*inputs:][:inputs])...)
	}
	return fit, nil
}

// priceCycleCap makes a daily cycle cap act as extra wear, so that the rule saves its cycles for
// the larger spreads. It takes the amount under which the chain earned most in the days before a moment.
func (p *periods) priceCycleCap(r *features.StoredValue, until time.Time) error {
	const days, stride = 120, 97
	if p.Battery.MaxCyclesPerDay == nil {
		return nil
	}
	var scales []float64
	p.readSlots(r, until, stride, func(slot valueSlot, _ []float32) { scales = append(scales, float64(slot.scale)) })
	if len(scales) == 0 {
		return nil
	}
	usualScale := float32(floats.Sum(scales) / float64(len(scales)))
	span := train.Span{From: series.Midnight(until, -days), To: until}
	least := math.Inf(1)
	trial := *r
	wear := r.Store.DischargeCost
	for _, extra := range [...]float32{0, 0.25, 0.5, 1, 2} {
		trial.Store.DischargeCost = wear + extra*usualScale
		m, err := model.New(p.uncorrected(&trial))
		if err != nil {
			return err
		}
		costs, err := p.dailyCosts(m, span)
		if err != nil {
			return err
		}
		if floats.Sum(costs) < least {
			least = floats.Sum(costs)
			r.Store = trial.Store
		}
	}
	return nil
}
