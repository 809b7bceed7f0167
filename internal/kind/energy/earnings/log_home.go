package earnings

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/internal/report"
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
			PowerW:     column(func(s settlement) float64 { return s.NetLoadW - s.GridW }),
			SocPercent: column(func(s settlement) float64 { return s.socPercent }),
		},
		Reference: Run{Name: "no battery", Cost: column(func(s settlement) float64 { return s.Bills.NoBattery })},
		Baselines: []Run{{
			Name: "self-consumption", About: "Self-consumption is the same battery, simulated, storing any surplus and covering any load.",
			Cost:   column(func(s settlement) float64 { return s.Bills.SelfConsumption }),
			PowerW: column(func(s settlement) float64 { return s.SelfConsumptionW }),
		}},
		Notes: []string{"Imports and exports are netted within each slot. Wear is not counted."},
		Panels: []report.Panel{MeterPanel(
			column(func(s settlement) float64 { return s.NetLoadW / 1000 }), column(func(s settlement) float64 { return s.GridW / 1000 }))},
		Sections: []report.Section{controllerSection(all)},
	}
	for _, slot := range slots {
		s.Starts = append(s.Starts, slot.Start.Unix())
		s.Ends = append(s.Ends, slot.End.Unix())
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
