package size

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/edgerule/edgerule/internal/report"
	"github.com/edgerule/edgerule/internal/support/phrase"
	"github.com/edgerule/edgerule/internal/train"
	"github.com/edgerule/edgerule/internal/train/learn"
)

// notApplicable fills a table's cell that has no figure.
const notApplicable = "-"

func (s *study) result() *train.Result {
	terminal := []report.Block{report.Text(s.scope()), s.table()}
	for _, finding := range s.findings() {
		terminal = append(terminal, report.Text(finding))
	}
	return &train.Result{Summary: s, Terminal: terminal, Page: func() (report.Page, error) { return s.page(), nil }}
}

func (s *study) behindMeter() bool { return s.cells[0].storage.BehindMeter }

func (s *study) hasStorage() bool { return slices.ContainsFunc(s.cells, (*cell).hasStorage) }

// sharesGain reports whether part of the gain is a battery's, and part that of a site's other assets.
func (s *study) sharesGain() bool {
	return slices.ContainsFunc(s.cells, func(c *cell) bool { return c.hasStorage() && c.costs.WithoutStorage != nil })
}

// gains is the verb for what the battery does with money.
func (s *study) gains() string {
	if s.behindMeter() {
		return "saves"
	}
	return "earns"
}

func (s *study) scope() string {
	first := s.Rows[0]
	return fmt.Sprintf("%s from %s, scaled to a year; money is in %s", phrase.Count(first.Days, "day", "days"), first.From, s.Currency)
}

// column is a heading, and how to write a row's entry under it.
type column struct {
	heading string
	entry   func(*row) string
}

func (s *study) table() report.Table {
	var table report.Table
	for axis := range s.axes {
		table.Header = append(table.Header, s.heading(axis))
	}
	columns := s.columns()
	for _, column := range columns {
		table.Header = append(table.Header, column.heading)
	}
	for _, c := range s.cells {
		entries := slices.Clone(c.values)
		for _, column := range columns {
			entries = append(entries, column.entry(s.rowOf[c]))
		}
		table.Add(entries...)
	}
	return table
}

// heading is an axis's name, without the section that most keys are in.
func (s *study) heading(axis int) string {
	return strings.ReplaceAll(s.axes[axis].name(), "battery.", "")
}

func (s *study) columns() []column {
	money := s.moneyFormat(func(r *row) float64 { return r.GainPerYear })
	var columns []column
	if s.axes[len(s.axes)-1].hours {
		columns = append(columns, column{"kW", func(r *row) string { return report.Brief(r.PowerKW) }})
	}
	if s.behindMeter() {
		columns = append(columns, column{"cost/year", func(r *row) string { return money(r.CostPerYear) }})
	}
	columns = append(columns,
		column{s.gains() + "/year", func(r *row) string { return money(r.GainPerYear) }},
		column{"95 % interval", func(r *row) string { return formatInterval(r.GainInterval, money) }},
	)
	if s.sharesGain() {
		columns = append(columns, column{"by the battery", func(r *row) string { return money(r.BatteryGain) }})
	}
	if s.capacityAxis >= 0 {
		perKWh := s.moneyFormat(func(r *row) float64 { return r.BatteryGain / cmp.Or(r.CapacityKWh, 1) })
		columns = append(columns, stepColumn("a further kWh", func(further *step) string { return perKWh(further.GainPerKWhYear) }))
	}
	if s.Prices == nil {
		return columns
	}
	columns = append(columns,
		column{"price", func(r *row) string { return report.Fixed(r.Purchase.Price, 0) }},
		column{"payback, years", func(r *row) string { return formatPayback(r.Purchase) }},
	)
	if s.capacityAxis >= 0 {
		columns = append(columns, stepColumn("of the further kWh", func(further *step) string { return formatYears(further.PaybackYears) }))
	}
	return columns
}

func stepColumn(heading string, entry func(*step) string) column {
	return column{heading, func(r *row) string {
		if r.Further == nil {
			return notApplicable
		}
		return entry(r.Further)
	}}
}

// moneyFormat shows the largest of the rows' amounts with three digits or more.
func (s *study) moneyFormat(amount func(*row) float64) func(float64) string {
	var amounts []float64
	for _, r := range s.Rows {
		amounts = append(amounts, amount(r))
	}
	decimals := min(max(report.Decimals(amounts...)-1, 0), 2)
	return func(value float64) string { return report.Fixed(value, decimals) }
}

func formatInterval(interval *learn.Interval, format func(float64) string) string {
	if interval == nil {
		return notApplicable
	}
	return format(interval.Low) + " to " + format(interval.High)
}

func formatYears(years *float64) string {
	if years == nil {
		return "never"
	}
	return report.Fixed(*years, 1)
}

func formatPayback(p *purchase) string {
	if p.Price == 0 {
		return notApplicable
	}
	if p.PaybackInterval == nil || p.PaybackInterval.Low == nil {
		return formatYears(p.PaybackYears)
	}
	return fmt.Sprintf("%s (%s to %s)", formatYears(p.PaybackYears), formatYears(p.PaybackInterval.Low), formatYears(p.PaybackInterval.High))
}

// findings says in sentences which cell does best.
func (s *study) findings() []string {
	if !s.hasStorage() {
		return []string{fmt.Sprintf("%s has the lowest cost, before what it costs to buy.", s.label(s.cells[s.Best], -1))}
	}
	if s.Prices == nil {
		return []string{"For the payback time, give --price-per-kwh and --price-per-kw."}
	}
	life := report.Brief(s.Prices.LifeYears)
	if !slices.ContainsFunc(s.Rows, func(r *row) bool { return r.Purchase.NetGain > 0 }) {
		return []string{fmt.Sprintf("None of these pays for itself within %s years.", life)}
	}
	return []string{fmt.Sprintf("Over %s years, %s does best: after its price, and without interest or ageing, the battery %s %s %s.",
		life, s.label(s.cells[s.Best], -1), s.gains(), report.Fixed(s.Rows[s.Best].Purchase.NetGain, 0), s.Currency)}
}

// label names a cell by its values on all axes but one, or on all for -1.
func (s *study) label(c *cell, without int) string {
	var parts []string
	for axis, value := range c.values {
		if axis != without {
			parts = append(parts, s.heading(axis)+" "+value)
		}
	}
	return strings.Join(parts, ", ")
}
