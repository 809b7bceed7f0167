package battery

import (
	"math"

	"github.com/edgerule/edgerule/internal/kind/energy/qp"
)

// The prices at which a program's limits give way, for costs of order 1. They rank the limits.
const (
	targetPrice = 30
	budgetPrice = 300
	rampPrice   = 1e6
	bandPrice   = 1e7
	// FirmPrice is for limits that never give way.
	FirmPrice = 1e9
)

// Flow is one slot of a horizon in a program: what goes in and out, and the level at its end.
type Flow struct{ In, Out, Level qp.Expression }

// Change returns the slot's change in level.
func (f *Flow) Change() qp.Expression { return f.In.Plus(-1, f.Out) }

// Pose adds the horizon's slots and limits to a program, and appends their flows to dst.
// In a program a slot can charge and discharge at once.
func (h *Horizon) Pose(dst []Flow, p *qp.Program) []Flow {
	dst = h.poseFrom(dst, p, qp.Constant(h.Start))
	p.Between(dst[len(dst)-1].Level, h.MinEnd, h.MaxEnd, targetPrice)
	return dst
}

// PoseLoop is Pose for a day that repeats: it starts at any level, which it returns, and ends there.
func (h *Horizon) PoseLoop(dst []Flow, p *qp.Program) ([]Flow, qp.Expression) {
	start := p.Variable()
	p.Between(start, 0, 1, FirmPrice)
	dst = h.poseFrom(dst, p, start)
	p.Between(dst[len(dst)-1].Level.Plus(-1, start), 0, 0, targetPrice)
	return dst, start
}

func (h *Horizon) poseFrom(dst []Flow, p *qp.Program, before qp.Expression) []Flow {
	first := len(dst)
	// Within a budget the variable is the running sum of the outflows, which keeps the program banded.
	var spent qp.Expression
	budgets := h.Budgets
	resting := h.Start
	for t := range h.Links {
		link := &h.Links[t]
		total := p.Variable()
		flow := Flow{Out: total.Plus(-1, spent), Level: p.Variable()}
		flow.In = flow.Level.Plus(-link.Retention, before).Plus(1, flow.Out)
		p.Between(flow.In, max(link.MinChange, 0), max(link.MaxChange, 0), FirmPrice)
		p.Between(flow.Out, max(-link.MaxChange, 0), max(-link.MinChange, 0), FirmPrice)

		// A ramp outranks the way back into the band, but never takes the charge further out.
		resting *= link.Retention
		p.Between(flow.Level, min(link.MinLevel, resting), max(link.MaxLevel, resting), bandPrice)
		if link.MinLevel > resting || link.MaxLevel < resting {
			p.Between(flow.Level, link.MinLevel, link.MaxLevel, budgetPrice)
		}
		spent = qp.Expression{}
		if len(budgets) > 0 && t+1 == budgets[0].To {
			p.AtMost(total, budgets[0].MaxDecrease, budgetPrice)
			budgets = budgets[1:]
		} else if len(budgets) > 0 && t >= budgets[0].From {
			spent = total
		}
		before = flow.Level
		dst = append(dst, flow)
	}
	h.poseRamps(p, dst[first:])
	return dst
}

// PoseCosts adds the costs that SetPrices set, times weight. Where wasting energy would pay,
// it takes discharging as dearer than it is, so that no slot gains by doing both.
func (h *Horizon) PoseCosts(p *qp.Program, flows []Flow, weight float64) {
	const least = 1e-6
	for t, flow := range flows {
		link := &h.Links[t]
		out, in := link.Pieces[0], link.Pieces[1]
		if link.MinChange < 0 && link.MaxChange > 0 {
			out.Slope = min(out.Slope, in.Slope)
		}
		p.AddCost(flow.In, weight*in.Slope, weight*in.Curvature)
		p.AddCost(flow.Out, least-weight*out.Slope, weight*out.Curvature)
		p.AddCost(flow.Level, weight*link.LevelSlope, weight*link.LevelCurvature)
	}
}

// CostScale returns the size of the costs that SetPrices set, for a whole capacity.
func (h *Horizon) CostScale() float64 {
	scale := 1e-9
	for t := range h.Links {
		link := &h.Links[t]
		for _, piece := range link.Pieces {
			scale = max(scale, math.Abs(piece.Slope)+piece.Curvature*(link.MaxChange-link.MinChange))
		}
		scale = max(scale, math.Abs(link.LevelSlope))
	}
	return scale
}
