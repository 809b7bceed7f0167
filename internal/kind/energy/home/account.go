package home

import (
	"math"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/link/protocol"
)

// Account is a site's bill so far, beside what it would have been without the
// battery and with plain self-consumption. A controller stores it across restarts.
type Account struct {
	// Since is the start of the first slot that Totals count, in Currency.
	Since    time.Time      `json:"since,omitzero"`
	Currency string         `json:"currency,omitempty"`
	Totals   protocol.Bills `json:"totals,omitzero"`
	// PeaksW is the highest import for each of the three bills, in the billing period that starts at Period.
	Period time.Time      `json:"period,omitzero"`
	PeaksW protocol.Bills `json:"peaks_w,omitzero"`
	// SelfSocPercent is the charge of the battery that only self-consumes.
	SelfSocPercent float64 `json:"self_soc_percent,omitempty"`
	// Assets holds the savings of the site's other assets by name.
	Assets map[string]AssetAccount `json:"assets,omitempty"`
	// Open sums up the slot that has not ended yet.
	Open Flow `json:"open,omitzero"`
}

// Flow is the battery's and the grid's energy in part of a slot. The grid power was measured for GridSeconds of it.
type Flow struct {
	Slot        time.Time `json:"slot"`
	Seconds     float64   `json:"seconds"`
	BatteryWs   float64   `json:"battery_ws"`
	GridSeconds float64   `json:"grid_seconds,omitempty"`
	GridWs      float64   `json:"grid_ws,omitempty"`
	// Assets holds the means of the site's other assets.
	Assets []AssetFlow `json:"assets,omitempty"`
}

// PeakW returns the highest import so far in the billing period that holds now.
func (a *Account) PeakW(s *Site, now time.Time) float64 {
	from, _ := s.BillingPeriod(now)
	if from.After(a.Period) {
		return 0
	}
	return a.PeaksW.Actual
}

// Add records the mean powers of part of a slot, and the charge at its end. GridW may be NaN. Once
// the slot has ended it is billed, and its settlement is returned if its net load and prices are known.
func (a *Account) Add(s *Site, view series.View, from, to time.Time, batteryW, gridW, socPercent float64, assets ...AssetFlow) (_ protocol.Settlement, settled bool) {
	slot := series.SlotStart(from.In(s.shared.Zone()), s.schedule.Step())
	seconds := max(0, to.Sub(from).Seconds())
	if !slot.Equal(a.Open.Slot) {
		a.Open = Flow{Slot: slot} // the controller was away when the last one ended
	}
	a.Open.Seconds += seconds
	a.Open.BatteryWs += seconds * batteryW
	a.Open.addAssets(assets, seconds)
	if !math.IsNaN(gridW) {
		a.Open.GridSeconds += seconds
		a.Open.GridWs += seconds * gridW
	}
	if view.Moment().Before(slot.Add(s.schedule.Step())) {
		return protocol.Settlement{}, false
	}
	flow := a.Open
	a.Open = Flow{}
	return a.settle(s, view, flow, socPercent)
}

func (a *Account) settle(s *Site, view series.View, flow Flow, socPercent float64) (_ protocol.Settlement, settled bool) {
	step := s.schedule.Step()
	if flow.Seconds < step.Seconds()/2 {
		return protocol.Settlement{}, false
	}
	var netW, imports, exports [1]float64
	edges := []int64{flow.Slot.Unix(), flow.Slot.Add(step).Unix()}
	s.NetLoad(netW[:], view, edges)
	s.Prices(imports[:], exports[:], view, edges)
	batteryW := flow.BatteryWs / flow.Seconds
	solarW := s.SolarW(view, edges[0], edges[1])
	if len(flow.Assets) != len(s.Assets) {
		return protocol.Settlement{}, false // the slot began under a model with other assets
	}
	var powersW []float64
	for _, asset := range flow.Assets {
		powersW = append(powersW, asset.PowerW)
	}
	gridAt := func(batteryW float64) float64 {
		addedW, _ := s.AddedW(powersW, solarW, batteryW)
		return netW[0] + addedW - batteryW
	}
	gridW := gridAt(batteryW)
	if flow.GridSeconds >= 0.9*flow.Seconds {
		gridW = flow.GridWs / flow.GridSeconds
		if math.IsNaN(netW[0]) {
			addedW, _ := s.AddedW(powersW, solarW, batteryW)
			netW[0] = gridW + batteryW - addedW
		}
	}
	if math.IsNaN(gridW) {
		return protocol.Settlement{}, false
	}
	if a.Currency != s.Currency {
		a.Since = flow.Slot
		a.Currency = s.Currency
		a.Totals = protocol.Bills{}
		a.Assets = nil
		a.SelfSocPercent = min(max(s.Battery.SocAfter(socPercent, -batteryW, step), 0), 100)
	}
	from, _ := s.BillingPeriod(flow.Slot)
	if from.After(a.Period) {
		a.Period = from
		a.PeaksW = protocol.Bills{}
		for name, account := range a.Assets {
			a.Assets[name] = AssetAccount{Saved: account.Saved}
		}
	}
	selfW := s.Battery.Clip(gridAt(0), step, battery.State{SocPercent: a.SelfSocPercent, Limits: battery.NoLimits()})
	a.SelfSocPercent = s.Battery.SocAfter(a.SelfSocPercent, selfW, step)
	priced := !math.IsNaN(imports[0] + exports[0])
	billOf := func(peakW *float64, gridW float64) float64 {
		bill := s.Bill(gridW, imports[0], exports[0], step.Hours()) + s.PeakPerW()*max(0, gridW-*peakW)
		*peakW = max(*peakW, gridW)
		return bill
	}
	assets := a.settleAssets(s, flow.Assets, netW[0], solarW, imports[0], billOf)
	addBill := func(total, peakW *float64, gridW float64) float64 {
		bill := billOf(peakW, gridW)
		if priced {
			*total += bill
		}
		return bill
	}
	settlement := protocol.Settlement{
		Start: flow.Slot, End: flow.Slot.Add(step), NetLoadW: netW[0], GridW: gridW, SelfConsumptionW: selfW,
		ImportPrice: imports[0] / 1000, ExportPrice: exports[0] / 1000, Assets: assets,
		Bills: protocol.Bills{
			Actual:          addBill(&a.Totals.Actual, &a.PeaksW.Actual, gridW),
			NoBattery:       addBill(&a.Totals.NoBattery, &a.PeaksW.NoBattery, gridAt(0)),
			SelfConsumption: addBill(&a.Totals.SelfConsumption, &a.PeaksW.SelfConsumption, gridAt(selfW)),
		},
	}
	s.addFlows(&settlement, powersW, solarW, batteryW)
	return settlement, priced
}
