package battery

import "github.com/edgerule/edgerule/projector"

// A charge above the band must not rise until it is back, nor leave the band after that. When it
// comes back is free, which is no convex problem. So Reset leaves the band open up to the
// starting charge, and the methods here choose the slot at which it closes.

const levelRounding = 1e-9

// AboveBand reports whether the charge starts above the band.
func (h *Horizon) AboveBand() bool { return h.Start > h.ceiling+levelRounding }

func (h *Horizon) minimizeInBand(changes []float64) (projector.Optimum, error) {
	open, err := h.Chain.Minimize(changes)
	if err != nil || h.keepsBand(changes) {
		return open, err
	}
	h.openLinks = append(h.openLinks[:0], h.Links...)
	// That plan may come down early only to use the room above the band again, which it must not.
	early := h.returnSlot(changes)
	// A plan that cannot charge comes down when that is cheapest in itself.
	h.closeBand(len(h.Links))
	if _, err := h.Chain.Minimize(changes); err != nil {
		return open, err
	}
	late := h.returnSlot(changes)

	h.closeBand(early)
	earlyOptimum, err := h.Chain.Minimize(changes)
	if err != nil || late == early {
		return earlyOptimum, err
	}
	h.closeBand(late)
	lateOptimum, err := h.Chain.Minimize(changes)
	if err != nil || lateOptimum.Cost <= earlyOptimum.Cost {
		return lateOptimum, err
	}
	h.closeBand(early)
	return h.Chain.Minimize(changes)
}

func (h *Horizon) projectInBand(changes, wanted []float64) error {
	err := h.Chain.Project(changes, wanted)
	if err != nil || h.keepsBand(changes) {
		return err
	}
	h.openLinks = append(h.openLinks[:0], h.Links...)
	h.closeBand(h.returnSlot(changes))
	return h.Chain.Project(changes, wanted)
}

// keepsBand reports whether changes never charge to above the band.
func (h *Horizon) keepsBand(changes []float64) bool {
	if !h.AboveBand() {
		return true
	}
	level := h.Start
	for t, change := range changes {
		level = level*h.Links[t].Retention + change
		if change > levelRounding && level > h.ceiling+levelRounding {
			return false
		}
	}
	return true
}

// returnSlot returns the first slot that ends within the band, or the number of slots if none does.
func (h *Horizon) returnSlot(changes []float64) int {
	level := h.Start
	for t, change := range changes {
		level = level*h.Links[t].Retention + change
		if level <= h.ceiling+levelRounding {
			return t
		}
	}
	return len(changes)
}

// closeBand allows no charging before a slot, and no level above the band from that slot on.
func (h *Horizon) closeBand(slot int) {
	copy(h.Links, h.openLinks)
	for t := range h.Links {
		link := &h.Links[t]
		if t < slot {
			link.MaxChange = max(link.MinChange, min(link.MaxChange, 0))
		} else {
			link.MaxLevel = min(link.MaxLevel, h.ceiling)
		}
	}
	h.Relax()
}
