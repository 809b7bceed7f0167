package earnings

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/report"
	"github.com/edgerule/edgerule/internal/train/learn"
)

func (t *dailyTotals) headline() report.Section {
	total := floats.Sum(t.rule.earned)
	daily := t.perDay(t.rule.earned)
	dates := report.DateRange(t.midnights[0], time.Unix(t.Ends[len(t.Ends)-1], 0).In(t.Zone))
	figures := report.Figures{
		{Label: t.reword("Earned"), Value: money(total)(total), Unit: t.Currency, Detail: "in " + countDays(floats.Sum(t.covered)) + ", " + dates},
		{Label: "A day", Value: money(daily)(daily), Unit: t.Currency, Detail: interval(t.rule.earned, t.covered, money(daily))},
	}
	if t.foresight != nil {
		figures = append(figures, report.Figure{
			Label: "Of the possible", Value: report.Percent(t.share(t.rule, 0, len(t.covered))),
			Detail: interval(t.rule.earned, t.foresight.earned, report.Percent),
		})
	}
	if t.RatingMW > 0 {
		yearly := PerMWYear(daily, t.RatingMW)
		figure := report.Figure{Label: "For each MW and year", Value: money(yearly)(yearly), Unit: t.Currency}
		share := BestDaysShare(t.rule.earned)
		if !math.IsNaN(share) {
			figure.Detail = report.Percent(share) + " of it from the best 3\u00a0% of days"
		}
		figures = append(figures, figure)
	}
	if t.rule.cycles != nil {
		figures = append(figures, report.Figure{
			Label: "Cycles a day", Value: report.Fixed(t.perDay(t.rule.cycles), 2), Detail: report.Fixed(floats.Sum(t.rule.cycles), 1) + " full cycles in all",
		})
	}
	var section report.Section
	for _, warning := range t.Warnings {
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

func (t *dailyTotals) comparison() report.Section {
	section := report.Section{Title: t.reword("Earnings against ") + t.Reference.Name}
	section.Add(t.runTable())
	for _, baseline := range t.baselines {
		section.Add(report.Text(t.advantage(baseline)))
	}
	section.Add(report.Row{t.cumulative(), t.byPeriod()})
	var notes []string
	for _, a := range t.runs {
		notes = append(notes, a.About)
	}
	notes = append(notes, t.Reference.About)
	notes = append(notes, t.Notes...)
	if len(t.covered) >= learn.MinIntervalValues {
		notes = append(notes, "The intervals allow for one day resembling the next. They say how much is luck in this period, and nothing of a market that changes.")
	}
	section.Add(report.Note(strings.Join(notes, " ")))
	return section
}

func (t *dailyTotals) runTable() report.Table {
	table := report.Table{Header: []string{"", t.reword("Earned, ") + t.Currency, "A day"}, Highlight: report.Capital(t.rule.Name)}
	if t.foresight != nil {
		table.Header = append(table.Header, "Of the possible")
	}
	if t.rule.cycles != nil {
		table.Header = append(table.Header, "Cycles a day")
	}
	reference := &runTotals{Run: t.Reference, earned: make([]float64, len(t.covered)), cycles: []float64{0}}
	rows := slices.Concat([]*runTotals{t.rule}, t.baselines, []*runTotals{reference})
	if t.foresight != nil {
		rows = slices.Insert(rows, 0, t.foresight)
	}
	var totals, dailies []float64
	for _, a := range rows {
		totals = append(totals, floats.Sum(a.earned))
		dailies = append(dailies, t.perDay(a.earned))
	}
	for i, a := range rows {
		cells := []string{report.Capital(a.Name), money(totals...)(totals[i]), money(dailies...)(dailies[i])}
		if t.foresight != nil {
			cells = append(cells, report.Percent(t.share(a, 0, len(t.covered))))
		}
		if t.rule.cycles != nil {
			cells = append(cells, report.Fixed(t.perDay(a.cycles), 2))
		}
		table.Add(cells...)
	}
	return table
}

// advantage compares the rule with a baseline day by day, which gives a narrower interval than comparing their totals.
func (t *dailyTotals) advantage(baseline *runTotals) string {
	gains := floats.SubTo(make([]float64, len(t.covered)), t.rule.earned, baseline.earned)
	gain := t.perDay(gains)
	word := "more"
	if gain < 0 {
		floats.Scale(-1, gains)
		gain = -gain
		word = "less"
	}
	format := money(gain, t.perDay(t.rule.earned))
	if format(gain) == format(0) {
		return fmt.Sprintf(t.reword("%s earned the same as %s."), report.Capital(t.rule.Name), baseline.Name)
	}
	text := fmt.Sprintf(t.reword("%s earned %s %s a day %s than %s (%s)."),
		report.Capital(t.rule.Name), format(gain), t.Currency, word, baseline.Name, interval(gains, t.covered, format))
	found, ok := learn.RatioInterval(gains, t.covered)
	if ok && found.Low <= 0 {
		text += " That may be chance."
	}
	return text
}

func (t *dailyTotals) cumulative() report.Chart {
	chart := report.Chart{Title: t.reword("Earned so far"), YLabel: t.Currency, Zone: t.Zone}
	times := []time.Time{t.midnights[0]}
	for _, midnight := range t.midnights {
		times = append(times, series.Midnight(midnight, 1))
	}
	for _, a := range t.runs {
		sums := make([]float64, len(times))
		floats.CumSum(sums[1:], a.earned)
		chart.Series = append(chart.Series, report.Series{Name: a.Name, X: report.Seconds(times), Y: sums, Dashed: a == t.foresight})
	}
	return chart
}
