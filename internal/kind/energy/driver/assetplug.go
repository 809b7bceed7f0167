package driver

import (
	"time"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/kind/energy/asset"
)

// A plug's sensor can hang at "not plugged in". So an empty charger stays on standby, and the power that it draws proves a car.

// A charger that draws more than idleChargerW has a car.
const idleChargerW = 500

// plugSensor says whether a car is plugged in: 1 or 0.
type plugSensor struct {
	reading
	// changed is the uptime at which it last said something else.
	changed time.Duration
	// drawingSince is the uptime from which the charger has drawn power although it says 0.
	drawingSince *time.Duration
}

func (d *Driver) readPlug(a *drivenAsset, plugged bool, next reading) {
	if plugged {
		next.value = 1
	}
	last := a.plugged.reading
	d.readState(&a.plugged.reading, next)
	if a.plugged.value != last.value || !last.known {
		a.plugged.changed = d.now.Uptime
	}
	if plugged && next.known {
		a.memory.PlugDoubted = time.Time{}
	}
}

// checkPlug sets a sensor aside that denies a car which is charging, until it reports one.
func (d *Driver) checkPlug(a *drivenAsset) {
	plug := &a.plugged
	// A power that is older than the unplugging may be the one that hangs.
	drawing := d.drawing(a) && a.power.changed >= plug.changed
	if !plug.known || plug.value == 1 || !drawing || d.simulated {
		plug.drawingSince = nil
		return
	}
	if plug.drawingSince == nil {
		plug.drawingSince = new(d.now.Uptime)
	}
	seenUntil := a.power.at
	if d.sensors.gatewayOnline {
		seenUntil = d.now.Uptime
	}
	if seenUntil-*plug.drawingSince >= assetDepartureTime && a.memory.PlugDoubted.IsZero() {
		a.memory.PlugDoubted = d.now.Truncate(time.Second)
		d.host.SaveSoon()
	}
}

// drawing reports whether a charger's own reading shows a car.
func (d *Driver) drawing(a *drivenAsset) bool {
	return d.current(a.power.reading) && a.power.value > min(idleChargerW, a.info.MaxW/2) && !d.loadRulesOut(a, a.power.value)
}

// plugHangs reports whether the sensor has been wrong for longer than a slow one is.
func (d *Driver) plugHangs(a *drivenAsset) bool {
	return !a.memory.PlugDoubted.IsZero() && d.now.Sub(a.memory.PlugDoubted) > awayMaxAge
}

// standby returns what a charger may offer while its car is away or awaited, or nil.
func (d *Driver) standby(a *drivenAsset, state asset.State) *asset.Standby {
	const onePhaseW = 1400
	if !state.Away && !state.Awaited || !a.info.Controlled || d.simulated {
		return nil
	}
	inW, _ := a.info.Limits(state)
	if d.current(a.power.reading) {
		// The least power is enough to find the car, which is then planned.
		return &asset.Standby{PowerW: min(inW, max(a.info.MinW, onePhaseW)), DrawnW: spec.Or(state.ActualW, 0)}
	}
	// Nothing will tell of the car, so this has to charge it.
	limitW := d.dispatcher.Site().Within(d.site.Grid).ImportLimitW
	standby := &asset.Standby{PowerW: min(inW, max(a.info.MinW, limitW/2))}
	if a.info.InLoad && d.current(d.sensors.load) && !d.loadRulesOut(a, a.command.StandbyW) {
		standby.DrawnW = a.command.StandbyW
	}
	return standby
}

// offerStandby gives empty chargers what the import limit leaves while the first battery gives batteryW.
func (s *siteDecision) offerStandby(batteryW float64) {
	netLoadW, _ := s.load()
	if s.guessesLoad() {
		netLoadW += s.unknownLoadW() - s.netLoadW
	}
	roomW := s.grid.ImportLimitW - netLoadW + batteryW
	for i, state := range s.in.Site.Assets {
		command := &s.commands[i]
		if state.Standby == nil || state.OverrideW != nil || command.PowerW != 0 {
			continue
		}
		moreW := state.Standby.PowerW - state.Standby.DrawnW
		if moreW <= roomW {
			command.StandbyW = state.Standby.PowerW
			roomW -= max(0, moreW)
		}
	}
}

// standbyW returns what the chargers on standby would add to the import if cars came.
func (d *Driver) standbyW() (totalW float64) {
	for _, a := range d.assets {
		if a.state.Standby != nil {
			totalW += max(0, a.command.StandbyW-a.state.Standby.DrawnW)
		}
	}
	return totalW
}
