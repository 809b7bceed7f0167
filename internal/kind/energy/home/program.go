package home

import (
	"math"
	"slices"

	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/joint"
)

// A need that is not met costs shortFactor times the highest price. That is well below a breach of the grid's limits.
const shortFactor = 5

// ShortPrice returns what each kWh costs that a car or a tank lacks. It outranks a new peak.
func (s *SiteHorizon) ShortPrice() float64 {
	return shortFactor*(1+s.highestPrice())/1000 + 2*s.peakPrice(s.site.schedule.Step().Hours())
}

// peakPrice returns what each kWh of a slot costs above the peak.
func (s *SiteHorizon) peakPrice(hours float64) float64 { return 1000 * s.site.PeakPerW() / hours }

// SetProgram gives a joint program its slots. It takes ThroughW as the solar power. With live,
// the first slot is being decided, and is treated as in SetCosts.
func (s *SiteHorizon) SetProgram(program *joint.Program, live bool) {
	program.Slots = slices.Grow(program.Slots[:0], len(s.NetW))[:len(s.NetW)]
	breachPrice := breachFactor / shortFactor * s.ShortPrice()
	for t := range program.Slots {
		slot := &program.Slots[t]
		importPrice := s.Imports[t] / 1000
		exportPrice := s.Exports[t] / 1000
		*slot = joint.Slot{
			Hours: float64(s.Edges[t+1]-s.Edges[t]) / 3600, LoadKW: (s.NetW[t] + s.ThroughW[t]) / 1000,
			SolarKW: s.ThroughW[t] / 1000, CurtailableKW: s.CurtailableW[t] / 1000, InverterKW: s.site.InverterW / 1000,
			LowestPrice: min(0, exportPrice), Kinks: slot.Kinks[:0],
		}
		breach := breachPrice
		if live && t == 0 {
			margin := tieBreak * max(0, importPrice-exportPrice)
			importPrice += margin
			exportPrice -= margin
			slot.LowestPrice = -breachPrice
			breach *= 2
		}
		spreadKW := s.SpreadW[t] / 1000
		switch {
		case math.IsInf(s.ExportLimitW, 1):
			slot.LowestPrice = exportPrice
		default:
			addKink(slot, -s.ExportLimitW, exportPrice-slot.LowestPrice, spreadKW)
		}
		addKink(slot, 0, importPrice-exportPrice, spreadKW)
		addCap(slot, s.CapW[t], s.peakPrice(max(slot.Hours, s.site.schedule.Step().Hours())), spreadKW)
		addCap(slot, s.ImportLimitW, breach, spreadKW)
	}
}

func addCap(slot *joint.Slot, gridW, rise, spreadKW float64) {
	addKink(slot, gridW, (1-rareShare)*rise, spreadKW)
	addKink(slot, gridW, rareShare*rise, rareSpreads*spreadKW)
}

func addKink(slot *joint.Slot, gridW, rise, spreadKW float64) {
	if rise == 0 || math.IsInf(gridW, 0) {
		return
	}
	if rise < 0 {
		spreadKW = 0
	}
	slot.Kinks = append(slot.Kinks, joint.Kink{AtKW: gridW / 1000, Rise: rise, SpreadKW: spreadKW})
}

// SetBatteryStore makes store the first battery, with endPrice for each kWh that it could still give at the end.
// The site's other assets may draw up to flexibleW. The store has no cycle cap and no penalties.
func (s *SiteHorizon) SetBatteryStore(store *joint.Store, state battery.State, flexibleW, endPrice float64) {
	b := s.site.Battery
	h := s.Horizon
	h.Reset(s.Edges, state)
	store.StartKWh = h.Start * b.CapacityKWh
	store.BehindInverter = true
	for t := range store.Steps {
		link := &h.Links[t]
		chargeW, dischargeW := s.JointHeadroom(t, flexibleW)
		store.Steps[t] = joint.Step{
			MinKW:  -min(b.PowerW(link.MinChange, h.Hours[t]), dischargeW) / 1000,
			MaxKW:  min(-b.PowerW(link.MaxChange, h.Hours[t]), chargeW) / 1000,
			InGain: b.ChargeEfficiency, OutGain: b.DischargeEfficiency, Retention: link.Retention,
			MinKWh: link.MinLevel * b.CapacityKWh, MaxKWh: link.MaxLevel * b.CapacityKWh,
			InPrice: b.ChargeFeePerMWh / 1000, OutPrice: (b.WearPerMWh + b.DischargeFeePerMWh + state.Cycles.PricePerMWh) / 1000,
		}
	}
	last := &store.Steps[len(store.Steps)-1]
	last.LevelPrice = -endPrice * b.DischargeEfficiency
	if b.HasEndRule() {
		last.MinKWh = h.MinEnd * b.CapacityKWh
		last.MaxKWh = h.MaxEnd * b.CapacityKWh
		last.LevelPrice = -b.EndValue(1) / b.CapacityKWh
	}
}

// JointHeadroom is Headroom in a slot whose load may still rise by flexibleW.
func (s *SiteHorizon) JointHeadroom(t int, flexibleW float64) (chargeW, dischargeW float64) {
	chargeW, _ = s.Headroom(s.NetW[t])
	_, dischargeW = s.Headroom(s.NetW[t] + flexibleW)
	return chargeW, dischargeW
}

// slotHeadroom is Headroom within the inverter's limit.
func (s *SiteHorizon) slotHeadroom(t int, netW float64) (chargeW, dischargeW float64) {
	chargeW, dischargeW = s.Headroom(netW)
	return -s.site.WithinInverter(-chargeW, s.ThroughW[t]), s.site.WithinInverter(dischargeW, s.ThroughW[t])
}
