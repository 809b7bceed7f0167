package driver

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/edgerule/edgerule/internal/kind/energy/home"
	"github.com/edgerule/edgerule/internal/kind/energy/plausible"
)

// largestGridW returns the most that the grid's meter can show.
func (d *Driver) largestGridW() float64 {
	// A load can pass the import limit for a while, but its fuse would not carry this much.
	const overload = 3
	// A battery may be a small part of its site.
	const absurdFactor = 1000
	site := d.dispatcher.Site()
	if site == nil {
		return absurdFactor * d.ratingW
	}
	grid := site.Within(d.site.Grid)
	if math.IsInf(grid.ImportLimitW, 1) {
		return absurdFactor * d.ratingW
	}
	return max(overload*grid.ImportLimitW, absurdPower*d.ratingW)
}

// readPower takes a reading of the load or the solar power, in its own unit.
func (d *Driver) readPower(name string, value float64) error {
	sensor, latest := plausible.Load, &d.sensors.load
	if name == home.SolarSeries {
		sensor = plausible.Solar
		latest = &d.sensors.solar
	}
	d.reckon()
	watts := d.dispatcher.Site().Watts[name]
	*latest = reading{value: watts * value, known: !math.IsNaN(value), at: d.now.Uptime}
	d.sensors.balance.NoteReading(sensor, d.now.Uptime)
	d.checkBalance()
	refusal := d.setAside(sensor)
	if refusal != nil {
		value = d.impliedW(sensor) / watts
	}
	if d.whole {
		value = d.ownW(name, value*watts) / watts
	}
	d.history.AddReading(name, d.now.Time, value)
	return refusal
}

// impliedW returns what the other readings say of the load or the solar power, or NaN.
func (d *Driver) impliedW(sensor plausible.Sensor) float64 {
	p := d.powers()
	netLoadW := p[plausible.Grid] + p[plausible.Battery]
	if sensor == plausible.Solar {
		return p[plausible.Load] - netLoadW
	}
	return netLoadW + p[plausible.Solar] - d.outsideLoadW()
}

// powers returns the current readings, believed or not.
func (d *Driver) powers() plausible.Powers {
	p := &d.sensors
	var powers plausible.Powers
	for sensor, r := range [...]reading{plausible.Load: p.load, plausible.Solar: p.solar, plausible.Grid: p.grid.reading, plausible.Battery: p.battery.reading} {
		powers[sensor] = math.NaN()
		if d.current(r) {
			powers[sensor] = r.value
		}
	}
	powers[plausible.Load] += d.outsideLoadW()
	if d.dispatcher.Battery().Absent {
		powers[plausible.Battery] = 0
	}
	site := d.dispatcher.Site()
	switch {
	case site == nil || !math.IsNaN(powers[plausible.Solar]):
	case site.Watts[home.SolarSeries] == 0:
		powers[plausible.Solar] = 0
	case !p.solar.known || p.solar.value <= noiseShare*d.ratingW:
		powers[plausible.Solar] = site.MissingValue(home.SolarSeries, d.history.AsOf(d.now.Time), d.now.Unix())
	}
	return powers
}

// checkBalance holds the power readings against each other, and sets aside one that does not fit.
func (d *Driver) checkBalance() {
	p := &d.sensors
	expected := plausible.Expected{CommandedW: math.NaN(), LeastW: -reachFactor * d.ratingW, MostW: reachFactor * d.ratingW}
	if d.record != nil && !d.options.Shadow && !d.followsLoad() {
		expected.CommandedW = d.record.PowerW
		expected.LeastW = min(0, d.record.PowerW)
		expected.MostW = max(0, d.record.PowerW)
	}
	p.balance.Check(d.now.Uptime, d.powers(), expected)
	for sensor, g := range [...]*gauge{plausible.Grid: &p.grid, plausible.Battery: &p.battery} {
		if g != nil {
			g.advance(d.now.Uptime, p.gatewayOnline)
			g.doubted = !p.balance.Trusts(plausible.Sensor(sensor))
		}
	}
	d.host.SetAlarm(alarmBalance, p.balance.Fault)
}

// setAside says why a sensor's readings are not used, or returns nil.
func (d *Driver) setAside(sensor plausible.Sensor) error {
	if d.sensors.balance.Trusts(sensor) {
		return nil
	}
	return errors.New(d.sensors.balance.Fault)
}

// believes reports whether the readings of a series are used.
func (d *Driver) believes(name string) bool {
	return d.sensors.balance.Fault == "" || d.sensors.balance.Faulty.String() != name
}

// checkPower raises an alarm when the battery has not done as told for a while.
func (d *Driver) checkPower() {
	p := &d.sensors
	measured := p.battery.value
	commanded := d.drawnW(time.Second)
	margin := departureShare * d.ratingW
	// A reading that fits the command before this one shows a battery that follows.
	if math.Abs(measured-d.withCall(p.lastCommandedW, measured)) <= margin {
		p.departingSince = nil
	}
	p.lastCommandedW = commanded
	unknown := d.options.Shadow || d.followsLoad() && (!d.meter.known || d.basis.Idle != "" || d.solarLimitMoved())
	if !d.current(p.battery.reading) || unknown || math.Abs(measured-d.withCall(commanded, measured)) <= margin {
		p.departingSince = nil
		p.alarm = ""
		d.host.SetAlarm(alarmSign, "")
		d.host.SetAlarm(alarmDeparture, "")
		return
	}
	// A battery that trails a load which keeps changing is late, not disobedient.
	if p.departingSince == nil || p.alarm == "" && math.Abs(commanded-p.departedFromW) > margin {
		p.departingSince = new(d.now.Uptime)
		p.departedFromW = commanded
	}
	// A slow sensor gets the time to report a new command.
	if p.battery.at <= *p.departingSince && !p.gatewayOnline || d.now.Uptime-*p.departingSince < departureTime {
		return
	}
	raise, lower := alarmDeparture, alarmSign
	text := "the measured power departs from the setpoint: %.0f W for %.0f W"
	if measured*commanded < 0 && min(math.Abs(measured), math.Abs(commanded)) > margin/2 {
		raise, lower = alarmSign, alarmDeparture
		text = "the measured power has the wrong sign: %.0f W for %.0f W, where positive discharges"
	}
	d.host.SetAlarm(lower, "")
	if p.alarm != raise {
		p.alarm = raise
		d.host.SetAlarm(raise, fmt.Sprintf(text, measured, commanded))
	}
}
