package earnings

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/report"
	"github.com/edgerule/edgerule/internal/train/learn"
)

func (b *book) headline() report.Section {
	total := floats.Sum(b.rule.earned)
	daily := b.perDay(b.rule.earned)
	dates := report.DateRange(b.midnights[0], time.Unix(b.Ends[len(b.Ends)-1], 0).In(b.Zone))
	figures := report.Figures{
		{Label: b.worded("Earned"), Value: money(total)(total), Unit: b.Currency, Detail: "in " + countDays(floats.Sum(b.covered)) + ", " + dates},
		{Label: "A day", Value: money(daily)(daily), Unit: b.Currency, Detail: interval(b.rule.earned, b.covered, money(daily))},
	}
	if b.foresight != nil {
		figures = append(figures, report.Figure{
			Label: "Of the possible", Value: report.Percent(b.share(b.rule, 0, len(b.covered))),
			Detail: interval(b.rule.earned, b.foresight.earned, report.Percent),
		})
	}
	if b.rule.cycles != nil {
		figures = append(figures, report.Figure{
			Label: "Cycles a day", Value: report.Fixed(b.perDay(b.rule.cycles), 2), Detail: report.Fixed(floats.Sum(b.rule.cycles), 1) + " full cycles in all",
		})
	}
	var section report.Section
	for _, warning := range b.Warnings {
		section.Add(report.Warning(warning))
	}
	section.Add(figures)
	return section
}

func interval(numerator, denominator []float64, format func(float64) string) string {
	found, ok := learn.RatioInterval(numerator, denominator)
	switch {
	case ok:
		return "95\u00a0% interval: " + format(found.Low) + " to " + format(found.High)
	case len(numerator) < learn.MinIntervalValues:
		return "too few days for an interval"
	}
	return "too little was possible for an interval"
}

func (b *book) comparison() report.Section {
	section := report.Section{Title: b.worded("Earnings against ") + b.Reference.Name}
	section.Add(b.runTable())
	for _, baseline := range b.baselines {
		section.Add(report.Text(b.advantage(baseline)))
	}
	section.Add(report.Row{b.cumulative(), b.byPeriod()})
	var notes []string
	for _, a := range b.accounts {
		notes = append(notes, a.About)
	}
	notes = append(append(notes, b.Reference.About), b.Notes...)
	if len(b.covered) >= learn.MinIntervalValues {
		notes = append(notes, "The intervals allow for one day resembling the next. They say how much is luck in this period, and nothing of a market that changes.")
	}
	section.Add(report.Note(strings.Join(notes, " ")))
	return section
}

func (b *book) runTable() report.Table {
	table := report.Table{Header: []string{"", b.worded("Earned, ") + b.Currency, "A day"}, Highlight: report.Capital(b.rule.Name)}
	if b.foresight != nil {
		table.Header = append(table.Header, "Of the possible")
	}
	if b.rule.cycles != nil {
		table.Header = append(table.Header, "Cycles a day")
	}
	reference := &account{Run: b.Reference, earned: make([]float64, len(b.covered)), cycles: []float64{0}}
	rows := slices.Concat([]*account{b.rule}, b.baselines, []*account{reference})
	if b.foresight != nil {
		rows = slices.Insert(rows, 0, b.foresight)
	}
	var totals, dailies []float64
	for _, a := range rows {
		totals, dailies = append(totals, floats.Sum(a.earned)), append(dailies, b.perDay(a.earned))
	}
	for i, a := range rows {
		cells := []string{report.Capital(a.Name), money(totals...)(totals[i]), money(dailies...)(dailies[i])}
		if b.foresight != nil {
			cells = append(cells, report.Percent(b.share(a, 0, len(b.covered))))
		}
		if b.rule.cycles != nil {
			cells = append(cells, report.Fixed(b.perDay(a.cycles), 2))
		}
		table.Add(cells...)
	}
	return table
}

// advantage compares day by day, which is sharper than the two totals' own intervals.
func (b *book) advantage(baseline *account) string {
	gains := floats.SubTo(make([]float64, len(b.covered)), b.rule.earned, baseline.earned)
	gain, word := b.perDay(gains), "more"
	if gain < 0 {
		floats.Scale(-1, gains)
		gain, word = -gain, "less"
	}
	format := money(gain, b.perDay(b.rule.earned))
	if format(gain) == format(0) {
		return fmt.Sprintf(b.worded("%s earned the same as %s."), report.Capital(b.rule.Name), baseline.Name)
	}
	text := fmt.Sprintf(b.worded("%s earned %s %s a day %s than %s (%s)."),
		report.Capital(b.rule.Name), format(gain), b.Currency, word, baseline.Name, interval(gains, b.covered, format))
	if found, ok := learn.RatioInterval(gains, b.covered); ok && found.Low <= 0 {
		text += " That may be chance."
	}
	return text
}

func (b *book) cumulative() report.Chart {
	chart := report.Chart{Title: b.worded("Earned so far"), YLabel: b.Currency, Zone: b.Zone}
	times := []time.Time{b.midnights[0]}
	for _, midnight := range b.midnights {
		times = append(times, series.Midnight(midnight, 1))
	}
	for _, a := range b.accounts {
		sums := make([]float64, len(times))
		floats.CumSum(sums[1:], a.earned)
		chart.Series = append(chart.Series, report.Series{Name: a.Name, X: report.Seconds(times), Y: sums, Dashed: a == b.foresight})
	}
	return chart
}
