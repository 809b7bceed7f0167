package asset

import (
	"time"

	"github.com/edgerule/edgerule/internal/kind/energy/joint"
	"github.com/edgerule/edgerule/internal/support/buffer"
)

// Plan is an asset's mean power in each slot, and its level at each slot's end.
type Plan struct {
	PowerW, LevelKWh []float64
	// ShortKWh is what the plan expects a car to lack when it leaves.
	ShortKWh float64
	// LeastW is the mean power that a car needs in the first slot, since the import limit leaves too little later.
	LeastW float64
}

// Fixed reports whether no plan can move a store's power.
func Fixed(store *joint.Store) bool {
	for t := range store.Steps {
		if store.Steps[t].MinKW != store.Steps[t].MaxKW {
			return false
		}
	}
	return true
}

// Read makes p the plan of a store that has been solved.
func (p *Plan) Read(store *joint.Store, h *Horizon, info *Info, state State) {
	p.PowerW = buffer.Resized(p.PowerW, len(store.Steps))
	p.LevelKWh = buffer.Resized(p.LevelKWh, len(store.Steps))
	level := state.LevelKWh
	shortKWh := 0.0
	for t := range store.Steps {
		step := &store.Steps[t]
		storedKW := step.InGain * step.PowerKW
		if step.PowerKW < 0 {
			storedKW = step.PowerKW / step.OutGain
		}
		level = step.Retention*level + storedKW*h.Hours(t) - step.DrawKWh
		p.PowerW[t] = 1000 * step.PowerKW
		p.LevelKWh[t] = level
		shortKWh += step.ShortKWh
	}
	p.ShortKWh = 0
	if state.Leave != 0 {
		inW, _ := info.Limits(state)
		lastChance := max(0, time.Duration(state.Leave-h.Edges[0])*time.Second)
		p.ShortKWh = max(0, shortKWh-inW/1000*SpareTime.Hours(), -state.LevelKWh-inW/1000*lastChance.Hours())
	}
}
