package home

import (
	"math"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
)

// Coarsen makes o a copy of fine, in about so many slots and without their spread.
// The first slot stays as it is, and no slot spans a change of the hour.
func (o *Outlook) Coarsen(fine *Outlook, slots int) {
	edges := o.Edges[:0]
	seconds := min(3600, (fine.Edges[len(fine.NetW)]-fine.Edges[0])/int64(slots)+60)
	edges = append(edges, fine.Edges[0])
	for t, edge := range fine.Edges[1:] {
		if t == 0 || t == len(fine.NetW)-1 || fine.Edges[t+2]-edges[len(edges)-1] > seconds || series.SinceMidnight(time.Unix(edge, 0).In(o.site.shared.Zone()))%time.Hour == 0 {
			edges = append(edges, edge)
		}
	}
	o.SetEdges(edges)
	t := 0
	for at := range o.NetW {
		o.Imports[at] = 0
		o.Exports[at] = 0
		o.NetW[at] = 0
		for ; fine.Edges[t] < edges[at+1]; t++ {
			share := float64(fine.Edges[t+1]-fine.Edges[t]) / float64(edges[at+1]-edges[at])
			o.Imports[at] += share * fine.Imports[t]
			o.Exports[at] += share * fine.Exports[t]
			o.NetW[at] += share * fine.NetW[t]
		}
	}
}

// BestCap returns the import, of at least reachedW, to which the slots are best
// held when each W more costs share of the peak's price. It takes so many steps
// of a golden-section search, and changes holds a value for each slot.
func (o *Outlook) BestCap(changes []float64, state battery.State, zone *time.Location, reachedW, share float64, steps int) (capW float64, err error) {
	b := o.site.Battery
	low := reachedW
	high := min(slices.Max(o.NetW)+1000*b.ChargeKW, o.site.Within(state.Limits.Grid).ImportLimitW)
	if high <= low {
		return reachedW, nil
	}
	o.Bound(state, zone)
	o.Horizon.Relax()
	leftValue := o.LeftValue()
	cost := func(capW float64) float64 {
		o.SetCap(capW)
		o.SetCosts(leftValue, false)
		optimum, failure := o.Horizon.Minimize(changes)
		if failure != nil {
			err = failure
		}
		paidW := share * capW
		for _, netW := range o.NetW {
			paidW += max(0, netW-capW) // the constant that the costs leave out
		}
		return optimum.Cost + o.site.PeakPerW()*paidW
	}
	// The cost is convex in the cap, and for most of a billing period the peak reached is the best one.
	if cost(low) <= cost(low+1e-3*(high-low)) {
		return low, err
	}
	left := high - (high-low)/math.Phi
	right := low + (high-low)/math.Phi
	leftCost, rightCost := cost(left), cost(right)
	for range steps {
		if leftCost <= rightCost {
			high, right, rightCost = right, left, leftCost
			left = high - (high-low)/math.Phi
			leftCost = cost(left)
		} else {
			low, left, leftCost = left, right, rightCost
			right = low + (high-low)/math.Phi
			rightCost = cost(right)
		}
	}
	return right, err
}
