package reserve

import (
	"math"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/qp"
	"github.com/edgerule/edgerule/internal/rule/recipe"
)

// Offer is the power offered of one product for one block.
type Offer struct {
	Product string    `json:"product"`
	Start   time.Time `json:"start"`
	End     time.Time `json:"end"`
	PowerW  float64   `json:"power_w"`
	// Price is what the block is expected to pay, in its series' unit. It is 0 where nothing is known.
	Price float64 `json:"price"`
}

// Awarded returns the award of the whole offer.
func (o Offer) Awarded(products Products) Award {
	return Award{Product: o.Product, Start: o.Start, End: o.End, PowerW: o.PowerW, Terms: products[o.Product].Terms}
}

// Day is what a day's offers depend on.
type Day struct {
	// Edges bound the day's slots, in Unix seconds. No slot crosses a block's edge.
	Edges     []int64
	Zone      *time.Location
	Scenarios []Scenario
	// State is that at the day's start. Its ties are the reserve that is already promised.
	State battery.State
	// The day ends at a level within End.
	End battery.Band
	// Loops replaces End where energy is carried over midnight: each scenario starts
	// at the level that suits it, and ends there. The offers must still fit the state's charge.
	Loops bool
}

// Offerer decides offers. It reuses its memory, and serves one goroutine at a time.
//
// It maximises what the offers are expected to earn, plus the mean over the scenarios of the best
// trading in the room that they leave. That is one linear program, since every scenario shares the offers.
type Offerer struct {
	products Products
	battery  *battery.Battery
	schedule *battery.Schedule
	unit     battery.PriceUnit
	// TradesBlind says that energy is traded before its price is known.
	TradesBlind bool

	horizon *battery.Horizon
	program qp.Program
	flows   []battery.Flow
	// starts holds each scenario's first level, in a loop.
	starts []qp.Expression
	// sizes holds each offer as a share of ratingW.
	sizes   []qp.Expression
	ratingW float64
}

// NewOfferer returns the offerer of valid products.
func NewOfferer(products Products, b *battery.Battery, schedule *battery.Schedule, unit battery.PriceUnit) *Offerer {
	return &Offerer{products: products, battery: b, schedule: schedule, unit: unit, horizon: battery.NewHorizon(b), ratingW: 1000 * max(b.ChargeKW, b.DischargeKW)}
}

// Blocks returns an offer of 0 W for each of a product's blocks of a day.
func (ps Products) Blocks(name string, midnight time.Time) []Offer {
	edges := ps[name].Edges(midnight)
	offers := make([]Offer, len(edges)-1)
	for i := range offers {
		offers[i] = Offer{Product: name, Start: time.Unix(edges[i], 0).In(midnight.Location()), End: time.Unix(edges[i+1], 0).In(midnight.Location())}
	}
	return offers
}

// Expect returns the named products' blocks of a day with the prices that the view leads to expect, and
// that day without its state. The error names the series that are missing; their blocks then have no price.
func (o *Offerer) Expect(view series.View, names []string, midnight time.Time) ([]Offer, Day, error) {
	day := Day{Edges: o.edges(midnight), Zone: midnight.Location()}
	day.Scenarios = o.scenarios(view, midnight, day.Edges)
	if o.TradesBlind && len(day.Scenarios) > 0 {
		day.Scenarios = []Scenario{meanOf(day.Scenarios)}
	}
	var lacks []string
	if len(day.Scenarios) == 0 {
		lacks = append(lacks, battery.PriceSeries)
	}
	var offers []Offer
	for _, name := range names {
		product := o.products[name]
		blocks := o.products.Blocks(name, midnight)
		for i, price := range expectPrices(view, product.Price, midnight, product.Edges(midnight)) {
			if !math.IsNaN(price) {
				blocks[i].Price = price
			} else if !slices.Contains(lacks, product.Price) {
				lacks = append(lacks, product.Price)
			}
		}
		offers = append(offers, blocks...)
	}
	if len(lacks) > 0 {
		return offers, day, &recipe.MissingError{Series: lacks}
	}
	return offers, day, nil
}

// edges returns a day's slots. Shorter ones than a quarter of an hour would cost time and add little.
func (o *Offerer) edges(midnight time.Time) []int64 {
	schedule := *o.schedule
	if o.battery.MaxRampKWPerSlot == nil && schedule.Step() < 15*time.Minute {
		schedule.StepMinutes = 15
	}
	return schedule.Edges(nil, midnight, series.Midnight(midnight, 1))
}

// A solve's work for each slot of each scenario is slotWork plus the square of the number of offers.
const (
	slotWork = 500
	mostWork = 20_000_000
)

// Choose sets the power of each offer. After an error, or without scenarios, all are 0 W.
func (o *Offerer) Choose(offers []Offer, day Day) error {
	for i := range offers {
		offers[i].PowerW = 0
	}
	if len(day.Scenarios) == 0 {
		return nil
	}
	// The controller waits for the offers, so a day of many blocks gets fewer scenarios and branchings.
	scenarioWork := (len(day.Edges) - 1) * (len(offers)*len(offers) + slotWork)
	day.Scenarios = day.Scenarios[:min(len(day.Scenarios), max(1, mostWork/scenarioWork))]
	solves := mostWork / (scenarioWork * len(day.Scenarios))
	scale := o.poseTrading(offers, day)
	o.poseOffers(offers, day, scale)
	return o.solveInSteps(offers, min(mostBranchings, solves/2))
}

// LevelAfter returns the level at the end of a slot, in the first scenario of the last Choose that had one.
func (o *Offerer) LevelAfter(slot int) float64 { return o.program.Value(o.flows[slot].Level) }

// poseTrading adds each scenario's day to the program, and returns the money that a cost of 1 stands for.
func (o *Offerer) poseTrading(offers []Offer, day Day) (scale float64) {
	h := o.horizon
	h.Reset(day.Edges, day.State)
	h.CapDays(day.Edges, day.Zone, 0)
	h.SetEnd(day.End.Low, day.End.High)
	h.Relax()
	weights := 0.0
	for _, scenario := range day.Scenarios {
		h.SetPrices(scenario.Prices, 0)
		scale = max(scale, h.CostScale())
		weights += scenario.Weight
	}
	// Offers are paid for once and limits hold in each scenario, so no offer may be worth a broken limit.
	income := 0.0
	for _, offer := range offers {
		income += math.Abs(o.income(offer)) * o.ratingW
	}
	scale = max(scale, income*o.battery.CapacityKWh*1000/o.ratingW)

	o.program.Reset()
	o.flows = o.flows[:0]
	o.starts = o.starts[:0]
	for _, scenario := range day.Scenarios {
		first := len(o.flows)
		h.SetPrices(scenario.Prices, 0)
		if day.Loops {
			var start qp.Expression
			o.flows, start = h.PoseLoop(o.flows, &o.program)
			o.starts = append(o.starts, start)
		} else {
			o.flows = h.Pose(o.flows, &o.program)
		}
		h.PoseCosts(&o.program, o.flows[first:], scenario.Weight/weights/scale)
	}
	return scale
}

// income returns what each W of an offer is expected to earn.
func (o *Offerer) income(offer Offer) float64 {
	return o.products[offer.Product].PerMWHour(offer.Price) * offer.End.Sub(offer.Start).Hours() / 1e6
}

// poseOffers adds a variable for each offer, and takes what it ties up from each scenario's limits.
func (o *Offerer) poseOffers(offers []Offer, day Day, scale float64) {
	p := &o.program
	b := o.battery
	o.sizes = o.sizes[:0]
	for _, offer := range offers {
		size := p.Variable()
		mostW := o.ratingW
		if o.products[offer.Product].MaxKW > 0 {
			mostW = min(mostW, 1000*o.products[offer.Product].MaxKW)
		}
		if offer.Price <= 0 {
			mostW = 0
		}
		p.Between(size, 0, mostW/o.ratingW, sizePrice)
		p.AddCost(size, -o.income(offer)*o.ratingW/scale, 0)
		o.sizes = append(o.sizes, size)
	}
	slots := len(day.Edges) - 1
	var lastOffers []int
	for t := range slots {
		// These are the changes and the levels that the offers take from the slot.
		var fall, rise, below, above qp.Expression
		var present []int
		for i, offer := range offers {
			if offer.Start.Unix() >= day.Edges[t+1] || offer.End.Unix() <= day.Edges[t] {
				continue
			}
			present = append(present, i)
			up, down := o.products[offer.Product].Sides(o.ratingW, b)
			fall = fall.Plus(-b.Change(up.TiedW, o.horizon.Hours[t]), o.sizes[i])
			rise = rise.Plus(b.Change(-down.TiedW, o.horizon.Hours[t]), o.sizes[i])
			below = below.Plus(up.Level, o.sizes[i])
			above = above.Plus(down.Level, o.sizes[i])
		}
		tie := day.State.Reserved.During(day.Edges[t], day.Edges[t+1])
		mostFall, mostRise := b.Swing(tie, day.State.Limits, false)
		room := b.Room(tie, day.State.Limits)
		keepRoom := func(level qp.Expression) {
			p.AtLeast(level.Plus(-1, below), min(room.Low, o.horizon.Links[t].MinLevel), roomPrice)
			p.AtMost(level.Plus(1, above), max(room.High, o.horizon.Links[t].MaxLevel), roomPrice)
		}
		if t == 0 {
			start := o.horizon.Start
			p.AtMost(below, max(0, start-room.Low), roomPrice)
			p.AtMost(above, max(0, room.High-start), roomPrice)
			for _, level := range o.starts {
				keepRoom(level)
			}
		}
		for at := t; at < len(o.flows); at += slots {
			p.AtMost(o.flows[at].Out.Plus(1, fall), mostFall, roomPrice)
			p.AtMost(o.flows[at].In.Plus(1, rise), mostRise, roomPrice)
			keepRoom(o.flows[at].Level)
			if t > 0 && !slices.Equal(present, lastOffers) {
				keepRoom(o.flows[at-1].Level)
			}
		}
		lastOffers = present
	}
}

// The prices at which the room for an offer, and its size, give way.
const (
	roomPrice = 1e5
	sizePrice = battery.FirmPrice
)
