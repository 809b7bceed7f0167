package driver

import (
	"fmt"
	"math"
	"time"

	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/runtime/message"
)

// socFault says why the state of charge cannot be used, or is empty.
func (d *Driver) socFault() string {
	if d.dispatcher.Battery().Absent {
		return ""
	}
	missing := d.socMissing()
	if missing != "" {
		return missing
	}
	fault := d.sensors.charge.Check()
	if fault != "" {
		return "lacks soc: " + fault
	}
	return ""
}

// socAlarm is socFault, once that is more than a new sensor's first test.
func (d *Driver) socAlarm() string {
	fault := d.socFault()
	if d.awaitsTrial(&d.sensors.chargeSensor) {
		return ""
	}
	return fault
}

// socMissing says why there is no current reading, or is empty.
func (d *Driver) socMissing() string {
	p := &d.sensors
	switch {
	case p.gatewayOffline:
		return "lacks soc: the battery's gateway is offline"
	case !p.soc.known:
		return "lacks soc: there is no state of charge on " + message.Soc
	case p.gatewayOnline:
	case p.soc.retained:
		return "lacks soc: the state of charge is a retained one, of unknown age"
	case d.now.Uptime-p.soc.at > d.options.SocMaxAge:
		return fmt.Sprintf("lacks soc: the state of charge is stale, with no reading for %v", d.options.SocMaxAge)
	}
	return ""
}

// reckon follows the charge that the energy since the last call should have led to.
func (d *Driver) reckon() {
	elapsed := d.now.Uptime - d.reckoned
	d.reckoned = d.now.Uptime
	if elapsed == 0 {
		return
	}
	d.reckonAssets(elapsed)
	p := &d.sensors
	battery := d.dispatcher.Battery()
	measured := d.measuresEnergy(&p.battery, p.departingSince) && p.alarm != alarmSign
	given := discharge{elapsed: elapsed, guess: true}
	if d.record != nil && !d.options.Shadow {
		drawnW := d.drawnW(elapsed)
		d.meter.drawnWs += drawnW * elapsed.Seconds()
		if measured && (d.dispatcher.Site() != nil || d.record.AwardsW != nil) {
			d.dispatcher.CountDrawn(p.battery.value, elapsed)
		} else if d.followsLoad() {
			d.dispatcher.CountDrawn(drawnW, elapsed)
		}
		d.expectedSoc += battery.SocAfter(0, d.record.PowerW, elapsed)
		d.expectCharge(&p.chargeSensor, battery, drawnW, elapsed)
		given.watts = drawnW
		if d.record.AwardsW != nil {
			// Only the energy that no call can cancel is sure to flow.
			given.watts = d.withCall(drawnW, 0)
		}
		given.guess = drawnW == 0 || d.record.AwardsW != nil || d.followsLoad() && !d.meter.known
	}
	if measured {
		given.watts = p.battery.value
		given.guess = false
	}
	// Errors add up while no reading corrects them.
	given.guess = given.guess || d.record != nil && d.basis.Idle != "" && !d.hasCharge(&p.chargeSensor)
	d.advanceCharge(&p.chargeSensor, battery, d.ratingW, given)
}

// band returns the charge's bounds under the model's limits and these, in percent.
func (d *Driver) band(limits battery.Limits) (low, high float64) {
	battery := d.dispatcher.Battery()
	high = min(battery.SocMaxPercent, limits.MaxSocPercent)
	low = min(max(battery.SocMinPercent, limits.MinSocPercent), high)
	return low, high
}

// allowForDoubt narrows the band, so that it also holds for the charge that the energy leads to.
func (d *Driver) allowForDoubt(state *battery.State) {
	low, high := d.band(state.Limits)
	narrowLow, narrowHigh := d.sensors.charge.Narrow(low, high, state.SocPercent, d.sensors.drift)
	if narrowLow != low {
		state.Limits.MinSocPercent = narrowLow
	}
	if narrowHigh != high {
		state.Limits.MaxSocPercent = narrowHigh
	}
}

// guessCharge gives state the reckoned charge. Without one it takes the middle of the band, where no limit of charge binds.
func (d *Driver) guessCharge(state *battery.State) {
	reckoned, known := d.sensors.charge.Estimate()
	if known {
		state.SocPercent = reckoned
		if d.sensors.charge.Fault != "" {
			d.allowForDoubt(state)
		}
		return
	}
	low, high := d.band(state.Limits)
	state.SocPercent = (low + high) / 2
	if d.active.MinSocPercent != nil {
		state.SocPercent = max(state.SocPercent, (min(*d.active.MinSocPercent, high)+high)/2)
	}
}

// fallback is what the battery does while there can be no plan, if it is not to idle or follow the load.
type fallback struct {
	// Hold says that an inverter which follows the load would break a limit.
	Hold bool `json:"reserved,omitempty"`
	// ProbeW is the power that tests a state of charge which is not believed.
	ProbeW float64 `json:"probe_w,omitempty"`
}

func (d *Driver) fallback(idle string) fallback {
	if idle == "" {
		return fallback{}
	}
	return fallback{Hold: d.dispatcher.Site() != nil && !d.mayFollowLoad(), ProbeW: d.probeW()}
}

// exceeds reports whether the command in force does more than a fallback allows, which cannot wait.
func (d *Driver) exceeds(allowed fallback) bool {
	if d.followsLoad() && d.record.PowerW == 0 {
		return allowed.Hold
	}
	return d.record.PowerW != min(max(d.record.PowerW, min(allowed.ProbeW, 0)), max(allowed.ProbeW, 0))
}

func (d *Driver) fallbackMoved(now fallback) bool {
	return now.Hold != d.basis.Hold || math.Abs(now.ProbeW-d.basis.ProbeW) > noiseShare*d.ratingW
}

// mayFollowLoad reports whether plain self-consumption keeps the limits while there is no plan.
func (d *Driver) mayFollowLoad() bool {
	state := d.measured()
	_, reckoned := d.sensors.charge.Estimate()
	siteHasBand := d.site.MinSocPercent > 0 || d.site.MaxSocPercent < 100
	if d.active.ReservePercent > 0 || state.Limits.DischargeW == 0 || siteHasBand && !reckoned {
		return false
	}
	if !state.NetLoadKnown || d.now.Doubt != "" {
		return d.dispatcher.MayFollowBlindly(state)
	}
	drawnW := d.dispatcher.Site().ClipToInverter(state.NetLoadW, lease, state.SocPercent)
	return d.dispatcher.Clip(d.now.Time, d.now.Add(lease), drawnW, state) == drawnW
}

// probeW returns the power that is due to test the state of charge, within the power limits and the grid's rules.
func (d *Driver) probeW() float64 {
	battery := d.dispatcher.Battery()
	wantedW := d.wantedProbeW(&d.sensors.chargeSensor, battery)
	if wantedW == 0 {
		return 0
	}
	// The probe has minded the band already.
	state := d.measured()
	state.SocPercent = (battery.SocMinPercent + battery.SocMaxPercent) / 2
	state.Limits.MinSocPercent = 0
	state.Limits.MaxSocPercent = 100
	// An award may cut a probe, and asks for no more on a charge that is not known.
	return min(max(d.dispatcher.Clip(d.now.Time, d.now.Add(time.Second), wantedW, state), min(wantedW, 0)), max(wantedW, 0))
}
