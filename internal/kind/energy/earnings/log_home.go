package earnings

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/internal/report"
	"github.com/edgerule/edgerule/runtime/message"
)

// homeStatement reports the slots that a controller behind a meter settled.
func (l *Log) homeStatement(zone *time.Location) (Statement, error) {
	all := l.inOrder()
	slots := slices.SortedStableFunc(slices.Values(l.settlements), func(a, b settlement) int { return a.Start.Compare(b.Start) })
	slots = slices.CompactFunc(slots, func(a, b settlement) bool { return a.Start.Equal(b.Start) })
	if len(slots) == 0 || len(all) == 0 {
		return Statement{}, errors.New("no finished slot in the log has its load and its prices yet, so there are no savings to report")
	}
	column := func(value func(settlement) float64) (values []float64) {
		for _, slot := range slots {
			values = append(values, value(slot))
		}
		return values
	}
	currency, _, _ := strings.Cut(l.priceUnit, "/")
	s := Statement{
		Title: "Home battery in the field", Subtitle: "From the controller's log of " + report.Fixed(float64(len(all)), 0) + " decisions",
		Zone: zone, Currency: cmp.Or(currency, "money"), PriceUnit: l.priceUnit, Saves: true,
		Price:       column(func(s settlement) float64 { return s.ImportPrice }),
		ExportPrice: column(func(s settlement) float64 { return s.ExportPrice }),
		Rule: Run{
			Name: "the battery", About: "The battery's bill is the measured grid power at the tariff's prices, or else the net load less the battery's power.",
			Cost:       column(func(s settlement) float64 { return s.Bills.Actual }),
			PowerW:     column(settlement.batteryW),
			SocPercent: column(func(s settlement) float64 { return s.socPercent }),
		},
		Reference: Run{Name: "no battery", Cost: column(settlement.unmanagedBill)},
		Baselines: []Run{{
			Name: "self-consumption", About: "Self-consumption is the same battery, simulated, storing any surplus and covering any load.",
			Cost:   column(func(s settlement) float64 { return s.Bills.SelfConsumption }),
			PowerW: column(func(s settlement) float64 { return s.SelfConsumptionW }),
		}},
		Notes:    []string{"Imports and exports are netted within each slot. Wear is not counted."},
		Site:     siteOf(slots),
		Sections: []report.Section{controllerSection(all)},
	}
	for _, slot := range slots {
		s.Starts = append(s.Starts, slot.Start.Unix())
		s.Ends = append(s.Ends, slot.End.Unix())
	}
	if slices.ContainsFunc(slots, func(s settlement) bool { return s.Assets != nil }) {
		s.describeAssets()
	}
	switch {
	case slices.ContainsFunc(all, func(d decision) bool { return d.shadow }):
		s.Warnings = append(s.Warnings, "For some of the time the controller ran in shadow mode. The bill is then that of whatever ran the battery.")
	case !l.measured:
		s.Warnings = append(s.Warnings, "The log holds no measured power, so the battery is taken to have done as told. Send the controller grid_power or battery_power to have the savings measured.")
	}
	return s, nil
}

// settlement is a slot's bills, with the charge at its end or NaN.
type settlement struct {
	protocol.Settlement
	socPercent float64
}

// siteOf returns what flowed in the settled slots. An asset counts as off in a slot that lacks it.
func siteOf(slots []settlement) *Site {
	site := &Site{}
	byName := map[string]*Asset{}
	add := func(slot int, name, sort string, drawnW, saved float64) {
		if byName[name] == nil {
			byName[name] = &Asset{Name: name, Sort: sort, PowerW: make([]float64, len(slots))}
		}
		byName[name].PowerW[slot] = drawnW
		byName[name].Saved += saved
	}
	for i, slot := range slots {
		site.GridW = append(site.GridW, slot.GridW)
		site.NetLoadW = append(site.NetLoadW, slot.NetLoadW)
		site.SolarW = append(site.SolarW, slot.SolarW)
		site.CurtailedW = append(site.CurtailedW, slot.CurtailedW)
		batteryW := slot.batteryW()
		if !math.IsNaN(batteryW) {
			add(i, FirstBattery, message.BatteryAsset, -batteryW, slot.Bills.NoBattery-slot.Bills.Actual)
		}
		for name, a := range slot.Assets {
			if a.Sort == message.BatteryAsset {
				a.PowerW = -a.PowerW
			}
			add(i, name, a.Sort, a.PowerW, a.Saved)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		site.Assets = append(site.Assets, *byName[name])
	}
	return site
}

// batteryW returns the first battery's mean discharge, or NaN for a site without one.
func (s settlement) batteryW() float64 {
	if s.BatteryW == nil && s.Assets == nil {
		return s.NetLoadW - s.GridW
	}
	return orNaN(s.BatteryW)
}

// unmanagedBill returns the bill without the first battery, and with the other assets left to themselves.
func (s settlement) unmanagedBill() float64 {
	bill := s.Bills.NoBattery
	for _, name := range slices.Sorted(maps.Keys(s.Assets)) {
		bill += s.Assets[name].Saved
	}
	return bill
}

// describeAssets rewords the statement for a site with more than a battery.
func (s *Statement) describeAssets() {
	s.Title = "Whole site in the field"
	s.Rule.Name = "the controller"
	s.Rule.About = "The controller's bill is the measured grid power at the tariff's prices, or else the sum of the load and the assets."
	s.Reference.Name = "no battery, no control"
	s.Baselines[0].About = "Self-consumption is the same battery, simulated, storing any surplus and covering any load, beside the other assets as they really ran."
	if !slices.ContainsFunc(s.Site.Assets, func(a Asset) bool { return a.Name == FirstBattery }) {
		s.Reference.Name = "no control"
		s.Rule.PowerW = nil
		s.Rule.SocPercent = nil
		s.Baselines = nil
	}
}
