package earnings

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/edgerule/edgerule/internal/report"
)

// controllerSection tells where the decisions came from, and how well the battery followed them.
func controllerSection(all []decision) report.Section {
	span := float64(all[len(all)-1].end-all[0].start) / 3600
	sources := map[string]float64{}
	reasons := map[string]float64{}
	followed := report.Series{Mark: report.Dots}
	var measuredHours, deviationKWh float64
	for _, d := range all {
		sources[d.source] += d.hours()
		if d.source != "plan" {
			reasons[fmt.Sprintf("%.200s", d.reason)] += d.hours()
		}
		if !d.shadow && !d.followsLoad && !math.IsNaN(d.measuredW) {
			followed.X = append(followed.X, d.commandedW/1000)
			followed.Y = append(followed.Y, d.measuredW/1000)
			measuredHours += d.hours()
			deviationKWh += math.Abs(d.measuredW-d.commandedW) / 1000 * d.hours()
		}
	}
	silent := span - hoursOf(all, always)
	if silent >= 0.05 {
		sources["nothing logged"] = silent
	}
	tables := report.Column{timeTable("Where the decisions came from", sources, span)}
	if len(reasons) > 0 {
		tables = append(tables, timeTable("The commonest reasons for leaving the plan", reasons, span))
	}
	section := report.Section{Title: "The controller"}
	row := report.Row{tables}
	if measuredHours > 0 {
		section.Add(report.Text("Measured power was " + report.Fixed(deviationKWh/measuredHours, 2) + " kW from the command, on average."))
		row = append(row, report.Chart{Title: "Measured power", YLabel: "kW", XLabel: "commanded, kW", Diagonal: true, Series: []report.Series{followed}})
	}
	section.Add(row)
	return section
}

func timeTable(title string, hours map[string]float64, span float64) report.Table {
	const shown = 8
	table := report.Table{Title: title, Header: []string{"", "Hours", "Share"}}
	names := slices.SortedFunc(maps.Keys(hours), func(a, b string) int { return cmp.Or(cmp.Compare(hours[b], hours[a]), cmp.Compare(a, b)) })
	for _, name := range names[:min(shown, len(names))] {
		table.Add(name, report.Fixed(hours[name], 1), report.Percent(hours[name]/span))
	}
	return table
}
