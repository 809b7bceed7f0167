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

// period is a day or a month: the book's days from one up to another, which may be none.
type period struct {
	start, end time.Time
	from, to   int
}

// periods divides the book, from first on, at each next.
func (b *book) periods(first time.Time, next func(time.Time) time.Time) []period {
	var all []period
	for p := (period{end: first}); p.to < len(b.midnights); all = append(all, p) {
		p = period{start: p.end, end: next(p.end), from: p.to}
		p.to, _ = slices.BinarySearchFunc(b.midnights, p.end, time.Time.Compare)
	}
	return all
}

func (b *book) months() []period {
	first := b.midnights[0]
	return b.periods(series.Midnight(first, 1-first.Day()), func(t time.Time) time.Time {
		later := series.Midnight(t, 32)
		return series.Midnight(later, 1-later.Day())
	})
}

func (b *book) byPeriod() report.Chart {
	chart := report.Chart{Title: "By month", YLabel: b.Currency, Zone: b.Zone}
	periods := b.months()
	if len(periods) <= 2 && len(b.midnights) <= 35 {
		chart.Title, periods = "By day", b.periods(b.midnights[0], func(t time.Time) time.Time { return series.Midnight(t, 1) })
	}
	for _, a := range b.accounts {
		bars := report.Series{Name: a.Name, Mark: report.Bars, X: []float64{float64(periods[0].start.Unix())}}
		for _, p := range periods {
			bars.X, bars.Y = append(bars.X, float64(p.end.Unix())), append(bars.Y, floats.Sum(a.earned[p.from:p.to]))
		}
		chart.Series = append(chart.Series, bars)
	}
	return chart
}

func (b *book) calendar() report.Section {
	section := report.Section{Title: "Months, and the worst days"}
	losses := slices.DeleteFunc(slices.Clone(b.rule.earned), func(earned float64) bool { return earned > -1e-9 })
	lost := -floats.Sum(losses)
	if len(losses) > 0 {
		section.Add(report.Text(fmt.Sprintf("%s did worse than %s on %d of %d days, by %s %s in all.",
			report.Capital(b.rule.Name), b.Reference.Name, len(losses), len(b.midnights), money(lost)(lost), b.Currency)))
	} else {
		section.Add(report.Text(fmt.Sprintf("On no day did %s do worse than %s.", b.rule.Name, b.Reference.Name)))
	}
	if b.carriesOver() {
		section.Add(report.Note("The battery carries energy over midnight, so one day can pay for what the next one sells."))
	}
	days := report.Column{b.dayTable(b.worded("Days that earned least"), b.ranked(b.rule.earned))}
	if missed := b.missed(); missed != nil {
		days = append(days, b.dayTable("Days furthest below "+b.foresight.Name, b.ranked(missed)))
	}
	section.Add(report.Row{b.periodTable("Months", "Jan 2006", b.months()), days})
	return section
}

// carriesOver reports whether the days end at different charges.
func (b *book) carriesOver() bool {
	low, high := 100.0, 0.0
	for _, midnight := range b.midnights {
		if slot, ok := slices.BinarySearch(b.Ends, midnight.Unix()); ok && b.Rule.SocPercent != nil && !math.IsNaN(b.Rule.SocPercent[slot]) {
			low = min(low, b.Rule.SocPercent[slot])
			high = max(high, b.Rule.SocPercent[slot])
		}
	}
	return high-low > 5
}

// missed returns each day's earnings less foresight's, or nil if no day fell short.
func (b *book) missed() []float64 {
	if b.foresight == nil {
		return nil
	}
	missed := floats.SubTo(make([]float64, len(b.covered)), b.rule.earned, b.foresight.earned)
	if floats.Min(missed) > -1e-6*math.Abs(b.perDay(b.foresight.earned))-1e-9 {
		return nil
	}
	return missed
}

// ranked returns the days, lowest value first.
func (b *book) ranked(values []float64) []int {
	days := make([]int, len(values))
	for i := range days {
		days[i] = i
	}
	slices.SortStableFunc(days, func(i, j int) int { return cmp.Compare(values[i], values[j]) })
	return days
}

func (b *book) dayTable(title string, days []int) report.Table {
	const shown = 6
	var periods []period
	for _, day := range days[:min(shown, len(days))] {
		periods = append(periods, period{start: b.midnights[day], from: day, to: day + 1})
	}
	return b.periodTable(title, "2\u00a0Jan\u00a02006", periods)
}

func (b *book) periodTable(title, layout string, periods []period) report.Table {
	table := report.Table{Title: title, Header: []string{"", b.worded("Earned, ") + b.Currency}}
	if b.foresight != nil {
		table.Header = append(table.Header, "Possible", "Share")
	}
	if b.rule.cycles != nil {
		table.Header = append(table.Header, "Cycles")
	}
	var sizes []float64
	for _, p := range periods {
		for _, a := range b.accounts {
			sizes = append(sizes, floats.Sum(a.earned[p.from:p.to]))
		}
	}
	format := money(sizes...)
	for _, p := range periods {
		if p.from == p.to {
			continue
		}
		name := p.start.Format(layout)
		days := floats.Sum(b.covered[p.from:p.to])
		if days < max(p.end.Sub(p.start).Hours()/24, 1)-0.1 {
			name += " (" + countDays(days) + ")"
		}
		cells := []string{name, format(floats.Sum(b.rule.earned[p.from:p.to]))}
		if b.foresight != nil {
			cells = append(cells, format(floats.Sum(b.foresight.earned[p.from:p.to])), report.Percent(b.share(b.rule, p.from, p.to)))
		}
		if b.rule.cycles != nil {
			cells = append(cells, report.Fixed(floats.Sum(b.rule.cycles[p.from:p.to]), 1))
		}
		table.Add(cells...)
	}
	return table
}
