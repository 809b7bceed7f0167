package train

import (
	"math"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/train"
	"github.com/edgerule/edgerule/internal/train/learn"
)

// replay backtests a candidate on validation days, in order and with the charge carried
// over. It takes one rule for each fold, or one for all, and returns each day's cost.
func (p *periods) replay(folds []learn.Fold, rules ...model.Parts) ([]float64, error) {
	span := p.validationSpan(folds)
	for i, parts := range rules {
		m, err := model.New(parts)
		if err != nil {
			return nil, err
		}
		span.Successors = append(span.Successors, train.Successor{From: p.all[folds[i].Validation[0]].AsOf, Model: m})
	}
	return p.dailyCosts(span.Successors[0].Model, span)
}

// dailyCosts backtests a model and its successors on the training data.
func (p *periods) dailyCosts(m *model.Model, span train.Span) ([]float64, error) {
	e := &evaluation{market: p.market, model: m}
	if err := p.layOutValidation(e, span); err != nil {
		return nil, err
	}
	if err := e.runModels(p.history, span); err != nil {
		return nil, err
	}
	e.settleMarket(&e.rule)
	return e.rule.costs, nil
}

// validationSpan starts with the day of the folds' first validation period, and ends with the training data.
func (p *periods) validationSpan(folds []learn.Fold) train.Span {
	first := p.all[folds[0].Validation[0]].Start
	return train.Span{From: series.Midnight(first, 0), To: p.to}
}

// baseline returns the mean daily cost of the validation days when idle and with foresight, or nil without any.
func (p *periods) baseline() *model.Baseline {
	if len(p.folds) == 0 {
		return nil
	}
	e := &evaluation{market: p.market, model: &model.Model{}}
	if p.layOutValidation(e, p.validationSpan(p.folds)) != nil {
		return nil
	}
	e.rule.slots = e.idleSlots()
	if e.runBounds(p.history) != nil {
		return nil
	}
	e.settleMarket(&e.reference)
	e.settleMarket(&e.foresight)
	return &model.Baseline{IdleCost: stat.Mean(e.reference.costs, nil), HindsightCost: stat.Mean(e.foresight.costs, nil)}
}

// layOutValidation is layOutMarket, but it bridges short gaps as training does, so that a patchy history has days to score.
func (p *periods) layOutValidation(e *evaluation, span train.Span) error {
	prices := p.history.Series(battery.PriceSeries)
	e.pricePoints = prices
	return e.layOut(prices, span, func() []float64 {
		e.readReservePrices(p.history)
		slots := e.perMWh(prices.Points(), e.edges)
		for _, d := range e.days {
			day := slots[d.first:d.past]
			// Each hour that has a price at all counts in training.
			hours := make([]int64, 25)
			series.GridEdges(hours, d.start, 0, time.Hour)
			if series.Resample(make([]float64, 24), prices.Between(hours[0], hours[24]), hours) <= mostMissingHours {
				series.FillGaps(day)
			}
		}
		return slots
	})
}

func (e *evaluation) layOutMarket(history *series.History, span train.Span) error {
	prices := history.Series(battery.PriceSeries)
	e.pricePoints = prices
	return e.layOut(prices, span, func() []float64 {
		e.readReservePrices(history)
		return e.withoutUnpaidSlots(e.perMWh(prices.Points(), e.edges))
	})
}

func (e *evaluation) settleMarket(p *policy) {
	e.settle(p, func(t int, change float64) float64 {
		if p.parts[t] != nil {
			return e.costOfParts(p.parts[t], e.prices[t])
		}
		return e.Battery.Cost(e.prices[t], change, p.slots[t].SocPercent/100, p.slots[t].Duration.Hours())
	})
	e.settleReserve(p)
}

// costOfParts prices a slot in which the power changed. A part without a price of its own takes the slot's.
func (e *evaluation) costOfParts(parts []battery.Slot, slotPrice float64) (cost float64) {
	for _, part := range parts {
		edges := []int64{part.Start.Unix(), part.End().Unix()}
		price := e.perMWh(e.pricePoints.Between(edges[0], edges[1]), edges)[0]
		if math.IsNaN(price) {
			price = slotPrice
		}
		cost += part.Duration.Hours() * e.Battery.HourlyCost(price, part.PowerW, part.SocPercent/100)
	}
	return cost
}
