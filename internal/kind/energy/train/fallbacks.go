package train

import (
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/features"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/network"
	"github.com/edgerule/edgerule/internal/train/learn"
)

// fallbacks are the rules that learn nothing. A learnt rule must beat them on the validation days.
func (p *periods) fallbacks() []learn.Candidate {
	if len(p.folds) == 0 {
		return nil
	}
	simple := p.fallback("yesterday's prices, solved exactly", p.repeatYesterday)
	if p.RealTime() {
		simple = p.fallback("the base prices, solved at each slot", func() model.Parts {
			return p.uncorrected(p.chooseBase(p.validationSpan(p.folds).From))
		})
	}
	return []learn.Candidate{simple, p.fallback("an idle battery", p.stayIdle)}
}

func (p *periods) fallback(name string, rule func() model.Parts) learn.Candidate {
	return learn.Candidate{Method: learn.Simple, Name: name, Try: func(learn.Run) (learn.Trial, error) {
		parts := rule()
		costs, err := p.replay(p.folds, parts)
		return learn.Trial{Costs: costs, Finish: func(learn.Run) (learn.Fitted, error) { return learn.Fitted{Parts: parts}, nil }}, err
	}}
}

// withoutContext returns the scalers of a recipe that reads only the price.
func (p *periods) withoutContext() features.Market {
	scalers := p.scalers
	scalers.Context = nil
	return scalers
}

// repeatYesterday returns the forecast that is the latest known day of prices.
func (p *periods) repeatYesterday() model.Parts {
	r := &features.HourPrices{Market: p.withoutContext(), SlotsPerHour: 60 / p.Schedule.StepMinutes}
	shape := r.Shape()
	n := network.New(shape.Inputs, 0, shape.Outputs, network.ReLU, true)
	n.LinearWeights[r.LatestPriceInput()*shape.Outputs] = 1
	return model.Parts{Problem: p.Problem, Recipe: r, Predictor: n, Decoder: battery.Solve}
}

// stayIdle returns the rule that asks for the starting charge at all hours.
func (p *periods) stayIdle() model.Parts {
	r := &features.DayLevels{Market: p.withoutContext()}
	n := network.New(r.Shape().Inputs, 0, r.Hours, network.ReLU, false)
	for hour := range n.OutputBias {
		n.OutputBias[hour] = float32(p.Battery.SocStartPercent / 100)
	}
	return model.Parts{Problem: p.Problem, Recipe: r, Predictor: n, Decoder: battery.Project}
}
