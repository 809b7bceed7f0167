package home

import (
	"math"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/projector"
)

// SiteHorizon holds the prices, net loads and limits that a plan expects in the slots
// ahead. It reuses its memory, and serves one goroutine at a time.
type SiteHorizon struct {
	// Edges bound the slots, in Unix seconds.
	Edges []int64
	// Imports and Exports are prices. A slot's net load is uniform within SpreadW of NetW.
	Imports, Exports, NetW, SpreadW []float64
	// ThroughW and CurtailableW are as in battery.Beside. They are 0 for a lone battery.
	ThroughW, CurtailableW []float64
	// CapW is the import above which a slot pays for a new peak.
	CapW    []float64
	Horizon *battery.Horizon
	// Connection is the site's, within the limits of the state that was last given to SetLimits.
	Connection

	site *Site
	// breachPrice is what passing a grid limit costs for each MWh.
	breachPrice float64
	pieces      []projector.Piece
	kinks       []kink
	knots       []float64
}

// NewSiteHorizon returns a horizon without slots.
func (s *Site) NewSiteHorizon() *SiteHorizon {
	return &SiteHorizon{site: s, Connection: s.Connection, Horizon: battery.NewHorizon(s.Battery)}
}

// SetEdges makes room for the slots between edges, which it keeps.
func (s *SiteHorizon) SetEdges(edges []int64) {
	n := len(edges) - 1
	for _, column := range []*[]float64{&s.Imports, &s.Exports, &s.NetW, &s.SpreadW, &s.CapW, &s.ThroughW, &s.CurtailableW} {
		*column = slices.Grow((*column)[:0], n)[:n]
	}
	s.Edges = edges
	clear(s.SpreadW)
	clear(s.ThroughW)
	clear(s.CurtailableW)
	s.SetCap(math.Inf(1))
}

// SetCap gives every slot the same cap.
func (s *SiteHorizon) SetCap(capW float64) {
	for t := range s.CapW {
		s.CapW[t] = capW
	}
}

// ExpectPrices sets the prices, and appends to missing each series with a gap that
// it filled in. If the first slot has no price, it also returns the name of that series.
func (s *SiteHorizon) ExpectPrices(missing []string, view series.View) (_ []string, unpriced string) {
	for _, side := range []struct {
		*rate
		prices []float64
	}{{&s.site.imports, s.Imports}, {&s.site.exports, s.Exports}} {
		filled, found := side.expect(side.prices, view, s.Edges)
		if !found {
			return missing, side.series
		}
		if filled && !slices.Contains(missing, side.series) {
			missing = append(missing, side.series)
		}
	}
	return missing, ""
}

// SetLimits sets the horizon's limits from the battery, the state and the grid's rules.
func (s *SiteHorizon) SetLimits(state battery.State, zone *time.Location) {
	b := s.site.Battery
	h := s.Horizon
	s.Connection = s.site.Within(state.Limits.Grid)
	h.Reset(s.Edges, state)
	h.CapDays(s.Edges, zone, state.DischargedPercent/100)
	if !b.HasEndRule() {
		h.SetEnd(0, 1)
	}
	for t, netW := range s.NetW {
		chargeW, dischargeW := s.slotHeadroom(t, netW)
		link := &h.Links[t]
		link.MinChange = max(link.MinChange, b.Change(dischargeW, h.Hours[t]))
		link.MaxChange = min(link.MaxChange, b.Change(-chargeW, h.Hours[t]))
	}
	if state.NetLoadKnown {
		s.holdGridLimitsNow(state)
	}
}

// holdGridLimitsNow makes the first slot keep the grid's limits as far as the battery can.
// This is a bound and not a cost, so that it also outranks an end target.
func (s *SiteHorizon) holdGridLimitsNow(state battery.State) {
	b := s.site.Battery
	link := &s.Horizon.Links[0]
	duration := time.Duration(s.Edges[1]-s.Edges[0]) * time.Second
	excessW := state.NetLoadW - min(max(state.NetLoadW, -s.ExportLimitW-s.CurtailableW[0]), s.ImportLimitW)
	change := b.Change(b.Clip(excessW, duration, state), duration.Hours())
	change = min(max(change, link.MinChange), link.MaxChange)
	if change < 0 {
		link.MaxChange = change
	} else if change > 0 {
		link.MinChange = change
	}
}

// EndValue returns what a full store is worth at the horizon's end, beyond the spec's own
// value. It lies between the lowest prices, so the battery neither fills up for the end nor empties.
func (s *SiteHorizon) EndValue() float64 {
	if s.site.Battery.HasEndRule() {
		return 0
	}
	return s.EndPrice() * s.Horizon.GridMWh(-1)
}

// EndPrice returns that worth for each MWh.
func (s *SiteHorizon) EndPrice() float64 {
	lowestImport := slices.Min(s.Imports)
	midpoint := (lowestImport + slices.Min(s.Exports)) / 2
	return max(0, min(lowestImport, midpoint))
}
