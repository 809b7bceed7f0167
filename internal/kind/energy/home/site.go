// Package home is a battery behind a meter, in a home or a business: its tariff,
// its grid connection, and what a slot costs when the net load is uncertain.
//
// The net load is the load less the solar power. Grid power is the net load less
// the battery's power, so positive imports. Power is in W, and prices are for each MWh.
package home

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/data/unit"
	"github.com/edgerule/edgerule/internal/kind/energy/asset"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/rule/problem"
)

// The names of the series that have a meaning behind a meter, beside the spot price.
const (
	LoadSeries          = "load"
	SolarSeries         = "solar"
	SolarForecastSeries = "solar_forecast"
	ImportSeries        = "import_price"
	ExportSeries        = "export_price"
)

// Decoder is the name of the decoder in the model file.
const Decoder = "solve-net-load"

// Site is a valid spec of a battery behind a meter. It is only read, so goroutines may share it.
type Site struct {
	Battery  *battery.Battery
	Currency string
	// Watts turns the unit of each power series into W. A series that the site lacks is not in it.
	Watts map[string]float64
	// Connection is the spec's. A state's limits may narrow it.
	Connection
	// Assets is what the site has beside its first battery. PanelsW is the rating of the solar panels among them.
	Assets  []asset.Asset
	PanelsW float64
	// InverterW bounds the solar power together with the battery's. It is infinite where there is no such limit.
	InverterW float64

	shared           *spec.Common
	schedule         *battery.Schedule
	tariff           *Tariff
	imports, exports rate
	sources          []series.Source
}

// Of returns a problem's site, or nil unless it is a battery behind a meter.
func Of(p problem.Problem) *Site {
	metered, ok := p.(interface{ Site() *Site })
	if ok {
		return metered.Site()
	}
	return nil
}

// NewSite checks a spec's sections. It returns nil for a battery without a tariff, which trades on a market.
func NewSite(shared *spec.Common, battery *battery.Battery, schedule *battery.Schedule, tariff *Tariff, grid Grid, assets *asset.Sections) (*Site, error) {
	has := func(name string) bool { _, ok := shared.Series[name]; return ok }
	if battery.Absent && assets.Count() == 0 {
		return nil, spec.Invalid("battery.absent", "leaves nothing to plan: the site has no car, tank or solar panels to control")
	}
	if tariff == nil && !has(ImportSeries) && !has(ExportSeries) {
		if assets.Count() > 0 || assets.Inverter != nil {
			return nil, spec.Invalid("tariff", "is missing: a car, a tank, solar panels or an inverter need a [tariff] or [series.import_price]")
		}
		if grid != (Grid{}) {
			return nil, spec.Invalid("grid", "is for a battery behind a meter, which needs a [tariff] or [series.import_price]")
		}
		return nil, nil
	}
	if !has(LoadSeries) && !has(SolarSeries) {
		return nil, spec.Invalid("series.load", "is missing: a battery behind a meter needs [series.load], [series.solar] or both")
	}
	if has(SolarForecastSeries) && !has(SolarSeries) {
		return nil, spec.Invalid("series.solar_forecast", "needs [series.solar], the power that it forecasts")
	}
	s := &Site{
		Battery: battery, shared: shared, schedule: schedule, tariff: cmp.Or(tariff, &Tariff{}), Watts: map[string]float64{},
		Connection: NewConnection(grid.Limits()),
	}
	return s, cmp.Or(s.readAssets(assets), s.readSeries(), s.readTariff(), grid.Validate("grid"))
}

func (s *Site) readSeries() error {
	s.sources = slices.Clone(s.shared.Sources())
	for i, source := range s.sources {
		key := "series." + source.Name
		declared := s.shared.Series[source.Name].Unit
		switch source.Name {
		case battery.PriceSeries, ImportSeries, ExportSeries:
			continue
		case SolarForecastSeries:
			s.sources[i].Optional = true
			if source.Known != series.DayAhead {
				return spec.Invalid(key+".known", `must be "day-ahead", since a forecast is known before its slot`)
			}
		case LoadSeries, SolarSeries:
			if source.Known == series.DayAhead {
				return spec.Invalid(key+".known", `must be "live" or "afterwards", since it is measured`)
			}
		default:
			if s.IsDrawSeries(source.Name) {
				s.sources[i].Optional = true
				continue
			}
			return spec.Invalid(key, "is not read behind a meter, where the series are load, solar, solar_forecast, price, import_price, export_price and a tank's draws")
		}
		s.Watts[source.Name] = unit.Power(cmp.Or(strings.TrimSpace(declared), "kW")).Watts
		if s.Watts[source.Name] == 0 {
			return spec.Invalid(key+".unit", `must be "kW", "W" or "MW", not %.40q; for files that hold energy, add readings = "energy" or "counter"`, declared)
		}
	}
	s.addDrawSources()
	if s.Watts[SolarSeries] > 0 && s.Watts[SolarForecastSeries] == 0 {
		// A controller accepts a solar forecast even if training had none.
		s.Watts[SolarForecastSeries] = s.Watts[SolarSeries]
		s.sources = append(s.sources, series.Source{Name: SolarForecastSeries, Known: series.DayAhead, PublishedAt: new(time.Duration), Optional: true})
	}
	return nil
}

// Sources returns the spec's series, and a solar forecast if the site has solar.
func (s *Site) Sources() []series.Source { return s.sources }

// PriceUnit returns the unit in which plans and logs show prices.
func (s *Site) PriceUnit() battery.PriceUnit {
	return battery.PriceUnit{Currency: s.Currency, PerMWh: 1000}
}
