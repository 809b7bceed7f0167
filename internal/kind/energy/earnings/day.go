package earnings

import (
	"fmt"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/internal/report"
)

func (t *dailyTotals) oneDay() report.Section {
	days := report.Days{Zone: t.Zone, Starts: t.Starts, Ends: t.Ends, Panels: t.panels(), Captions: map[string]string{}}
	for day, midnight := range t.midnights {
		format := money(t.rule.earned[day], t.perDay(t.rule.earned))
		caption := fmt.Sprintf(t.reword("%s: earned %s %s"), midnight.Format("Monday 2 January 2006"), format(t.rule.earned[day]), t.Currency)
		if t.foresight != nil {
			caption += " of a possible " + format(t.foresight.earned[day])
		}
		days.Captions[midnight.Format(time.DateOnly)] = caption + ". Times are in " + t.Zone.String() + "."
	}
	choose := func(label string, day int) {
		days.Choices = append(days.Choices, report.Choice{Label: label, Date: t.midnights[day].Format(time.DateOnly)})
	}
	ranked := t.ranked(t.rule.earned)
	choose("Median day", ranked[len(ranked)/2])
	choose("Best", ranked[len(ranked)-1])
	choose("Worst", ranked[0])
	missed := t.missed()
	if missed != nil {
		choose("Most missed", floats.MinIdx(missed))
	}
	return report.Section{Title: "One day", Blocks: []report.Block{days}}
}

func (t *dailyTotals) panels() []report.Panel {
	price := report.Panel{Title: "Price", Unit: t.PriceUnit, Series: []report.Series{{Mark: report.Steps, Y: t.Price}}}
	if differs(t.ExpectedPrice, t.Price) {
		price.Series[0].Name = "price"
		price.Series = append(price.Series, report.Series{Name: "expected", Mark: report.Steps, Y: t.ExpectedPrice, Dashed: true})
	}
	for _, line := range []report.Series{
		{Name: "day-ahead", Mark: report.Steps, Y: t.DayAheadPrice},
		{Name: "charge below", Mark: report.Steps, Y: t.ChargeBelow, Dashed: true},
		{Name: "discharge above", Mark: report.Steps, Y: t.DischargeAbove, Dashed: true},
	} {
		if line.Y != nil {
			price.Series[0].Name = "price"
			price.Series = append(price.Series, line)
		}
	}
	if t.ExportPrice != nil {
		price.Series[0].Name = "import"
		price.Series = append(price.Series, report.Series{Name: "export", Mark: report.Steps, Y: t.ExportPrice})
	}
	power := report.Panel{Title: "Power, positive discharges", Unit: "kW", Range: []float64{0, 0}}
	charge := report.Panel{Title: "Charge", Unit: "%", Range: []float64{0, 100}}
	// More than two runs would be unreadable in one panel.
	for i, a := range t.runs[:min(2, len(t.runs))] {
		if a.PowerW != nil {
			kW := kilo(a.PowerW)
			power.Series = append(power.Series, report.Series{Name: a.Name, Mark: report.Steps, Y: kW, Dashed: i > 0})
			for _, v := range kW {
				if !math.IsNaN(v) {
					power.Range[0] = min(power.Range[0], v)
					power.Range[1] = max(power.Range[1], v)
				}
			}
		}
		if a.SocPercent != nil {
			charge.Series = append(charge.Series, report.Series{Name: a.Name, Y: a.SocPercent, Dashed: i > 0})
		}
	}
	var site []report.Panel
	if t.Site != nil {
		site = t.Site.panels()
		power.Title = "Battery, positive discharges"
		charge.Title = "Battery, charge"
	}
	panels := slices.Concat([]report.Panel{price}, site, t.Panels, []report.Panel{power, charge})
	return slices.DeleteFunc(panels, func(p report.Panel) bool { return p.Series == nil })
}

// differs reports whether some expected value is known, and is not the actual one.
func differs(expected, actual []float64) bool {
	for i, v := range expected {
		if math.Abs(v-actual[i]) > 1e-6*math.Abs(actual[i]) {
			return true
		}
	}
	return false
}

func kilo(watts []float64) []float64 {
	return floats.ScaleTo(make([]float64, len(watts)), 1e-3, watts)
}
