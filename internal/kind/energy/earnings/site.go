package earnings

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/floats/scalar"

	"github.com/edgerule/edgerule/internal/report"
	"github.com/edgerule/edgerule/runtime/message"
)

// Site is what flowed behind a meter. Its slices have a value for each slot, in W.
type Site struct {
	// GridW is positive for an import. NetLoadW is the load less SolarW, without the assets.
	GridW, NetLoadW []float64
	// SolarW is before curtailment, and CurtailedW the part of it that was given up. Each is nil where it is not known.
	SolarW, CurtailedW []float64
	// Assets include the first battery, if there is one.
	Assets []Asset
}

// Asset is what one part of a site did.
type Asset struct {
	// Sort is message.CarAsset or one of its like.
	Name, Sort string
	// PowerW is what it drew, and negative where a battery discharged. For solar panels it is what was curtailed.
	PowerW []float64
	Saved  float64
	// Level is at each slot's end: what a car lacks in kWh, a tank's temperature, or a battery's charge in percent. It may be nil.
	Level []float64
}

// panels returns the stacked flows, and the assets' levels.
func (s *Site) panels() []report.Panel {
	flows := report.Panel{Title: "Flows: used above 0, supplied below", Unit: "kW", Tall: true}
	add := func(name string, mark report.Mark, sign float64, watts []float64) {
		flows.Series = append(flows.Series, report.Series{Name: name, Mark: mark, Y: floats.ScaleTo(make([]float64, len(watts)), sign/1000, watts)})
	}
	add("grid import", report.Steps, 1, s.GridW)
	if isUsed(s.SolarW) {
		givenW := slices.Clone(s.SolarW)
		if s.CurtailedW != nil {
			floats.Sub(givenW, s.CurtailedW)
		}
		add("solar", report.Stack, -1, givenW)
		add("load", report.Stack, 1, floats.AddTo(make([]float64, len(s.SolarW)), s.NetLoadW, s.SolarW))
	} else {
		add("net load", report.Stack, 1, s.NetLoadW)
	}
	var levels []report.Panel
	for _, a := range s.Assets {
		if a.Sort != message.SolarAsset {
			add(a.Name, report.Stack, 1, a.PowerW)
		}
		if a.Level != nil {
			levels = append(levels, a.levelPanel())
		}
	}
	if isUsed(s.CurtailedW) {
		add("curtailed solar", report.Stack, -1, s.CurtailedW)
		flows.Series[len(flows.Series)-1].Dashed = true
	}
	return append([]report.Panel{flows}, levels...)
}

func isUsed(watts []float64) bool {
	return slices.ContainsFunc(watts, func(w float64) bool { return w > 0 })
}

func (a Asset) levelPanel() report.Panel {
	panel := report.Panel{Title: report.Capital(a.Name), Series: []report.Series{{Y: a.Level}}}
	switch a.Sort {
	case message.CarAsset:
		panel.Title += ", still to charge"
		panel.Unit = "kWh"
		panel.Range = []float64{0}
	case message.TankAsset:
		panel.Title += ", temperature"
		panel.Unit = "°C"
		panel.Range = []float64{floats.Min(a.Level), floats.Max(a.Level)}
	default:
		panel.Title += ", charge"
		panel.Unit = "%"
		panel.Range = []float64{0, 100}
	}
	return panel
}

// byAsset divides the savings among a site's assets. It is empty for a lone battery.
func (t *dailyTotals) byAsset() report.Section {
	section := report.Section{Title: "What each asset saved"}
	if t.Site == nil || !slices.ContainsFunc(t.Site.Assets, func(a Asset) bool { return a.Name != FirstBattery }) {
		return section
	}
	table := report.Table{Header: []string{"", "Saved, " + t.Currency, "A day", "Energy, kWh"}}
	chart := report.Chart{Title: "Saved", YLabel: t.Currency, Series: []report.Series{{}}}
	var saved []float64
	for _, a := range t.Site.Assets {
		saved = append(saved, a.Saved)
		chart.Series[0].Y = append(chart.Series[0].Y, scalar.Round(a.Saved, 2))
		chart.Categories = append(chart.Categories, report.Capital(a.Name))
	}
	daily := floats.ScaleTo(make([]float64, len(saved)), 1/floats.Sum(t.covered), saved)
	for i, a := range t.Site.Assets {
		kWh := 0.0
		for slot, powerW := range a.PowerW {
			kWh += max(0, powerW) / 1000 * float64(t.Ends[slot]-t.Starts[slot]) / 3600
		}
		table.Add(chart.Categories[i], money(saved...)(saved[i]), money(daily...)(daily[i]), report.Fixed(kWh, 0))
	}
	section.Add(report.Row{table, chart}, report.Note("Without control a car charges at once, a tank follows its thermostat, and solar power is exported at any price. "+
		"Starting from that, one asset after the other gets the power that it really had, with the first battery last. So where two could have used the same "+
		"cheap energy, the earlier one gets the credit. The energy is what an asset took, or what solar panels gave up."))
	return section
}

// FirstBattery is the first battery's name among a site's assets. No other can have it.
const FirstBattery = "battery"
