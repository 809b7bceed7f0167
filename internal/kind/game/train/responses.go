package train

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/internal/kind/game"
	"github.com/edgerule/edgerule/internal/report"
)

// responseSection draws how each player best answers each rival, in the most typical scored row.
func (e *evaluation) responseSection() (report.Section, error) {
	section := report.Section{Title: "Best responses"}
	rules := e.seen.rules
	row := e.typicalRow()
	layer, err := rules.NewLayer(e.learnt)
	if err != nil || len(rules.Players) < 2 {
		return section, err
	}
	var charts []report.Block
	for player := range rules.Players {
		for rival := range rules.Players {
			if rival != player && len(charts) < mostCharts {
				charts = append(charts, e.responseChart(layer, row, player, rival))
			}
		}
	}
	section.Add(report.Warning(fmt.Sprintf(
		"These curves are extrapolation. Each moves one action of a rival away from the equilibrium of %s, holds every other action of the rivals, and lets one player answer.",
		e.seen.table.Place(e.seen.rows[row]))))
	addCharts(&section, charts, len(rules.Players)*(len(rules.Players)-1))
	return section, nil
}

// typicalRow returns the scored row whose context is nearest to the training mean.
func (e *evaluation) typicalRow() int {
	features := make([]float64, len(e.seen.rules.Inputs))
	distances := make([]float64, len(e.seen.observations))
	for i, seen := range e.seen.observations {
		e.learnt.Scaling.Features(features, seen.Situation.Inputs)
		distances[i] = floats.Norm(features, 2)
	}
	return floats.MinIdx(distances)
}

// responseChart moves the rival's action that varies most, over its predicted range.
func (e *evaluation) responseChart(layer *game.Layer, row, player, rival int) report.Chart {
	const points = 41
	rules := e.seen.rules
	moved := -1
	low := 0.0
	high := 0.0
	for a := rules.Starts[rival]; a < rules.Starts[rival+1]; a++ {
		least := math.Inf(1)
		most := math.Inf(-1)
		for _, actions := range e.predicted {
			least = min(least, actions[a])
			most = max(most, actions[a])
		}
		if moved < 0 || most-least > high-low {
			moved = a
			low = least
			high = most
		}
	}
	scale := e.learnt.Scaling.Action[moved]
	if high-low < scale {
		low -= scale / 2
		high += scale / 2
	}
	sweep := floats.Span(make([]float64, points), low, high)
	actions := slices.Clone(e.predicted[row])
	chart := report.Chart{Title: rules.Players[player] + " answers " + rules.Players[rival], XLabel: rules.Actions[moved], YLabel: "best response"}
	from := rules.Starts[player]
	to := rules.Starts[player+1]
	for _, name := range rules.Actions[from:to] {
		chart.Series = append(chart.Series, report.Series{Name: name, X: sweep})
	}
	for _, value := range sweep {
		actions[moved] = value
		response := bestResponse(layer, e.seen.observations[row].Situation, player, actions)
		for i := range chart.Series {
			chart.Series[i].Y = append(chart.Series[i].Y, response[from+i])
		}
	}
	return chart
}

// bestResponse returns actions with the player's best answer to the others. It is NaN, a gap in a chart, if none is found.
func bestResponse(layer *game.Layer, situation game.Situation, player int, actions []float64) []float64 {
	response := slices.Repeat([]float64{math.NaN()}, len(actions))
	if cmp.Or(layer.Enter(situation), layer.Region.HoldRivals(player, actions)) == nil {
		_, _ = layer.Predict(response) // leaves the NaN if it fails
	}
	return response
}
