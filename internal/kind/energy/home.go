package energy

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/home"
	"github.com/edgerule/edgerule/internal/rule/recipe"
	"github.com/edgerule/edgerule/projector"
)

const (
	// Searches for the peak to hold, and for the use of a cycle cap, run on about so many slots.
	coarseSlots     = 48
	peakSearchSteps = 9
	// homeBranches bounds the time that negative prices take. The plan reports any gap that is left.
	homeBranches = 4
)

// homePlanner is the decoder of a battery behind a meter. The prediction is each
// cell's net load and its spread, and the plan has the lowest expected bill.
type homePlanner struct {
	*planner
	site *home.Site
	// ahead is the slots being planned, and coarse a copy with fewer slots, for searches.
	ahead, coarse *home.SiteHorizon
	value         home.ValueFunction
	jointPlanner
	scratch battery.Plan
}

func newHomePlanner(base *planner, site *home.Site) *homePlanner {
	p := &homePlanner{planner: base, site: site, ahead: site.NewSiteHorizon(), coarse: site.NewSiteHorizon()}
	p.horizon = p.ahead.Horizon
	p.horizon.MaxBranches = homeBranches
	p.coarse.Horizon.MaxBranches = 1
	p.solver.SkipSearch = true
	return p
}

func (p *homePlanner) Lookback() time.Duration { return 4 * 24 * time.Hour }

func (p *homePlanner) Periods(dst []battery.Period, view series.View) []battery.Period {
	start := series.SlotStart(view.Moment(), p.cell)
	end := series.WallClock(start, 0, series.SinceMidnight(start)+time.Duration(p.schedule.HorizonHours)*time.Hour)
	return append(dst, battery.Period{AsOf: view.Moment(), Start: start, End: end})
}

// expect sets the slots ahead, with their prices and net loads.
func (p *homePlanner) expect(plan *battery.Plan, period battery.Period, predicted []float64, view series.View, state battery.State) error {
	if _, err := p.begin(plan, period, predicted, view, state); err != nil {
		return err
	}
	p.ahead.SetEdges(p.edges)
	var unpriced string
	plan.Lacks, unpriced = p.ahead.ExpectPrices(plan.Lacks, view)
	if unpriced != "" {
		return &recipe.MissingError{Series: []string{unpriced}}
	}
	p.expectLoad(predicted, state)
	return nil
}

func (p *homePlanner) Extend(plan *battery.Plan, period battery.Period, predicted []float64, view series.View, state battery.State) error {
	if err := p.expect(plan, period, predicted, view, state); err != nil {
		return err
	}
	ahead := p.ahead
	now := view.Moment()
	capW, err := p.holdPeak(now, state)
	if err != nil {
		return err
	}
	optimum, relaxed, err := p.solve(state, now.Location())
	if err != nil {
		return err
	}
	copy(p.wanted, p.changes)
	copy(p.prices, ahead.Imports)
	p.finish(plan, state, now.Location())
	plan.Priced = true
	plan.Gap = optimum.Cost - optimum.Bound
	plan.ImportCapW = min(capW, ahead.ImportLimitW, math.MaxFloat64)
	p.appraise(plan, state, relaxed)
	return nil
}

// solve writes the cheapest changes. It rations the daily cycle caps if a plan without them would pass one.
func (p *homePlanner) solve(state battery.State, zone *time.Location) (projector.Optimum, projector.Relaxation, error) {
	p.ahead.SetLimits(state, zone)
	days := p.horizon.Budgets
	p.horizon.Budgets = days[:0]
	p.value.Rationed = false
	free, relaxed, err := p.minimize(state)
	if err != nil || !home.ExceedsBudget(p.changes, days) {
		return free, relaxed, err
	}
	p.ahead.SetLimits(state, zone)
	p.coarse.Coarsen(p.ahead, coarseSlots)
	if err := p.ahead.Ration(p.coarse, p.changes, p.wanted, state, zone); err != nil {
		return free, relaxed, err
	}
	p.value.Rationed = true
	rationed, relaxed, err := p.minimize(state)
	rationed.Bound = min(rationed.Bound, free.Bound)
	return rationed, relaxed, err
}

// minimize decides the first slot by dynamic programming, and then plans the later ones from there.
func (p *homePlanner) minimize(state battery.State) (projector.Optimum, projector.Relaxation, error) {
	relaxed := p.horizon.Relax()
	p.ahead.SetCosts(p.ahead.EndValue(), true)
	if err := p.value.Decide(p.ahead, state.Limits); err != nil {
		return projector.Optimum{}, relaxed, err
	}
	optimum, err := p.horizon.Minimize(p.changes)
	return optimum, relaxed, err
}

// expectLoad gives each slot its cell's prediction. The first has no spread, since the inverter sees its load.
func (p *homePlanner) expectLoad(predicted []float64, state battery.State) {
	ahead := p.ahead
	cell := 0
	for t := range ahead.NetW {
		for cell+2 < len(p.cellEdges) && p.cellEdges[cell+1] <= p.edges[t] {
			cell++
		}
		ahead.NetW[t] = predicted[2*cell]
		ahead.SpreadW[t] = max(0, predicted[2*cell+1])
	}
	ahead.SpreadW[0] = 0
	if state.Beside != nil {
		floats.Add(ahead.NetW, state.Beside.AddedW)
		copy(ahead.ThroughW, state.Beside.ThroughW)
		copy(ahead.CurtailableW, state.Beside.CurtailableW)
	}
	ahead.ThroughW[0] = state.ThroughW
	if state.NetLoadKnown {
		ahead.NetW[0] = state.NetLoadW
	}
}

// holdPeak sets the import above which a slot pays for a new peak, and returns the first slot's.
func (p *homePlanner) holdPeak(now time.Time, state battery.State) (float64, error) {
	ahead := p.ahead
	if p.site.PeakPerW() == 0 {
		return math.Inf(1), nil
	}
	_, end := p.site.BillingPeriod(now)
	p.coarse.Coarsen(ahead, coarseSlots)
	capW, err := p.coarse.BestCap(p.changes[:len(p.coarse.NetW)], state, now.Location(), state.PeakW, p.peakShare(now), peakSearchSteps)
	ahead.SetCap(capW)
	next, _ := slices.BinarySearch(p.edges, end.Unix())
	if next < len(ahead.CapW) {
		// The next period starts without a peak, so the battery must not put off charging until then.
		usualW := max(0, slices.Max(p.coarse.NetW[1:]))
		for t := next; t < len(ahead.CapW); t++ {
			ahead.CapW[t] = min(capW, usualW)
		}
	}
	return capW, err
}

// peakShare scales the peak charge by the horizon's length over the time left in the billing
// period, since a higher peak also serves the days after the horizon.
func (p *homePlanner) peakShare(now time.Time) float64 {
	_, end := p.site.BillingPeriod(now)
	return min(1, float64(p.schedule.HorizonHours)/end.Sub(now).Hours())
}

// appraise completes the slots, and sets the plan's gain over an idle battery and its reason.
func (p *homePlanner) appraise(plan *battery.Plan, state battery.State, relaxed projector.Relaxation) {
	ahead := p.ahead
	idleLevel := state.SocPercent / 100
	peakW := state.PeakW
	idlePeakW := state.PeakW
	for t := range plan.Slots {
		slot := &plan.Slots[t]
		hours := p.horizon.Hours[t]
		slot.NetLoadW = ahead.NetW[t]
		slot.ExportPrice = ahead.Exports[t] / p.unit.PerMWh
		gridW := slot.NetLoadW - slot.PowerW
		idleLevel *= p.horizon.Links[t].Retention
		idleCost := ahead.Bill(slot.NetLoadW, ahead.Imports[t], ahead.Exports[t], hours) + p.battery.Cost(0, 0, idleLevel, hours)
		cost := ahead.Bill(gridW, ahead.Imports[t], ahead.Exports[t], hours) + p.battery.Cost(0, p.changes[t], slot.SocPercent/100, hours)
		plan.ExpectedGain += idleCost - cost
		peakW = max(peakW, gridW)
		idlePeakW = max(idlePeakW, slot.NetLoadW)
	}
	left := plan.Slots[len(plan.Slots)-1].SocPercent/100 - idleLevel
	plan.ExpectedGain += p.site.PeakPerW()*(idlePeakW-peakW) + p.battery.EndValue(left) + ahead.EndValue()*left
	plan.Reason = cmp.Or(relaxationReason(relaxed), p.purpose(plan))
}

// purpose says what the first slot is for.
func (p *homePlanner) purpose(plan *battery.Plan) string {
	rounding := 1e-6 * p.site.RatingW()
	powerW := plan.Slots[0].PowerW
	gridW := plan.Slots[0].NetLoadW - plan.Slots[0].PowerW
	switch {
	case p.battery.Absent:
		return "the site has no battery"
	case gridW > p.ahead.ImportLimitW+rounding || gridW+p.ahead.CurtailableW[0] < -p.ahead.ExportLimitW-rounding:
		return "the grid's limit is out of the battery's reach: coming as near to it as the battery's own limits allow"
	case powerW == 0:
		return "holding: no move within the limits gains more now than later, after losses and wear"
	case powerW > 0 && gridW > rounding && gridW >= plan.ImportCapW-rounding:
		return "discharging to hold the import down"
	case powerW > 0 && gridW < -rounding && plan.Slots[0].ExportPrice <= 0:
		return "exporting now to make room, since energy will cost less later"
	case powerW > 0 && gridW < -rounding:
		return "exporting while the price is high"
	case powerW > 0:
		return "covering the load"
	case gridW > rounding:
		return "charging from the grid for later hours"
	}
	return "storing the solar surplus"
}

func (p *homePlanner) Follow(*battery.Plan, []battery.Slot, series.View, battery.State) error {
	return errors.New("behind a meter an old plan is no better than self-consumption")
}

func (p *homePlanner) Clip(powerW float64, duration time.Duration, state battery.State) float64 {
	return p.site.Clip(powerW, duration, state)
}
