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
		slot := &r.program.Slots[t]
		relaxedKW := slot.LoadKW - slot.SolarKW + r.value(r.slots[t].curtailed)
		flowKW := slot.SolarKW
		slot.GridKW = slot.LoadKW - slot.SolarKW
		var cost, bound float64
		for k, store := range r.program.Stores {
			step := &store.Steps[t]
			inKW := r.value(r.step(t, k).in)
			outKW := r.value(r.step(t, k).out)
			r.realiseStep(t, k, step.powerFor(step.gain(inKW)+step.gain(-outKW)))
			relaxedKW += inKW - outKW
			slot.GridKW += step.PowerKW
			if store.BehindInverter {
				flowKW -= step.PowerKW
			}
			cost += step.cost(slot.Hours)
			bound += slot.Hours * (step.InPrice*(inKW-max(0, step.PowerKW)) + step.OutPrice*(outKW-max(0, -step.PowerKW)))
		}
		slot.CurtailedKW = r.curtailedKW(t, flowKW, relaxedKW-slot.GridKW)
		slot.GridKW += slot.CurtailedKW
		for _, kink := range slot.Kinks {
			if math.Abs(slot.GridKW-kink.AtKW) < r.noiseKW() {
				slot.GridKW = kink.AtKW
			}
		}
		cost += r.overloadCost(slot, flowKW-slot.CurtailedKW)
		bound += cost + r.relaxedCost(t, relaxedKW)
		cost += slot.Cost(slot.GridKW)
		result.cost += cost
		result.bound += bound

		open, likely := r.openSide(t, flowKW, settle)
		if open != nil && cost-bound > worst {
			worst = cost - bound
			result.open = open
			result.likely = likely
		}
	}
	return result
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
	clippedKW := min(max(0, flowKW-slot.InverterKW), slot.SolarKW)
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
	consider(inverter, unclipped, flowKW-slot.CurtailableKW > slot.InverterKW)
	return open, likely
}
