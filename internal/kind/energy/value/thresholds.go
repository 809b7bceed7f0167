package value

import "slices"

// ThresholdCount is the length of a Thresholds.
const ThresholdCount = 2 * Levels

// Thresholds are a curve as prices for each MWh: first the price below which each level is worth
// filling, then the price above which each is worth emptying. Both fall from the lowest level up.
type Thresholds []float64

// ChargeBelow returns the first half.
func (t Thresholds) ChargeBelow() []float64 { return t[:Levels] }

// DischargeAbove returns the second half.
func (t Thresholds) DischargeAbove() []float64 { return t[Levels:ThresholdCount] }

// Set makes t the thresholds of a curve, which it sorts so that it falls.
func (t Thresholds) Set(curve Curve, s *Store) {
	slices.Sort(curve[:])
	for i := range Levels {
		worth := curve[Levels-1-i]
		charge := float64(worth*s.ChargeEfficiency - s.ChargeCost)
		t.ChargeBelow()[i] = charge
		// Far below zero, losses pay more than wear costs, and the two would cross.
		t.DischargeAbove()[i] = max(charge, float64(worth/s.DischargeEfficiency+s.DischargeCost))
	}
}

// Target returns the position in the band, from 0 to 1, to which a battery should move from its own at a price.
func (t Thresholds) Target(position, price float64) float64 {
	fill := countAbove(t.ChargeBelow(), price)
	keep := countAbove(t.DischargeAbove(), price)
	return min(max(position, float64(fill)/Levels), float64(keep)/Levels)
}

// At returns the prices below which a battery at a position in its band starts to charge, and above which it starts to discharge.
func (t Thresholds) At(position float64) (chargeBelow, dischargeAbove float64) {
	const rounding = 1e-6
	above := min(max(int(position*Levels+rounding), 0), Levels-1)
	below := min(max(int(position*Levels-rounding), 0), Levels-1)
	return t.ChargeBelow()[above], t.DischargeAbove()[below]
}

func countAbove(falling []float64, price float64) int {
	count := 0
	for count < len(falling) && falling[count] > price {
		count++
	}
	return count
}

// PriceAt interpolates one half of a Thresholds at a position in the band.
func PriceAt(prices []float64, position float64) float64 {
	at := min(max(position*Levels-0.5, 0), Levels-1)
	below := min(int(at), Levels-2)
	return prices[below] + (at-float64(below))*(prices[below+1]-prices[below])
}
