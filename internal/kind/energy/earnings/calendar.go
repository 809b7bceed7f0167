package earnings

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/report"
)

// period is a day or a month: the totalled days from one up to another, which may be none.
type period struct {
	start, end time.Time
	from, to   int
}

// periods divides the days into periods. The first starts at first, and next gives each one's end.
func (t *dailyTotals) periods(first time.Time, next func(time.Time) time.Time) []period {
	var all []period
	p := period{end: first}
	for p.to < len(t.midnights) {
		p = period{start: p.end, end: next(p.end), from: p.to}
		p.to, _ = slices.BinarySearchFunc(t.midnights, p.end, time.Time.Compare)
		all = append(all, p)
	}
	return all
}

func (t *dailyTotals) months() []period {
	first := t.midnights[0]
	return t.periods(series.Midnight(first, 1-first.Day()), func(at time.Time) time.Time {
		later := series.Midnight(at, 32)
		return series.Midnight(later, 1-later.Day())
	})
}

func (t *dailyTotals) byPeriod() report.Chart {
	chart := report.Chart{Title: "By month", YLabel: t.Currency, Zone: t.Zone}
	periods := t.months()
	if len(periods) <= 2 && len(t.midnights) <= 35 {
		chart.Title = "By day"
		periods = t.periods(t.midnights[0], func(at time.Time) time.Time { return series.Midnight(at, 1) })
	}
	for _, a := range t.runs {
		bars := report.Series{Name: a.Name, Mark: report.Bars, X: []float64{float64(periods[0].start.Unix())}}
		for _, p := range periods {
			bars.X = append(bars.X, float64(p.end.Unix()))
			bars.Y = append(bars.Y, floats.Sum(a.earned[p.from:p.to]))
		}
		chart.Series = append(chart.Series, bars)
	}
	return chart
}

func (t *dailyTotals) calendar() report.Section {
	section := report.Section{Title: "Months, and the worst days"}
	losses := slices.DeleteFunc(slices.Clone(t.rule.earned), func(earned float64) bool { return earned > -1e-9 })
	lost := -floats.Sum(losses)
	if len(losses) > 0 {
		section.Add(report.Text(fmt.Sprintf("%s did worse than %s on %d of %d days, by %s %s in all.",
			report.Capital(t.rule.Name), t.Reference.Name, len(losses), len(t.midnights), money(lost)(lost), t.Currency)))
	} else {
		section.Add(report.Text(fmt.Sprintf("On no day did %s do worse than %s.", t.rule.Name, t.Reference.Name)))
	}
	if t.carriesOver() {
		section.Add(report.Note("The battery carries energy over midnight, so one day can pay for what the next one sells."))
	}
	days := report.Column{t.dayTable(t.reword("Days that earned least"), t.ranked(t.rule.earned))}
	missed := t.missed()
	if missed != nil {
		days = append(days, t.dayTable("Days furthest below "+t.foresight.Name, t.ranked(missed)))
	}
	section.Add(report.Row{t.periodTable("Months", "Jan 2006", t.months()), days})
	return section
}

// carriesOver reports whether the days end at different charges.
func (t *dailyTotals) carriesOver() bool {
	low, high := 100.0, 0.0
	for _, midnight := range t.midnights {
		slot, ok := slices.BinarySearch(t.Ends, midnight.Unix())
		if ok && t.Rule.SocPercent != nil && !math.IsNaN(t.Rule.SocPercent[slot]) {
			low = min(low, t.Rule.SocPercent[slot])
			high = max(high, t.Rule.SocPercent[slot])
		}
	}
	return high-low > 5
}

// missed returns each day's earnings less foresight's, or nil if no day fell short.
func (t *dailyTotals) missed() []float64 {
	if t.foresight == nil {
		return nil
	}
	missed := floats.SubTo(make([]float64, len(t.covered)), t.rule.earned, t.foresight.earned)
	if floats.Min(missed) > -1e-6*math.Abs(t.perDay(t.foresight.earned))-1e-9 {
		return nil
	}
	return missed
}

// ranked returns the days, lowest value first.
func (t *dailyTotals) ranked(values []float64) []int {
	days := make([]int, len(values))
	for i := range days {
		days[i] = i
	}
	slices.SortStableFunc(days, func(i, j int) int { return cmp.Compare(values[i], values[j]) })
	return days
}

func (t *dailyTotals) dayTable(title string, days []int) report.Table {
	const shown = 6
	var periods []period
	for _, day := range days[:min(shown, len(days))] {
		periods = append(periods, period{start: t.midnights[day], from: day, to: day + 1})
	}
	return t.periodTable(title, "2\u00a0Jan\u00a02006", periods)
}

func (t *dailyTotals) periodTable(title, layout string, periods []period) report.Table {
	table := report.Table{Title: title, Header: []string{"", t.reword("Earned, ") + t.Currency}}
	if t.foresight != nil {
		table.Header = append(table.Header, "Possible", "Share")
	}
	if t.rule.cycles != nil {
		table.Header = append(table.Header, "Cycles")
	}
	var sizes []float64
	for _, p := range periods {
		for _, a := range t.runs {
			sizes = append(sizes, floats.Sum(a.earned[p.from:p.to]))
		}
	}
	format := money(sizes...)
	for _, p := range periods {
		if p.from == p.to {
			continue
		}
		name := p.start.Format(layout)
		days := floats.Sum(t.covered[p.from:p.to])
		if days < max(p.end.Sub(p.start).Hours()/24, 1)-0.1 {
			name += " (" + countDays(days) + ")"
		}
		cells := []string{name, format(floats.Sum(t.rule.earned[p.from:p.to]))}
		if t.foresight != nil {
			cells = append(cells, format(floats.Sum(t.foresight.earned[p.from:p.to])), report.Percent(t.share(t.rule, p.from, p.to)))
		}
		if t.rule.cycles != nil {
			cells = append(cells, report.Fixed(floats.Sum(t.rule.cycles[p.from:p.to]), 1))
		}
		table.Add(cells...)
	}
	return table
}
