package home

import (
	"math"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/projector"
)

// Outlook is the slots ahead as a plan expects them. It keeps its memory from
// one use to the next, and serves one goroutine at a time.
type Outlook struct {
	// Edges bound the slots, in Unix seconds. A slot's net load lies evenly within SpreadW of NetW.
	Edges                           []int64
	Imports, Exports, NetW, SpreadW []float64
	// CapW is the import above which a slot pays for a new peak.
	CapW    []float64
	Horizon *battery.Horizon
	// Connection is the site's, within the limits of the state that was last given to Bound.
	Connection

	site   *Site
	pieces []projector.Piece
	kinks  []kink
	knots  []float64
}

// NewOutlook returns an outlook without slots.
func (s *Site) NewOutlook() *Outlook {
	return &Outlook{site: s, Connection: s.Connection, Horizon: battery.NewHorizon(s.Battery)}
}

// SetEdges makes room for the slots between edges, which it keeps.
func (o *Outlook) SetEdges(edges []int64) {
	n := len(edges) - 1
	for _, column := range []*[]float64{&o.Imports, &o.Exports, &o.NetW, &o.SpreadW, &o.CapW} {
		*column = slices.Grow((*column)[:0], n)[:n]
	}
	o.Edges = edges
	clear(o.SpreadW)
	o.SetCap(math.Inf(1))
}

// SetCap gives every slot the same cap.
func (o *Outlook) SetCap(capW float64) {
	for t := range o.CapW {
		o.CapW[t] = capW
	}
}

// ExpectPrices sets the prices, and appends to lacks each series with a gap that
// it filled in. If the first slot has no price it returns that series as absent.
func (o *Outlook) ExpectPrices(lacks []string, view series.View) (_ []string, absent string) {
	for _, side := range []struct {
		*rate
		prices []float64
	}{{&o.site.imports, o.Imports}, {&o.site.exports, o.Exports}} {
		patched, found := side.expect(side.prices, view, o.Edges)
		if !found {
			return lacks, side.series
		}
		if patched && !slices.Contains(lacks, side.series) {
			lacks = append(lacks, side.series)
		}
	}
	return lacks, ""
}

// Bound sets the horizon's limits from the battery, the state and the grid's rules.
func (o *Outlook) Bound(state battery.State, zone *time.Location) {
	b, h := o.site.Battery, o.Horizon
	o.Connection = o.site.Within(state.Limits.Grid)
	h.Reset(o.Edges, state)
	h.CapDays(o.Edges, zone, state.DischargedPercent/100)
	if !b.HasEndRule() {
		h.SetEnd(0, 1)
	}
	for t, netW := range o.NetW {
		chargeW, dischargeW := o.Room(netW)
		link := &h.Links[t]
		link.MinChange, link.MaxChange = max(link.MinChange, b.Change(dischargeW, h.Hours[t])), min(link.MaxChange, b.Change(-chargeW, h.Hours[t]))
	}
}

// LeftValue returns what a full store is worth at the horizon's end, beyond the spec's own
// value. It lies between the lowest prices, so the battery neither fills up for the end nor empties.
func (o *Outlook) LeftValue() float64 {
	if o.site.Battery.HasEndRule() {
		return 0
	}
	return max(0, min(slices.Min(o.Imports), (slices.Min(o.Imports)+slices.Min(o.Exports))/2)) * o.Horizon.GridMWh(-1)
}

// kink is a rise in the price of grid power, spread evenly over the battery's draw from from to to.
type kink struct{ rise, from, to float64 }

const (
	// A breach of a grid limit costs breachPrices times the dearest price, and twice that in the first slot.
	breachPrices = 20
	// Rare loads decide a peak or a breach: rareShare of them lie within rareSpreads times a slot's spread.
	rareShare, rareSpreads = 0.03, 6
	// The present surplus and load are sure, and later ones are not. Between equal prices a plan would
	// wait, so the first slot's two prices each move apart by inHand of their difference.
	inHand = 1e-4
)

// SetCosts gives each slot its expected cost, less a constant. With live, the
// first slot is being decided: it leans to self-consumption, and keeps the grid's limits before any other does.
func (o *Outlook) SetCosts(leftValue float64, live bool) {
	s, h := o.site, o.Horizon
	breach := breachPrices * (1 + max(slices.Max(o.Imports), slices.Max(o.Exports), -slices.Min(o.Imports), -slices.Min(o.Exports)))
	o.pieces = o.pieces[:0]
	for t := range o.NetW {
		imports, exports := o.Imports[t], o.Exports[t]
		if live && t == 0 {
			margin := inHand * max(0, imports-exports)
			imports = imports + margin
			exports = exports - margin
		}
		// Solar above the export limit is curtailed, so it earns nothing.
		lowest := min(0, exports)
		limit := breach + s.PeakPerW()*1e6/s.schedule.Step().Hours()
		if live && t == 0 {
			lowest, limit = -breach, 2*limit
		}
		if math.IsInf(o.ExportLimitW, 1) {
			lowest = exports
		}
		o.kinks = o.kinks[:0]
		if o.ExportLimitW == 0 {
			o.addKink(t, 0, imports-lowest, 1)
		} else {
			o.addKink(t, -o.ExportLimitW, exports-lowest, 1)
			o.addKink(t, 0, imports-exports, 1)
		}
		o.addCap(t, o.CapW[t], s.PeakPerW()*1e6/h.Hours[t])
		o.addCap(t, o.ImportLimitW, limit)
		o.setPieces(t, lowest)
	}
	h.SetLevelCosts()
	h.Links[len(h.Links)-1].LevelSlope -= leftValue
}

// addCap makes a plan keep energy in hand for a load that would pass gridW.
func (o *Outlook) addCap(t int, gridW, rise float64) {
	o.addKink(t, gridW, (1-rareShare)*rise, 1)
	o.addKink(t, gridW, rareShare*rise, rareSpreads)
}

func (o *Outlook) addKink(t int, gridW, rise, spreads float64) {
	if rise == 0 || math.IsInf(gridW, 0) {
		return
	}
	spreadW := spreads * o.SpreadW[t]
	if rise < 0 || spreadW < 1e-4*o.site.RatingW() {
		spreadW = 0 // a piece cannot curve downwards, or very sharply
	}
	o.kinks = append(o.kinks, kink{rise, gridW - o.NetW[t] - spreadW, gridW - o.NetW[t] + spreadW})
}

// setPieces cuts slot t's range of draw, the battery's power with charging positive, where the expected price bends.
func (o *Outlook) setPieces(t int, lowest float64) {
	b, h := o.site.Battery, o.Horizon
	hours := h.Hours[t]
	from := -b.PowerW(h.Links[t].MinChange, hours)
	most := -b.PowerW(h.Links[t].MaxChange, hours)
	o.knots = append(o.knots[:0], 0, most)
	for _, k := range o.kinks {
		o.knots = append(o.knots, k.from, k.to)
	}
	slices.Sort(o.knots)
	first := len(o.pieces)
	for _, to := range o.knots {
		if to <= from || to > most {
			continue
		}
		price, perW := lowest, 0.0 // the price is price + perW·draw
		for _, k := range o.kinks {
			if k.to <= from {
				price += k.rise
			} else if k.from <= from {
				price = price - k.rise*k.from/(k.to-k.from)
				perW = perW + k.rise/(k.to-k.from)
			}
		}
		piece := h.Piece(t, to > 0, price, perW*1e6/hours)
		piece.UpTo, from = b.Change(-to, hours), to
		o.pieces = append(o.pieces, piece)
	}
	h.Links[t].Pieces = o.pieces[first:]
}
