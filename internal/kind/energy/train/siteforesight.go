package train

import (
	"math"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/asset"
	"github.com/edgerule/edgerule/internal/kind/energy/backtest"
	"github.com/edgerule/edgerule/internal/kind/energy/home"
	"github.com/edgerule/edgerule/internal/kind/energy/joint"
	"github.com/edgerule/edgerule/runtime/message"
)

// Foresight keeps keptDays of a plan that sees aheadDays further. No store holds energy for longer than that.
const keptDays, aheadDays = 6, 4

// siteForesight plans a whole site on what really happened.
type siteForesight struct {
	*homeEvaluation
	history *series.History
	ahead   *home.SiteHorizon
	slots   asset.Horizon
	solver  joint.Solver
	// levels holds each store's at the start of the next plan.
	levels []float64
	// capsW is the rule's peak in each slot's billing period, which foresight may use for free.
	capsW []float64
}

// foreseeSite sets the foresight of a whole site.
func (h *homeEvaluation) foreseeSite(history *series.History) error {
	f := &siteForesight{homeEvaluation: h, history: history, ahead: h.site.NewSiteHorizon(), capsW: h.rulePeaksW()}
	for _, a := range h.site.Assets {
		f.levels = append(f.levels, a.Info().StartKWh)
	}
	for day := 0; day < len(h.days); day += keptDays {
		kept := h.days[min(day+keptDays, len(h.days))-1].past
		past := h.days[min(day+keptDays+aheadDays, len(h.days))-1].past
		if err := f.plan(h.days[day].first, kept, past); err != nil {
			return err
		}
	}
	return nil
}

func (h *homeEvaluation) rulePeaksW() []float64 {
	capsW := slices.Repeat([]float64{math.Inf(1)}, len(h.prices))
	for first, past := 0, 0; first < len(capsW) && h.site.PeakPerW() > 0; first = past {
		_, end := h.site.BillingPeriod(time.Unix(h.edges[first], 0))
		past, _ = slices.BinarySearch(h.edges[:len(capsW)], end.Unix())
		peakW := 0.0
		for t := first; t < past; t++ {
			gridW, _ := h.gridW(&h.rule, t)
			peakW = max(peakW, gridW)
		}
		copy(capsW[first:past], slices.Repeat([]float64{peakW}, past-first))
	}
	return capsW
}

// plan solves the slots from first up to past, and carries out those up to kept.
func (f *siteForesight) plan(first, kept, past int) error {
	program := f.pose(first, past)
	if _, err := f.solver.Solve(program); err != nil {
		return err
	}
	assets := f.site.Assets
	share := f.site.CurtailableShare()
	for t := range kept - first {
		steps := make([]backtest.AssetStep, len(assets))
		for i, a := range assets {
			step := program.Stores[i].Steps[t]
			steps[i] = backtest.AssetStep{PowerW: 1000 * step.PowerKW, LevelKWh: step.LevelKWh, ShortKWh: step.ShortKWh}
			f.levels[i] = step.LevelKWh
			if a.Info().Curtails && a.Info().Controlled {
				steps[i].PowerW = 1000 * program.Slots[t].CurtailedKW * f.site.SolarShare(a.Info()) / share
			}
		}
		f.foresight.assets = append(f.foresight.assets, steps)
		batteryW := -1000 * program.Stores[len(assets)].Steps[t].PowerKW
		f.foresight.slots = f.carryOut(f.foresight.slots, []float64{f.Battery.Change(batteryW, program.Slots[t].Hours)})
	}
	return nil
}

func (f *siteForesight) pose(first, past int) *joint.Program {
	ahead := f.ahead
	f.setActuals(ahead, first, past)
	copy(ahead.CapW, f.capsW[first:])
	copy(ahead.ThroughW, f.solarW[first:])
	for t, solarW := range ahead.ThroughW {
		ahead.CurtailableW[t] = f.site.CurtailableShare() * solarW
	}
	program := &joint.Program{}
	ahead.SetProgram(program, false)

	flexibleW := 0.0
	for _, a := range f.site.Assets {
		flexibleW += a.Info().FallbackW
	}
	f.slots.Reset(f.history.AsOf(time.Unix(ahead.Edges[0], 0)), ahead.Edges, f.Step())
	f.slots.ShortPrice = ahead.ShortPrice()
	for t := range ahead.NetW {
		f.slots.ChargeW[t], f.slots.DischargeW[t] = ahead.JointHeadroom(t, flexibleW)
	}
	for i := range f.site.Assets {
		program.Stores = append(program.Stores, f.store(i, first, past))
	}
	state := f.startState()
	state.SocPercent = 100 * f.levelBefore(f.foresight.slots, first)
	store := joint.Store{Steps: make([]joint.Step, past-first)}
	ahead.SetBatteryStore(&store, state, flexibleW, 0)
	program.Stores = append(program.Stores, store)
	return program
}

// store returns an asset's store, with the real draws or sessions in place of the expected ones.
func (f *siteForesight) store(i, first, past int) joint.Store {
	a := f.site.Assets[i]
	info := a.Info()
	store := joint.Store{Steps: make([]joint.Step, past-first), BehindInverter: info.BehindInverter}
	a.Constrain(&store, &f.slots, asset.State{LevelKWh: f.levels[i]})
	store.StartKWh = f.levels[i]
	for t := range store.Steps {
		step := &store.Steps[t]
		switch {
		case info.Curtails || !info.Controlled:
			kW := f.reference.assets[first+t][i].PowerW / 1000
			*step = joint.Step{MinKW: kW, MaxKW: kW, InGain: 1, Retention: 1, MaxKWh: math.MaxFloat32}
		case info.DrawSeries != "":
			drawn := asset.State{DrawW: backtest.DrawW(info, f.history, f.edges[first+t], f.edges[first+t+1])}
			step.DrawKWh = -a.Advance(drawn, 0, f.reference.slots[first+t].Duration)
			step.MinKWh = 0
		}
	}
	if info.Sort == message.CarAsset && info.Controlled {
		f.addSessions(&store, info)
	}
	return store
}

// addSessions makes a car's level the energy taken in the present session, which its departure draws.
func (f *siteForesight) addSessions(store *joint.Store, info *asset.Info) {
	edges := f.slots.Edges
	for t := range store.Steps {
		store.Steps[t] = joint.Step{InGain: 1, Retention: 1}
	}
	for _, session := range backtest.SessionsFrom(f.sessions[info.Name], f.edges[0]) {
		plugIn, leave := session.PlugIn.Unix(), session.Leave.Unix()
		for t := 0; t < len(store.Steps) && edges[t] < leave; t++ {
			if edges[t+1] <= plugIn {
				continue
			}
			step := &store.Steps[t]
			step.MaxKW += info.MaxW / 1000 * (f.slots.ShareBefore(t, leave) - f.slots.ShareBefore(t, plugIn))
			if leave <= edges[t+1] {
				step.DrawKWh += session.EnergyKWh
				step.ShortPrice = f.slots.ShortPrice
			} else {
				step.MaxKWh = session.EnergyKWh
			}
		}
	}
}
