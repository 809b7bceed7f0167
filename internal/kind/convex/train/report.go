package train

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/edgerule/edgerule/internal/report"
)

func (e *evaluation) page() (report.Page, error) {
	page := report.Page{Title: "Convex problem", Subtitle: fmt.Sprintf("Model %s on %d rows", e.summary.Model, e.summary.Rows)}
	if e.times != nil {
		page.Subtitle += ", " + report.DateRange(e.times[0], e.times[len(e.times)-1].Add(time.Second))
	}
	page.Sections = []report.Section{
		e.headline(), e.costSection(), e.decisionSection(), e.limitSection(), e.formulaSection(),
		report.Training(e.model.Parts().Provenance, e.problem.Zone()),
	}
	return page, nil
}

func (e *evaluation) headline() (section report.Section) {
	s := e.summary
	section.Add(report.Figures{
		{Label: "Mean cost", Value: report.Number(s.Cost), Unit: s.CostUnit, Detail: "the best constant: " + report.Number(s.Baselines[0].Cost)},
		{Label: "Saved against the best constant", Value: report.Number(s.Saving), Unit: s.CostUnit, Detail: e.savingDetail()},
		{Label: "Furthest past a limit", Value: fmt.Sprintf("%.2g", s.MaxViolation), Detail: "in that limit's unit"},
	})
	if e.overlaps {
		section.Add(report.Warning("Some of these rows were trained on, so the figures flatter the model."))
	}
	if s.SavingInterval != nil && s.SavingInterval.Low <= 0 {
		section.Add(report.Warning("These rows do not show that the model beats the best constant decision."))
	}
	return section
}

// chart returns an empty chart over the rows or their times, and the X for its series.
func (e *evaluation) chart(title, yLabel string) (report.Chart, []float64) {
	if e.times == nil {
		return report.Chart{Title: title, XLabel: "row", YLabel: yLabel}, nil
	}
	return report.Chart{Title: title, YLabel: yLabel, Zone: e.problem.Zone()}, report.Seconds(e.times)
}

func (e *evaluation) costSection() report.Section {
	s := e.summary
	section := report.Section{Title: "Cost"}
	savings := floats.SubTo(make([]float64, s.Rows), s.Baselines[0].costs, s.costs)
	chart, x := e.chart("Saved against the best constant, added up", "")
	chart.Series = []report.Series{{X: x, Y: floats.CumSum(savings, savings)}}
	section.Add(e.costTable(), report.Row{chart, report.Histogram("The cost of a row", "cost", s.costs)},
		report.Note("The best constant is the one decision that cost least on the training rows, moved within each row's limits. Foresight knows each outcome beforehand, so no rule can cost less."))
	return section
}

func (e *evaluation) decisionSection() report.Section {
	const mostCharts = 6
	section := report.Section{Title: "Decisions"}
	variables := e.problem.Program().Variables
	table := report.Table{Header: []string{"variable", "least", "mean", "most", "best constant"}}
	var charts []report.Block
	for k, name := range variables {
		values := make([]float64, len(e.decisions))
		for i, y := range e.decisions {
			values[i] = y[k]
		}
		figures := []float64{floats.Min(values), stat.Mean(values, nil), floats.Max(values), e.now.Frame().Center[k]}
		cells := []string{name}
		decimals := report.Decimals(append(figures, e.now.Frame().Scale[k])...)
		for _, figure := range figures {
			cells = append(cells, report.Fixed(figure, decimals))
		}
		table.Add(cells...)
		if k < mostCharts {
			chart, x := e.chart(name, "")
			chart.Series = []report.Series{{X: x, Y: values}}
			chart.Short = true
			charts = append(charts, chart)
		}
	}
	section.Add(table)
	section.Add(charts...)
	if len(variables) > mostCharts {
		section.Add(report.Note(fmt.Sprintf("The charts show the first %d variables.", mostCharts)))
	}
	return section
}

func (e *evaluation) limitSection() report.Section {
	const mostBars = 12
	section := report.Section{Title: "Limits"}
	var row report.Row
	limits := e.bindingLimits()
	if len(limits) > 0 {
		bars := report.Series{}
		limits = limits[:min(mostBars, len(limits))]
		for _, name := range limits {
			bars.Y = append(bars.Y, 100*e.summary.Binding[name])
		}
		row = append(row, report.Chart{Title: "How often a limit binds", YLabel: "% of rows", Categories: limits, Series: []report.Series{bars}})
	}
	if e.moves != nil {
		row = append(row, report.Histogram("How far the projection moved a decision", "distance, in the variables' usual spreads", e.moves))
	}
	if row != nil {
		section.Add(row)
	}
	return section
}

func (e *evaluation) formulaSection() report.Section {
	section := report.Section{Title: "The problem"}
	for _, name := range slices.Sorted(maps.Keys(e.problem.Cost)) {
		section.Add(report.Text(fmt.Sprintf("Cost %s: %.400s", name, e.problem.Cost[name])))
	}
	for _, name := range slices.Sorted(maps.Keys(e.problem.Constraints)) {
		section.Add(report.Text(fmt.Sprintf("Constraint %s: %.400s", name, e.problem.Constraints[name])))
	}
	return section
}
