package home

import (
	"math"
	"slices"

	"github.com/edgerule/edgerule/projector"
)

const (
	// Passing a grid limit costs breachFactor times the highest price, and twice that in the first slot.
	breachFactor = 20
	// Rare loads decide a peak or a breach: rareShare of all loads lie within rareSpreads times a slot's spread.
	rareShare   = 0.03
	rareSpreads = 6
	// The present surplus and load are certain, and later ones are not. Between equal prices a plan would
	// wait, so the first slot's two prices each move apart by this share of their difference.
	tieBreak = 1e-4
)

// slotCase is a slot under one assumption about its net load.
type slotCase struct {
	index                    int
	importPrice, exportPrice float64
	netW, spreadW            float64
	minChange, maxChange     float64
	// present marks the slot that is being decided.
	present bool
}

// kink is a rise in the price of grid power. It is spread evenly over a range of the battery's charging power.
type kink struct{ rise, fromW, toW float64 }

// SetCosts gives each slot its expected cost, less a constant. A full store is worth endValue at the end.
// With live, the first slot is being decided: it prefers self-consumption, and keeps the grid's limits
// before any other slot does.
func (s *SiteHorizon) SetCosts(endValue float64, live bool) {
	h := s.Horizon
	s.breachPrice = breachFactor * (1 + s.highestPrice())
	s.pieces = s.pieces[:0]
	for t := range h.Links {
		link := &h.Links[t]
		first := len(s.pieces)
		s.pieces = s.appendCost(s.pieces, slotCase{
			index: t, importPrice: s.Imports[t], exportPrice: s.Exports[t], netW: s.NetW[t], spreadW: s.SpreadW[t],
			minChange: link.MinChange, maxChange: link.MaxChange, present: live && t == 0,
		})
		link.Pieces = s.pieces[first:]
	}
	h.SetLevelCosts()
	h.Links[len(h.Links)-1].LevelSlope -= endValue
}

func (s *SiteHorizon) highestPrice() float64 {
	return max(slices.Max(s.Imports), slices.Max(s.Exports), -slices.Min(s.Imports), -slices.Min(s.Exports))
}

// appendCost appends the pieces of a slot's expected cost, from its least change to its greatest.
func (s *SiteHorizon) appendCost(pieces []projector.Piece, slot slotCase) []projector.Piece {
	b := s.site.Battery
	hours := s.Horizon.Hours[slot.index]
	// Here the battery's power is positive when it charges.
	fromW := -b.PowerW(slot.minChange, hours)
	mostW := -b.PowerW(slot.maxChange, hours)
	lowestPrice := s.setKinks(slot, fromW)
	s.knots = append(s.knots[:0], 0, mostW)
	for _, k := range s.kinks {
		s.knots = append(s.knots, k.fromW, k.toW)
	}
	slices.Sort(s.knots)
	for _, toW := range s.knots {
		if toW <= fromW || toW > mostW {
			continue
		}
		// In this piece the price is price + perW·power.
		price := lowestPrice
		perW := 0.0
		for _, k := range s.kinks {
			if k.toW <= fromW {
				price += k.rise
			} else if k.fromW <= fromW {
				price -= k.rise * k.fromW / (k.toW - k.fromW)
				perW += k.rise / (k.toW - k.fromW)
			}
		}
		piece := s.Horizon.Piece(slot.index, toW > 0, price, perW*1e6/hours)
		piece.UpTo = b.Change(-toW, hours)
		pieces = append(pieces, piece)
		fromW = toW
	}
	return pieces
}

// setKinks lists where a slot's price of grid power rises, and returns the price below them all.
// The battery charges with at least leastW.
func (s *SiteHorizon) setKinks(slot slotCase, leastW float64) (lowestPrice float64) {
	importPrice := slot.importPrice
	exportPrice := slot.exportPrice
	// Solar power above the export limit is curtailed, so it earns nothing.
	lowestPrice = min(0, exportPrice)
	peakPerMW := s.site.PeakPerW() * 1e6
	breachPrice := s.breachPrice + peakPerMW/s.site.schedule.Step().Hours()
	curtailableW := s.CurtailableW[slot.index]
	exportLimitW := s.ExportLimitW
	if s.ThroughW[slot.index] > 0 {
		// What the inverter cannot pass is lost too.
		exportLimitW = min(exportLimitW, max(0, s.site.InverterW-s.NetW[slot.index]-s.ThroughW[slot.index]))
	}
	margin := 0.0
	if slot.present {
		margin = tieBreak * max(0, importPrice-exportPrice)
		importPrice += margin
		exportPrice -= margin
		lowestPrice -= margin
		if curtailableW == 0 && exportLimitW == s.ExportLimitW {
			lowestPrice = -s.breachPrice
		}
		breachPrice *= 2
	}
	s.kinks = s.kinks[:0]
	switch {
	case curtailableW > 0 && slot.exportPrice < 0 && slot.importPrice > 0:
		// Solar power is curtailed before an export is paid for.
		lowestPrice = exportPrice
		exportPrice = -margin
		s.addKink(slot, -curtailableW, exportPrice-lowestPrice, 1)
	case exportLimitW == 0:
		exportPrice = lowestPrice
	case slot.netW-slot.spreadW+leastW > -exportLimitW:
		lowestPrice = exportPrice
	default:
		s.addKink(slot, -exportLimitW, exportPrice-lowestPrice, 1)
	}
	s.addKink(slot, 0, importPrice-exportPrice, 1)
	s.addCap(slot, s.CapW[slot.index], peakPerMW/s.Horizon.Hours[slot.index])
	s.addCap(slot, s.ImportLimitW, breachPrice)
	return lowestPrice
}

// addCap makes a plan keep energy in reserve for a load that would pass gridW.
func (s *SiteHorizon) addCap(slot slotCase, gridW, rise float64) {
	s.addKink(slot, gridW, (1-rareShare)*rise, 1)
	s.addKink(slot, gridW, rareShare*rise, rareSpreads)
}

// addKink raises the price above gridW, for a load within so many spreads of the slot's.
func (s *SiteHorizon) addKink(slot slotCase, gridW, rise, spreads float64) {
	if rise == 0 || math.IsInf(gridW, 0) {
		return
	}
	spreadW := spreads * slot.spreadW
	if rise < 0 || spreadW < 1e-4*s.site.RatingW() {
		spreadW = 0 // a piece cannot curve downwards, or very sharply
	}
	centreW := gridW - slot.netW
	s.kinks = append(s.kinks, kink{rise, centreW - spreadW, centreW + spreadW})
}
