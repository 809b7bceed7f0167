package train

import (
	"fmt"
	"math"
	"slices"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/backtest"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/earnings"
	"github.com/edgerule/edgerule/internal/kind/energy/features"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/train"
)

// marketEvaluation compares a rule with an idle battery, simple baselines and foresight.
type marketEvaluation struct {
	*evaluation
	history   *series.History
	baselines []*policy
	// dayAhead names the series that is a real-time market's day-ahead price, if there is one.
	dayAhead string
}

func (e *evaluation) onMarket(history *series.History, span train.Span, warn warner) (*train.Result, error) {
	if err := e.layOutMarket(history, span); err != nil {
		return nil, err
	}
	if err := e.runModels(history, span); err != nil {
		return nil, err
	}
	e.warn(warn)
	if e.skipBaselines {
		e.reference = e.idle()
		return e.costsOnly(e.settleMarket), nil
	}
	m := &marketEvaluation{evaluation: e, history: history}
	if err := m.runBaselines(); err != nil {
		return nil, err
	}
	if err := m.runReserveBaselines(); err != nil {
		return nil, err
	}
	if err := e.runBounds(history); err != nil {
		return nil, err
	}
	e.policies = slices.Concat([]*policy{&e.rule, &e.reference}, m.baselines, []*policy{&e.foresight})
	for _, p := range e.policies {
		e.settleMarket(p)
	}
	return m.marketResult(), nil
}

// runBounds runs the idle battery and foresight, between which a rule's result should lie.
func (e *evaluation) runBounds(history *series.History) (err error) {
	e.reference = e.idle()
	e.foresight = policy{key: "foresight", name: "foresight"}
	window, low, high := e.foresightReach()
	// The offers depend on the price of a cycle too: the fewer trades a budget allows, the more room is sold.
	e.foresight.slots, err = e.withinCycleBudget(func(state battery.State) ([]battery.Slot, error) {
		reserved, err := e.foreseeOffers(history, state)
		if err != nil {
			return nil, err
		}
		return e.solveDaysFrom(state, window, e.poseAt(e.prices, low, high, reserved))
	})
	return err
}

func (e *evaluation) idle() policy { return policy{key: "idle", name: "idle", slots: e.idleSlots()} }

func (e *evaluation) idleSlots() []battery.Slot {
	return e.carryOut(nil, make([]float64, len(e.prices)))
}

// runBaselines runs simple rules that know what the rule knows, and decide when it does.
func (e *marketEvaluation) runBaselines() (err error) {
	yesterday := &policy{key: "yesterday", name: "yesterday's prices"}
	e.baselines = []*policy{yesterday}
	if !e.RealTime() {
		yesterday.about = "Yesterday's prices is the best plan for the latest day of prices that was known."
		low, high := e.Battery.EndLevels()
		yesterday.slots, err = e.solveAt(e.latestKnownPrices(e.history), 1, low, high, nil)
		return err
	}
	const likeTheRule = " again at each slot, and learns the real-time price when the rule does."
	yesterday.about = "Yesterday's prices solves on the last whole day's hourly prices" + likeTheRule
	if err := e.runOnBase(yesterday, e.baselineRecipe("", 1)); err != nil {
		return err
	}
	known := &periods{market: e.market, history: e.history}
	known.from, known.to = span(e.history.Series(battery.PriceSeries), e.Zone())
	base := known.chooseBase(known.to)
	e.dayAhead = base.DayAhead
	onBase := &policy{key: "base", name: "the week's median prices", about: "The week's median prices solves on each hour's median of 7 days" + likeTheRule}
	if e.dayAhead != "" {
		onBase = &policy{key: "base", name: "day-ahead prices", about: "Day-ahead prices solves on those" + likeTheRule}
	}
	e.baselines = append(e.baselines, onBase)
	return e.runOnBase(onBase, base)
}

func (e *marketEvaluation) runOnBase(p *policy, r *features.StoredValue) error {
	m, err := model.New(e.uncorrected(r))
	if err != nil {
		return err
	}
	steps, err := backtest.Run(m, e.history, e.edges, e.Battery.SocStartPercent)
	ran := policyOf(p.key, p.name, steps)
	p.slots = ran.slots
	p.awardsW = ran.awardsW
	return err
}

// latestKnownPrices returns each slot's price a day earlier, or two where that was not known at the planning time.
func (e *marketEvaluation) latestKnownPrices(history *series.History) []float64 {
	var prices []float64
	for _, d := range e.days {
		var earlier [2][]float64
		view := history.AsOf(e.Schedule.Period(d.start).AsOf)
		for back := range earlier {
			edges := slices.Clone(e.edges[d.first : d.past+1])
			for t := range edges {
				edges[t] -= int64(back+1) * 24 * 3600
			}
			earlier[back] = e.perMWh(view.Points(battery.PriceSeries, edges[0], edges[len(edges)-1]), edges)
		}
		for t, price := range earlier[0] {
			if math.IsNaN(price) {
				price = earlier[1][t]
			}
			prices = append(prices, price)
		}
	}
	return prices
}

// solveAt returns the cheapest plans at prices, each seeing window days ahead and ending between two levels. Reserved may be nil.
func (e *evaluation) solveAt(prices []float64, window int, low, high float64, reserved *battery.Reserved) ([]battery.Slot, error) {
	return e.solveDays(window, e.poseAt(prices, low, high, reserved))
}

func (e *evaluation) poseAt(prices []float64, low, high float64, reserved *battery.Reserved) poser {
	horizon := battery.NewHorizon(&e.Battery)
	return func(first, past int, state battery.State) *battery.Horizon {
		edges := e.edges[first : past+1]
		expected := slices.Clone(prices[first:past])
		state.Reserved = reserved
		horizon.Reset(edges, state)
		horizon.CapDays(edges, e.Zone(), 0)
		horizon.SetEnd(low, high)
		horizon.HoldWithoutPrices(expected)
		horizon.SetPrices(expected, 0)
		return horizon
	}
}

func (e *marketEvaluation) marketResult() *train.Result {
	s := e.summary()
	rule := s.Policies[e.rule.key]
	findings := []string{fmt.Sprintf("earned for each MW and year: %.0f %s", *rule.EarnedPerMWYear, s.Currency)}
	if rule.BestDaysPercent != nil {
		findings[0] += fmt.Sprintf(", %.0f %% of it on the best 3 %% of days", *rule.BestDaysPercent)
	}
	findings = append(findings, e.reserveFindings(rule.productSummary)...)
	if e.Bid.Binding {
		findings = append(findings, "the battery delivered what its bids cleared for")
	}
	if s.GapPerDay > 1e-9*math.Abs(rule.CostPerDay) || e.pricesArePublished() {
		findings = append(findings, fmt.Sprintf("gap between the plans and their bound: %.3f %s", s.GapPerDay, e.costUnit()))
	}
	return e.result(s, findings, e.marketStatement)
}

func (e *marketEvaluation) marketStatement() earnings.Statement {
	s := e.statement("Foresight knows the actual prices beforehand: what it earns is what was possible.")
	s.PriceUnit = e.Series[battery.PriceSeries].Unit
	s.RatingMW = e.ratingMW()
	e.addProducts(&s)
	for _, p := range e.baselines {
		s.Baselines = append(s.Baselines, e.run(p, p.about))
	}
	if e.dayAhead != "" {
		prices := make([]float64, len(e.prices))
		series.Resample(prices, e.history.Series(e.dayAhead).Points(), e.edges)
		for _, d := range e.scored {
			s.DayAheadPrice = append(s.DayAheadPrice, prices[d.first:d.past]...)
		}
	}
	if e.model.Parts().Decoder == battery.Thresholds {
		s.ChargeBelow = e.column(&e.rule, func(slot battery.Slot) float64 { return thresholdsOf(slot)[0] })
		s.DischargeAbove = e.column(&e.rule, func(slot battery.Slot) float64 { return thresholdsOf(slot)[1] })
		if e.HasLivePrice() || e.Bid.Binding {
			s.ExpectedPrice = nil // the rule acted on the price itself
		}
	}
	return s
}

// thresholdsOf returns a slot's two thresholds, or NaNs where a fallback decided it without any.
func thresholdsOf(slot battery.Slot) [2]float64 {
	if slot.ChargeBelow == 0 && slot.DischargeAbove == 0 {
		return [2]float64{math.NaN(), math.NaN()}
	}
	return [2]float64{slot.ChargeBelow, slot.DischargeAbove}
}
