package energy

import (
	"math"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/asset"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/home"
	"github.com/edgerule/edgerule/internal/kind/energy/joint"
	"github.com/edgerule/edgerule/internal/rule/recipe"
	"github.com/edgerule/edgerule/internal/support/buffer"
	"github.com/edgerule/edgerule/runtime/message"
)

// SitePlan is the plan of a site's assets other than its first battery.
type SitePlan struct {
	// Edges bound the slots, in Unix seconds. There are none without a plan.
	Edges  []int64
	Assets []asset.Plan
	// SolarW is the solar power that is expected before CurtailedW is given up.
	SolarW, CurtailedW []float64
	// ImportPrice, ExportPrice and NetLoadW are the first slot's. The net load leaves out the assets.
	ImportPrice, ExportPrice, NetLoadW float64
	// CapW is the import above which a slot pays for a new peak.
	CapW float64
	// Beside is what Rule.Plan needs to plan the first battery beside them.
	Beside battery.Beside
}

// SiteState is what is measured at a whole site. The battery's net load leaves out the assets.
type SiteState struct {
	Battery battery.State
	Assets  []asset.State
	// SolarW is the solar power before curtailment, or NaN.
	SolarW float64
}

// jointPlanner is the part of a homePlanner that plans all stores together.
type jointPlanner struct {
	program joint.Program
	solver  joint.Solver
	slots   asset.Horizon
	// stores holds each asset's, and then the first battery's.
	stores []joint.Store
	// fixedKW is the power of the stores that are left out of the program, since no plan can move them.
	fixedKW []float64
}

// PlanSite overwrites plan with the joint plan of a whole site. That plan holds the first battery too, but only so
// that the others count on it. Its own comes from Plan, which knows more of its limits and of the load's spread.
func (r *Rule) PlanSite(plan *SitePlan, view series.View, state SiteState) error {
	plan.Edges = plan.Edges[:0]
	p := r.Planner.(*homePlanner)
	r.periods = p.Periods(r.periods[:0], view)
	period := r.periods[0]
	prediction, _, err := r.predictor.Predict(recipe.Input{History: view, Start: period.Start})
	if err != nil {
		return err
	}
	if err := p.expect(&p.scratch, period, prediction, view, state.Battery); err != nil {
		return err
	}
	p.slots.Reset(view, p.edges, p.cell)
	p.ahead.Connection = p.site.Within(state.Battery.Limits.Grid)
	p.expectSolar(state)
	p.constrain(state)
	if err := p.solveJointly(view.Moment(), state.Battery); err != nil {
		return err
	}
	p.readPlan(plan, state)
	return nil
}

// appendTrialStates gives every asset something to plan, for dry runs.
func (p *Problem) appendTrialStates(states []asset.State, view series.View) []asset.State {
	const stay, chargingHours = 12 * time.Hour, 3
	for _, a := range p.site.Assets {
		info := a.Info()
		start := asset.State{LevelKWh: info.StartKWh}
		if info.Sort == message.CarAsset {
			start = asset.State{LevelKWh: -chargingHours * info.MaxW / 1000, Leave: view.Moment().Add(stay).Unix()}
		}
		states = append(states, start)
	}
	return states
}

// expectSolar splits the solar power from the forecast net load, by the load's usual level.
func (p *homePlanner) expectSolar(state SiteState) {
	ahead := p.ahead
	if p.site.Watts[home.SolarSeries] == 0 {
		return
	}
	// The record for a time of day grows in spring, and after cloudy weeks.
	const aboveRecord = 1.2
	load := p.slots.Profile(home.LoadSeries, p.site.Watts[home.LoadSeries], 0)
	for t, cell := range p.slots.Cells {
		ahead.ThroughW[t] = max(0, load[cell].Mean-ahead.NetW[t])
	}
	solar := p.slots.Profile(home.SolarSeries, p.site.Watts[home.SolarSeries], 0)
	for t, cell := range p.slots.Cells {
		ahead.ThroughW[t] = min(ahead.ThroughW[t], max(aboveRecord*solar[cell].Highest, -ahead.NetW[t]))
	}
	if !math.IsNaN(state.SolarW) {
		ahead.ThroughW[0] = max(0, state.SolarW)
	}
	share := p.site.CurtailableShare()
	for t, solarW := range ahead.ThroughW {
		ahead.CurtailableW[t] = share * solarW
	}
}

// constrain fills in the stores.
func (p *homePlanner) constrain(state SiteState) {
	ahead := p.ahead
	slots := &p.slots
	assets := p.site.Assets
	flexibleW := 0.0
	for i, a := range assets {
		if !state.Assets[i].Away {
			flexibleW += a.Info().FallbackW
		}
	}
	for t := range ahead.NetW {
		slots.ChargeW[t], slots.DischargeW[t] = ahead.JointHeadroom(t, flexibleW)
	}
	slots.ShortPrice = ahead.ShortPrice()
	slots.EndPrice = ahead.EndPrice() / 1000
	if p.stores == nil {
		p.stores = make([]joint.Store, len(assets)+1)
	}
	for i := range p.stores {
		store := &p.stores[i]
		store.Steps = slices.Grow(store.Steps[:0], len(ahead.NetW))[:len(ahead.NetW)]
	}
	for i, a := range assets {
		p.stores[i].BehindInverter = a.Info().BehindInverter
		a.Constrain(&p.stores[i], slots, state.Assets[i])
		override := state.Assets[i].OverrideW
		if override != nil {
			first := &p.stores[i].Steps[0]
			first.MinKW = clamp(*override/1000, first.MinKW, first.MaxKW)
			first.MaxKW = first.MinKW
		}
	}
	ahead.SetBatteryStore(&p.stores[len(assets)], state.Battery, flexibleW, slots.EndPrice)

	p.program.Stores = p.program.Stores[:0]
	p.fixedKW = buffer.Resized(p.fixedKW, len(ahead.NetW))
	clear(p.fixedKW)
	for i := range p.stores {
		store := &p.stores[i]
		if !asset.Fixed(store) {
			p.program.Stores = append(p.program.Stores, *store)
			continue
		}
		for t := range store.Steps {
			store.Steps[t].PowerKW = store.Steps[t].MinKW
			p.fixedKW[t] += store.Steps[t].MinKW
		}
	}
}

// solveJointly solves the program. Under a peak price it searches for the peak to hold, as holdPeak does.
func (p *homePlanner) solveJointly(now time.Time, state battery.State) error {
	if p.site.PeakPerW() == 0 {
		_, err := p.solveUnder(math.Inf(1))
		return err
	}
	var failure error
	share := p.peakShare(now)
	lastW := math.NaN()
	cost := func(capW float64) float64 {
		total, err := p.solveUnder(capW)
		if err != nil {
			failure = err
		}
		lastW = capW
		return total + p.site.PeakPerW()*share*capW
	}
	highW := slices.Max(p.ahead.NetW) + 1000*p.battery.ChargeKW
	for _, a := range p.site.Assets {
		highW += a.Info().FallbackW
	}
	capW := home.LowestCost(cost, state.PeakW, min(highW, p.ahead.ImportLimitW), peakSearchSteps)
	if capW != lastW {
		cost(capW)
	}
	return failure
}

func (p *homePlanner) solveUnder(capW float64) (cost float64, err error) {
	p.ahead.SetCap(capW)
	p.ahead.SetProgram(&p.program, true)
	for t, kW := range p.fixedKW {
		p.program.Slots[t].LoadKW += kW
	}
	return p.solver.Solve(&p.program)
}

func (p *homePlanner) readPlan(plan *SitePlan, state SiteState) {
	ahead := p.ahead
	assets := p.site.Assets
	beside := &plan.Beside
	plan.Edges = append(plan.Edges, p.edges...)
	plan.SolarW = append(plan.SolarW[:0], ahead.ThroughW...)
	plan.CurtailedW = buffer.Resized(plan.CurtailedW, len(ahead.NetW))
	plan.ImportPrice = ahead.Imports[0]
	plan.ExportPrice = ahead.Exports[0]
	plan.CapW = ahead.CapW[0]
	plan.NetLoadW = ahead.NetW[0]
	plan.Assets = slices.Grow(plan.Assets[:0], len(assets))[:len(assets)]
	beside.AddedW = buffer.Resized(beside.AddedW, len(ahead.NetW))
	beside.ThroughW = append(beside.ThroughW[:0], ahead.ThroughW...)
	beside.CurtailableW = append(beside.CurtailableW[:0], ahead.CurtailableW...)
	for t := range plan.CurtailedW {
		plan.CurtailedW[t] = 1000 * p.program.Slots[t].CurtailedKW
		beside.AddedW[t] = 0
		if ahead.Imports[t] < 0 {
			// Where an import is paid for, solar power is given up whatever the battery does.
			givenUpW := min(plan.CurtailedW[t], ahead.CurtailableW[t])
			beside.AddedW[t] = givenUpW
			beside.ThroughW[t] -= givenUpW
			beside.CurtailableW[t] -= givenUpW
		}
	}
	for i, a := range assets {
		plan.Assets[i].Read(&p.stores[i], &p.slots, a.Info(), state.Assets[i])
		plan.Assets[i].LeastW = p.leastUnderLimit(i, state.Assets[i])
		for t := 1; t < len(ahead.NetW); t++ { // the first slot's powers are still to be rounded
			beside.AddedW[t] += plan.Assets[i].PowerW[t]
			if a.Info().BehindInverter {
				beside.ThroughW[t] -= plan.Assets[i].PowerW[t]
			}
		}
	}
}

// leastUnderLimit returns the mean power that a car needs in the first slot to keep its spare time under the import
// limit. The plan fills the later slots to that limit, so what is rounded away or held back now could not be made up.
func (p *homePlanner) leastUnderLimit(car int, state asset.State) float64 {
	slots := &p.slots
	if state.Leave <= slots.Edges[1] || state.Leave > slots.Edges[len(slots.Edges)-1] {
		return 0
	}
	inW, _ := p.site.Assets[car].Info().Limits(state)
	lacksWh := -1000 * state.LevelKWh
	limited := false
	for t := 1; slots.Edges[t] < state.Leave; t++ {
		roomW := p.ahead.ImportLimitW - p.ahead.NetW[t]
		for i := range p.stores {
			powerW := 1000 * p.stores[i].Steps[t].PowerKW
			isBattery := i == len(p.site.Assets) || p.site.Assets[i].Info().OutW > 0
			if i != car && (!isBattery || powerW < 0) { // a battery's charge can give way
				roomW -= powerW
			}
		}
		limited = limited || roomW < inW
		lacksWh -= clamp(roomW, 0, inW) * slots.Hours(t) * slots.ShareBefore(t, state.Leave-int64(asset.SpareTime.Seconds()))
	}
	const roundingWh = 1
	if !limited || lacksWh < roundingWh {
		return 0
	}
	return lacksWh / slots.Hours(0)
}
