package energy

import (
	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
)

// levelPlanner is the decoder "project": the prediction is the level at each
// cell's end, and the plan is the projection of the changes between them.
type levelPlanner struct {
	*planner
	dayBefore []int64
}

func (p *levelPlanner) Extend(plan *battery.Plan, period battery.Period, levels []float64, view series.View, measured battery.State) error {
	state, err := p.begin(plan, period, levels, view, measured)
	if err != nil {
		return err
	}
	zone := view.Moment().Location()
	p.setLimits(state, zone)
	p.wantLevels(levels)
	relaxed := p.horizon.Relax()
	if err := p.horizon.Project(p.changes, p.wanted); err != nil {
		return err
	}
	plan.Priced = p.readLatestPrices(view) && (p.kept == 0 || plan.Priced)
	p.finish(plan, state, zone)
	p.explain(plan, measured.SocPercent, relaxed, "the learnt schedule, projected onto the limits; its gain is at the latest known prices")
	return nil
}

// wantLevels sets the changes that follow the levels. Those of equal slots in one
// cell are the same to the last bit, which lets the projection solve them as one.
func (p *levelPlanner) wantLevels(levels []float64) {
	edges := p.edges
	cell := 0
	before := p.levelAt(edges[0], levels, &cell)
	for t := 0; t < len(p.wanted); {
		retention := p.horizon.Links[t].Retention
		seconds := edges[t+1] - edges[t]
		end := t + 1
		if retention == 1 && cell < len(levels) {
			for end < len(p.wanted) && edges[end+1] <= p.cellEdges[cell+1] && edges[end+1]-edges[end] == seconds {
				end++
			}
		}
		after := p.levelAt(edges[end], levels, &cell)
		change := (after - retention*before) / float64(end-t)
		for ; t < end; t++ {
			p.wanted[t] = change
		}
		before = after
	}
}

// levelAt interpolates the levels at a time. Cell is where the search goes on from.
func (p *levelPlanner) levelAt(at int64, levels []float64, cell *int) float64 {
	for *cell < len(levels) && p.cellEdges[*cell+1] <= at {
		*cell++
	}
	before := p.battery.SocStartPercent / 100
	if *cell > 0 {
		before = levels[*cell-1]
	}
	if *cell == len(levels) || at == p.cellEdges[*cell] {
		return before
	}
	from := p.cellEdges[*cell]
	to := p.cellEdges[*cell+1]
	return before + (levels[*cell]-before)*float64(at-from)/float64(to-from)
}

// readLatestPrices prices the slots as on the day before, since a level says nothing of prices.
func (p *levelPlanner) readLatestPrices(view series.View) (found bool) {
	p.dayBefore = p.dayBefore[:0]
	for _, edge := range p.edges {
		p.dayBefore = append(p.dayBefore, edge-24*3600)
	}
	view.Read(p.prices, battery.PriceSeries, p.dayBefore)
	if !series.FillGaps(p.prices) {
		clear(p.prices)
		return false
	}
	for t := range p.prices {
		p.prices[t] *= p.unit.PerMWh
	}
	return true
}
