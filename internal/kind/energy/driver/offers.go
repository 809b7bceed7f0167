package driver

import (
	"cmp"
	"reflect"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/control/host"
	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/kind/energy"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/reserve"
	"github.com/edgerule/edgerule/runtime/message"
)

const alarmOffer = "offer"

// offering is what a driver keeps for reserve. The offers that stand are in the dispatcher's memory, and the awards in the settings.
type offering struct {
	products reserve.Products
	schedule *battery.Schedule
	// offerer is nil for a model without products.
	offerer *reserve.Offerer
	// ties is what the awards take of the battery.
	ties         []battery.Tie
	awardAlarmed bool
	// offered is what the standing offers were made from, and offerFault what they lacked.
	offered    offerInputs
	offerFault string
}

type offerInputs struct {
	blocks []reserve.Offer
	day    reserve.Day
}

func (d *Driver) setOfferer(p *energy.Problem) {
	d.offering = offering{products: p.Reserve, schedule: &p.Schedule}
	if len(p.Reserve) > 0 {
		d.offerer = p.NewOfferer()
	}
	d.SetAwards(d.asked.Awards)
	d.host.SetAlarm(alarmOffer, "")
}

// renewOffers makes tomorrow's offers of the products whose gates are still open, and publishes them if they are new or have changed.
func (d *Driver) renewOffers(view series.View) {
	if d.offerer == nil || d.now.Doubt != "" {
		return
	}
	now := view.Moment()
	tomorrow := series.Midnight(now, 1)
	open := d.openProducts(now, tomorrow)
	closing := func(name string) bool { return !d.products[name].Gate(tomorrow).After(d.dispatcher.slotEnd(now)) }
	// In a backtest nobody reads an offer that a later one will replace.
	if len(open) == 0 || d.simulated && !slices.ContainsFunc(open, closing) {
		return
	}
	reach := battery.Band{}
	if d.basis.Idle == "" {
		state := d.measured()
		reach = d.dispatcher.Battery().Reach(now.Unix(), tomorrow.Unix(), state, state.Reserved != nil && state.Reserved.TargetAt != 0)
	}
	d.makeOffers(view, open, reach, d.basis.Idle)
}

// OfferAhead makes the offers that were due before a driver's first day, which starts at socPercent.
func (d *Driver) OfferAhead(midnight time.Time, socPercent float64) {
	level := socPercent / 100
	// Where energy is carried over, a controller offers before it chooses the charge at midnight.
	if d.schedule.CarriesOver() {
		d.offerAtGates(midnight, battery.Band{Low: 0, High: 1})
		if d.canKeepOffers(midnight, level) {
			return
		}
		d.dispatcher.Memory.Offers = nil
		d.offered = offerInputs{}
	}
	d.offerAtGates(midnight, battery.Band{Low: level, High: level})
}

// canKeepOffers reports whether trading can keep the standing offers from a level at midnight.
func (d *Driver) canKeepOffers(midnight time.Time, level float64) bool {
	var awards []reserve.Award
	for _, offer := range d.dispatcher.Memory.Offers {
		awards = append(awards, offer.Awarded(d.products))
	}
	b := d.dispatcher.Battery()
	return b.CanKeep(midnight.Unix(), battery.State{SocPercent: 100 * level, Limits: d.limits(), Reserved: reserve.Room(awards, b)})
}

func (d *Driver) offerAtGates(midnight time.Time, reach battery.Band) {
	var gates []time.Time
	for _, product := range d.products {
		gates = append(gates, product.Gate(midnight))
	}
	slices.SortFunc(gates, time.Time.Compare)
	for _, gate := range slices.CompactFunc(gates, time.Time.Equal) {
		view := d.history.AsOf(gate.Add(-time.Second))
		d.makeOffers(view, d.openProducts(view.Moment(), midnight), reach, "")
	}
}

// openProducts returns those that can still be offered for a day. An award closes its product's day early.
func (d *Driver) openProducts(now, midnight time.Time) []string {
	return slices.DeleteFunc(d.products.Names(), func(name string) bool {
		return !now.Before(d.products[name].Gate(midnight)) || d.isAnswered(name, midnight, series.Midnight(midnight, 1))
	})
}

func (d *Driver) isAnswered(product string, start, end time.Time) bool {
	return slices.ContainsFunc(d.asked.Awards, func(award reserve.Award) bool { return award.Product == product && award.Overlaps(start, end) })
}

// makeOffers offers products for the day after the view's, which can start at the levels of reach. While the battery is idle it offers nothing.
func (d *Driver) makeOffers(view series.View, open []string, reach battery.Band, idle string) {
	memory := &d.dispatcher.Memory
	midnight := series.Midnight(view.Moment(), 1)
	closed := slices.DeleteFunc(slices.Clone(memory.Offers), func(offer reserve.Offer) bool {
		return offer.Start.Before(midnight) || !offer.Start.Before(series.Midnight(midnight, 1)) || slices.Contains(open, offer.Product)
	})
	blocks, day, lack := d.offerer.Expect(view, open, midnight)
	if idle == "" {
		day.State, day.End = d.offerState(midnight, reach, closed)
		day.Loops = d.schedule.CarriesOver()
	} else {
		day.Scenarios = nil
	}
	inputs := offerInputs{slices.Clone(blocks), day}
	if reflect.DeepEqual(inputs, d.offered) {
		return
	}
	d.offered = inputs
	failure := host.Recovered(func() error { return d.offerer.Choose(blocks, day) })
	fault := cmp.Or(errorText(failure), errorText(lack))
	d.host.SetAlarm(alarmOffer, fault)
	fault = cmp.Or(idle, fault)

	offers := slices.Concat(closed, blocks)
	same := func(a, b reserve.Offer) bool {
		return a.Product == b.Product && a.Start.Equal(b.Start) && a.PowerW == b.PowerW && a.Price == b.Price
	}
	if fault == d.offerFault && slices.EqualFunc(offers, memory.Offers, same) {
		return
	}
	memory.Offers = offers
	d.offerFault = fault
	d.host.SaveSoon()
	d.publishOffers()
}

// offerState returns the state in which a day is expected to start, and where it is to end. Closed offers count until they are answered.
func (d *Driver) offerState(midnight time.Time, reach battery.Band, closed []reserve.Offer) (battery.State, battery.Band) {
	b := d.dispatcher.Battery()
	limits := d.limits()
	limits.MinSocPercent = max(limits.MinSocPercent, spec.Or(d.active.MinSocPercent, 0))
	d.expectLimitsToEnd(&limits)
	// A limit that lasts into the day counts for all of it.
	limits = limits.At(midnight.Unix())
	limits.LaterCharge = battery.LaterLimit{}
	limits.LaterDischarge = battery.LaterLimit{}

	end := b.RestingLevel(limits)
	state := battery.State{SocPercent: 100 * min(max(end, reach.Low), reach.High), Limits: limits, Ramp: b.RampFrom(0, d.dispatcher.step)}
	state.Cycles.PricePerMWh = d.dispatcher.Memory.Year.Price

	promised := slices.DeleteFunc(slices.Clone(d.asked.Awards), func(award reserve.Award) bool { return !award.End.After(midnight) })
	for _, offer := range closed {
		if !d.isAnswered(offer.Product, offer.Start, offer.End) {
			promised = append(promised, offer.Awarded(d.products))
		}
	}
	state.Reserved = reserve.Room(promised, b)
	return state, battery.Band{Low: end, High: end}
}

// AcceptOffers awards in full each offer whose gate has closed and that has no answer, as a backtest's market does.
func (d *Driver) AcceptOffers() error {
	var blocks []message.AwardBlock
	offers := d.dispatcher.Memory.Offers
	for _, offer := range offers {
		gate := d.products[offer.Product].Gate(series.Midnight(offer.Start, 0))
		if !d.now.Before(gate) && offer.End.After(d.now.Time) && !d.isAnswered(offer.Product, offer.Start, offer.End) {
			blocks = append(blocks, message.AwardBlock{Product: offer.Product, Start: offer.Start, End: offer.End, PowerW: offer.PowerW})
		}
	}
	if len(blocks) == 0 {
		return nil
	}
	return d.Award(blocks)
}

func (d *Driver) publishOffers() {
	offers := d.dispatcher.Memory.Offers
	if d.simulated || d.offerer == nil || len(offers) == 0 {
		return
	}
	shared := d.history.Problem.Shared()
	midnight := series.Midnight(offers[0].Start.In(shared.Zone()), 0)
	payload := message.OfferPayload{Model: d.model.ID(), Shadow: d.options.Shadow, Reason: d.offerFault}
	for _, name := range d.products.Names() {
		product := d.products[name]
		shown := message.ProductOffer{
			Product: name, Direction: product.Direction, Gate: product.Gate(midnight), PriceUnit: shared.Series[product.Price].Unit, Blocks: []message.OfferBlock{},
		}
		for _, offer := range offers {
			if offer.Product == name {
				shown.Blocks = append(shown.Blocks, message.OfferBlock{Start: offer.Start, End: offer.End, PowerW: offer.PowerW, ExpectedPrice: offer.Price})
			}
		}
		payload.Products = append(payload.Products, shown)
	}
	d.host.PublishJSON(message.Message{Topic: message.Offer, Retained: true}, payload)
}
