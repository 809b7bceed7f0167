package driver

import (
	"errors"
	"time"

	"github.com/edgerule/edgerule/internal/control/input"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/plausible"
	"github.com/edgerule/edgerule/runtime/message"
)

const (
	// reachFactor allows for a battery that is stronger or smaller than its spec.
	reachFactor = 2
	// After unwatchedTime without readings, a battery may be far from a sensor that froze meanwhile.
	unwatchedTime = 15 * time.Minute
)

// chargeSensor is a battery's state of charge, held against the energy that flows. Each of a site's batteries has one.
type chargeSensor struct {
	soc    reading
	charge plausible.Charge
	// drift is how far the commands since the reading should have moved the charge, in percent.
	drift float64
	// unheard is how long there has been no current reading.
	unheard time.Duration
}

// discharge is what a battery gave during a stretch of time. Guess says that it may well have done something else.
type discharge struct {
	elapsed time.Duration
	watts   float64
	guess   bool
}

// restore takes up a check from before a restart, unless a reading has come since.
func (c *chargeSensor) restore(saved plausible.Charge) {
	if !c.charge.Known {
		c.charge = saved
		c.charge.Resume()
	}
}

// hasCharge reports whether there is a current reading, believed or not.
func (d *Driver) hasCharge(c *chargeSensor) bool { return d.usable(c.soc, d.options.SocMaxAge) }

// awaitsTrial reports whether a current reading's fault is too young for an alarm.
func (d *Driver) awaitsTrial(c *chargeSensor) bool { return c.charge.Pending() && d.hasCharge(c) }

func (d *Driver) receiveCharge(c *chargeSensor, m message.Message) error {
	percent, err := input.ParseNumber(m.Payload)
	if errors.Is(err, input.ErrNoValue) {
		d.reckon()
		c.soc = reading{}
		return nil
	}
	if err != nil {
		return err
	}
	if percent < -socSlack || percent > 100+socSlack {
		return input.Range{Min: 0, Max: 100}.Refuse(percent)
	}
	if m.Retained && d.hasCharge(c) && !d.sensors.gatewayOnline {
		return nil // the live reading at hand is better
	}
	d.readCharge(c, percent, m.Retained)
	return nil
}

func (d *Driver) readCharge(c *chargeSensor, percent float64, retained bool) {
	d.reckon()
	if c.unheard > unwatchedTime {
		c.charge.LoseTrack()
	}
	c.unheard = 0
	c.soc = reading{value: min(max(percent, 0), 100), known: true, at: d.now.Uptime, retained: retained}
	c.drift = 0
	c.charge.Read(c.soc.value)
	if retained && !d.sensors.gatewayOnline {
		c.charge.Resume() // the next reading may be much later than this one
	}
	d.unchecked = true
}

// expectCharge counts a commanded power into the charge that is expected before the next reading.
func (d *Driver) expectCharge(c *chargeSensor, b *battery.Battery, watts float64, elapsed time.Duration) {
	if !d.sensors.gatewayOnline {
		c.drift += b.SocAfter(0, watts, elapsed)
	}
}

// advanceCharge gives the check the energy that has flowed.
func (d *Driver) advanceCharge(c *chargeSensor, b *battery.Battery, ratingW float64, given discharge) {
	if !d.hasCharge(c) {
		c.unheard += given.elapsed
	}
	c.charge.Advance(plausible.Flow{
		Elapsed: given.elapsed,
		Points:  b.SocAfter(0, given.watts, given.elapsed) - c.charge.Reading*(1-b.Retention(given.elapsed.Hours())),
		Guess:   given.guess || !c.soc.known,
		Reach:   -reachFactor * b.SocAfter(0, ratingW, given.elapsed),
	})
}

// measuresEnergy reports whether a battery's power reading is better evidence than the command, from which it has departed
// since an uptime or not at all. One that has not moved since may be frozen together with the state of charge,
// unless a live meter and the load bear it out.
func (d *Driver) measuresEnergy(power *gauge, departingSince *time.Duration) bool {
	p := &d.sensors
	frozen := departingSince != nil && power.changed < *departingSince
	if frozen && d.fresh(&p.grid) && d.current(p.load) && p.grid.changed > *departingSince {
		frozen = p.balance.Fault != ""
	}
	return d.fresh(power) && !frozen
}

// wantedProbeW returns the discharge that is due to test a reading which is not believed, or 0.
func (d *Driver) wantedProbeW(c *chargeSensor, b *battery.Battery) float64 {
	if d.now.Doubt != "" || d.options.Shadow || !d.hasCharge(c) {
		return 0
	}
	return b.PowerW(c.charge.Probe()/100, plausible.ProbeTime.Hours())
}
