// Package energy is the kind of problem that charges and discharges a battery on
// electricity prices: on a market, or behind a meter with a load and a tariff.
package energy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/kind/energy/asset"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/features"
	"github.com/edgerule/edgerule/internal/kind/energy/home"
	"github.com/edgerule/edgerule/internal/kind/energy/reserve"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/internal/rule/recipe"
	"github.com/edgerule/edgerule/internal/support/safetensors"
)

func init() { model.RegisterKind("battery", New) }

// Problem is a spec of kind "battery".
type Problem struct {
	spec.Common
	Battery  battery.Battery  `toml:"battery"`
	Schedule battery.Schedule `toml:"schedule"`
	Bid      battery.Bidding  `toml:"bid,omitempty"`
	Reserve  reserve.Products `toml:"reserve,omitempty"`
	Tariff   *home.Tariff     `toml:"tariff,omitempty"`
	Grid     home.Grid        `toml:"grid,omitempty"`
	asset.Sections

	site *home.Site
	unit battery.PriceUnit
}

// PriceSeries names the series that hold a price which the battery pays or earns.
var PriceSeries = []string{battery.PriceSeries, home.ImportSeries, home.ExportSeries}

// New returns a spec that holds the defaults.
func New() problem.Problem { return &Problem{Battery: battery.DefaultBattery()} }

// Validate checks the spec.
func (p *Problem) Validate() (err error) {
	p.setMarketDay()
	if err := p.Common.Validate(); err != nil {
		return err
	}
	for _, reading := range []string{"soc", "battery_power", "grid_power"} {
		_, ok := p.Series[reading]
		if ok {
			return spec.Invalid("series."+reading, "has the name of a controller's own input: choose another")
		}
	}
	p.site, err = home.NewSite(&p.Common, &p.Battery, &p.Schedule, p.Tariff, p.Grid, &p.Sections)
	if err != nil {
		return err
	}
	if p.site != nil {
		if p.Schedule.PlanAt != "" {
			return spec.Invalid("schedule.plan_at", "does not go with a tariff: behind a meter the rule plans at every slot")
		}
		p.unit = p.site.PriceUnit()
		p.Schedule.Rolling = true
		p.Schedule.HorizonHours = cmp.Or(p.Schedule.HorizonHours, battery.MaxHorizonHours)
	} else if _, ok := p.Series[battery.PriceSeries]; !ok {
		return spec.Invalid("series.price", "is missing: a battery needs [series.price] on a market, or a [tariff] behind a meter")
	} else {
		p.unit, err = battery.PriceUnitOf(&p.Common)
	}
	// Training makes any other rule on a live price rolling. Here that would change older models, which plan once a day.
	shortHorizon := p.Schedule.HorizonHours > 0 && p.Schedule.HorizonHours < 24
	if p.Bid != (battery.Bidding{}) || shortHorizon && p.HasLivePrice() {
		p.Schedule.RollByDefault()
	}
	return cmp.Or(err, p.Battery.Validate(), p.Schedule.Validate(), p.validateBid(), p.validateMarketOnly())
}

func (p *Problem) validateBid() error {
	if p.Bid != (battery.Bidding{}) && !p.RealTime() {
		return spec.Invalid("bid", `needs a rolling rule on a market whose price is known "live" or "afterwards"`)
	}
	return p.Bid.Validate()
}

// HasLivePrice reports whether a market's price is known for the present slot, and no further.
func (p *Problem) HasLivePrice() bool {
	return p.site == nil && p.Series[battery.PriceSeries].Known == series.Live
}

// RealTime reports whether the battery trades slot by slot on a market price that is not published ahead.
func (p *Problem) RealTime() bool {
	return p.site == nil && p.Schedule.Rolling && p.Series[battery.PriceSeries].Known != series.DayAhead
}

// setMarketDay ends the published day at 23:00 in the countries that trade by the Central European day, but whose clocks are an hour behind.
func (p *Problem) setMarketDay() {
	zones := []string{"Europe/London", "Europe/Belfast", "Europe/Dublin", "Europe/Lisbon", "GB", "Eire", "Portugal"}
	if !slices.ContainsFunc(zones, func(zone string) bool { return strings.EqualFold(zone, p.Data.Timezone) }) {
		return
	}
	for _, name := range PriceSeries {
		price := p.Series[name]
		at, err := price.PublishedAt.SinceMidnight("")
		if err == nil && at <= 23*time.Hour && price.PublishedUntil == "" {
			price.PublishedUntil = "23:00"
			p.Series[name] = price
		}
	}
}

// Site returns what the spec says of a battery behind a meter, or nil for one on a market.
func (p *Problem) Site() *home.Site { return p.site }

// Sources returns the series that decisions read.
func (p *Problem) Sources() []series.Source {
	if p.site != nil {
		return p.site.Sources()
	}
	return p.Common.Sources()
}

// Step returns the length of a slot.
func (p *Problem) Step() time.Duration { return p.Schedule.Step() }

// NewDecoder returns one of these planners:
//   - "project" takes a level of charge for each cell of the horizon.
//   - "solve" takes a price for each cell, or nothing where prices are published.
//   - "thresholds" takes the values of stored energy on a real-time market.
//   - "solve-net-load" takes the net load behind a meter.
func (p *Problem) NewDecoder(name string, predicted int, _ map[string]safetensors.Tensor) (problem.Decoder, error) {
	base := &planner{battery: &p.Battery, schedule: &p.Schedule, unit: p.unit, horizon: battery.NewHorizon(&p.Battery)}
	base.offersReserve = len(p.Reserve) > 0
	switch {
	case p.site != nil:
		if name == home.Decoder && predicted == 2*int(time.Duration(p.Schedule.HorizonHours)*time.Hour/p.Step()) {
			return newHomePlanner(base, p.site), base.setGrid(p.Schedule.HorizonHours, predicted/2)
		}
	case name == battery.Solve && predicted == 0:
		return &pricePlanner{planner: base}, nil
	case name == battery.Solve:
		return &pricePlanner{planner: base}, base.setGrid(p.Schedule.GridHours(), predicted)
	case name == battery.Thresholds && predicted == features.ValuePrediction:
		return &thresholdPlanner{base}, nil
	case name == battery.Project && predicted > 0:
		return &levelPlanner{planner: base}, base.setGrid(p.Schedule.GridHours(), predicted)
	}
	return nil, fmt.Errorf("this battery has no decoder %.40q for %d predicted values", name, predicted)
}

// Recipes returns an empty recipe of each sort that this kind's models may hold.
func (p *Problem) Recipes() []recipe.Recipe {
	return []recipe.Recipe{&features.DayLevels{}, &features.HourPrices{}, &features.NetLoad{}, &features.StoredValue{}}
}

// Unit returns the unit in which the battery reads a series. A home's spec may leave it unsaid.
func (p *Problem) Unit(name string) string {
	if p.site == nil || p.site.Watts[name] == 0 {
		return p.Series[name].Unit
	}
	_, declared := p.Series[name]
	if !declared {
		name = home.SolarSeries // a solar forecast that training lacked
	}
	return cmp.Or(p.Series[name].Unit, "kW")
}
