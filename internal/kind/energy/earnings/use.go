package earnings

import (
	"fmt"
	"math"

	"github.com/edgerule/edgerule/internal/report"
)

// use shows how hard the battery worked, and how far the projection moved the decisions.
func (t *dailyTotals) use() report.Section {
	section := report.Section{Title: "Cycles and limits"}
	var charts report.Row
	if t.rule.cycles != nil {
		section.Add(report.Text(fmt.Sprintf("A full cycle delivers %s kWh. At this rate the battery makes %s of them a year.",
			report.Brief(t.CycleKWh), report.Fixed(365.25*t.perDay(t.rule.cycles), 0))))
		cycles := report.Histogram("Cycles a day", "full cycles", t.rule.cycles)
		cycles.YLabel = "days"
		charts = append(charts, cycles)
	} else {
		section.Title = "Limits"
	}
	if t.Projection != nil {
		text, moved := t.Projection.describe()
		section.Add(report.Text(text))
		if moved {
			charts = append(charts, report.Chart{
				Title: "Power after the projection", YLabel: "kW", XLabel: "before it, kW", Diagonal: true,
				Series: []report.Series{{Mark: report.Dots, X: kilo(t.Projection.BeforeW), Y: kilo(t.Projection.AfterW)}},
			})
		}
	}
	if charts != nil {
		section.Add(charts)
	}
	return section
}

// Projection holds decisions as the rule asked for them, and as they were made to fit the limits.
type Projection struct {
	BeforeW, AfterW []float64
}

func (p *Projection) describe() (text string, moved bool) {
	scale := 0.0
	for _, power := range p.AfterW {
		scale = max(scale, math.Abs(power))
	}
	var far, sum, largest float64
	for i, before := range p.BeforeW {
		move := math.Abs(p.AfterW[i] - before)
		sum += move
		largest = max(largest, move)
		if move > scale/100 {
			far++
		}
	}
	if largest <= 1e-6*scale {
		return "Every decision was made inside the battery's limits, so the projection moved none.", false
	}
	count := float64(len(p.BeforeW))
	return fmt.Sprintf("To keep the battery's limits, the projection moved a decision by %s kW on average, and by %s kW at most. It moved %s of them by more than %s kW.",
		report.Brief(sum/count/1000), report.Brief(largest/1000), report.Percent(far/count), report.Brief(scale/100/1000)), true
}
