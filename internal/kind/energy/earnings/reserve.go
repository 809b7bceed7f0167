package earnings

import (
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/reserve"
	"github.com/edgerule/edgerule/internal/report"
)

// Product is the reserve that the rule held of one product. Its slices have a value for each slot.
type Product struct {
	Name string
	// Income is part of the rule's earnings.
	PowerW, Income []float64
}

// byProduct splits the rule's earnings into trading and each product.
func (t *dailyTotals) byProduct() report.Section {
	days := floats.Sum(t.covered)
	total := floats.Sum(t.rule.earned)
	table := report.Table{Header: []string{"", "Earned, " + t.Currency, "A day", "Of all", "Mean reserve, kW"}}
	add := func(name string, earned float64, meanKW string) {
		table.Add(name, money(total)(earned), money(total/days)(earned/days), report.Percent(Share(earned, total)), meanKW)
	}
	hours := make([]float64, len(t.Starts))
	for i := range hours {
		hours[i] = t.hours(i)
	}
	trading := total
	for _, product := range t.Products {
		income := floats.Sum(product.Income)
		trading -= income
		add("Reserve: "+product.Name, income, report.Brief(floats.Dot(product.PowerW, hours)/floats.Sum(hours)/1000))
	}
	add("Trading energy", trading, "")
	section := report.Section{Title: "Earnings by product"}
	section.Add(table, report.Note(strings.Join(t.ProductNotes, " ")))
	return section
}

func reservePanel(products []Product) report.Panel {
	panel := report.Panel{Title: "Reserve held", Unit: "kW"}
	for _, product := range products {
		kW := floats.ScaleTo(make([]float64, len(product.PowerW)), 1e-3, product.PowerW)
		panel.Series = append(panel.Series, report.Series{Name: product.Name, Mark: report.Steps, Y: kW})
	}
	return panel
}

// reserved returns what the awards of some decisions tied up, or nil.
func (ml *marketLog) reserved(decisions []decision) *battery.Reserved {
	var awards []reserve.Award
	for _, d := range decisions {
		for name, product := range ml.products {
			awards = append(awards, reserve.Award{Start: time.Unix(d.start, 0), End: time.Unix(d.end, 0), PowerW: d.awardsW[name], Terms: product.Terms})
		}
	}
	return reserve.Room(awards, ml.battery)
}

// addReserve values the logged awards at the logged prices, for each run, since all of them had to keep the awards.
func (ml *marketLog) addReserve(s *Statement) {
	names := map[string]bool{}
	for _, d := range ml.decisions {
		for name := range d.awardsW {
			names[name] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		terms, known := ml.products[name]
		if !known {
			s.Warnings = append(s.Warnings, "The reserve "+name+" is not valued. Give a model that has this product with --model.")
			continue
		}
		product := Product{Name: name, PowerW: ml.column(func(d decision) float64 { return d.awardsW[name] })}
		unpriced := 0.0
		product.Income = ml.column(func(d decision) float64 {
			price, priced := d.series[terms.Price]
			if !priced && d.awardsW[name] > 0 {
				unpriced += d.hours()
			}
			return terms.PerMWHour(price) * d.awardsW[name] / 1e6 * d.hours()
		})
		if unpriced > 0 {
			s.Warnings = append(s.Warnings, report.Fixed(math.Max(unpriced, 0.1), 1)+" hours of the reserve "+name+" have no price in the log, and are not valued.")
		}
		s.Products = append(s.Products, product)
		for _, run := range append([]Run{s.Rule, *s.Foresight}, s.Baselines...) {
			floats.Sub(run.Cost, product.Income)
		}
	}
	s.ProductNotes = []string{"Each award counts at its block's listed price, for the time that the controller ran. Payments for calls and penalties are not counted.",
		"The energy of a call is part of the measured power, and so of trading. Foresight and yesterday's prices keep the same awards."}
}
