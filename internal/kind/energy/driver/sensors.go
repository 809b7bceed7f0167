package driver

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/edgerule/edgerule/internal/control/input"
	"github.com/edgerule/edgerule/internal/kind/energy/plausible"
	"github.com/edgerule/edgerule/runtime/message"
)

const (
	// socSlack is how far past 0 or 100 % a battery's own estimate may run.
	socSlack = 0.5
	// Measured power counts for powerMaxAge, and up to absurdPower times the rating.
	powerMaxAge = 2 * time.Minute
	absurdPower = 10
	// lagTime covers a reading that is 15 s late, a heartbeat and the inverter's ramp.
	lagTime = 25 * time.Second
	// An alarm needs a difference of departureShare of the rating for departureTime.
	departureShare = 0.1
	departureTime  = 30 * time.Second
)

// sensors is what the battery reports.
type sensors struct {
	chargeSensor
	battery, grid                 gauge
	gatewayOnline, gatewayOffline bool
	// Since the uptime departingSince, the measured power has been far from departedFromW.
	departingSince *time.Duration
	departedFromW  float64
	// lastCommandedW is the power that was expected at the last check.
	lastCommandedW float64
	// alarm is the key of the one that is raised about that, if any.
	alarm   string
	balance plausible.Balance
	// load and solar are the latest readings in W, believed or not.
	load, solar reading
	// beforeJumpW is the load without the assets, before it last jumped.
	beforeJumpW float64
	// Up to the uptime lagUntil, a reading may lack a change of the command by lagW.
	lagW     float64
	lagUntil time.Duration
}

type reading struct {
	value float64
	known bool
	// at is the uptime at which it came. A retained one is of unknown age.
	at       time.Duration
	retained bool
}

// gauge averages a power over the time that a decision holds.
type gauge struct {
	reading
	// changed is the uptime at which the value last did.
	changed time.Duration
	// doubted keeps a reading that is set aside out of the mean and out of decisions.
	doubted      bool
	reached      time.Duration
	sum, seconds float64
}

func (g *gauge) advance(now time.Duration, gatewayOnline bool) {
	until := now
	if !gatewayOnline {
		until = min(now, g.at+powerMaxAge)
	}
	held := (until - g.reached).Seconds()
	if g.known && !g.doubted && held > 0 {
		g.sum += held * g.value
		g.seconds += held
	}
	g.reached = now
}

// mean returns the mean since the last call, or nil if there was no reading.
func (g *gauge) mean(now time.Duration, gatewayOnline bool) (mean *float64) {
	g.advance(now, gatewayOnline)
	if g.seconds > 0 {
		mean = new(g.sum / g.seconds)
	}
	g.sum, g.seconds = 0, 0
	return mean
}

// receivePower takes a power reading of at most limitW.
func (d *Driver) receivePower(sensor plausible.Sensor, g *gauge, limitW func() float64) func(message.Message) error {
	return func(m message.Message) error {
		watts, err := input.ParseNumber(m.Payload)
		known := err == nil
		if !known && !errors.Is(err, input.ErrNoValue) {
			return err
		}
		if known && m.Retained {
			return input.ErrUnknownAge
		}
		var refusal error
		possible := (input.Range{Min: -limitW(), Max: limitW()})
		if known && !possible.Holds(watts) {
			// The last reading is outdated too, since the sensor has moved on.
			known = false
			refusal = possible.Refuse(watts)
		}
		d.readGauge(g, watts, known)
		d.sensors.balance.NoteReading(sensor, d.now.Uptime)
		d.checkBalance()
		return cmp.Or(refusal, d.setAside(sensor))
	}
}

// receiveAvailability takes a retained message too: the gateway's last will keeps it true.
func (d *Driver) receiveAvailability(m message.Message) error {
	p := &d.sensors
	var up, down bool
	switch input.Word(m.Payload) {
	case "online", "true", "1", "on":
		up = true
	case "offline", "false", "0", "off":
		down = true
	case "":
	default:
		return fmt.Errorf(`%.40q is neither "online" nor "offline"`, m.Payload)
	}
	d.reckon()
	p.battery.advance(d.now.Uptime, p.gatewayOnline)
	p.grid.advance(d.now.Uptime, p.gatewayOnline)
	if down || p.gatewayOnline && !up { // changes go unheard from now on, so a later "online" must not make these count
		p.soc, p.battery.reading, p.grid.reading = reading{}, reading{}, reading{}
		d.forgetAssetReadings()
	}
	p.gatewayOnline, p.gatewayOffline = up, down
	return nil
}

// current reports whether a power reading is recent enough to describe the present.
func (d *Driver) current(r reading) bool {
	return r.known && (d.sensors.gatewayOnline || d.now.Uptime-r.at <= powerMaxAge)
}

// usable reports whether a reading of something that changes slowly still holds.
func (d *Driver) usable(r reading, maxAge time.Duration) bool {
	return r.known && !d.sensors.gatewayOffline && (d.sensors.gatewayOnline || !r.retained && d.now.Uptime-r.at <= maxAge)
}

// fresh reports whether a power reading is current, and believed.
func (d *Driver) fresh(g *gauge) bool { return d.current(g.reading) && !g.doubted }

func (d *Driver) readGauge(g *gauge, watts float64, known bool) {
	d.reckon()
	g.advance(d.now.Uptime, d.sensors.gatewayOnline)
	if watts != g.value {
		g.changed = d.now.Uptime
	}
	g.reading = reading{value: watts, known: known, at: d.now.Uptime}
}
