package driver

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/edgerule/edgerule/internal/control/input"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/plausible"
	"github.com/edgerule/edgerule/runtime/message"
)

// reachFactor allows for a battery that is stronger or smaller than its spec.
const reachFactor = 2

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

func (d *Driver) receiveSoc(m message.Message) error {
	p := &d.sensors
	percent, err := input.ParseNumber(m.Payload)
	if errors.Is(err, input.ErrNoValue) {
		d.reckon()
		p.soc = reading{}
		return nil
	}
	if err != nil {
		return err
	}
	if percent < -socSlack || percent > 100+socSlack {
		return input.Range{Min: 0, Max: 100}.Refuse(percent)
	}
	if m.Retained && d.socMissing() == "" && !p.gatewayOnline {
		return nil // the live reading at hand is better
	}
	d.readSoc(percent, m.Retained)
	return nil
}

func (d *Driver) readSoc(percent float64, retained bool) {
	d.reckon()
	p := &d.sensors
	p.soc = reading{value: min(max(percent, 0), 100), known: true, at: d.now.Uptime, retained: retained}
	p.drift = 0
	p.charge.Read(p.soc.value)
	if retained && !p.gatewayOnline {
		p.charge.Resume() // the next reading may be much later than this one
	}
	d.unchecked = true
}

// reckon follows the charge that the energy since the last call should have led to.
func (d *Driver) reckon() {
	elapsed := d.now.Uptime - d.reckoned
	d.reckoned = d.now.Uptime
	if elapsed == 0 {
		return
	}
	d.reckonAssets(elapsed)
	battery := d.dispatcher.Battery()
	points := func(powerW float64) float64 { return battery.SocAfter(0, powerW, elapsed) }
	flow := plausible.Flow{Elapsed: elapsed, Guess: true, Reach: -reachFactor * points(d.ratingW)}
	if d.record != nil && !d.options.Shadow {
		drawnW := d.drawnW(elapsed)
		d.meter.drawnWs += drawnW * elapsed.Seconds()
		if d.measuresEnergy() && (d.dispatcher.Site() != nil || d.record.AwardsW != nil) {
			d.dispatcher.CountDrawn(d.sensors.battery.value, elapsed)
		} else if d.followsLoad() {
			d.dispatcher.CountDrawn(drawnW, elapsed)
		}
		d.expectedSoc += points(d.record.PowerW)
		if !d.sensors.gatewayOnline {
			d.sensors.drift += points(drawnW)
		}
		flow.Points = points(drawnW)
		if d.record.AwardsW != nil {
			// Only the energy that no call can cancel is sure to flow.
			flow.Points = points(d.withCall(drawnW, 0))
		}
		flow.Guess = drawnW == 0 || d.record.AwardsW != nil || d.followsLoad() && !d.meter.known
	}
	if d.measuresEnergy() {
		flow.Points = points(d.sensors.battery.value)
		flow.Guess = false
	}
	flow.Points -= d.sensors.charge.Reading * (1 - battery.Retention(elapsed.Hours()))
	// Errors add up while no reading corrects them.
	flow.Guess = flow.Guess || !d.sensors.soc.known || d.record != nil && d.basis.Idle != "" && d.socMissing() != ""
	d.sensors.charge.Advance(flow)
}

// measuresEnergy reports whether the battery's power reading is better evidence than the command.
// One that has not moved since the command did may be frozen together with the state of charge,
// unless a live meter and the load bear it out.
func (d *Driver) measuresEnergy() bool {
	p := &d.sensors
	frozen := p.departingSince != nil && p.battery.changed < *p.departingSince
	if frozen && d.fresh(&p.grid) && d.current(p.load) && p.grid.changed > *p.departingSince {
		frozen = p.balance.Fault != ""
	}
	return d.fresh(&p.battery) && !frozen && p.alarm != alarmSign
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
	doubt := d.sensors.charge.Uncertainty(d.sensors.drift)
	if doubt > 0 && high < 100 {
		state.Limits.MaxSocPercent = min(high, max(high-doubt, state.SocPercent, low))
	}
	if doubt < 0 && low > 0 {
		state.Limits.MinSocPercent = max(low, min(low-doubt, state.SocPercent, high))
	}
}

// guessCharge gives state the reckoned charge. Without one it takes the middle of the band, where no limit of charge binds.
func (d *Driver) guessCharge(state *battery.State) {
	reckoned, known := d.sensors.charge.Estimate()
	if known {
		state.SocPercent = reckoned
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
	if d.now.Doubt != "" || d.options.Shadow || d.socMissing() != "" {
		return 0
	}
	state := d.measured()
	points := d.sensors.charge.Probe(d.band(state.Limits))
	if points == 0 {
		return 0
	}
	// The probe has minded the band already.
	battery := d.dispatcher.Battery()
	state.SocPercent = (battery.SocMinPercent + battery.SocMaxPercent) / 2
	state.Limits.MinSocPercent = 0
	state.Limits.MaxSocPercent = 100
	wantedW := battery.PowerW(points/100, plausible.ProbeTime.Hours())
	// An award may cut a probe, and asks for no more on a charge that is not known.
	return min(max(d.dispatcher.Clip(d.now.Time, d.now.Add(time.Second), wantedW, state), min(wantedW, 0)), max(wantedW, 0))
}
