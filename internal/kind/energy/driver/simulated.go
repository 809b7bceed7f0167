package driver

import (
	"time"

	"github.com/edgerule/edgerule/internal/control/host"
	"github.com/edgerule/edgerule/internal/kind/energy"
	"github.com/edgerule/edgerule/internal/kind/energy/asset"
	"github.com/edgerule/edgerule/runtime/message"
)

// NewSimulated returns a driver for a simulated battery, which gives it exact readings through Sense and SensePower.
func NewSimulated(h host.Host, options host.Options) *Driver {
	d := New(h, options)
	d.simulated = true
	d.sensors.gatewayOnline = true
	return d
}

// Sense takes the state of charge, and the net load without the site's assets, or NaN.
func (d *Driver) Sense(socPercent, netLoadW float64) {
	d.readCharge(&d.sensors.chargeSensor, socPercent, false)
	d.setNetLoad(netLoadW)
}

// SensePower takes the power that the battery gives from now on.
func (d *Driver) SensePower(powerW float64) { d.readGauge(&d.sensors.battery, powerW, true) }

// MakeBids has a simulated driver make those bids too that do not bind.
func (d *Driver) MakeBids() {
	p := d.model.Parts().Problem.(*energy.Problem)
	if p.RealTime() {
		d.bidder = p.NewBidder(d.dispatcher.Rule())
	}
}

// OfferFault says what the standing offers of reserve lacked, or is empty.
func (d *Driver) OfferFault() string { return d.offerFault }

// Resume gives an empty memory the setpoint that ended at now, and what is left of the year's cycles unless that is nil.
func (d *Dispatcher) Resume(now time.Time, powerW float64, cyclesLeft *float64) {
	d.Memory.PowerW = powerW
	d.Memory.SlotBeforeW = powerW
	d.Memory.Since = now
	d.Memory.Until = now
	if cyclesLeft != nil {
		d.Memory.Year.Since, _ = d.battery.CycleYear(now)
		d.Memory.Year.Used = *d.battery.MaxCyclesPerYear - *cyclesLeft
	}
}

// Command returns the command in force.
func (d *Driver) Command() Command { return d.command }

// Dispatcher returns what makes the driver's commands, with its memory of the last ones.
func (d *Driver) Dispatcher() *Dispatcher { return d.dispatcher }

// Settle enters the decision in force in the day's cycles and the account, up to now.
func (d *Driver) Settle() {
	d.reckon()
	d.closeRecord(d.history.AsOf(d.now.Time))
}

// SenseAsset takes the readings of the site's asset with this index. For solar panels, the power is what is curtailed.
func (d *Driver) SenseAsset(index int, readings message.AssetMeasured) {
	a := d.assets[index]
	if readings.PowerW != nil {
		d.readGauge(&a.power, *readings.PowerW, true)
	}
	if readings.SocPercent != nil {
		d.readCharge(&a.chargeSensor, *readings.SocPercent, false)
	}
	if readings.TemperatureC != nil {
		d.readState(&a.temperature, reading{value: *readings.TemperatureC, known: true})
	}
	if readings.Plugged != nil {
		d.readPlug(a, *readings.Plugged, reading{known: true})
	}
}

// OrderNeed gives the car with this index a need, as a message would.
func (d *Driver) OrderNeed(index int, need message.Need) {
	a := d.assets[index]
	d.reckon()
	a.memory.NeedFromKWh = a.memory.TakenKWh
	d.setAssetSettings(a, assetSettings{Orders: asset.Orders{Need: &need}})
}
