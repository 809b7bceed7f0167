package train

import (
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/reserve"
)

// offerEachDay gives a policy the awards of each day's best offers, starting from state. Each day is planned
// with window days in view, once adjust has changed what those expect.
func (e *evaluation) offerEachDay(p *policy, history *series.History, state battery.State, window int, adjust func([]reserve.Offer, *reserve.Day)) (*battery.Reserved, error) {
	offerer := e.NewOfferer()
	resting := e.Battery.RestingLevel(battery.NoLimits())
	state.Ramp = e.Battery.RampFrom(0, e.Step())
	var awards []reserve.Award
	p.awardsW = map[int]map[string]float64{}
	for i, d := range e.days {
		offers, day := e.expectDays(offerer, history, e.days[i:min(i+window, len(e.days))])
		day.State = state
		day.End = battery.Band{Low: resting, High: resting}
		adjust(offers, &day)
		if err := offerer.Choose(offers, day); err != nil {
			return nil, err
		}
		end := e.edges[d.past]
		state.SocPercent = 100 * resting
		if window > 1 && len(day.Scenarios) > 0 {
			state.SocPercent = 100 * offerer.LevelAfter(slices.Index(day.Edges, end)-1)
		}
		for _, offer := range offers {
			if offer.Start.Unix() < end {
				awards = append(awards, offer.Awarded(e.Reserve))
				e.hold(p, offer)
			}
		}
	}
	return reserve.Room(awards, &e.Battery), nil
}

// expectDays returns the blocks and the slots of some days, with the products' prices as expected at each day's first gate.
func (e *evaluation) expectDays(offerer *reserve.Offerer, history *series.History, days []daySlots) (offers []reserve.Offer, all reserve.Day) {
	all = reserve.Day{Edges: []int64{days[0].start.Unix()}, Zone: e.Zone()}
	for _, d := range days {
		gate := d.start
		for _, product := range e.Reserve {
			gate = series.Earliest(gate, product.Gate(d.start))
		}
		// A block whose price is missing is not offered.
		blocks, day, _ := offerer.Expect(history.AsOf(gate.Add(-time.Second)), e.Reserve.Names(), d.start)
		offers = append(offers, blocks...)
		all.Edges = append(all.Edges, day.Edges[1:]...)
	}
	return offers, all
}

// hold enters an offer in the slots of its block.
func (e *evaluation) hold(p *policy, offer reserve.Offer) {
	first, _ := slices.BinarySearch(e.edges, offer.Start.Unix())
	for t := first; e.edges[t] < offer.End.Unix(); t++ {
		if p.awardsW[t] == nil {
			p.awardsW[t] = map[string]float64{}
		}
		p.awardsW[t][offer.Product] = offer.PowerW
	}
}

// foreseeOffers gives foresight the offers that are best at the actual prices. Where energy is carried over, it also sees the next day's.
func (e *evaluation) foreseeOffers(history *series.History, state battery.State) (*battery.Reserved, error) {
	if len(e.Reserve) == 0 {
		return nil, nil
	}
	window := 1
	if e.Schedule.CarriesOver() {
		window = 2
	}
	return e.offerEachDay(&e.foresight, history, state, window, func(offers []reserve.Offer, day *reserve.Day) {
		prices := e.perMWh(history.Series(battery.PriceSeries).Between(day.Edges[0], day.Edges[len(day.Edges)-1]), day.Edges)
		if series.FillGaps(prices) {
			day.Scenarios = []reserve.Scenario{{Prices: prices, Weight: 1}}
		}
		for i, offer := range offers {
			price, known := history.Series(e.Reserve[offer.Product].Price).Mean(offer.Start.Unix(), offer.End.Unix())
			if known {
				offers[i].Price = price
			}
		}
	})
}

// runReserveBaselines runs the two ways to use a battery for one thing only.
func (e *marketEvaluation) runReserveBaselines() error {
	if len(e.Reserve) == 0 {
		return nil
	}
	for _, p := range e.baselines {
		if p.awardsW == nil {
			p.about += " It holds no reserve."
		}
	}
	alone := &policy{key: "reserve_alone", name: "reserve alone", about: "Reserve alone offers all that fits, and trades only to keep its charge."}
	room, err := e.offerEachDay(alone, e.history, e.startState(), 1, func(_ []reserve.Offer, day *reserve.Day) {
		day.Scenarios = []reserve.Scenario{{Prices: make([]float64, len(day.Edges)-1), Weight: 1}}
	})
	if err != nil {
		return err
	}
	level := e.Battery.RestingLevel(battery.NoLimits())
	alone.slots, err = e.solveAt(make([]float64, len(e.prices)), 1, level, level, room)
	if err != nil {
		return err
	}
	energy := &policy{key: "energy_alone", name: "energy alone", about: "Energy alone holds no reserve, and knows the actual prices."}
	window, low, high := e.foresightReach()
	energy.slots, err = e.solveAt(e.prices, window, low, high, nil)
	e.baselines = append(e.baselines, energy, alone)
	return err
}
