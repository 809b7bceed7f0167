package home

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/projector"
)

const (
	// worthCells is how many equal parts of the charge band have a worth of their own.
	worthCells = 48
	// A load's surprise lasts about an hour, so slots further off than nearSeconds are taken an hour at a time.
	nearSeconds = 2 * 3600
)

// outcomes are equally likely net loads, in spreads from the forecast. Loads are mostly
// below their mean, and the range is wide to stand in for surprises that last several hours.
var outcomes = [...]float64{-1.8, -1, -0.3, 0.5, 2.6}

// Recourse decides the first slot knowing that each later one will see its own net load before
// it is decided, which a plan with fixed powers cannot tell. It is a stochastic dynamic program.
type Recourse struct {
	// worth is what a further unit of charge saves from a slot on, by cell, with a margin for any move.
	worth               [3*worthCells + 2]float64
	chargeW, dischargeW float64

	chain  projector.Chain
	links  [2]projector.Link
	pieces [worthCells]projector.Piece
}

// Decide fixes the first slot's change in an outlook whose costs are set. It leaves alone one that it does not suit.
func (r *Recourse) Decide(o *Outlook, limits battery.Limits) error {
	r.chargeW, r.dischargeW = o.site.Battery.PowerLimits(limits.At(o.Edges[len(o.NetW)-1]))
	h := o.Horizon
	first := &h.Links[0]
	last := &h.Links[len(h.Links)-1]
	low := last.MinLevel
	cell := (last.MaxLevel - last.MinLevel) / worthCells
	if !r.suits(o, cell) {
		return nil
	}
	worth := r.worth[worthCells+1:][:worthCells]
	for i := range r.worth {
		r.worth[i] = math.Copysign(math.MaxFloat32, float64(worthCells-i)) // past the band's ends
	}
	for i := range worth {
		worth[i] = -last.LevelSlope
	}
	for past := len(h.Links); past > 1; {
		from := past - 1
		for from > 1 && o.Edges[from-1]-o.Edges[1] >= nearSeconds && o.Edges[past]-o.Edges[from-1] <= 3600 && o.Edges[from]%3600 != 0 {
			from--
		}
		r.chargeW, r.dischargeW = o.site.Battery.PowerLimits(limits.At(o.Edges[from]))
		r.stepBack(o, from, past, cell)
		past = from
	}
	// A second link that sells all the charge at its worth lets the chain weigh the first slot's own cost.
	for i := range r.pieces {
		r.pieces[i] = projector.Piece{UpTo: -low - float64(worthCells-1-i)*cell, Slope: worth[worthCells-1-i]}
	}
	r.links = [2]projector.Link{*first, {MinChange: -2, Pieces: r.pieces[:]}}
	r.chain.Start = h.Start
	r.chain.Links = r.links[:]
	var changes [2]float64
	_, err := r.chain.Minimize(changes[:])
	if err == nil {
		first.MinChange = changes[0]
		first.MaxChange = changes[0]
	}
	return err
}

// stepBack turns the worth after the slots from t up to past into the mean worth before them.
func (r *Recourse) stepBack(o *Outlook, t, past int, cell float64) {
	b := o.site.Battery
	h := o.Horizon
	hours := float64(o.Edges[past]-o.Edges[t]) / 3600
	mean := func(values []float64) float64 { return floats.Sum(values[t:past]) / float64(past-t) }
	imports := mean(o.Imports)
	exports := mean(o.Exports)
	expectedW := mean(o.NetW)
	spreadW := mean(o.SpreadW)
	slope := func(charging bool, price float64) float64 { return h.Piece(t, charging, price, 0).Slope }
	sell := slope(false, exports)
	buy := slope(true, imports)
	cover := min(max(slope(false, imports), sell), buy)
	store := min(slope(true, exports), buy)
	sell = min(sell, store, cover)
	cells := func(powerW float64) float64 { return min(max(b.Change(powerW, hours)/cell, -worthCells), worthCells) }
	shifted := func(by float64) *[worthCells]float64 { return (*[worthCells]float64)(r.worth[worthCells+1+int(by):]) }
	var sum [worthCells]float64
	for _, outcome := range outcomes {
		netW := expectedW + outcome*spreadW
		roomChargeW, roomDischargeW := o.Room(netW)
		least := math.Round(cells(min(r.dischargeW, roomDischargeW)))
		most := math.Round(cells(-min(r.chargeW, roomChargeW)))
		// Following the load moves the charge by a fraction of a cell: by one of its two neighbours, in proportion.
		follow := min(max(cells(netW), least), most)
		for _, by := range [2]float64{math.Floor(follow), math.Floor(follow) + 1} {
			share := (1 - math.Abs(follow-by)) / float64(len(outcomes))
			lower := shifted(by)
			upper := shifted(0)
			between := cover
			if netW < 0 {
				lower, upper, between = upper, lower, store
			}
			emptied := shifted(least)
			filled := shifted(most)
			for i := range sum {
				// Each move is made until the worth that it reaches equals its price.
				sum[i] += share * capped(capped(capped(emptied[i], sell, lower[i]), between, upper[i]), buy, filled[i])
			}
		}
	}
	*shifted(0) = sum
}

// capped returns worth, at most price but at least floor.
func capped(worth, price, floor float64) float64 {
	if worth > price {
		worth = price
	}
	if worth < floor {
		return floor
	}
	return worth
}

// suits reports whether a slot's cost and limits are all that stepBack knows of, and the battery moves by several cells.
func (r *Recourse) suits(o *Outlook, cell float64) bool {
	b, h := o.site.Battery, o.Horizon
	for t := range o.NetW {
		if o.Exports[t] > o.Imports[t] || h.Links[t].MinLevel != h.Links[0].MinLevel || h.Links[t].MaxLevel != h.Links[0].MaxLevel {
			return false
		}
	}
	slowest := -b.Change(min(r.chargeW, r.dischargeW), h.Hours[len(h.Hours)-1])
	return cell > 0 && slowest > 2*cell && o.SpreadW[len(o.SpreadW)-1] > 0 && math.IsInf(min(o.ImportLimitW, o.ExportLimitW, o.CapW[0]), 1) &&
		b.MaxCyclesPerDay == nil && !b.HasEndRule() && b.SocPenalty == 0 && b.PowerPenalty == 0 && b.SelfDischargePercentPerDay == 0
}
