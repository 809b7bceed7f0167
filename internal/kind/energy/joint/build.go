package joint

import (
	"slices"

	"github.com/edgerule/edgerule/internal/kind/energy/joint/banded"
)

// solve builds the convex problem under the sides, and reports whether it found its optimum.
func (r *relaxation) solve() bool {
	if !r.reach(false) {
		return false
	}
	r.Reset()
	for t := range r.program.Slots {
		r.addRows(t)
	}
	for t := range r.program.Slots {
		for k := range r.program.Stores {
			r.addStore(t, k)
		}
		r.addSolar(t)
		r.addGrid(t)
	}
	return r.Solve()
}

// addRows adds a slot's equations. The stores' come last, so that the next slot's lie near them.
//
//	grid:      grid − curtailed − Σ(in − out) = load − solar
//	inverter:  flow + curtailed + Σ(in − out) = solar, over the stores behind it
//	hull:      in/most in + out/most out + rest = 1
//	store:     level − retention·last level − hours·(gain·in − out/gain) − short = −draw
func (r *relaxation) addRows(t int) {
	slot := &r.program.Slots[t]
	relaxed := &r.slots[t]
	relaxed.leastKW = slot.LoadKW - slot.SolarKW
	relaxed.mostKW = relaxed.leastKW + slot.mostCurtailedKW()
	for k := range r.program.Stores {
		step := r.step(t, k)
		relaxed.leastKW += step.minKW
		relaxed.mostKW += step.maxKW
		step.hullRow = banded.None
		if r.hull && step.minKW < 0 && step.maxKW > 0 {
			step.hullRow = r.AddRow(1)
		}
	}
	relaxed.inverterRow = banded.None
	leastKW, mostKW := r.inverterRange(t)
	if max(-leastKW, mostKW) > slot.InverterKW {
		relaxed.inverterRow = r.AddRow(slot.SolarKW / r.unitKW)
	}
	relaxed.gridRow = r.AddRow((slot.LoadKW - slot.SolarKW) / r.unitKW)
	for k, store := range r.program.Stores {
		target := -store.Steps[t].DrawKWh
		if t == 0 {
			target += store.Steps[0].Retention * store.StartKWh
		}
		r.step(t, k).row = r.AddRow(target / r.unitKW)
	}
}

// mostCurtailedKW is the solar power that may be given up, or that the inverter clips beside idle stores.
func (s *Slot) mostCurtailedKW() float64 { return max(s.CurtailableKW, s.SolarKW-s.InverterKW) }

// inverterRange returns the least and the most that could flow out of the inverter if it had no limit.
func (r *relaxation) inverterRange(t int) (leastKW, mostKW float64) {
	slot := &r.program.Slots[t]
	leastKW = slot.SolarKW - slot.mostCurtailedKW()
	mostKW = slot.SolarKW
	for k, store := range r.program.Stores {
		if store.BehindInverter {
			leastKW -= r.step(t, k).maxKW
			mostKW -= r.step(t, k).minKW
		}
	}
	return leastKW, mostKW
}

// addPower adds a variable in kW, with a price for each kWh of the slot.
func (r *relaxation) addPower(t int, fromKW, toKW, price, pricePerKW float64, entries ...banded.Entry) banded.Variable {
	scale := r.program.Slots[t].Hours / r.unitPrice
	return r.Add(fromKW/r.unitKW, toKW/r.unitKW, price*scale, pricePerKW*r.unitKW*scale, entries...)
}

// value returns a variable in kW or kWh.
func (r *relaxation) value(v banded.Variable) float64 { return r.Value(v) * r.unitKW }

func entry(row int, value float64) banded.Entry { return banded.Entry{Row: row, Value: value} }

func (r *relaxation) addStore(t, k int) {
	store := &r.program.Stores[k]
	step := &store.Steps[t]
	relaxed := r.step(t, k)
	hours := r.program.Slots[t].Hours
	gridRow := r.slots[t].gridRow
	inverterRow := banded.None
	if store.BehindInverter {
		inverterRow = r.slots[t].inverterRow
	}
	tie := flowPrice * r.unitPrice
	relaxed.in = r.addPower(t, max(0, relaxed.minKW), max(0, relaxed.maxKW), step.InPrice+tie, 0,
		entry(relaxed.hullRow, r.unitKW/relaxed.maxKW), entry(inverterRow, 1), entry(gridRow, -1), entry(relaxed.row, -hours*step.InGain))
	relaxed.out = r.Add(0, 0, 0, 0)
	if relaxed.minKW < 0 {
		relaxed.out = r.addPower(t, max(0, -relaxed.maxKW), -relaxed.minKW, step.OutPrice+tie, 0,
			entry(relaxed.hullRow, -r.unitKW/relaxed.minKW), entry(inverterRow, -1), entry(gridRow, 1), entry(relaxed.row, hours/step.OutGain))
	}
	if relaxed.hullRow != banded.None {
		r.Add(0, 1, 0, 0, entry(relaxed.hullRow, 1))
	}
	if step.ShortPrice > 0 {
		r.Add(0, 2*(relaxed.minKWh-relaxed.lowKWh)/r.unitKW, step.ShortPrice/r.unitPrice, 0, entry(relaxed.row, -1))
	}
	next := entry(banded.None, 0)
	if t+1 < len(store.Steps) {
		next = entry(r.step(t+1, k).row, -store.Steps[t+1].Retention)
	}
	lowKWh := max(relaxed.minKWh, relaxed.lowKWh)
	// Bounds that only repeat what the rows imply slow a solve down, so they get a margin.
	marginKWh := relaxed.highKWh - lowKWh
	lowKWh = max(relaxed.minKWh, lowKWh-marginKWh)
	highKWh := min(relaxed.maxKWh, relaxed.highKWh+marginKWh)
	r.Add(lowKWh/r.unitKW, highKWh/r.unitKW, step.LevelPrice/r.unitPrice, 0, entry(relaxed.row, 1), next)
}

// addSolar adds the curtailed power, and the flow through the inverter.
func (r *relaxation) addSolar(t int) {
	slot := &r.program.Slots[t]
	relaxed := &r.slots[t]
	_, _, clips := r.sidesOf(t)
	mostCurtailedKW := slot.mostCurtailedKW()
	if *clips == below {
		mostCurtailedKW = slot.CurtailableKW
	}
	relaxed.curtailed = r.addPower(t, 0, mostCurtailedKW, curtailPrice*r.unitPrice, 0, entry(relaxed.inverterRow, 1), entry(relaxed.gridRow, -1))
	if relaxed.inverterRow == banded.None {
		return
	}
	leastKW, mostKW := r.inverterRange(t)
	floorKW := -slot.InverterKW
	if *clips == above {
		floorKW = slot.InverterKW
	}
	overload := overloadPrice * r.unitPrice
	r.addPower(t, max(leastKW, floorKW), slot.InverterKW, 0, 0, entry(relaxed.inverterRow, 1))
	r.addPower(t, 0, floorKW-leastKW, overload, 0, entry(relaxed.inverterRow, -1))
	r.addPower(t, 0, mostKW-mostCurtailedKW-slot.InverterKW, overload, 0, entry(relaxed.inverterRow, 1))
}

// addGrid adds the grid power as pieces between the kinks. They fill in order, since each costs more than the last.
func (r *relaxation) addGrid(t int) {
	slot := &r.program.Slots[t]
	relaxed := &r.slots[t]
	lowestPrice := slot.LowestPrice
	r.knots = append(r.knots[:0], relaxed.mostKW)
	for _, kink := range slot.Kinks {
		if kink.Rise < 0 {
			slope, _ := r.line(t, kink)
			lowestPrice += slope
		} else {
			r.knots = append(r.knots, kink.AtKW-kink.SpreadKW, kink.AtKW+kink.SpreadKW)
		}
	}
	slices.Sort(r.knots)
	fromKW := relaxed.leastKW
	r.addPower(t, fromKW, fromKW, 0, 0, entry(relaxed.gridRow, 1))
	for _, toKW := range r.knots {
		if toKW <= fromKW || toKW > relaxed.mostKW {
			continue
		}
		price := lowestPrice
		pricePerKW := 0.0
		for _, kink := range slot.Kinks {
			switch {
			case kink.Rise < 0 || fromKW < kink.AtKW-kink.SpreadKW:
			case fromKW >= kink.AtKW+kink.SpreadKW:
				price += kink.Rise
			default:
				pricePerKW += kink.Rise / (2 * kink.SpreadKW)
				price += kink.Rise * (fromKW - kink.AtKW + kink.SpreadKW) / (2 * kink.SpreadKW)
			}
		}
		r.addPower(t, 0, toKW-fromKW, price, pricePerKW, entry(relaxed.gridRow, 1))
		fromKW = toKW
	}
}

// line returns what stands in for a fall in price: one of its two sides, or else its chord.
func (r *relaxation) line(t int, kink Kink) (slope, atZero float64) {
	relaxed := &r.slots[t]
	_, grid, _ := r.sidesOf(t)
	switch {
	case relaxed.leastKW >= kink.AtKW:
	case relaxed.mostKW <= kink.AtKW || *grid == below:
		return 0, 0
	case *grid == either:
		slope = kink.hourlyCost(relaxed.mostKW) / (relaxed.mostKW - relaxed.leastKW)
		return slope, -slope * relaxed.leastKW
	}
	return kink.Rise, -kink.Rise * kink.AtKW
}
