package driver

import (
	"math"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/control/host"
	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/link/protocol"
)

const (
	// Prices of a cycle are tried from 0 up, each half as high again as the last.
	triedPrices = 30
	// demandDays is about how many days the demand for cycles is averaged over.
	demandDays = 60
)

func triedPrice(i int) float64 { return 2 * (math.Pow(1.5, float64(i)) - 1) }

// CycleYear is the count and the price of a yearly budget of cycles.
//
// The budget is spent where it earns most if each cycle must earn the same price, on every day. Each day the rule plans at
// a range of prices, and the price is the one at which recent days would have used what the budget has left for a day.
type CycleYear struct {
	// Used is the cycles from Since up to the last command's start. A year that was not counted from its start has its share of the budget.
	Since time.Time `json:"since"`
	Used  float64   `json:"used"`
	// Price holds for each MWh delivered from the day PricedFor on, and EarlierPrice before it.
	Price        float64   `json:"price"`
	EarlierPrice float64   `json:"earlier_price"`
	PricedFor    time.Time `json:"priced_for"`
	// Demand is the mean cycles of a day's plan at each tried price, over Days.
	Demand []float64 `json:"demand,omitempty"`
	Days   int       `json:"days"`
	// Planned and Spent are fading sums of the cycles that plans had and that were made. A real-time rule makes more than it plans.
	Planned float64 `json:"planned"`
	Spent   float64 `json:"spent"`
}

// yearCount returns since when the cycles of now's year are counted, and how many there were by now.
func (d *Dispatcher) yearCount(now time.Time) (since time.Time, used float64) {
	year := &d.Memory.Year
	start, _ := d.battery.CycleYear(now)
	switch {
	case !year.Since.Before(start):
		return year.Since, year.Used + d.lastCycles(now)
	case year.Since.Before(start.AddDate(-1, 0, 0)):
		return series.Midnight(now, 0), 0
	}
	return start, 0
}

// lastCycles returns the cycles that the last command has made by now.
func (d *Dispatcher) lastCycles(now time.Time) float64 {
	m := &d.Memory
	held := max(0, min(now.Sub(m.Since), m.Until.Sub(m.Since)))
	return -d.battery.Change(max(m.PowerW, 0), held.Hours())
}

// countCycles enters the last command in the year's count, as the next one takes its place.
func (d *Dispatcher) countCycles(now time.Time) {
	if d.battery.MaxCyclesPerYear == nil {
		return
	}
	year := &d.Memory.Year
	year.Spent += d.lastCycles(now)
	year.Since, year.Used = d.yearCount(now)
}

// cycleBudget returns what the year's budget means at now.
func (d *Dispatcher) cycleBudget(now time.Time) battery.CycleBudget {
	if d.battery.MaxCyclesPerYear == nil {
		return battery.CycleBudget{}
	}
	year := &d.Memory.Year
	since, used := d.yearCount(now)
	budget := battery.CycleBudget{Limited: true, Left: max(0, d.battery.CyclesFrom(since, now)-used), PricePerMWh: year.Price, NextPricePerMWh: year.Price}
	if now.Before(year.PricedFor) {
		budget.PricePerMWh = year.EarlierPrice
	}
	return budget
}

// priceCycles sets the price of a cycle once for each day, when that day is first planned.
func (d *Driver) priceCycles(view series.View) {
	dispatcher := d.dispatcher
	if dispatcher.battery.MaxCyclesPerYear == nil {
		return
	}
	year := &dispatcher.Memory.Year
	periods := dispatcher.rule.Periods(nil, view)
	day := series.Midnight(periods[len(periods)-1].Start, 0)
	if day.Equal(year.PricedFor) {
		return
	}
	var demand []float64
	// A model that fails here also fails to plan, which raises the alarm.
	_ = host.Recovered(func() error {
		demand = dispatcher.demandForCycles(view, d.measured(), series.Latest(day, view.Moment()))
		return nil
	})
	if demand == nil {
		return
	}
	_, end := dispatcher.battery.CycleYear(view.Moment())
	daysLeft := max(1, end.Sub(view.Moment()).Hours()/24)
	year.addDay(demand, dispatcher.cycleBudget(view.Moment()).Left/daysLeft)
	year.PricedFor = day
}

// demandForCycles returns the cycles that plans have in the 24 hours from a time, at each tried price, or nil if there is no plan.
func (d *Dispatcher) demandForCycles(view series.View, state battery.State, from time.Time) []float64 {
	state = d.Complete(view, state)
	demand := make([]float64, triedPrices)
	for i := range demand {
		state.Cycles = battery.CycleBudget{PricePerMWh: triedPrice(i), NextPricePerMWh: triedPrice(i)}
		if d.rule.Plan(&d.draft, view, state) != nil {
			return nil
		}
		var covered time.Duration
		for _, slot := range d.draft.Slots {
			if slot.End().After(from) && covered < 24*time.Hour {
				covered += slot.Duration
				demand[i] -= d.battery.Change(max(slot.PowerW, 0), slot.Duration.Hours())
			}
		}
		if covered == 0 {
			return nil
		}
		demand[i] *= 24 / max(covered.Hours(), float64(min(24, d.horizonHours)))
		if demand[i] == 0 {
			break
		}
	}
	return demand
}

// addDay adds a day's demand to the mean, and sets the price at which that mean is the allowance.
func (y *CycleYear) addDay(demand []float64, allowance float64) {
	if len(y.Demand) != len(demand) {
		y.Demand = make([]float64, len(demand))
		y.Days = 0
	}
	y.Days++
	y.Demand = slices.Clone(y.Demand) // the last decision's inputs share it
	for i, cycles := range demand {
		y.Demand[i] += (cycles - y.Demand[i]) / float64(min(y.Days, demandDays))
	}
	// A few cycles on each side keep the first days from setting the ratio.
	const prior = 5
	wanted := allowance * (y.Planned + prior) / (y.Spent + prior)
	above := slices.IndexFunc(y.Demand, func(cycles float64) bool { return cycles <= wanted })
	if above < 0 {
		above = len(demand) - 1
	}
	below := max(above-1, 0)
	share := 0.0
	if y.Demand[below] > y.Demand[above] {
		share = min(1, (y.Demand[below]-wanted)/(y.Demand[below]-y.Demand[above]))
	}
	y.EarlierPrice = y.Price
	y.Price = triedPrice(below) + share*(triedPrice(above)-triedPrice(below))
	if y.Days == 1 {
		y.EarlierPrice = y.Price
	}
	const kept = 1 - 1.0/demandDays
	y.Planned = kept*y.Planned + demand[below] + share*(demand[above]-demand[below])
	y.Spent *= kept
}

func (d *Driver) describeCycles() *protocol.Cycles {
	dispatcher := d.dispatcher
	if dispatcher.battery.MaxCyclesPerYear == nil || d.now.Doubt != "" {
		return nil
	}
	now := d.history.AsOf(d.now.Time).Moment()
	since, used := dispatcher.yearCount(now)
	_, end := dispatcher.battery.CycleYear(now)
	budget := dispatcher.cycleBudget(now)
	return &protocol.Cycles{Since: since, Until: end, Used: used, Left: budget.Left, PricePerMWh: budget.PricePerMWh}
}
