package train

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/earnings"
	"github.com/edgerule/edgerule/internal/kind/energy/features"
	"github.com/edgerule/edgerule/internal/kind/energy/home"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/network"
	"github.com/edgerule/edgerule/internal/train"
)

// homeEvaluation compares a rule behind a meter with no battery, self-consumption, the 14-day mean and foresight.
type homeEvaluation struct {
	*evaluation
	site                         *home.Site
	exportPrices, netW           []float64
	selfConsumption, runningMean policy
	meters                       map[string]*meterSummary
	// On a whole site, solarW is each slot's solar power before curtailment, and assets what each asset did.
	solarW []float64
	assets []assetSummary
}

// meterSummary is what the meter and the bill show for a policy.
type meterSummary struct {
	// Bill is the cost without wear, fees and penalties. PeakCharges is part of it.
	Bill        float64 `json:"bill"`
	PeakCharges float64 `json:"peak_charges"`
	PeakKW      float64 `json:"peak_kw"`
	ImportKWh   float64 `json:"import_kwh"`
	ExportKWh   float64 `json:"export_kwh"`
	// OverImportLimitKWh is what the battery could not keep within the limit, and CurtailedKWh the same for exports.
	OverImportLimitKWh float64 `json:"over_import_limit_kwh"`
	CurtailedKWh       float64 `json:"curtailed_kwh"`
}

func newHomeEvaluation(e *evaluation) *homeEvaluation {
	return &homeEvaluation{evaluation: e, site: e.Site(), meters: map[string]*meterSummary{}}
}

func (e *evaluation) atHome(history *series.History, span train.Span, warn warner) (*train.Result, error) {
	if err := e.checkPowers(history); err != nil {
		return nil, err
	}
	h := newHomeEvaluation(e)
	if err := h.layOutHome(history, span); err != nil {
		return nil, err
	}
	if err := e.runModels(history, span); err != nil {
		return nil, err
	}
	e.warn(warn)
	h.warnOfSessions(warn)
	h.setReference(history)
	if e.skipBaselines {
		return h.costsOnlyAtHome(history, span)
	}
	if err := h.runBaselines(history); err != nil {
		return nil, err
	}
	e.policies = []*policy{&e.rule, &e.reference, &h.selfConsumption, &h.runningMean, &e.foresight}
	for _, p := range e.policies {
		h.bill(p)
	}
	if h.Battery.Absent {
		e.policies = slices.DeleteFunc(e.policies, func(p *policy) bool { return p == &h.selfConsumption })
	}
	h.assets = h.assetSummaries()
	return h.homeResult(), nil
}

// layOutHome finds the slots and days of a span that can be scored.
func (h *homeEvaluation) layOutHome(history *series.History, span train.Span) error {
	return h.layOut(h.measured(history), span, func() []float64 { return h.readSlots(history) })
}

// readSlots reads what happened in each slot, and returns the import prices.
func (h *homeEvaluation) readSlots(history *series.History) []float64 {
	slots := len(h.edges) - 1
	afterwards := history.AsOf(time.Unix(h.edges[len(h.edges)-1], 0))
	imports := make([]float64, slots)
	h.exportPrices = make([]float64, slots)
	h.netW = make([]float64, slots)
	h.site.Prices(imports, h.exportPrices, afterwards, h.edges)
	h.site.NetLoad(h.netW, afterwards, h.edges)
	h.readSolar(afterwards)
	for t := range imports {
		if math.IsNaN(imports[t] + h.exportPrices[t] + h.netW[t]) {
			imports[t] = math.NaN()
			h.exportPrices[t] = 0
			h.netW[t] = 0
		}
	}
	return imports
}

func (h *homeEvaluation) runBaselines(history *series.History) error {
	h.selfConsumption = policy{key: "self_consumption", name: "self-consumption", assets: h.reference.assets}
	for _, d := range h.days {
		state := h.startState()
		for t := d.first; t < d.past; t++ {
			state.SocPercent = 100 * h.levelBefore(h.selfConsumption.slots, t)
			duration := h.reference.slots[t].Duration
			netW, _ := h.gridW(&h.reference, t)
			powerW := h.site.WithinInverter(h.Battery.Clip(netW, duration, state), h.solarW[t])
			change := h.Battery.Change(powerW, duration.Hours())
			state.DischargedPercent -= 100 * min(change, 0)
			h.selfConsumption.slots = h.carryOut(h.selfConsumption.slots, []float64{change})
		}
	}
	mean, err := model.New(h.homeParts(network.New(features.NetLoadInputs, 0, 2, network.ReLU, true)))
	if err != nil {
		return err
	}
	steps, err := h.newPlant().Run(mean, history, h.edges)
	if err != nil {
		return err
	}
	h.runningMean = policyOf("running_mean", "the 14-day mean", steps)
	h.foresight = policy{key: "foresight", name: "foresight"}
	if h.site.IsWhole() {
		return h.foreseeSite(history)
	}
	h.foresight.slots, err = h.foresee()
	return err
}

// foresee finds each billing period's best peak, and then the cheapest plan under those.
func (h *homeEvaluation) foresee() ([]battery.Slot, error) {
	const capSteps = 30
	ahead := h.site.NewSiteHorizon()
	capsW := slices.Repeat([]float64{math.Inf(1)}, len(h.prices))
	for first, past := 0, 0; first < len(capsW) && h.site.PeakPerW() > 0; first = past {
		_, end := h.site.BillingPeriod(time.Unix(h.edges[first], 0))
		past, _ = slices.BinarySearch(h.edges[:len(capsW)], end.Unix())
		h.setActuals(ahead, first, past)
		state := h.startState()
		state.SocPercent = 100 * h.levelBefore(h.rule.slots, first)
		capW, err := ahead.BestCap(make([]float64, past-first), state, h.Zone(), 0, 1, capSteps)
		if err != nil {
			return nil, err
		}
		copy(capsW[first:past], slices.Repeat([]float64{capW}, past-first))
	}
	window, low, high := h.foresightReach()
	return h.solveDays(window, func(first, past int, state battery.State) *battery.Horizon {
		h.setActuals(ahead, first, past)
		copy(ahead.CapW, capsW[first:])
		ahead.SetLimits(state, h.Zone())
		if h.Battery.HasEndRule() {
			ahead.Horizon.SetEnd(low, high)
		}
		ahead.Horizon.HoldWithoutPrices(slices.Clone(h.prices[first:past]))
		ahead.SetCosts(0, false)
		return ahead.Horizon
	})
}

// setActuals gives a horizon the real prices and net loads of the slots from first up to past.
func (h *homeEvaluation) setActuals(ahead *home.SiteHorizon, first, past int) {
	ahead.SetEdges(h.edges[first : past+1])
	copy(ahead.NetW, h.netW[first:])
	copy(ahead.Exports, h.exportPrices[first:])
	for t, price := range h.prices[first:past] {
		ahead.Imports[t] = price
		if math.IsNaN(price) {
			ahead.Imports[t] = 0
		}
	}
}

// bill sets a policy's daily costs and its meter's totals. A day pays for what it adds to its billing period's peak.
func (h *homeEvaluation) bill(p *policy) {
	meter := &meterSummary{}
	peakW := 0.0
	periodEnd := time.Time{}
	h.meters[p.key] = meter
	h.settle(p, func(t int, change float64) float64 {
		slot := p.slots[t]
		if !slot.Start.Before(periodEnd) {
			_, periodEnd = h.site.BillingPeriod(slot.Start)
			peakW = 0
		}
		hours := slot.Duration.Hours()
		gridW, lostW := h.gridW(p, t)
		peakCharge := h.site.PeakPerW() * max(0, gridW-peakW)
		bill := h.site.Bill(gridW, h.prices[t], h.exportPrices[t], hours) + peakCharge
		peakW = max(peakW, gridW)
		meter.PeakKW = max(meter.PeakKW, gridW/1000)
		meter.Bill += bill
		meter.PeakCharges += peakCharge
		kWh := func(watts float64) float64 { return math.Round(max(0, watts)*1e6) * hours / 1e9 }
		meter.ImportKWh += kWh(gridW)
		meter.ExportKWh += kWh(min(-gridW, h.site.ExportLimitW))
		meter.OverImportLimitKWh += kWh(gridW - h.site.ImportLimitW)
		meter.CurtailedKWh += kWh(-gridW-h.site.ExportLimitW) + kWh(lostW)
		bill += h.assetWear(p, t)
		if p == &h.reference {
			return bill
		}
		return bill + h.Battery.Cost(0, change, slot.SocPercent/100, hours)
	})
}

func (h *homeEvaluation) homeResult() *train.Result {
	s := h.summary()
	for key, row := range s.Policies {
		row.meterSummary = h.meters[key]
		s.Policies[key] = row
	}
	for _, a := range h.assets {
		if s.Assets == nil {
			s.Assets = map[string]assetSummary{}
		}
		s.Assets[a.Name] = a
	}
	result := h.result(s, h.findings(), h.homeStatement)
	h.addAssetColumns(&result.Decisions)
	return result
}

// findings says in sentences what the bill was, and what the grid's limits cost.
func (h *homeEvaluation) findings() []string {
	rule := h.meters[h.rule.key]
	currency := h.unit.Currency
	findings := []string{fmt.Sprintf("The bill is %.2f %s, which saves %.2f against no battery and %.2f against self-consumption.",
		rule.Bill, currency, h.meters[h.reference.key].Bill-rule.Bill, h.meters[h.selfConsumption.key].Bill-rule.Bill)}
	if len(h.site.Assets) > 0 {
		findings = append([]string{fmt.Sprintf("The bill is %.2f %s, which saves %.2f against %s.",
			rule.Bill, currency, h.meters[h.reference.key].Bill-rule.Bill, h.reference.name)}, h.assetFindings()...)
	}
	if h.site.PeakPerW() > 0 {
		findings = append(findings, fmt.Sprintf("Peaks cost %.2f %s of it, against %.2f with no battery. A billing period that is scored in part pays in full.",
			rule.PeakCharges, currency, h.meters[h.reference.key].PeakCharges))
	}
	if rule.OverImportLimitKWh > 0 {
		findings = append(findings, fmt.Sprintf("%.3g kWh of load lay above the import limit, beyond the battery's reach.", rule.OverImportLimitKWh))
	}
	if rule.CurtailedKWh > 0 && h.site.IsWhole() {
		findings = append(findings, fmt.Sprintf("%.1f kWh of solar was given up, for a price or a limit.", rule.CurtailedKWh))
	} else if rule.CurtailedKWh > 0 {
		findings = append(findings, fmt.Sprintf("%.1f kWh of solar lay above the export limit with no room in the battery, and counts as curtailed.", rule.CurtailedKWh))
	}
	return findings
}

func (h *homeEvaluation) homeStatement() earnings.Statement {
	s := h.statement("Foresight knows the actual load, solar power and prices beforehand: what it saves is what was possible.")
	s.Title = "Home battery backtest"
	s.PriceUnit = h.unit.Currency + "/kWh"
	s.Saves = true
	s.Reference.PowerW = nil
	s.Reference.SocPercent = nil
	s.Baselines = []earnings.Run{
		h.run(&h.selfConsumption, "Self-consumption stores any surplus and covers any load, as an inverter does by itself."),
		h.run(&h.runningMean, "The 14-day mean plans at each slot on the mean net load at each time of day."),
	}
	s.Notes = append(h.findings(), s.Notes...)
	s.ExportPrice = h.scoredSlots(func(t int) float64 { return h.exportPrices[t] / h.unit.PerMWh })
	h.addSite(&s)
	return s
}
