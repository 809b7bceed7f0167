package asset

import (
	"math"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/support/buffer"
)

// profileDays is how far back a daily pattern is learnt.
const profileDays = 28

// Horizon is what an asset needs to know of the slots ahead. It reuses its memory, and serves one goroutine at a time.
type Horizon struct {
	// Edges bound the slots, in Unix seconds. Cells holds each slot's place in a Profile.
	Edges []int64
	Cells []int
	// ChargeW and DischargeW are what the grid's rules leave a battery in each slot.
	ChargeW, DischargeW []float64
	// For each kWh of electricity, ShortPrice is the cost of a need that is not met, and EndPrice
	// its worth in a store at the end.
	ShortPrice, EndPrice float64

	view    series.View
	past    []int64
	values  []float64
	profile []Usual
}

// Usual is what a series has been at one time of day.
type Usual struct{ Mean, Highest float64 }

// Reset makes room for the slots between edges, which it keeps, as seen from view.
func (h *Horizon) Reset(view series.View, edges []int64, step time.Duration) {
	slots := len(edges) - 1
	perDay := int(24 * time.Hour / step)
	now := view.Moment()
	h.view = view
	h.Edges = edges
	h.Cells = buffer.Resized(h.Cells, slots)
	h.ChargeW = buffer.Resized(h.ChargeW, slots)
	h.DischargeW = buffer.Resized(h.DischargeW, slots)
	h.past = buffer.Resized(h.past, profileDays*perDay+1)
	h.values = buffer.Resized(h.values, profileDays*perDay)
	h.profile = buffer.Resized(h.profile, perDay)
	series.GridEdges(h.past, series.SlotStart(now, step), -profileDays, step)
	first := int(series.SinceMidnight(now) / step)
	for t := range h.Cells {
		h.Cells[t] = (int(series.SinceMidnight(time.Unix(edges[t], 0).In(now.Location()))/step) - first + perDay) % perDay
	}
}

// Hours returns a slot's length.
func (h *Horizon) Hours(t int) float64 { return float64(h.Edges[t+1]-h.Edges[t]) / 3600 }

// ShareBefore returns the share of a slot that lies before a Unix time.
func (h *Horizon) ShareBefore(t int, until int64) float64 {
	return clamp(float64(until-h.Edges[t])/float64(h.Edges[t+1]-h.Edges[t]), 0, 1)
}

// Headroom returns what the grid's rules leave a battery in a slot.
func (h *Horizon) Headroom(t int) (chargeW, dischargeW float64) { return h.ChargeW[t], h.DischargeW[t] }

// Profile returns a series' past weeks by the time of day, times scale. Guess stands in for a time without
// values, and gives way as they come. The result is valid until the next call.
func (h *Horizon) Profile(name string, scale, guess float64) []Usual {
	const guessedDays = 0.25
	h.view.Read(h.values, name, h.past)
	perDay := len(h.profile)
	for cell := range h.profile {
		sum := guessedDays * guess
		days := guessedDays
		highest := guess
		for at := cell; at < len(h.values); at += perDay {
			value := scale * h.values[at]
			if math.IsNaN(value) {
				continue
			}
			sum += value
			days++
			if value > highest {
				highest = value
			}
		}
		h.profile[cell] = Usual{Mean: sum / days, Highest: highest}
	}
	return h.profile
}
