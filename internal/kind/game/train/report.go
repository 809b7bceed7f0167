package train

import (
	"fmt"
	"slices"

	"github.com/edgerule/edgerule/internal/report"
)

// mostCharts bounds each run of charts, which has one for a player or an action.
const mostCharts = 12

func (e *evaluation) page() (report.Page, error) {
	responses, err := e.responseSection()
	if err != nil {
		return report.Page{}, err
	}
	parts := e.model.Parts()
	provenance := parts.Provenance
	provenance.Curve = nil // the learning curve has a section of its own
	return report.Page{
		Title:    "Predicted play",
		Subtitle: fmt.Sprintf("%d players with %d actions, model %s", len(e.seen.rules.Players), len(e.seen.rules.Actions), e.summary.Model),
		Sections: []report.Section{
			e.headline(), e.errorSection(), e.scatterSection(), e.utilitySection(), responses, e.curveSection(),
			report.Training(provenance, parts.Problem.Shared().Zone()),
		},
	}, nil
}

func short(value float64) string { return fmt.Sprintf("%.3g", value) }

func (e *evaluation) headline() (section report.Section) {
	s := e.summary
	figures := report.Figures{{Label: "Mean squared error", Value: short(s.MSE), Detail: fmt.Sprintf("over %d rows", s.Rows)}}
	i := slices.IndexFunc(s.Baselines, func(b Baseline) bool { return b.Name == regressionName })
	if i >= 0 {
		figures = append(figures, report.Figure{Label: "With linear regression", Value: short(s.Baselines[i].MSE), Detail: "within the same limits"})
	}
	section.Add(append(figures, report.Figure{Label: "Largest D-gap", Value: short(s.MaxGap), Detail: "0 is an exact equilibrium"}), report.Note(whatIfCaveat))
	if s.WhatIfs != nil {
		section.Add(report.Text(s.WhatIfs.String()))
	}
	if e.overlaps {
		section.Add(report.Warning("These rows overlap the training data, so the score flatters the model."))
	}
	for _, caveat := range []struct {
		rows int
		text string
	}{
		{s.Extrapolated, "are extrapolation (what-ifs, or conditions that training did not see)"},
		{s.NotMonotone, "have an equilibrium that may not be the only one"},
		{s.OutsideLimits, "have observed actions outside the limits"},
	} {
		if caveat.rows > 0 {
			section.Add(report.Warning(fmt.Sprintf("Rows that %s: %d.", caveat.text, caveat.rows)))
		}
	}
	return section
}

func (e *evaluation) errorSection() report.Section {
	const all = "All actions"
	columns := append([]Baseline{{e.ruleName(), e.summary.Errors}}, e.summary.Baselines...)
	table := report.Table{Header: []string{"Action"}, Rows: [][]string{{all}}, Highlight: all}
	for _, action := range e.seen.rules.Actions {
		table.Add(action)
	}
	for _, column := range columns {
		table.Header = append(table.Header, column.Name)
		table.Rows[0] = append(table.Rows[0], short(column.MSE))
		for a, action := range e.seen.rules.Actions {
			table.Rows[a+1] = append(table.Rows[a+1], short(column.ByAction[action]))
		}
	}
	return report.Section{Title: "Mean squared error", Blocks: []report.Block{table}}
}

// addCharts adds charts two to a row, and says how many of all there were no room for.
func addCharts(section *report.Section, charts []report.Block, all int) {
	for row := range slices.Chunk(charts, 2) {
		section.Add(report.Row(row))
	}
	if all > len(charts) {
		section.Add(report.Note(fmt.Sprintf("These are the first %d of %d.", len(charts), all)))
	}
}

func (e *evaluation) scatterSection() report.Section {
	const mostDots = 400
	rules := e.seen.rules
	stride := 1 + (len(e.predicted)-1)/mostDots
	var charts []report.Block
	for player, name := range rules.Players[:min(len(rules.Players), mostCharts)] {
		chart := report.Chart{Title: name, XLabel: "observed", YLabel: "predicted", Diagonal: true}
		for a := rules.Starts[player]; a < rules.Starts[player+1]; a++ {
			dots := report.Series{Name: rules.Actions[a], Mark: report.Dots}
			for i := 0; i < len(e.predicted); i += stride {
				dots.X = append(dots.X, e.seen.observations[i].Actions[a])
				dots.Y = append(dots.Y, e.predicted[i][a])
			}
			chart.Series = append(chart.Series, dots)
		}
		charts = append(charts, chart)
	}
	section := report.Section{Title: "Predicted against observed actions"}
	addCharts(&section, charts, len(rules.Players))
	if stride > 1 {
		section.Add(report.Note(fmt.Sprintf("One row in %d is drawn.", stride)))
	}
	return section
}

func (e *evaluation) utilitySection() report.Section {
	section := report.Section{Title: "Learnt utilities"}
	if e.summary.Utilities != nil {
		section.Add(report.Text(utilitiesHeading))
	}
	for _, u := range e.summary.Utilities {
		section.Add(report.Text(u.Action + ": " + u.formula()))
		rows := u.intervalRows()
		if rows != nil {
			section.Add(report.Table{Header: []string{"Term", "95 % interval"}, Rows: rows})
		}
	}
	return section
}

// curveSection is Figure 2 of the paper, with held-out training rows where it has test rows.
func (e *evaluation) curveSection() report.Section {
	section := report.Section{Title: "Learning curve"}
	curve := e.model.Parts().Provenance.Curve
	if len(curve) == 0 {
		return section
	}
	training := report.Series{Name: "training rows"}
	held := report.Series{Name: "held-out rows"}
	for _, point := range curve {
		if point.Loss > 0 {
			training.X = append(training.X, float64(point.Epoch))
			training.Y = append(training.Y, float64(point.Loss))
		}
		if point.ValidationCost > 0 {
			held.X = append(held.X, float64(point.Epoch))
			held.Y = append(held.Y, float64(point.ValidationCost))
		}
	}
	scored := report.Series{
		Name: "final model on the scored rows", Dashed: true,
		X: []float64{0, float64(curve[len(curve)-1].Epoch)}, Y: []float64{e.summary.MSE, e.summary.MSE},
	}
	section.Add(
		report.Chart{XLabel: "epoch", YLabel: "mean squared error", LogY: true, Series: []report.Series{training, held, scored}},
		report.Note("The error of the predicted equilibrium during cross-validation, warm starts included. The final model then learnt from all the training rows."),
	)
	return section
}
