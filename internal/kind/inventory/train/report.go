package train

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/internal/report"
	"github.com/edgerule/edgerule/internal/train/learn"
)

func (e *evaluation) page() (report.Page, error) {
	var zone *time.Location
	if e.Dated() {
		zone = e.Problem.Zone()
	}
	return report.Page{
		Title: "Inventory rule " + e.summary.Model, Subtitle: e.scope(),
		Sections: []report.Section{e.headline(), e.costSection(), e.serviceSection(), e.resourceSection(), report.Training(e.model.Parts().Provenance, zone)},
	}, nil
}

func costOf(t tally) float64 { return t.cost }

func (e *evaluation) headline() (section report.Section) {
	s := e.summary
	rival := slices.MinFunc(e.policies[1:len(e.policies)-1], func(a, b *shop) int { return cmp.Compare(a.total().cost, b.total().cost) })
	figures := report.Figures{{Label: "Cost", Value: report.Number(s.MeanCost), Unit: "per " + e.Unit(), Detail: "of shortages and leftovers"}}
	rivalCost := rival.total().cost
	if rivalCost > 0 {
		saving := report.Figure{Label: "Saved", Value: report.Percent(1 - e.policies[0].total().cost/rivalCost), Detail: "against the " + rival.name}
		interval, ok := learn.RatioInterval(e.policies[0].column(costOf), rival.column(costOf))
		if ok {
			saving.Detail += fmt.Sprintf("; %s to %s with 95\u00a0%% confidence", report.Percent(1-interval.High), report.Percent(1-interval.Low))
		}
		figures = append(figures, saving)
	}
	section.Add(append(figures,
		report.Figure{Label: "Fill rate", Value: percent(s.FillRatePercent), Detail: "of the demand was met"},
		report.Figure{Label: "Waste", Value: percent(s.WastePercent), Detail: "of what was ordered perished"}))
	trained := e.model.Parts().Provenance
	if e.Dated() && e.starts[0] < e.Catalog.Calendar.Number(trained.To.In(e.Problem.Zone())) {
		section.Add(report.Warning("These days do not all come after the training data, so the figures may flatter the rule."))
	}
	if s.SoldOut > 0 {
		section.Add(report.Warning(e.soldOutCaveat() + "."))
	}
	return section
}

// timeChart returns an empty chart over the scored periods, and their places on it.
func (e *evaluation) timeChart(title, yLabel string) (report.Chart, []float64) {
	chart := report.Chart{Title: title, YLabel: yLabel, XLabel: "row"}
	x := make([]float64, len(e.starts))
	for k, start := range e.starts {
		x[k] = float64(start + 1)
		if e.Dated() {
			chart.XLabel, chart.Zone, x[k] = "", time.UTC, float64(e.Catalog.Calendar.Date(start).Unix())
		}
	}
	return chart, x
}

func (e *evaluation) costSection() report.Section {
	section := report.Section{Title: "Cost"}
	chart, x := e.timeChart("Cost so far", "")
	for _, s := range e.policies {
		costs := s.column(costOf)
		chart.Series = append(chart.Series, report.Series{Name: s.name, X: x, Y: floats.CumSum(costs, costs), Dashed: s.name == foresightName})
	}
	section.Add(e.policyTable(), chart, report.Note("Every policy keeps its own stock and the same limits, and demand that finds no stock is lost. "+
		"Foresight knows the demand that each order must cover, and may split packs. In stock is the share of orders that lasted until the next. "+
		"The cost on its own sales is that of a policy which sees only what its own stock let it sell, as it would in a shop."))
	return section
}

func (e *evaluation) serviceSection() report.Section {
	const mostItems = 15
	section := report.Section{Title: "Service and waste"}
	rule := e.policies[0]
	if e.Dated() {
		supply, x := e.timeChart("Demand and orders, all items", "units")
		supply.Series = []report.Series{
			{Name: "ordered", X: x, Y: rule.column(func(t tally) float64 { return t.ordered })},
			{Name: "demand", X: x, Y: rule.column(func(t tally) float64 { return t.demand })},
		}
		misses, _ := e.timeChart("Lost sales and waste", "units")
		misses.Series = []report.Series{
			{Name: "lost sales", X: x, Y: rule.column(func(t tally) float64 { return t.lost })},
			{Name: "waste", X: x, Y: rule.column(func(t tally) float64 { return t.wasted })},
		}
		section.Add(report.Row{supply, misses})
	}
	names := slices.Clone(e.Catalog.Names)
	rates := e.summary.Items
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(rates[b].MeanCost, rates[a].MeanCost) })
	items := report.Table{Title: "The costliest items", Header: []string{"item", "cost per " + e.Unit(), "fill rate", "in stock", "waste"}}
	decimals := report.Decimals(rates[names[0]].MeanCost)
	for _, name := range names[:min(mostItems, len(names))] {
		rate := rates[name]
		items.Add(name, report.Fixed(rate.MeanCost, decimals), percent(rate.FillRatePercent), percent(rate.InStockPercent), percent(rate.WastePercent))
	}
	section.Add(items)
	return section
}

func (e *evaluation) resourceSection() report.Section {
	const mostLines = 3
	section := report.Section{Title: "Resources"}
	uses := e.resourceTable(30)
	if len(uses.Rows) == 0 {
		return section
	}
	if e.Dated() {
		chart, _ := e.timeChart("Use of the tightest limits", "% of the limit")
		for _, row := range uses.Rows[:min(mostLines, len(uses.Rows))] {
			i := slices.IndexFunc(e.summary.Resources, func(use ResourceUse) bool { return use.Name == row[0] })
			line := report.Series{Name: row[0]}
			for _, d := range e.policies[0].uses {
				line.X = append(line.X, float64(e.Catalog.Calendar.Date(d.number).Unix()))
				line.Y = append(line.Y, 100*d.shares[i])
			}
			chart.Series = append(chart.Series, line)
		}
		section.Add(chart)
	}
	section.Add(uses, report.Note("A limit binds when it has no room for a unit or a pack that would lower the expected cost."))
	return section
}
