package energy

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/reserve"
	"github.com/edgerule/edgerule/internal/support/buffer"
	"github.com/edgerule/edgerule/projector"
)

// largestPrediction is far above any real level or price. A larger prediction is a fault.
const largestPrediction = 1e15

var errPrediction = errors.New("the predictor gave values that are not usable numbers")

func usable(prediction []float64) bool {
	return !slices.ContainsFunc(prediction, func(value float64) bool { return !(math.Abs(value) < largestPrediction) })
}

// planner is what a battery's decoders share: the slots, their limits, and the code that turns changes of level into a plan.
type planner struct {
	battery  *battery.Battery
	schedule *battery.Schedule
	unit     battery.PriceUnit
	horizon  *battery.Horizon
	// offersReserve says that the controller needs the history from which offers are made.
	offersReserve bool

	// cell and cellEdges are the predictor's grid.
	cell      time.Duration
	cellEdges []int64

	// kept is how many of the plan's slots stay before the new ones.
	kept int
	// edges bound the new slots. Prices are for each MWh, and wanted holds the changes before the projection.
	edges                   []int64
	prices, wanted, changes []float64
}

func (p *planner) setGrid(hours, cells int) error {
	if 60*hours%cells != 0 {
		return fmt.Errorf("%d predicted values do not divide %d hours", cells, hours)
	}
	p.cell = time.Duration(60*hours/cells) * time.Minute
	p.cellEdges = make([]int64, cells+1)
	return nil
}

func (p *planner) Lookback() time.Duration {
	if p.offersReserve {
		return reserve.Lookback
	}
	return 48 * time.Hour
}

func (p *planner) Periods(dst []battery.Period, view series.View) []battery.Period {
	now := view.Moment()
	dst = append(dst, p.schedule.Period(now))
	if p.schedule.PlanAt != "" {
		next := p.schedule.Period(series.Midnight(now, 1))
		if !next.AsOf.After(now) {
			dst = append(dst, next)
		}
	}
	return dst
}

// begin sets the edges of the period's slots that the plan still needs, and returns the state at their start.
func (p *planner) begin(plan *battery.Plan, period battery.Period, prediction []float64, view series.View, state battery.State) (battery.State, error) {
	if !usable(prediction) {
		return state, errPrediction
	}
	from := view.Moment()
	for p.kept = 0; p.kept < len(plan.Slots) && plan.Slots[p.kept].Start.Before(period.Start); p.kept++ {
		from = plan.Slots[p.kept].End()
		state.SocPercent = plan.Slots[p.kept].SocPercent
		state.DischargedPercent = 0
	}
	if p.kept > 0 {
		state.Ramp = p.battery.RampFrom(plan.Slots[p.kept-1].PowerW, p.schedule.Step())
		state.Reserved = state.Reserved.Due(period.End)
		state.Cycles.PricePerMWh = state.Cycles.NextPricePerMWh
	}
	if from.Before(period.Start) {
		return state, errors.New("the plan ends before the next period starts")
	}
	p.setEdges(p.schedule.Edges(p.edges[:0], from, period.End))
	if len(prediction) > 0 {
		series.GridEdges(p.cellEdges, period.Start, 0, p.cell)
	}
	return state, nil
}

func (p *planner) setEdges(edges []int64) {
	n := len(edges) - 1
	p.edges = edges
	p.prices = buffer.Resized(p.prices, n)
	p.wanted = buffer.Resized(p.wanted, n)
	p.changes = buffer.Resized(p.changes, n)
}

// setLimits gives the horizon the slots and their limits.
func (p *planner) setLimits(state battery.State, zone *time.Location) {
	p.horizon.Reset(p.edges, state)
	p.horizon.CapDays(p.edges, zone, state.DischargedPercent/100)
}

// fixFirstChange holds the horizon's first slot to the feasible change that is nearest to wanted.
func (p *planner) fixFirstChange(wanted float64, state battery.State) {
	hours := p.horizon.Hours[0]
	duration := time.Duration(p.edges[1]-p.edges[0]) * time.Second
	change := p.battery.Change(p.battery.Clip(p.battery.PowerW(wanted, hours), duration, state), hours)
	link := &p.horizon.Links[0]
	if !state.Committed {
		// Clip lets a charge rest below the band, where a plan must bring it back.
		change = max(change, link.MinLevel-link.Retention*p.horizon.Start)
	}
	change = clamp(change, link.MinChange, link.MaxChange)
	link.MinChange = change
	link.MaxChange = change
}

// finish puts the changes in the plan, after the slots that are kept.
func (p *planner) finish(plan *battery.Plan, state battery.State, zone *time.Location) {
	plan.Slots = slices.Grow(plan.Slots[:p.kept], len(p.changes))[:p.kept+len(p.changes)]
	level := p.horizon.Start
	chargeW, dischargeW := p.battery.PowerLimits(state.Limits)
	limitsChange := state.Limits.Change()
	b := p.battery
	slots := plan.Slots[p.kept:]
	var rate powerRate
	for t, change := range p.changes {
		hours := p.horizon.Hours[t]
		if hours != rate.hours {
			rate = powerRate{hours: hours, risingW: b.PowerW(1, hours), fallingW: b.PowerW(-1, hours)}
		}
		if limitsChange {
			chargeW, dischargeW = b.PowerLimits(state.Limits.At(p.edges[t]))
		}
		if math.Abs(change) < 1e-13 {
			change = 0 // rounding must not wake the inverter
		}
		level = level*p.horizon.Links[t].Retention + change
		powerW := rate.powerW(change)
		slot := &slots[t]
		slot.Start = time.Unix(p.edges[t], 0).In(zone)
		slot.Duration = time.Duration(p.edges[t+1]-p.edges[t]) * time.Second
		slot.PowerW = clamp(powerW, 0-chargeW, dischargeW)
		slot.RawPowerW = powerW
		if p.wanted[t] != change {
			slot.RawPowerW = rate.powerW(p.wanted[t])
		}
		slot.SocPercent = clamp(100*level, 0, 100)
		slot.Price = p.prices[t] / p.unit.PerMWh
		slot.ExportPrice = 0
		slot.NetLoadW = 0
		slot.ChargeBelow = 0
		slot.DischargeAbove = 0
	}
}

// powerRate is the power for each unit by which a slot raises or lowers the level. It saves the divisions of Battery.PowerW.
type powerRate struct{ hours, risingW, fallingW float64 }

func (r powerRate) powerW(change float64) float64 {
	if change > 0 {
		return change * r.risingW
	}
	return math.Abs(change) * r.fallingW
}

// clamp is several times as fast as min and max, which must pass NaN on.
func clamp(value, low, high float64) float64 {
	if value > high {
		return high
	}
	if value > low {
		return value
	}
	return low
}

// explain sets the plan's expected gain, from its slots' prices, and its reason.
func (p *planner) explain(plan *battery.Plan, socPercent float64, relaxed projector.Relaxation, usual string) {
	idleLevel := socPercent / 100
	moves := false
	b := p.battery
	var duration time.Duration
	var gain, hours, retention, idleCost float64
	for t := range plan.Slots {
		slot := &plan.Slots[t]
		if slot.Duration != duration || retention != 1 {
			duration = slot.Duration
			hours = duration.Hours()
			retention = b.Retention(hours)
			idleLevel *= retention
			idleCost = b.HourlyCost(0, 0, idleLevel)
		}
		gain += hours * (idleCost - b.HourlyCost(slot.Price*p.unit.PerMWh, slot.PowerW, slot.SocPercent*0.01))
		moves = moves || slot.PowerW != 0
	}
	left := plan.Slots[len(plan.Slots)-1].SocPercent/100 - idleLevel
	plan.ExpectedGain = gain + b.EndValue(left)
	if p.kept > 0 {
		return // the plan keeps the reason of its first period
	}
	switch {
	case relaxationReason(relaxed) != "":
		plan.Reason = relaxationReason(relaxed)
	case !moves:
		plan.Reason = "holding: no move within the limits gains more than its losses and wear"
	case plan.Priced && plan.ExpectedGain < 0 && math.Abs(left) > 1e-9:
		plan.Reason = "paying to reach the charge that the horizon must end with"
	default:
		plan.Reason = usual
	}
}

// relaxationReason says which limit a plan could not keep, or is empty.
func relaxationReason(relaxed projector.Relaxation) string {
	switch {
	case relaxed.Band:
		return "the charge is outside its band: returning as fast as the power limits allow"
	case relaxed.End:
		return "the end target is out of reach: ending as near to it as the limits allow"
	}
	return ""
}

func (p *planner) Follow(plan *battery.Plan, wanted []battery.Slot, view series.View, state battery.State) error {
	now := view.Moment()
	wanted = slices.DeleteFunc(slices.Clone(wanted), func(slot battery.Slot) bool {
		return slot.End().Unix() <= now.Unix() || slot.Start.Sub(now) >= (battery.MaxHorizonHours-1)*time.Hour
	})
	if len(wanted) == 0 {
		return errors.New("the last plan is over")
	}
	// An outlook has slots of an hour, and a command lasts for one step.
	stepEnd := series.SlotStart(now, p.schedule.Step()).Add(p.schedule.Step())
	if wanted[0].End().After(stepEnd) {
		wanted = slices.Insert(wanted, 0, wanted[0])
		wanted[0].Duration = stepEnd.Sub(wanted[0].Start)
	}
	edges := p.edges[:0]
	edges = append(edges, now.Unix())
	for _, slot := range wanted {
		edges = append(edges, slot.End().Unix())
	}
	p.setEdges(edges)
	p.setLimits(state, now.Location())
	plan.Reset()
	for t, slot := range wanted {
		p.wanted[t] = p.battery.Change(slot.PowerW, p.horizon.Hours[t])
		p.prices[t] = slot.Price * p.unit.PerMWh
		plan.Priced = plan.Priced || slot.Price != 0
	}
	relaxed := p.horizon.Relax()
	if err := p.horizon.Project(p.changes, p.wanted); err != nil {
		return err
	}
	p.kept = 0
	p.finish(plan, state, now.Location())
	p.explain(plan, state.SocPercent, relaxed, "the last plan, projected from the measured charge")
	return nil
}

func (p *planner) Clip(powerW float64, duration time.Duration, state battery.State) float64 {
	return p.battery.Clip(powerW, duration, state)
}

func (p *planner) SocAfter(socPercent, powerW float64, duration time.Duration) float64 {
	return p.battery.SocAfter(socPercent, powerW, duration)
}
