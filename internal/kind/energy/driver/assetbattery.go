package driver

import (
	"time"

	"github.com/edgerule/edgerule/internal/kind/energy/asset"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
)

// reckonBattery follows the charge of a further battery.
func (d *Driver) reckonBattery(a *drivenAsset, elapsed time.Duration) {
	given := discharge{elapsed: elapsed, guess: true}
	if d.record != nil && !d.options.Shadow {
		given.watts = a.info.Reported(a.command.PowerW)
		given.guess = given.watts == 0 || !d.hasCharge(&a.chargeSensor) && a.command.Source == FromFallback
		d.expectCharge(&a.chargeSensor, a.info.Battery, given.watts, elapsed)
	}
	wrongSign := a.state.ActualW != nil && a.power.value*given.watts < 0
	if d.measuresEnergy(&a.power, a.departingSince) && !wrongSign {
		given.watts = a.power.value
		given.guess = false
	}
	d.advanceCharge(&a.chargeSensor, a.info.Battery, max(a.info.MaxW, a.info.OutW), given)
}

// checkBattery makes a further battery's state one that the energy bears out.
func (d *Driver) checkBattery(a *drivenAsset, state *asset.State) {
	b := a.info.Battery
	if !d.hasCharge(&a.chargeSensor) {
		return
	}
	a.charge.SetBand(b.SocMinPercent, b.SocMaxPercent)
	state.Fault = a.charge.Check()
	probeW := d.wantedProbeW(&a.chargeSensor, b)
	if state.Fault != "" {
		state.ProbeW = a.info.Reported(probeW)
		return
	}
	percent := min(max(a.soc.value+a.drift, 0), 100)
	state.LevelKWh = percent / 100 * b.CapacityKWh
	low, high := a.charge.Narrow(b.SocMinPercent, b.SocMaxPercent, percent, a.drift)
	if low != b.SocMinPercent || high != b.SocMaxPercent {
		state.Band = &battery.Band{Low: low / 100, High: high / 100}
	}
}
