package home

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/projector"
)

// loadOutcomes are a slot's possible net loads, in spreads from the forecast. Loads are mostly below their
// mean. The range is wide, to stand in for surprises that last several hours, and the last is the rare
// load for which a peak price or an import limit needs a reserve.
var loadOutcomes = [...]struct{ spreads, chance float64 }{
	{-1.8, 0.198}, {-1, 0.198}, {-0.3, 0.198}, {0.5, 0.198}, {2.6, 0.198}, {5, 0.01},
}

// ValueFunction decides the first slot by stochastic dynamic programming. It knows that each later
// slot will see its own net load before it is decided, which a plan with fixed powers cannot express.
// It takes its costs and limits from the same code as the plan, so it works with all of them.
type ValueFunction struct {
	// Rationed makes each slot keep the discharge limit that SiteHorizon.Ration gave it.
	Rationed bool

	// later is the expected cost of the slots that have been stepped over, and earlier the one being built.
	later, earlier levelCost

	pieces       []projector.Piece
	stage, total []segment
	chain        projector.Chain
	links        [2]projector.Link
}

// Decide fixes the first slot's change in a horizon whose costs are set.
// It does nothing if every load is certain, since the plan is then exact. Nor does it above the
// band, where it would count on room that the battery must not use again.
func (v *ValueFunction) Decide(s *SiteHorizon, limits battery.Limits) error {
	if slices.Max(s.SpreadW) == 0 || s.Horizon.AboveBand() {
		return nil
	}
	h := s.Horizon
	last := h.Links[len(h.Links)-1]
	last.MinLevel = max(last.MinLevel, h.MinEnd)
	last.MaxLevel = min(last.MaxLevel, h.MaxEnd)
	v.later.reset(&last)
	for end := len(h.Links); end > 1; {
		start := stageStart(s.Edges, end)
		v.stepBack(s, limits, start, end)
		end = start
	}
	change, err := v.bestFirstChange(h)
	if err != nil {
		return err
	}
	h.Links[0].MinChange = change
	h.Links[0].MaxChange = change
	return nil
}

// stageStart returns the first slot of the stage that ends before slot end. A load's
// surprise lasts about an hour, so slots more than two hours away are taken an hour at a time.
func stageStart(edges []int64, end int) int {
	const hour = 3600
	start := end - 1
	for start > 1 && edges[start-1]-edges[1] >= 2*hour && edges[end]-edges[start-1] <= hour && edges[start]%hour != 0 {
		start--
	}
	return start
}

// stepBack extends the expected cost backwards, over the slots from start up to end.
func (v *ValueFunction) stepBack(s *SiteHorizon, limits battery.Limits, start, end int) {
	b := s.site.Battery
	h := s.Horizon
	mean := func(values []float64) float64 { return floats.Sum(values[start:end]) / float64(end-start) }
	slot := slotCase{index: start, importPrice: mean(s.Imports), exportPrice: mean(s.Exports)}
	netW := mean(s.NetW)
	spreadW := mean(s.SpreadW)
	hours := floats.Sum(h.Hours[start:end])
	repeats := hours / h.Hours[start]
	retention := b.Retention(hours)
	chargeW, dischargeW := b.PowerLimits(limits.At(s.Edges[start]))
	if v.Rationed {
		dischargeW = 0
		for _, link := range h.Links[start:end] {
			dischargeW += b.PowerW(link.MinChange, hours)
		}
	}

	v.earlier.reset(&h.Links[start-1])
	for _, outcome := range loadOutcomes {
		slot.netW = netW + outcome.spreads*spreadW
		gridChargeW, gridDischargeW := s.slotHeadroom(start, slot.netW)
		slot.minChange = b.Change(min(dischargeW, gridDischargeW), h.Hours[start])
		slot.maxChange = b.Change(-min(chargeW, gridChargeW), h.Hours[start])
		v.pieces = s.appendCost(v.pieces[:0], slot)
		v.stage = appendEnvelope(v.stage[:0], v.pieces, slot.minChange, repeats)
		v.total = v.later.appendBestTotal(v.total[:0], v.stage)
		lowest := v.later.low - repeats*slot.maxChange
		v.earlier.add(v.total, lowest, retention, outcome.chance, s.breachPrice*b.CapacityMWh())
	}
	v.later, v.earlier = v.earlier, v.later
}

// bestFirstChange weighs the first slot's own cost against the later slots' expected one.
// It solves a chain whose second link takes the level down to 0, and is paid what that level saves later.
func (v *ValueFunction) bestFirstChange(h *battery.Horizon) (float64, error) {
	v.pieces = v.pieces[:0]
	level := v.later.low
	for _, cell := range v.later.cells {
		v.pieces = append(v.pieces, projector.Piece{UpTo: -level, Slope: -cell.slope})
		level += cell.width
	}
	slices.Reverse(v.pieces)

	first := h.Links[0]
	first.MinLevel, first.MaxLevel = feasibleFirstLevels(h)
	// The later cost holds these already.
	first.LevelSlope = 0
	first.LevelCurvature = 0
	v.links = [2]projector.Link{first, {MinChange: -2, MaxChange: 1, Pieces: v.pieces}}
	v.chain.Start = h.Start
	v.chain.Links = v.links[:]
	var changes [2]float64
	_, err := v.chain.Minimize(changes[:])
	return changes[0], err
}

// feasibleFirstLevels returns the range of levels after the first slot from which the later slots can keep their bounds.
func feasibleFirstLevels(h *battery.Horizon) (low, high float64) {
	low = h.MinEnd
	high = h.MaxEnd
	for _, link := range slices.Backward(h.Links[1:]) {
		low = (max(low, link.MinLevel) - link.MaxChange) / link.Retention
		high = (min(high, link.MaxLevel) - link.MinChange) / link.Retention
	}
	low = max(low, h.Links[0].MinLevel)
	high = min(high, h.Links[0].MaxLevel)
	return low, max(low, high)
}
