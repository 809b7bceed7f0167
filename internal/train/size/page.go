package size

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/edgerule/edgerule/internal/report"
	"github.com/edgerule/edgerule/internal/support/phrase"
	"github.com/edgerule/edgerule/internal/train/learn"
)

// mostLines is how many lines a chart can tell apart by colour.
const mostLines = 8

func (s *study) page() report.Page {
	var top report.Section
	for _, warning := range s.Warnings {
		top.Add(report.Warning(report.Capital(warning) + "."))
	}
	top.Add(s.headline())
	for _, finding := range s.findings() {
		top.Add(report.Text(finding))
	}
	top.Add(s.charts()...)
	all := report.Section{Title: "Every combination"}
	all.Add(s.table())
	for _, note := range s.notes() {
		all.Add(report.Note(note))
	}
	return report.Page{
		Title:    "Which battery",
		Subtitle: fmt.Sprintf("%s of %s. %s.", phrase.Count(len(s.cells), "backtest", "backtests"), filepath.Base(s.specPath), s.scope()),
		Sections: []report.Section{top, all},
	}
}

func (s *study) headline() report.Figures {
	best := s.Rows[s.Best]
	money := s.moneyFormat(func(r *row) float64 { return r.GainPerYear })
	choice := report.Figure{
		Label: "Best before its price", Unit: "kWh, " + report.Brief(best.PowerKW) + " kW",
		Value: report.Brief(best.CapacityKWh), Detail: s.label(s.cells[s.Best], -1),
	}
	if !s.cells[s.Best].hasStorage() {
		choice.Value = "No battery"
		choice.Unit = ""
	}
	gain := report.Figure{Label: s.subject() + " " + s.gains() + " in a year", Value: money(best.GainPerYear), Unit: s.Currency}
	if best.GainInterval != nil {
		gain.Detail = "95\u00a0% interval: " + formatInterval(best.GainInterval, money)
	}
	figures := report.Figures{choice, gain}
	if s.sharesGain() {
		figures = append(figures, report.Figure{Label: "Of that, the battery", Value: money(best.BatteryGain), Unit: s.Currency})
	}
	if s.Prices == nil {
		return figures
	}
	figures[0].Label = "Best over " + report.Brief(s.Prices.LifeYears) + " years"
	if best.Purchase.Price == 0 {
		return figures
	}
	payback := report.Figure{
		Label: "Payback, in years", Value: formatYears(best.Purchase.PaybackYears),
		Detail: "of " + report.Fixed(best.Purchase.Price, 0) + " " + s.Currency,
	}
	return append(figures, payback)
}

// subject names what a row's whole gain belongs to.
func (s *study) subject() string {
	if s.sharesGain() || !s.hasStorage() {
		return "The site"
	}
	return "It"
}

// measure is a figure to draw for each row. A value that is NaN is left out.
type measure struct {
	title, unit string
	value       func(*row) (float64, *learn.Interval)
}

func (s *study) measures() []measure {
	measures := []measure{{"What " + strings.ToLower(s.subject()) + " " + s.gains() + " in a year", s.Currency, func(r *row) (float64, *learn.Interval) {
		return r.GainPerYear, r.GainInterval
	}}}
	if s.capacityAxis < 0 && s.behindMeter() {
		measures = append(measures, measure{"What a year costs", s.Currency, func(r *row) (float64, *learn.Interval) { return r.CostPerYear, nil }})
	}
	if s.capacityAxis >= 0 {
		measures = append(measures, measure{"What each further kWh adds in a year", s.Currency, func(r *row) (float64, *learn.Interval) {
			if r.Further == nil {
				return math.NaN(), nil
			}
			return r.Further.GainPerKWhYear, r.Further.GainInterval
		}})
	}
	if s.Prices == nil {
		return measures
	}
	payback := measure{"Payback time", "years", func(r *row) (float64, *learn.Interval) {
		if r.Purchase.PaybackYears == nil {
			return math.NaN(), nil
		}
		return *r.Purchase.PaybackYears, nil
	}}
	net := measure{"Left after its price, in " + report.Brief(s.Prices.LifeYears) + " years", s.Currency, func(r *row) (float64, *learn.Interval) {
		return r.Purchase.NetGain, nil
	}}
	return append(measures, payback, net)
}

// charts draws each measure along the capacity, or else along the first axis. They stand in pairs.
func (s *study) charts() (blocks []report.Block) {
	axis := max(s.capacityAxis, 0)
	all := lines(s.cells, axis)
	if len(all) > mostLines {
		slices.SortStableFunc(all, func(a, b []*cell) int { return cmp.Compare(s.leastCost(a), s.leastCost(b)) })
		blocks = append(blocks, report.Note(fmt.Sprintf("The charts show the best %d of %d lines.", mostLines, len(all))))
		all = all[:mostLines]
	}
	for pair := range slices.Chunk(s.measures(), 2) {
		var charts report.Row
		for _, m := range pair {
			charts = append(charts, s.chart(m, axis, all))
		}
		blocks = append(blocks, charts)
	}
	return blocks
}

func (s *study) leastCost(line []*cell) float64 {
	least := math.Inf(1)
	for _, c := range line {
		least = min(least, s.totalCost(s.rowOf[c]))
	}
	return least
}

// chart draws lines over an axis of numbers, and bars for any other.
func (s *study) chart(m measure, axis int, all [][]*cell) report.Chart {
	chart := report.Chart{Title: m.title, YLabel: m.unit, XLabel: s.heading(axis)}
	values := s.axes[axis].values
	isText := func(value string) bool { _, ok := number(value); return !ok }
	if len(values) == 1 || slices.ContainsFunc(values, isText) {
		for _, value := range values {
			chart.Categories = append(chart.Categories, s.heading(axis)+" "+value)
		}
	}
	position := func(c *cell) float64 { value, _ := number(c.values[axis]); return value }
	for _, line := range all {
		if chart.Categories == nil {
			line = slices.SortedFunc(slices.Values(line), func(a, b *cell) int { return cmp.Compare(position(a), position(b)) })
		}
		drawn := report.Series{Name: s.label(line[0], axis), Mark: report.Line, Dotted: true}
		for _, c := range line {
			value, interval := m.value(s.rowOf[c])
			drawn.X = append(drawn.X, position(c))
			drawn.Y = append(drawn.Y, value)
			if interval != nil {
				drawn.Band = append(drawn.Band, report.Range{X: position(c), Low: interval.Low, High: interval.High})
			}
		}
		if chart.Categories != nil {
			drawn = report.Series{Name: drawn.Name, Y: drawn.Y}
		}
		chart.Series = append(chart.Series, drawn)
	}
	return chart
}

func (s *study) notes() []string {
	notes := []string{
		"Each row is what train and evaluate give with its keys. A year is 365 times the mean scored day, after the spec's wear and fees.",
		"The intervals, shaded in the charts, say how much may be luck in these days. They say nothing of other seasons, or of prices that change.",
	}
	if s.sharesGain() {
		notes = append(notes, "The site saves against having no battery and no control. The battery's part is its gain over the same site, planned without it, and only that part pays it back.")
	}
	if s.capacityAxis >= 0 {
		notes = append(notes, "A further kWh is the yearly gain over the next smaller battery, divided by the capacity that it adds. The smallest is compared with none.")
	}
	if s.Prices != nil {
		notes = append(notes, "The best combination has the lowest sum of the battery's price and the years' costs. What any other change costs to make is not counted.", fmt.Sprintf("A battery costs %s %s, plus %s for each kWh and %s for each kW. Payback is that over its yearly gain, without interest, ageing or upkeep.",
			report.Brief(s.Prices.Fixed), s.Currency, report.Brief(s.Prices.PerKWh), report.Brief(s.Prices.PerKW)))
	}
	return notes
}
