package joint

import "math"

// A power this near to 0 or to a bound, as a share of the usual power, is taken to be there.
const snapShare = 2e-6

// noiseKW is how far several such roundings can move a sum.
func (r *relaxation) noiseKW() float64 { return 10 * snapShare * r.unitKW }

// outcome is a relaxation's solution, made into a plan that a site can carry out.
type outcome struct {
	// cost is the plan's, and bound the relaxation's.
	cost, bound float64
	// open is the side whose choice matters most, and likely is where the plan has it. It is nil if none is left.
	open   *side
	likely side
}

// realise writes the plan that changes every level as the relaxation does.
// With settle, it also fixes each open side where that plan has it.
func (r *relaxation) realise(settle bool) outcome {
	var result outcome
	worst := 0.0
	for t := range r.program.Slots {
		relaxed, planned := r.realiseSlot(t)
		result.cost += planned.cost
		result.bound += relaxed.cost
		open, likely := r.openSide(t, planned.inverterKW, settle)
		if open != nil && planned.cost-relaxed.cost > worst {
			worst = planned.cost - relaxed.cost
			result.open = open
			result.likely = likely
		}
	}
	return result
}

// flows sums a slot's powers, and their cost.
type flows struct{ gridKW, inverterKW, cost float64 }

func (f *flows) add(drawnKW float64, behindInverter bool) {
	f.gridKW += drawnKW
	if behindInverter {
		f.inverterKW -= drawnKW
	}
}

// realiseSlot writes one slot of the plan, and returns it as the relaxation has it and as it is planned.
func (r *relaxation) realiseSlot(t int) (relaxed, planned flows) {
	slot := &r.program.Slots[t]
	planned = flows{gridKW: slot.LoadKW - slot.SolarKW, inverterKW: slot.SolarKW}
	relaxed = planned
	relaxed.add(r.value(r.slots[t].curtailed), true)
	for k, store := range r.program.Stores {
		step := &store.Steps[t]
		inKW := r.value(r.step(t, k).in)
		outKW := r.value(r.step(t, k).out)
		r.realiseStep(t, k, step.powerFor(step.gain(inKW)+step.gain(-outKW)))
		relaxed.add(inKW-outKW, store.BehindInverter)
		relaxed.cost += step.cost(inKW, outKW, slot.Hours)
		planned.add(step.PowerKW, store.BehindInverter)
		planned.cost += step.cost(max(0, step.PowerKW), max(0, -step.PowerKW), slot.Hours)
	}
	slot.CurtailedKW = r.curtailedKW(t, planned.inverterKW, relaxed.gridKW-planned.gridKW)
	planned.add(slot.CurtailedKW, true)
	slot.GridKW = planned.gridKW
	for _, kink := range slot.Kinks {
		if math.Abs(slot.GridKW-kink.AtKW) < r.noiseKW() {
			slot.GridKW = kink.AtKW
		}
	}
	relaxed.cost += r.relaxedCost(t, relaxed.gridKW) + r.overloadCost(slot, relaxed.inverterKW)
	planned.cost += slot.Cost(slot.GridKW) + r.overloadCost(slot, planned.inverterKW)
	return relaxed, planned
}

// realiseStep gives a store the power nearest to powerKW that keeps its bounds, and the level that follows.
func (r *relaxation) realiseStep(t, k int, powerKW float64) {
	store := &r.program.Stores[k]
	step := &store.Steps[t]
	relaxed := r.step(t, k)
	hours := r.program.Slots[t].Hours
	levelKWh := store.StartKWh
	if t > 0 {
		levelKWh = store.Steps[t-1].LevelKWh
	}
	levelKWh = step.Retention*levelKWh - step.DrawKWh
	if step.MinKW < step.MaxKW {
		toMinKW := step.powerFor((relaxed.minKWh - levelKWh) / hours)
		toMaxKW := step.powerFor((relaxed.maxKWh - levelKWh) / hours)
		powerKW = r.snap(powerKW, 0, step.MinKW, step.MaxKW, toMinKW, toMaxKW)
		if step.ShortPrice == 0 && toMinKW > powerKW+snapShare*r.unitKW {
			powerKW = toMinKW
		}
		if toMaxKW < powerKW-snapShare*r.unitKW {
			powerKW = toMaxKW
		}
	}
	step.PowerKW = min(max(powerKW, step.MinKW), step.MaxKW)
	step.LevelKWh = levelKWh + hours*step.gain(step.PowerKW)
	step.ShortKWh = 0
	if step.ShortPrice > 0 && step.LevelKWh < step.MinKWh-r.noiseKW() {
		step.ShortKWh = step.MinKWh - step.LevelKWh
		step.LevelKWh = step.MinKWh
	}
}

// snap returns the first of the marks that is near to powerKW, or else powerKW.
func (r *relaxation) snap(powerKW float64, marks ...float64) float64 {
	for _, mark := range marks {
		if math.Abs(powerKW-mark) <= snapShare*r.unitKW {
			return mark
		}
	}
	return powerKW
}

// curtailedKW returns the curtailment nearest to wantedKW, where flowKW would leave the inverter without any.
func (r *relaxation) curtailedKW(t int, flowKW, wantedKW float64) float64 {
	slot := &r.program.Slots[t]
	clippedKW := min(max(0, flowKW-slot.InverterKW), slot.mostCurtailedKW())
	mostKW := max(clippedKW, min(slot.CurtailableKW, flowKW+slot.InverterKW))
	return min(max(r.snap(wantedKW, 0, mostKW), clippedKW), mostKW)
}

// openSide returns a slot's first side on which the relaxation differs from the plan, and where the plan has it.
func (r *relaxation) openSide(t int, flowKW float64, settle bool) (open *side, likely side) {
	slot := &r.program.Slots[t]
	stores, grid, inverter := r.sidesOf(t)
	consider := func(s *side, differs, isAbove bool) {
		planned := below
		if isAbove {
			planned = above
		}
		if *s == either && differs && open == nil {
			open = s
			likely = planned
		}
		if *s == either && differs && settle {
			*s = planned
		}
	}
	noiseKW := r.noiseKW()
	for k, store := range r.program.Stores {
		bothKW := min(r.value(r.step(t, k).in), r.value(r.step(t, k).out))
		consider(&stores[k], bothKW > noiseKW, store.Steps[t].PowerKW > 0)
	}
	for _, kink := range slot.Kinks {
		if kink.Rise < 0 {
			slope, atZero := r.line(t, kink)
			belowKink := kink.hourlyCost(slot.GridKW) - slope*slot.GridKW - atZero
			consider(grid, belowKink > -kink.Rise*noiseKW, slot.GridKW > kink.AtKW)
		}
	}
	unclipped := r.value(r.slots[t].curtailed) > max(slot.CurtailableKW, slot.CurtailedKW)+noiseKW
	consider(inverter, unclipped, flowKW+slot.CurtailedKW-slot.CurtailableKW > slot.InverterKW)
	return open, likely
}
