package energy

import (
	"math"
	"slices"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/features"
	"github.com/edgerule/edgerule/internal/kind/energy/value"
	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/internal/rule/recipe"
)

// BidState is what is known of a battery at the start of a slot that is still to come.
type BidState struct {
	// Lowest and Highest are the states that the bids for the slots before it can lead to.
	Lowest, Highest battery.State
	// LikelySocPercent is the charge if none of those clears.
	LikelySocPercent float64
}

// Bidder turns a rule's values of stored energy into bids. It reuses its memory.
type Bidder struct {
	problem   *Problem
	predictor problem.Rule
	store     value.Store
	// supposed is the price that context hands to the recipe.
	supposed float64
	context  map[string]any
	// charging and discharging hold the thresholds for each side of a bid.
	charging, discharging value.Thresholds
}

// NewBidder returns the bidder of a rule for this problem.
func (p *Problem) NewBidder(rule *Rule) *Bidder {
	b := &Bidder{
		problem: p, predictor: rule.predictor, store: value.NewStore(&p.Battery, p.Step()),
		charging: make(value.Thresholds, value.ThresholdCount), discharging: make(value.Thresholds, value.ThresholdCount),
	}
	b.context = map[string]any{features.SupposedPrice: &b.supposed}
	return b
}

// Fill overwrites the bands of a bid whose slot is set. Every band is feasible from every state
// that is still possible. Plan is the rule's latest. Where the rule has no values, there are no bands.
func (b *Bidder) Fill(bid *battery.Bid, view series.View, plan *battery.Plan, state BidState) {
	bid.Bands = bid.Bands[:0]
	band := b.problem.Battery.Band(state.Lowest.Limits)
	position := band.Position(state.LikelySocPercent / 100)
	found := false
	switch b.predictor.Decoder().(type) {
	case *thresholdPlanner:
		found = b.predictThresholds(bid, view, position)
	case *pricePlanner:
		found = b.solveThresholds(bid, plan)
	}
	if found {
		b.addBands(bid, state, band)
	}
}

// predictThresholds finds, for each side, the price at which the rule would start to trade if it saw that price.
// A high price raises the value of stored energy, since more may follow, so a few rounds are needed.
func (b *Bidder) predictThresholds(bid *battery.Bid, view series.View, position float64) bool {
	const rounds = 3
	input := recipe.Input{History: view.Earlier(series.SlotStart(view.Moment(), b.problem.Step())), Start: bid.Start}
	if !b.predict(b.charging, input) {
		return false
	}
	copy(b.discharging, b.charging)
	input.Context = b.context
	for range rounds {
		b.supposed, _ = b.charging.At(position)
		if !b.predict(b.charging, input) {
			return false
		}
		_, b.supposed = b.discharging.At(position)
		if !b.predict(b.discharging, input) {
			return false
		}
	}
	return true
}

func (b *Bidder) predict(thresholds value.Thresholds, input recipe.Input) bool {
	prediction, _, err := b.predictor.Predict(input)
	copy(thresholds, prediction)
	return err == nil && usable(prediction)
}

// solveThresholds takes the values of stored energy at the prices that a plan expects after the bid's slot.
func (b *Bidder) solveThresholds(bid *battery.Bid, plan *battery.Plan) bool {
	first := slices.IndexFunc(plan.Slots, func(slot battery.Slot) bool { return !slot.Start.Before(bid.End) })
	if first < 0 || !plan.Priced {
		return false
	}
	later := plan.Slots[first:]
	total := 0.0
	for _, slot := range later {
		total += slot.Price
	}
	perMWh := b.problem.unit.PerMWh
	curve := value.Flat(float32(perMWh * total / float64(len(later))))
	for _, slot := range slices.Backward(later) {
		curve = b.store.Before(&curve, float32(perMWh*slot.Price))
	}
	b.charging.Set(curve, &b.store)
	copy(b.discharging, b.charging)
	return usable(b.charging)
}

// addBands cuts the power that is free on each side into equal steps, and prices each by the charge in its middle.
func (b *Bidder) addBands(bid *battery.Bid, state BidState, band battery.Band) {
	cells := &b.problem.Battery
	duration := bid.End.Sub(bid.Start)
	furthestW := func(wantedW float64, from battery.State) float64 {
		powerW, _ := cells.KeepAwards(cells.Clip(wantedW, duration, from), bid.Start, duration, from)
		return powerW
	}
	chargeW := tradable(min(0, furthestW(-math.MaxFloat32, state.Highest)), cells.ChargeKW)
	dischargeW := tradable(max(0, furthestW(math.MaxFloat32, state.Lowest)), cells.DischargeKW)
	chargeBands := b.problem.Bid.BandCount() / 2
	if dischargeW == 0 {
		chargeBands = b.problem.Bid.BandCount()
	}
	if chargeW == 0 {
		chargeBands = 0
	}
	dischargeBands := b.problem.Bid.BandCount() - chargeBands
	add := func(prices []float64, fullW float64, step, steps int) {
		middleW := fullW * (float64(step) - 0.5) / float64(steps)
		position := band.Position(cells.SocAfter(state.LikelySocPercent, middleW, duration) / 100)
		spread := math.Copysign(state.Lowest.Cycles.PricePerMWh/2, fullW)
		price := (value.PriceAt(prices, position) + spread) / b.problem.unit.PerMWh
		if len(bid.Bands) > 0 {
			price = max(price, bid.Bands[len(bid.Bands)-1].Price)
		}
		bid.Bands = append(bid.Bands, battery.BidBand{Price: price, PowerW: fullW * (float64(step) / float64(steps))})
	}
	for step := chargeBands; step > 0; step-- {
		add(b.charging.ChargeBelow(), chargeW, step, chargeBands)
	}
	for step := 1; step <= dischargeBands && dischargeW > 0; step++ {
		add(b.discharging.DischargeAbove(), dischargeW, step, dischargeBands)
	}
}

// tradable returns 0 for a power that is only a trace of the rating.
func tradable(powerW, ratingKW float64) float64 {
	const leastShare = 1e-3
	if math.Abs(powerW) < leastShare*1000*ratingKW {
		return 0
	}
	return powerW
}
