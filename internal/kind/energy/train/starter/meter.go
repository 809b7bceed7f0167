package starter

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/edgerule/edgerule/internal/data/unit"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/data/table"
	"github.com/edgerule/edgerule/internal/kind/energy/home"
	"github.com/edgerule/edgerule/internal/support/cli"
	"github.com/edgerule/edgerule/internal/support/phrase"
)

// mostInSlot is more kWh than a home or a small business uses in a meter's slot. Larger numbers may be Wh or W.
const mostInSlot = 20

// findPower settles the load, and the solar power if the load includes what it covers.
func (h *homeDraft) findPower() error {
	consumption := withRole(h.channels, consumptionRole)
	imports := withRole(h.channels, gridImportRole)
	exports := withRole(h.channels, gridExportRole)
	solar := withRole(h.channels, solarRole)
	_, named := h.options.Series[home.LoadSeries]
	var added, subtracted, charge, discharge []channel
	switch {
	case named || len(consumption) > 0 && (len(imports) > 0 || len(exports) == 0):
		imports = consumption
	case len(imports) == 0 && len(solar) > 0:
		return fmt.Errorf("%s may be the site's whole load or only its import: if it is the load, give --series %s; otherwise --series grid_import=COLUMN",
			consumption[0].label, table.ShellWord("load="+consumption[0].label))
	default:
		imports = slices.Concat(imports, consumption)
		subtracted = exports
		// A signed grid reading has its exports in it. Without any, the solar power's share of the load is unknown.
		if len(exports) == 0 && !h.isSigned(imports[0]) {
			solar = nil
		}
		added = solar
		charge, discharge = h.batteryFlows()
	}
	for name, group := range map[string][]channel{home.LoadSeries: imports, "grid_export": subtracted, home.SolarSeries: solar} {
		if !areRegisters(group) {
			return fmt.Errorf("several columns may be the %s: name it with --series %[1]s=COLUMN, one of %s", name, phrase.FirstFew(labelsOf(group)))
		}
	}
	if err := h.addPower(home.LoadSeries, slices.Concat(imports, added, discharge), slices.Concat(subtracted, charge)); err != nil {
		return err
	}
	if len(solar) == 0 {
		return nil
	}
	forecasts := withRole(h.channels, solarForecastRole)
	if len(forecasts) == 1 {
		if err := h.addPower(home.SolarForecastSeries, forecasts, nil); err != nil {
			return err
		}
	}
	return h.addPower(home.SolarSeries, solar, nil)
}

// batteryFlows returns the meters of the site's present battery, which a load from the grid's readings must leave out.
// It warns unless their headers say which way each flows.
func (h *homeDraft) batteryFlows() (charge, discharge []channel) {
	storage := withRole(h.channels, storageRole)
	for _, c := range storage {
		words := table.HeaderWords(c.label)
		switch {
		case !c.isFlow():
		case dischargeLabel.MatchString(words):
			discharge = append(discharge, c)
		case chargeLabel.MatchString(words):
			charge = append(charge, c)
		}
	}
	if len(charge) == 1 && len(discharge) == 1 {
		return charge, discharge
	}
	if len(storage) > 0 {
		h.options.Warn("the load is worked out from the grid, so it includes what your present battery did: take %s out of it with series.load.add and subtract",
			phrase.FirstFew(labelsOf(storage)))
	}
	return nil, nil
}

func (h *homeDraft) isSigned(c channel) bool {
	read, err := c.file.Series(home.LoadSeries, c.Series)
	return err == nil && slices.ContainsFunc(read.Points(), func(p series.Point) bool { return p.Value < 0 })
}

// addPower adds a series that is the sum of some channels less that of others.
func (h *homeDraft) addPower(name string, added, subtracted []channel) error {
	var sum spec.Series
	for i, c := range slices.Concat(added, subtracted) {
		own, err := h.declarePower(name, c)
		if err != nil {
			return err
		}
		if own.Scale < 0 {
			h.options.Findings = append(h.options.Findings, c.label+" is written as negative numbers, so its sign is turned")
		}
		h.used = append(h.used, c.label)
		switch {
		case i == 0:
			sum = own
		case i < len(added):
			sum.Add = append(sum.Add, termOf(own, sum))
		default:
			sum.Subtract = append(sum.Subtract, termOf(own, sum))
		}
	}
	sum.Known = series.Live
	if name == home.SolarForecastSeries {
		sum.Known = series.DayAhead
	}
	h.series[name] = sum
	finding := name + " is " + strings.Join(slices.Concat([]string{strings.Join(labelsOf(added), " + ")}, labelsOf(subtracted)), " - ")
	h.options.Findings = append(h.options.Findings, finding+describeReadings(sum))
	return nil
}

func describeReadings(s spec.Series) string {
	switch s.Readings {
	case spec.ReadingsEnergy:
		return ", in " + s.Unit + "h for each slot"
	case spec.ReadingsCounter:
		return ", a meter's total in " + s.Unit + "h"
	}
	return ", in " + s.Unit
}

// termOf returns the keys in which a term differs from the series that it joins.
func termOf(own, sum spec.Series) spec.Term {
	term := spec.Term{Column: own.Column, Where: own.Where}
	if own.File != sum.File {
		term.File = cmp.Or(own.File, "*")
	}
	if own.Readings != sum.Readings {
		term.Readings = cmp.Or(own.Readings, spec.ReadingsMean)
	}
	if own.TimeMarks != sum.TimeMarks {
		term.TimeMarks = cmp.Or(own.TimeMarks, spec.MarksStart)
	}
	scale := cmp.Or(own.Scale, 1) * unit.Power(own.Unit).Watts / unit.Power(sum.Unit).Watts
	if scale != cmp.Or(sum.Scale, 1) {
		term.Scale = scale
	}
	return term
}

// declarePower gives a channel its unit and its sign, and says what its rows hold: by --series-unit, or else by its file.
func (h *homeDraft) declarePower(name string, c channel) (spec.Series, error) {
	c.TimeMarks = h.meterMarks
	declared, err := h.options.Files.Declare(name, c.Series)
	if err != nil {
		return declared, err
	}
	read, err := c.file.Series(name, c.Series)
	if err != nil {
		return declared, err
	}
	isCounter := h.holdsTotals(c, read.Points())
	isEnergy := declared.Readings == spec.ReadingsEnergy || declared.Readings == spec.ReadingsCounter
	given := cmp.Or(h.options.SeriesUnits[seriesOfRole[c.role]], h.options.SeriesUnits[name])
	if given != "" || declared.Unit == "" {
		var power string
		power, isEnergy = strings.CutSuffix(cmp.Or(strings.ToLower(given), c.unitInLabel(), guessUnit(c, isCounter)), "h")
		declared.Unit = unit.Power(power).Power
	}
	switch {
	case given != "" && declared.Unit == "":
		return declared, cli.WrongCall("--series-unit %s must be kWh, Wh, kW or W, not %q", name, given)
	case declared.Unit == "":
		return declared, fmt.Errorf("%s gives no unit for %q: name it with --series-unit %s=kWh, or Wh, kW or W", c.file.Name(), c.label, name)
	case isEnergy && (isCounter || declared.Readings == spec.ReadingsCounter):
		declared.Readings = spec.ReadingsCounter
		declared.TimeMarks = c.TimeMarks
	case isEnergy:
		declared.Readings = spec.ReadingsEnergy
	case declared.Readings != spec.ReadingsInstant:
		declared.Readings = ""
	}
	isOneWay := c.role == solarRole || c.role == gridExportRole || c.role == storageRole
	if isOneWay && areNegative(read.Points()) {
		declared.Scale = -1
	}
	return declared, nil
}

// holdsTotals reports whether a channel's points are a meter's totals. A register that is hardly
// used, such as the night's export, stands still, so it goes by the others in its file.
func (h *homeDraft) holdsTotals(c channel, points []series.Point) bool {
	if table.AreTotals(points) {
		return true
	}
	neverFalls := slices.IsSortedFunc(points, func(a, b series.Point) int { return cmp.Compare(a.Value, b.Value) })
	return neverFalls && slices.ContainsFunc(h.channels, func(other channel) bool {
		if other.file != c.file {
			return false
		}
		read, err := other.file.Series(other.label, other.Series)
		return err == nil && table.AreTotals(read.Points())
	})
}

// areNegative reports whether a flow is written with a minus, apart from small values such as an inverter's draw at night.
func areNegative(points []series.Point) bool {
	var above, below float64
	for _, p := range points {
		above += max(p.Value, 0)
		below -= min(p.Value, 0)
	}
	return below > 10*above
}

// guessUnit takes small numbers under a word such as "usage" for kWh, as every supplier bills them. A sensor may hold anything.
func guessUnit(c channel, isCounter bool) string {
	words := table.HeaderWords(c.label)
	isSensor := strings.HasPrefix(c.label, "sensor.")
	if loadLabel.MatchString(words) || isSensor || isCounter || c.median >= mostInSlot || !consumptionLabel.MatchString(words) && c.role != gridExportRole {
		return ""
	}
	return "kwh"
}
