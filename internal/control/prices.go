package control

import (
	"fmt"
	"math"
	"slices"
	"time"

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

func (s *schedule) receiveSeries(name string, m message.Message) error {
	var rules seriesRules
	unit, err := battery.ParsePriceUnit(name, s.history.problem.Shared().Series[name].Unit)
	if err == nil {
		rules.largest = func(usual float64) float64 { return plausible.LargestPrice(usual, unit.PerMWh) }
		rules.screen = func(points []series.Point) ([]series.Point, error) { return s.dropPlaceholders(name, points) }
		rules.read = func(value float64) error { return s.readPrice(name, value) }
	}
	site := s.dispatcher.Site()
	if site != nil && site.Watts[name] > 0 {
		rules.largest = func(usual float64) float64 { return site.Largest(name, usual, s.site.Grid) }
		rules.check = func(value float64) error { return site.CheckPower(name, value) }
		if name != home.SolarForecastSeries {
			rules.read = func(value float64) error { return s.readPower(name, value) }
		}
	}
	return s.history.receive(name, m, s.now, rules)
}

func (s *schedule) dropPlaceholders(name string, points []series.Point) ([]series.Point, error) {
	kept, dropped := plausible.DropPlaceholders(points, s.history.Series(name).Points())
	if len(dropped) == 0 {
		return kept, nil
	}
	from := time.Unix(dropped[len(dropped)-1].From, 0).In(s.history.problem.Shared().Zone())
	return kept, fmt.Errorf("the prices from %s are exactly 0 for a whole day, so they count as not published yet", from.Format(time.RFC3339))
}

// readPrice makes a bare number the price of the present slot. NaN ends the last one with its slot.
func (s *schedule) readPrice(name string, value float64) error {
	if math.IsNaN(value) {
		delete(s.livePrices, name)
		return nil
	}
	s.livePrices[name] = livePrice{value, s.now.uptime + s.history.hold(name)}
	point := s.slotNow(name)
	point.Value = value
	if s.history.put(name, point) {
		s.history.revised = true
	}
	return nil
}

// carryPrices gives a slot without a price the last live one, since a source may send only changes.
func (s *schedule) carryPrices() {
	for name, price := range s.livePrices {
		prices := s.history.Series(name)
		if prices == nil || s.now.uptime >= price.expires || s.now.doubt != "" {
			delete(s.livePrices, name)
			continue
		}
		point := s.slotNow(name)
		if len(prices.Between(point.Start, point.End)) == 0 {
			point.Value = price.value
			s.history.put(name, point)
		}
	}
}

func (s *schedule) slotNow(name string) series.Point {
	step := s.history.step(name)
	start := series.SlotStart(s.now.In(s.history.problem.Shared().Zone()), step)
	return series.Point{Start: start.Unix(), End: start.Add(step).Unix()}
}

// checkSeries raises the alarms about series that are late, and prices that seem to be in another unit.
func (s *schedule) checkSeries() {
	minute := s.now.Truncate(time.Minute)
	if s.now.doubt != "" || minute.Equal(s.seriesChecked) {
		return
	}
	s.seriesChecked = minute
	for _, source := range s.history.problem.Sources() {
		s.SetAlarm(alarmLate+source.Name, s.lateFault(source))
		if slices.Contains(energy.PriceSeries, source.Name) {
			s.SetAlarm(alarmUnit+source.Name, s.unitFault(source.Name))
		}
	}
}

func (s *schedule) lateFault(source series.Source) string {
	view := s.history.AsOf(s.now.Add(-lateAfter))
	due := view.PublishedUntil(source.Name)
	if source.Optional || !due.After(view.Moment()) || len(s.history.Series(source.Name).Between(due.Unix()-1, due.Unix())) > 0 {
		return ""
	}
	return fmt.Sprintf("%s is late: its values up to the end of %s are due", source.Name, due.Add(-time.Second).Format(time.DateOnly))
}

func (s *schedule) unitFault(name string) string {
	shared := s.history.problem.Shared()
	for ahead := range 2 {
		midnight := series.Midnight(s.now.In(shared.Zone()), ahead)
		factor := plausible.UnitFactor(s.history.Series(name), midnight)
		if factor != 0 {
			return fmt.Sprintf("%s is %.3g times its usual level for all of %s: check that it is in %s. The plan takes it as it is",
				name, factor, midnight.Format(time.DateOnly), shared.Series[name].Unit)
		}
	}
	return ""
}
