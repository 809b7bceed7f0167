package joint

import (
	"math"
	"math/rand/v2"
)

// randomSite returns a site whose inputs are all known. About one in three has negative prices, and one in ten
// has hours in which an export earns more than an import costs. Its numbers are rounded, so every processor makes the same.
func randomSite(seed uint64) *Program {
	r := siteMaker{rand.New(rand.NewPCG(seed, 18))}
	p := &Program{Slots: r.slots()}
	for range []int{0, 1, 1, 1, 2}[r.IntN(5)] {
		p.Stores = append(p.Stores, r.battery(p.Slots))
	}
	for range r.IntN(3) {
		p.Stores = append(p.Stores, r.car(p.Slots))
	}
	for range []int{0, 1, 1, 2}[r.IntN(4)] {
		p.Stores = append(p.Stores, r.tank(p.Slots))
	}
	return p
}

type siteMaker struct{ *rand.Rand }

func rounded(value float64) float64 { return math.Round(value*1e4) / 1e4 }

func (r siteMaker) between(low, high float64) float64 { return rounded(low + (high-low)*r.Float64()) }

func (r siteMaker) chance(share float64) bool { return r.Float64() < share }

func (r siteMaker) slots() []Slot {
	const breachPrice = 50
	hours := []float64{1, 1, 0.5, 0.25}[r.IntN(4)]
	panelsKW := r.between(0, 14)
	curtailable := r.chance(0.6)
	inverterKW := []float64{math.Inf(1), r.between(3, 10)}[r.IntN(2)]
	importKW := []float64{math.Inf(1), r.between(5, 15)}[r.IntN(2)]
	exportKW := []float64{math.Inf(1), math.Inf(1), 0, r.between(1, 6)}[r.IntN(4)]
	level := r.between(0.02, 0.25)
	dip := r.between(0, 0.25)
	charges := r.between(0, 0.2)
	feedIn := r.chance(0.1)
	startHour := r.between(0, 24)
	slots := make([]Slot, 24+r.IntN(25))
	for t := range slots {
		sun := max(0, -math.Cos((startHour+float64(t)*hours)*math.Pi/12))
		exportPrice := rounded(level - dip*sun + r.between(-0.03, 0.03))
		importPrice := exportPrice + charges
		if feedIn {
			exportPrice = level
		}
		slot := Slot{
			Hours: hours, LoadKW: r.between(0.2, 3), SolarKW: rounded(panelsKW * sun * r.between(0.4, 1)), InverterKW: inverterKW,
			LowestPrice: exportPrice, Kinks: []Kink{{Rise: importPrice - exportPrice}},
		}
		if curtailable {
			slot.CurtailableKW = slot.SolarKW
		}
		if !math.IsInf(importKW, 1) {
			slot.Kinks = append(slot.Kinks, Kink{AtKW: importKW, Rise: breachPrice})
		}
		if !math.IsInf(exportKW, 1) && curtailable {
			slot.LowestPrice -= breachPrice
			slot.Kinks = append(slot.Kinks, Kink{AtKW: -exportKW, Rise: breachPrice})
		}
		slots[t] = slot
	}
	return slots
}

func (r siteMaker) battery(slots []Slot) Store {
	capacityKWh := r.between(3, 20)
	step := Step{
		MinKW: -r.between(2, 8), MaxKW: r.between(2, 8), InGain: r.between(0.88, 1), OutGain: r.between(0.88, 1),
		Retention: r.between(0.999, 1), MinKWh: capacityKWh / 10, MaxKWh: capacityKWh, OutPrice: max(0, r.between(-0.03, 0.03)),
	}
	store := Store{StartKWh: r.between(step.MinKWh, step.MaxKWh), BehindInverter: r.chance(0.7)}
	for range slots {
		store.Steps = append(store.Steps, step)
	}
	store.Steps[len(slots)-1].LevelPrice = -r.between(0, 0.2)
	return store
}

func (r siteMaker) car(slots []Slot) Store {
	needKWh := r.between(2, 45)
	chargerKW := r.between(3.7, 11)
	plugIn := r.IntN(len(slots) / 2)
	leave := plugIn + 1 + r.IntN(len(slots)-plugIn)
	var store Store
	for t := range slots {
		step := Step{InGain: 1, Retention: 1, MaxKWh: needKWh}
		if t >= plugIn && t < leave {
			step.MaxKW = chargerKW
		}
		if t == leave-1 {
			step.MinKWh = needKWh
			step.ShortPrice = 5
		}
		store.Steps = append(store.Steps, step)
	}
	return store
}

func (r siteMaker) tank(slots []Slot) Store {
	step := Step{MaxKW: r.between(0.8, 3), InGain: max(1, r.between(-1, 3.5)), Retention: r.between(0.98, 1), MaxKWh: r.between(4, 14), ShortPrice: 5}
	store := Store{StartKWh: r.between(0, step.MaxKWh)}
	for _, slot := range slots {
		step.DrawKWh = slot.Hours * max(0, r.between(-6, 4))
		store.Steps = append(store.Steps, step)
	}
	return store
}
