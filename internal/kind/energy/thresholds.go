package energy

import (
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/features"
	"github.com/edgerule/edgerule/internal/kind/energy/value"
)

// thresholdPlanner is the decoder "thresholds". In the present slot it charges while the price is below
// the predicted value of stored energy, and discharges while it is above. The rest of its plan is
// an outlook: the cheapest one at the base prices, by the hour.
type thresholdPlanner struct {
	*planner
}

// Periods returns one period, from the present slot to the same hour of the next day.
func (p *thresholdPlanner) Periods(dst []battery.Period, view series.View) []battery.Period {
	start := series.SlotStart(view.Moment(), p.schedule.Step())
	end := series.SlotStart(start, time.Hour).Add(time.Duration(min(p.schedule.HorizonHours, 24)) * time.Hour)
	return append(dst, battery.Period{AsOf: start, Start: start, End: end})
}

func (p *thresholdPlanner) Extend(plan *battery.Plan, period battery.Period, prediction []float64, view series.View, state battery.State) error {
	if !usable(prediction) {
		return errPrediction
	}
	zone := view.Moment().Location()
	p.layOut(period, prediction, view.Moment())
	p.setLimits(state, zone)
	p.horizon.SetEnd(0, 1)
	relaxed := p.horizon.Relax()

	thresholds := value.Thresholds(prediction)
	band := p.battery.Band(state.Limits)
	position := band.Position(state.SocPercent / 100)
	// The price of a cycle widens the gap between the thresholds, half on each side.
	spread := state.Cycles.PricePerMWh / 2
	target := thresholds.Target(position, p.prices[0]+spread)
	if spread > 0 {
		target = clamp(position, target, thresholds.Target(position, p.prices[0]-spread))
	}
	wanted := (target - position) * band.Width()
	if state.Committed {
		wanted = p.battery.Change(state.CommittedW, p.horizon.Hours[0])
	}
	p.fixFirstChange(wanted, state)

	p.horizon.SetEnd(p.battery.EndLevels())
	p.horizon.Relax()
	p.horizon.SetPrices(p.prices, 0)
	if _, err := p.horizon.Minimize(p.changes); err != nil {
		return err
	}
	copy(p.wanted, p.changes)
	p.wanted[0] = wanted
	p.kept = 0
	p.finish(plan, state, zone)
	plan.Priced = true
	p.explain(plan, state.SocPercent, relaxed, "")
	first := &plan.Slots[0]
	chargeBelow, dischargeAbove := thresholds.At(position)
	first.ChargeBelow = (chargeBelow - spread) / p.unit.PerMWh
	first.DischargeAbove = (dischargeAbove + spread) / p.unit.PerMWh
	if !relaxed.Band {
		plan.Reason = thresholdReason(first.PowerW, wanted)
	}
	return nil
}

// layOut sets the edges and prices: the rest of the present slot, the rest of its hour, and then whole hours.
func (p *thresholdPlanner) layOut(period battery.Period, prediction []float64, now time.Time) {
	const hour = 3600
	hourStart := series.SlotStart(period.Start, time.Hour).Unix()
	edges := p.edges[:0]
	edges = append(edges, now.Unix(), period.Start.Add(p.schedule.Step()).Unix())
	for edge := hourStart + hour; edge <= period.End.Unix(); edge += hour {
		if edge > edges[1] {
			edges = append(edges, edge)
		}
	}
	p.setEdges(edges)
	for t := range p.prices {
		p.prices[t] = prediction[features.HourlyPricesAt+int(edges[t]-hourStart)/hour]
	}
	p.prices[0] = prediction[features.SlotPriceAt]
}

func thresholdReason(powerW, wanted float64) string {
	switch {
	case powerW < 0 && wanted <= 0:
		return "charging to stay within the band"
	case powerW < 0:
		return "charging: the price is below what stored energy is worth"
	case powerW > 0:
		return "discharging: the price is above what stored energy is worth"
	case wanted != 0:
		return "holding: a limit allows no trade at this price"
	}
	return "holding: no trade at this price gains on what stored energy is worth"
}
