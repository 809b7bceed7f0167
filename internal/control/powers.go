package control

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/edgerule/edgerule/internal/kind/energy/home"
	"github.com/edgerule/edgerule/internal/kind/energy/plausible"
)

// largestGridW returns the most that the grid's meter can show.
func (s *schedule) largestGridW() float64 {
	// A load can pass the import limit for a while, but its fuse would not carry this much.
	const overload = 3
	// A battery may be a small part of its site.
	const absurdFactor = 1000
	site := s.dispatcher.Site()
	if site == nil {
		return absurdFactor * s.ratingW
	}
	grid := site.Within(s.site.Grid)
	if math.IsInf(grid.ImportLimitW, 1) {
		return absurdFactor * s.ratingW
	}
	return max(overload*grid.ImportLimitW, absurdPower*s.ratingW)
}

// readPower takes a reading of the load or the solar power, in its own unit.
func (s *schedule) readPower(name string, value float64) error {
	sensor, latest := plausible.Load, &s.plant.load
	if name == home.SolarSeries {
		sensor = plausible.Solar
		latest = &s.plant.solar
	}
	s.reckon()
	watts := s.dispatcher.Site().Watts[name]
	*latest = reading{value: watts * value, known: !math.IsNaN(value), at: s.now.uptime}
	s.plant.balance.Hear(sensor, s.now.uptime)
	s.checkBalance()
	refusal := s.setAside(sensor)
	if refusal != nil {
		value = s.impliedW(sensor) / watts
	}
	s.history.addReading(name, s.now.Time, value)
	return refusal
}

// impliedW returns what the other readings say of the load or the solar power, or NaN.
func (s *schedule) impliedW(sensor plausible.Sensor) float64 {
	p := s.powers()
	netLoadW := p[plausible.Grid] + p[plausible.Battery]
	if sensor == plausible.Solar {
		return p[plausible.Load] - netLoadW
	}
	return netLoadW + p[plausible.Solar]
}

// powers returns the current readings, believed or not.
func (s *schedule) powers() plausible.Powers {
	p := &s.plant
	var powers plausible.Powers
	for sensor, r := range [...]reading{plausible.Load: p.load, plausible.Solar: p.solar, plausible.Grid: p.grid.reading, plausible.Battery: p.battery.reading} {
		powers[sensor] = math.NaN()
		if s.current(r) {
			powers[sensor] = r.value
		}
	}
	site := s.dispatcher.Site()
	switch {
	case site == nil || !math.IsNaN(powers[plausible.Solar]):
	case site.Watts[home.SolarSeries] == 0:
		powers[plausible.Solar] = 0
	case !p.solar.known || p.solar.value <= noiseShare*s.ratingW:
		powers[plausible.Solar] = site.Unheard(home.SolarSeries, s.history.AsOf(s.now.Time), s.now.Unix())
	}
	return powers
}

// checkBalance holds the power readings against each other, and sets aside one that does not fit.
func (s *schedule) checkBalance() {
	p := &s.plant
	expected := plausible.Expected{CommandedW: math.NaN(), LeastW: -reachFactor * s.ratingW, MostW: reachFactor * s.ratingW}
	if s.record != nil && !s.options.Shadow && !s.followsLoad() {
		expected.CommandedW = s.record.PowerW
		expected.LeastW = min(0, s.record.PowerW)
		expected.MostW = max(0, s.record.PowerW)
	}
	p.balance.Check(s.now.uptime, s.powers(), expected)
	for sensor, g := range [...]*gauge{plausible.Grid: &p.grid, plausible.Battery: &p.battery} {
		if g != nil {
			g.advance(s.now.uptime, p.vouched)
			g.doubted = !p.balance.Believes(plausible.Sensor(sensor))
		}
	}
	s.SetAlarm(alarmBalance, p.balance.Fault)
}

// setAside says why a sensor's readings are not used, or returns nil.
func (s *schedule) setAside(sensor plausible.Sensor) error {
	if s.plant.balance.Believes(sensor) {
		return nil
	}
	return errors.New(s.plant.balance.Fault)
}

// believes reports whether the readings of a series are used.
func (s *schedule) believes(name string) bool {
	return s.plant.balance.Fault == "" || s.plant.balance.Culprit.String() != name
}

// checkPower raises an alarm when the battery has not done as told for a while.
func (s *schedule) checkPower() {
	p := &s.plant
	measured := p.battery.value
	commanded := s.drawnW(time.Second)
	margin := departureShare * s.ratingW
	unknown := s.options.Shadow || s.followsLoad() && (!s.meter.known || s.basis.Idle != "")
	if !s.current(p.battery.reading) || unknown || math.Abs(measured-commanded) <= margin {
		p.departingSince = nil
		s.SetAlarm(alarmSign, "")
		s.SetAlarm(alarmDeparture, "")
		return
	}
	alarmed := s.health.alarms[alarmSign] != "" || s.health.alarms[alarmDeparture] != ""
	// A battery that trails a load which keeps changing is late, not disobedient.
	if p.departingSince == nil || !alarmed && math.Abs(commanded-p.departedFromW) > margin {
		p.departingSince = new(s.now.uptime)
		p.departedFromW = commanded
	}
	// A slow sensor gets the time to report a new command.
	if p.battery.at < *p.departingSince && !p.vouched || s.now.uptime-*p.departingSince < departureTime {
		return
	}
	raise, lower := alarmDeparture, alarmSign
	text := "the measured power departs from the setpoint: %.0f W for %.0f W"
	if measured*commanded < 0 && min(math.Abs(measured), math.Abs(commanded)) > margin/2 {
		raise, lower = alarmSign, alarmDeparture
		text = "the measured power has the wrong sign: %.0f W for %.0f W, where positive discharges"
	}
	s.SetAlarm(lower, "")
	if s.health.alarms[raise] == "" {
		s.SetAlarm(raise, fmt.Sprintf(text, measured, commanded))
	}
}
