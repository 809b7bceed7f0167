package driver

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/control/input"
	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/home"
	"github.com/edgerule/edgerule/internal/kind/energy/plausible"
	"github.com/edgerule/edgerule/runtime/message"
)

// A series is late this long after it was due.
const lateAfter = 15 * time.Minute

// livePrice is a price that came as a bare number, and the uptime at which it stops holding.
type livePrice struct {
	value   float64
	expires time.Duration
}

// ReceiveSeries implements host.Driver.
func (d *Driver) ReceiveSeries(name string, m message.Message) error {
	var rules input.SeriesRules
	unit, err := battery.ParsePriceUnit(name, d.history.Problem.Shared().Series[name].Unit)
	if err == nil {
		rules.Largest = func(usual float64) float64 { return plausible.LargestPrice(usual, unit.PerMWh) }
		rules.Screen = func(points []series.Point) ([]series.Point, error) { return d.dropPlaceholders(name, points) }
		rules.Read = func(value float64) error { return d.readPrice(name, value) }
	}
	site := d.dispatcher.Site()
	if site != nil && site.Watts[name] > 0 {
		rules.Largest = func(usual float64) float64 { return site.LargestValue(name, usual, d.site.Grid) }
		rules.Check = func(value float64) error { return site.CheckPower(name, value) }
		if name != home.SolarForecastSeries {
			rules.Read = func(value float64) error { return d.readPower(name, value) }
		}
	}
	return d.history.Receive(name, m, *d.now, rules)
}

func (d *Driver) dropPlaceholders(name string, points []series.Point) ([]series.Point, error) {
	kept, dropped := plausible.DropPlaceholders(points, d.history.Series(name).Points())
	if len(dropped) == 0 {
		return kept, nil
	}
	from := time.Unix(dropped[len(dropped)-1].From, 0).In(d.history.Problem.Shared().Zone())
	return kept, fmt.Errorf("the prices from %s are exactly 0 for a whole day, so they count as not published yet", from.Format(time.RFC3339))
}

// readPrice makes a bare number the price of the present slot. NaN ends the last one with its slot.
func (d *Driver) readPrice(name string, value float64) error {
	if math.IsNaN(value) {
		delete(d.livePrices, name)
		return nil
	}
	d.livePrices[name] = livePrice{value, d.now.Uptime + d.history.Hold(name)}
	point := d.slotNow(name)
	point.Value = value
	if d.history.Put(name, point) {
		d.history.Revised = true
	}
	return nil
}

// carryPrices gives a slot without a price the last live one, since a source may send only changes.
func (d *Driver) carryPrices() {
	for name, price := range d.livePrices {
		prices := d.history.Series(name)
		if prices == nil || d.now.Uptime >= price.expires || d.now.Doubt != "" {
			delete(d.livePrices, name)
			continue
		}
		point := d.slotNow(name)
		if len(prices.Between(point.Start, point.End)) == 0 {
			point.Value = price.value
			d.history.Put(name, point)
		}
	}
}

func (d *Driver) slotNow(name string) series.Point {
	step := d.history.Step(name)
	start := series.SlotStart(d.now.In(d.history.Problem.Shared().Zone()), step)
	return series.Point{Start: start.Unix(), End: start.Add(step).Unix()}
}

// checkSeries raises the alarms about series that are late, and prices that seem to be in another unit.
func (d *Driver) checkSeries() {
	minute := d.now.Truncate(time.Minute)
	if d.now.Doubt != "" || minute.Equal(d.seriesChecked) {
		return
	}
	d.seriesChecked = minute
	for _, source := range d.history.Problem.Sources() {
		d.host.SetAlarm(alarmLate+source.Name, d.lateFault(source))
		if slices.Contains(energy.PriceSeries, source.Name) {
			d.host.SetAlarm(alarmUnit+source.Name, d.unitFault(source.Name))
		}
	}
}

func (d *Driver) lateFault(source series.Source) string {
	view := d.history.AsOf(d.now.Add(-lateAfter))
	due := view.PublishedUntil(source.Name)
	if source.Optional || !due.After(view.Moment()) || len(d.history.Series(source.Name).Between(due.Unix()-1, due.Unix())) > 0 {
		return ""
	}
	return fmt.Sprintf("%s is late: its values up to the end of %s are due", source.Name, due.Add(-time.Second).Format(time.DateOnly))
}

func (d *Driver) unitFault(name string) string {
	shared := d.history.Problem.Shared()
	for ahead := range 2 {
		midnight := series.Midnight(d.now.In(shared.Zone()), ahead)
		factor := plausible.UnitFactor(d.history.Series(name), midnight)
		if factor != 0 {
			return fmt.Sprintf("%s is %.3g times its usual level for all of %s: check that it is in %s. The plan obeys it on that day, and bets little on it before",
				name, factor, midnight.Format(time.DateOnly), shared.Series[name].Unit)
		}
	}
	return ""
}
