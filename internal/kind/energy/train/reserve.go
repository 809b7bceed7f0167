package train

import (
	"fmt"
	"math"
	"strings"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/earnings"
	"github.com/edgerule/edgerule/internal/kind/energy/reserve"
	"github.com/edgerule/edgerule/internal/train"
)

// reserveAssumptions is what a backtest takes for granted of reserve.
var reserveAssumptions = []string{
	"Every offer is accepted, and is paid its block's listed price.",
	"No reserve is called, so no energy, wear or payment is counted for calls.",
	"The battery never fails, and pays no penalty.",
}

// readReservePrices sets what each product pays in each slot, for each MW and hour. It is NaN where the files have no price.
func (e *evaluation) readReservePrices(history *series.History) {
	e.reservePrices = map[string][]float64{}
	for name, product := range e.Reserve {
		prices := make([]float64, len(e.edges)-1)
		series.Resample(prices, history.Series(product.Price).Points(), e.edges)
		for t, price := range prices {
			prices[t] = product.PerMWHour(price)
		}
		e.reservePrices[name] = prices
	}
}

// withoutUnpaidSlots marks the slots that lack a product's price as not to be scored.
func (e *evaluation) withoutUnpaidSlots(prices []float64) []float64 {
	for _, paid := range e.reservePrices {
		for t, price := range paid {
			if math.IsNaN(price) {
				prices[t] = price
			}
		}
	}
	return prices
}

// income returns what a policy's reserve of one product earns in a slot.
func (e *evaluation) income(p *policy, product string, t int) float64 {
	price := e.reservePrices[product][t]
	if math.IsNaN(price) {
		return 0
	}
	return price * p.awardsW[t][product] / 1e6 * p.slots[t].Duration.Hours()
}

// settleReserve takes a policy's income from reserve off its costs.
func (e *evaluation) settleReserve(p *policy) {
	p.income = map[string]float64{}
	for _, product := range e.Reserve.Names() {
		for i, d := range e.scored {
			for t := d.first; t < d.past; t++ {
				p.costs[i] -= e.income(p, product, t)
				p.income[product] += e.income(p, product, t)
			}
		}
	}
}

// earnedByProduct returns a policy's earnings a day from each product, and from trading, or nil without products.
func (e *evaluation) earnedByProduct(p *policy, earned float64) *productSummary {
	if len(e.Reserve) == 0 {
		return nil
	}
	days := float64(len(e.scored))
	s := &productSummary{Trading: earned / days, Reserve: map[string]float64{}}
	for _, product := range e.Reserve.Names() {
		s.Reserve[product] = p.income[product] / days
		s.Trading -= s.Reserve[product]
	}
	return s
}

type productSummary struct {
	Trading float64            `json:"trading_per_day"`
	Reserve map[string]float64 `json:"reserve_per_day"`
}

func (e *evaluation) reserveFindings(s *productSummary) []string {
	if s == nil {
		return nil
	}
	parts := []string{fmt.Sprintf("%.2f from trading", s.Trading)}
	for _, product := range e.Reserve.Names() {
		parts = append(parts, fmt.Sprintf("%.2f from %s", s.Reserve[product], product))
	}
	findings := []string{
		"earned by product, in " + e.costUnit() + ": " + strings.Join(parts, ", "),
		"assumed of reserve: every offer is accepted and paid the listed price; none is called; no penalties",
	}
	for _, product := range e.Reserve.Names() {
		if !e.Reserve[product].Fits(&e.Battery) {
			findings = append(findings, product+" is never offered: its least size is more than the battery can hold")
		}
	}
	return findings
}

// reserveViolation returns the most by which the rule took from the room of its reserve, as a share of the capacity.
func (e *evaluation) reserveViolation() (worst float64) {
	b := &e.Battery
	for t, awardsW := range e.rule.awardsW {
		slot := e.rule.slots[t]
		var awards []reserve.Award
		for product, powerW := range awardsW {
			awards = append(awards, reserve.Offer{Product: product, Start: slot.Start, End: slot.End(), PowerW: powerW}.Awarded(e.Reserve))
		}
		tie := reserve.Room(awards, b).During(e.edges[t], e.edges[t+1])
		hours := slot.Duration.Hours()
		worst = max(worst, -b.Change(slot.PowerW+tie.Up.TiedW-1000*b.DischargeKW, hours), -b.Change(tie.Down.TiedW-slot.PowerW-1000*b.ChargeKW, hours))
		for _, level := range []float64{e.levelBefore(e.rule.slots, t), slot.SocPercent / 100} {
			worst = max(worst, b.SocMinPercent/100+tie.Up.Level-level, level+tie.Down.Level-b.SocMaxPercent/100)
		}
	}
	return worst
}

// reserveColumns names the reserve's columns in a table of decisions: the total, and each product's if there are several.
func reserveColumns(products reserve.Products) []string {
	if len(products) == 0 {
		return nil
	}
	columns := []string{"reserve_kw"}
	if len(products) > 1 {
		for _, name := range products.Names() {
			columns = append(columns, "reserve_"+name+"_kw")
		}
	}
	return columns
}

// reserveCells returns a slot's values for those columns.
func reserveCells(products reserve.Products, awardsW map[string]float64) []float64 {
	cells := []float64{0}
	for _, name := range products.Names() {
		cells[0] = rounded(cells[0] + awardsW[name]/1000)
		cells = append(cells, rounded(awardsW[name]/1000))
	}
	if len(products) <= 1 {
		return cells[:len(products)]
	}
	return cells
}

func (e *evaluation) addReserveColumns(d *train.Decisions) {
	if len(e.Reserve) == 0 {
		return
	}
	d.Columns = append(d.Columns, reserveColumns(e.Reserve)...)
	for t := range d.Rows {
		d.Rows[t] = append(d.Rows[t], reserveCells(e.Reserve, e.rule.awardsW[t])...)
	}
}

func (e *evaluation) addProducts(s *earnings.Statement) {
	s.ProductNotes = append([]string{"The backtest assumes the following."}, reserveAssumptions...)
	for _, name := range e.Reserve.Names() {
		product := earnings.Product{Name: name}
		for _, d := range e.scored {
			for t := d.first; t < d.past; t++ {
				product.PowerW = append(product.PowerW, e.rule.awardsW[t][name])
				product.Income = append(product.Income, e.income(&e.rule, name, t))
			}
		}
		s.Products = append(s.Products, product)
		terms := e.Reserve[name]
		direction := map[string]string{reserve.Up: "of discharge", reserve.Down: "of charge", reserve.Both: "each way"}[terms.Direction]
		s.ProductNotes = append(s.ProductNotes, fmt.Sprintf("The offers of %s are made by %s on the day before, from what is known then. Each MW ties up %g MW and %g minutes of stored energy %s.",
			name, terms.OfferAt, terms.PowerFactor, terms.EnergyMinutes, direction))
	}
}
