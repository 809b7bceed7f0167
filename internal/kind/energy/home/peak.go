package home

import (
	"math"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
)

// Coarsen makes s a copy of fine, in about so many slots and without their spread.
// The first slot stays as it is, and no slot spans a change of the hour.
func (s *SiteHorizon) Coarsen(fine *SiteHorizon, slots int) {
	edges := s.Edges[:0]
	seconds := min(3600, (fine.Edges[len(fine.NetW)]-fine.Edges[0])/int64(slots)+60)
	edges = append(edges, fine.Edges[0])
	for t, edge := range fine.Edges[1:] {
		firstOrLast := t == 0 || t == len(fine.NetW)-1
		onTheHour := series.SinceMidnight(time.Unix(edge, 0).In(s.site.shared.Zone()))%time.Hour == 0
		if firstOrLast || onTheHour || fine.Edges[t+2]-edges[len(edges)-1] > seconds {
			edges = append(edges, edge)
		}
	}
	s.SetEdges(edges)
	t := 0
	for at := range s.NetW {
		s.Imports[at] = 0
		s.Exports[at] = 0
		s.NetW[at] = 0
		for ; fine.Edges[t] < edges[at+1]; t++ {
			share := float64(fine.Edges[t+1]-fine.Edges[t]) / float64(edges[at+1]-edges[at])
			s.Imports[at] += share * fine.Imports[t]
			s.Exports[at] += share * fine.Exports[t]
			s.NetW[at] += share * fine.NetW[t]
			s.ThroughW[at] += share * fine.ThroughW[t]
			s.CurtailableW[at] += share * fine.CurtailableW[t]
		}
	}
}

// BestCap returns the cheapest peak import to hold the slots to, when reachedW is already paid
// for and each W more costs share of the peak price. It takes so many steps of a golden-section
// search. Changes is scratch space, with a value for each slot.
func (s *SiteHorizon) BestCap(changes []float64, state battery.State, zone *time.Location, reachedW, share float64, steps int) (capW float64, err error) {
	b := s.site.Battery
	low := reachedW
	high := min(slices.Max(s.NetW)+1000*b.ChargeKW, s.site.Within(state.Limits.Grid).ImportLimitW)
	if high <= low {
		return reachedW, nil
	}
	s.SetLimits(state, zone)
	s.Horizon.Relax()
	endValue := s.EndValue()
	cost := func(capW float64) float64 {
		s.SetCap(capW)
		s.SetCosts(endValue, false)
		optimum, failure := s.Horizon.Minimize(changes)
		if failure != nil {
			err = failure
		}
		paidW := share * capW
		for _, netW := range s.NetW {
			paidW += max(0, netW-capW) // the constant that the costs leave out
		}
		return optimum.Cost + s.site.PeakPerW()*paidW
	}
	capW = LowestCost(cost, low, high, steps)
	return capW, err
}

// LowestCost returns the cap from low to high at which a convex cost is lowest, after so many steps of a golden-section search.
func LowestCost(cost func(capW float64) float64, low, high float64, steps int) float64 {
	// For most of a billing period, the peak reached is the best one.
	if high <= low || cost(low+1e-3*(high-low)) >= cost(low) {
		return low
	}
	left := high - (high-low)/math.Phi
	right := low + (high-low)/math.Phi
	leftCost := cost(left)
	rightCost := cost(right)
	for range steps {
		if leftCost <= rightCost {
			high = right
			right = left
			rightCost = leftCost
			left = high - (high-low)/math.Phi
			leftCost = cost(left)
		} else {
			low = left
			left = right
			leftCost = rightCost
			right = low + (high-low)/math.Phi
			rightCost = cost(right)
		}
	}
	return right
}
