package joint

import "math"

// spread returns the half-width over which the kink's rise is spread. A fall in price is always sharp.
func (k Kink) spread() float64 {
	if k.Rise < 0 {
		return 0
	}
	return k.SpreadKW
}

// hourlyCost returns what the kink adds to the cost of an hour at gridKW.
func (k Kink) hourlyCost(gridKW float64) float64 {
	above := gridKW - k.AtKW
	spread := k.spread()
	if math.Abs(above) >= spread {
		return k.Rise * max(0, above)
	}
	return k.Rise * (above + spread) * (above + spread) / (4 * spread)
}

// Cost returns the slot's expected cost at gridKW, over that at 0 kW.
func (s *Slot) Cost(gridKW float64) float64 {
	cost := s.LowestPrice * gridKW
	for _, kink := range s.Kinks {
		cost += kink.hourlyCost(gridKW) - kink.hourlyCost(0)
	}
	return cost * s.Hours
}

// gain returns how much an hour at powerKW adds to the level.
func (s *Step) gain(powerKW float64) float64 {
	if powerKW < 0 {
		return powerKW / s.OutGain
	}
	return powerKW * s.InGain
}

// powerFor is the inverse of gain.
func (s *Step) powerFor(gain float64) float64 {
	if gain < 0 {
		return gain * s.OutGain
	}
	return gain / s.InGain
}

// cost returns the store's own cost of these powers, and of its planned level.
func (s *Step) cost(inKW, outKW, hours float64) float64 {
	return hours*(s.InPrice*inKW+s.OutPrice*outKW) + s.LevelPrice*s.LevelKWh + s.ShortPrice*s.ShortKWh
}

// scales returns a program's usual power and price. Kinks far from 0 kW are penalties, and do not count.
func (p *Program) scales() (powerKW, price float64) {
	for t := range p.Slots {
		slot := &p.Slots[t]
		flowsKW := math.Abs(slot.LoadKW) + slot.SolarKW
		for _, store := range p.Stores {
			flowsKW += max(store.Steps[t].MaxKW, -store.Steps[t].MinKW)
		}
		powerKW = max(powerKW, flowsKW/2)
	}
	powerKW = max(powerKW, 1e-6)
	probeKW := 1e-6 * powerKW
	for t := range p.Slots {
		slot := &p.Slots[t]
		importing := math.Abs(slot.Cost(probeKW))
		exporting := math.Abs(slot.Cost(-probeKW))
		price += max(importing, exporting) / (probeKW * slot.Hours)
	}
	return powerKW, max(price/float64(len(p.Slots)), 1e-3)
}
