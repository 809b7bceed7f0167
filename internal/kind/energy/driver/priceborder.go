package driver

import (
	"slices"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy"
	"github.com/edgerule/edgerule/internal/kind/energy/plausible"
)

// priceScale brings a day of a series nearer to today's level, since one of the two may be in another unit.
type priceScale struct {
	Series string `json:"series"`
	plausible.Scale
}

// findPriceScales looks at the day-ahead prices again, each day and when some have come.
func (d *Driver) findPriceScales(view series.View) {
	p := d.model.Parts().Problem.(*energy.Problem)
	if p.Site() == nil && !p.Schedule.CarriesOver() {
		return // each day is planned by itself
	}
	// This sum grows with each midnight and each publication.
	stamp := series.Midnight(view.Moment(), 0).Unix()
	for _, name := range energy.PriceSeries {
		if p.Series[name].Known == series.DayAhead {
			stamp += view.PublishedUntil(name).Unix()
		}
	}
	if stamp == d.pricesScaled && !d.history.Revised {
		return
	}
	d.pricesScaled = stamp
	d.priceScales = nil
	for _, name := range energy.PriceSeries {
		if p.Series[name].Known != series.DayAhead {
			continue
		}
		for _, scale := range plausible.Borders(view, name) {
			d.priceScales = append(d.priceScales, priceScale{name, scale})
		}
	}
}

// withScales returns the view that a plan takes.
func withScales(view series.View, scales []priceScale) series.View {
	for _, name := range energy.PriceSeries {
		if !slices.ContainsFunc(scales, func(s priceScale) bool { return s.Series == name }) {
			continue
		}
		view = view.Changed(name, func(p series.Point) float64 {
			for _, s := range scales {
				if s.Series == name && p.Start >= s.From && p.Start < s.To {
					return s.Factor * p.Value
				}
			}
			return p.Value
		})
	}
	return view
}
