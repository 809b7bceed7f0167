package battery

import (
	"math"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/projector"
)

// MaxCappedDays is how many days' cycle caps a chain takes.
const MaxCappedDays = 3

// Horizon is a battery's chain over a list of slots. It reuses its
// memory, and serves one goroutine at a time.
type Horizon struct {
	projector.Chain
	// Hours is each slot's length.
	Hours []float64

	battery *Battery
	pieces  []projector.Piece
	// ceiling is the top of the band.
	ceiling float64
	// openLinks is scratch for a charge above it.
	openLinks []projector.Link
	cycles    CycleBudget
	ramping
}

// NewHorizon returns a horizon without slots.
func NewHorizon(b *Battery) *Horizon { return &Horizon{battery: b} }

// Reset makes the slots those between edges, in Unix seconds, and bounds them by
// the battery, its end target and state. Their costs are 0 until SetPrices.
func (h *Horizon) Reset(edges []int64, state State) {
	b := h.battery
	n := len(edges) - 1
	h.Links = slices.Grow(h.Links[:0], n)[:n]
	h.Hours = slices.Grow(h.Hours[:0], n)[:n]
	steady := !state.Limits.Change()
	for from := 0; from < n; {
		seconds := edges[from+1] - edges[from]
		to := from + 1
		for steady && to < n && edges[to+1]-edges[to] == seconds {
			to++
		}
		hours := float64(seconds) / 3600
		fill(h.Hours[from:to], hours)
		fill(h.Links[from:to], b.link(hours, state.Limits.At(edges[from])))
		from = to
	}
	h.Start = state.SocPercent / 100
	h.Budgets = h.Budgets[:0]
	h.HasEnd = true
	h.SetEnd(b.EndLevels())

	// A charge above the band may stay there until the last slot, so that it comes down when that is cheap.
	h.ceiling = h.Links[n-1].MaxLevel
	if h.Start > h.ceiling {
		for t := range n - 1 {
			h.Links[t].MaxLevel = h.Start
		}
	}
	h.cycles = state.Cycles
	h.ramp = state.Ramp
	if h.ramp.Step != 0 {
		h.limitRamp(edges, state)
	}
	if state.Reserved != nil {
		h.keepRoom(edges, state)
	}
}

// fill doubles what it has filled, since a few long copies are quicker than many short ones.
func fill[T any](values []T, value T) {
	values[0] = value
	for done := 1; done < len(values); {
		done += copy(values[done:], values[:done])
	}
}

// SetEnd makes the last level lie from low to high. The band outranks that, so a higher reserve does not count as a missed target.
func (h *Horizon) SetEnd(low, high float64) {
	band := h.Links[len(h.Links)-1]
	h.MinEnd = min(max(low, band.MinLevel), band.MaxLevel)
	h.MaxEnd = max(min(high, band.MaxLevel), band.MinLevel)
}

// CapDays applies the daily cycle cap, and a yearly budget that is nearly spent, to each day of zone
// between edges. Used is the share of the capacity that was already discharged on the first day.
func (h *Horizon) CapDays(edges []int64, zone *time.Location, used float64) {
	b := h.battery
	capped := b.MaxCyclesPerDay != nil || h.cycles.Limited && h.cycles.Left < -b.Change(1000*b.DischargeKW, 25)
	for from := 0; capped && from < len(h.Links) && len(h.Budgets) < MaxCappedDays; used = 0 {
		to, _ := slices.BinarySearch(edges[:len(h.Links)], series.Midnight(time.Unix(edges[from], 0).In(zone), 1).Unix())
		h.Budgets = append(h.Budgets, projector.Budget{From: from, To: to, MaxDecrease: b.CyclesLeft(used, h.cycles)})
		from = to
	}
}

// HoldWithoutPrices allows no trade in a slot whose price is NaN, and makes that price 0.
func (h *Horizon) HoldWithoutPrices(prices []float64) {
	for t, price := range prices {
		if math.IsNaN(price) {
			prices[t] = 0
			h.Links[t].MinChange = 0
			h.Links[t].MaxChange = 0
		}
	}
}

// SetPrices gives each slot its Cost at a price for each MWh, less a constant.
// Smoothing adds smoothing·P²/2 for each hour, with P in MW.
func (h *Horizon) SetPrices(prices []float64, smoothing float64) {
	h.pieces = slices.Grow(h.pieces[:0], 2*len(prices))[:2*len(prices)]
	delivered := h.GridMWh(-1)
	taken := h.GridMWh(1)
	var out, in projector.Piece
	for t, price := range prices {
		if t == 0 || h.Hours[t] != h.Hours[t-1] {
			out = h.Piece(t, false, 0, smoothing/h.Hours[t])
			in = h.Piece(t, true, 0, smoothing/h.Hours[t])
		}
		h.pieces[2*t] = projector.Piece{Slope: out.Slope + price*delivered, Curvature: out.Curvature}
		h.pieces[2*t+1] = projector.Piece{Slope: in.Slope + price*taken, Curvature: in.Curvature}
		h.Links[t].Pieces = h.pieces[2*t : 2*t+2]
	}
	h.SetLevelCosts()
}

// Piece returns slot t's cost of charging or of discharging, with wear, fees and the
// power's penalty, where the price goes up by rise with each MWh that the battery takes.
func (h *Horizon) Piece(t int, charging bool, price, rise float64) projector.Piece {
	b := h.battery
	grid := h.GridMWh(-1)
	fee := -b.WearPerMWh - b.DischargeFeePerMWh - h.cycles.PricePerMWh
	if charging {
		grid = h.GridMWh(1)
		fee = b.ChargeFeePerMWh
	}
	return projector.Piece{Slope: (price + fee) * grid, Curvature: (2*b.PowerPenalty/h.Hours[t] + rise) * grid * grid}
}

// SetLevelCosts gives each slot the penalty on its level, and the last the value of what is left.
func (h *Horizon) SetLevelCosts() {
	b := h.battery
	weight := b.SocPenalty * b.CapacityMWh() * b.CapacityMWh()
	for t, hours := range h.Hours {
		h.Links[t].LevelSlope = -weight * hours
		h.Links[t].LevelCurvature = 2 * weight * hours
	}
	h.Links[len(h.Hours)-1].LevelSlope -= b.EndValue(1)
}

// Gradient writes the derivative in each change of the cost that SetPrices set. At a kink it takes the middle.
func (h *Horizon) Gradient(dst, changes []float64) {
	level := h.Start
	for t, change := range changes {
		level = level*h.Links[t].Retention + change
		dst[t] = h.Links[t].LevelSlope + h.Links[t].LevelCurvature*level
	}
	later := 0.0
	for t, change := range slices.Backward(changes) {
		later += dst[t]
		out, in := h.pieces[2*t], h.pieces[2*t+1]
		switch {
		case change < 0:
			dst[t] = later + out.Slope + out.Curvature*change
		case change > 0:
			dst[t] = later + in.Slope + in.Curvature*change
		default:
			dst[t] = later + (out.Slope+in.Slope)/2
		}
		later *= h.Links[t].Retention
	}
}

// GridMWh returns the energy that crosses the meter for each unit of a change of that sign.
func (h *Horizon) GridMWh(change float64) float64 {
	if change > 0 {
		return h.battery.CapacityMWh() / h.battery.ChargeEfficiency
	}
	return h.battery.CapacityMWh() * h.battery.DischargeEfficiency
}

// Cost returns what changes cost at prices, less the value that they add to the store by the end.
// Nil changes leave the battery idle.
func (h *Horizon) Cost(changes, prices []float64) float64 {
	level := h.Start
	total := 0.0
	for t, price := range prices {
		change := 0.0
		if changes != nil {
			change = changes[t]
		}
		level = level*h.Links[t].Retention + change
		total += h.battery.Cost(price, change, level, h.Hours[t])
	}
	return total - h.battery.EndValue(level-h.Start)
}
