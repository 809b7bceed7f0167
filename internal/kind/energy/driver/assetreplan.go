package driver

import (
	"math"
	"time"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/kind/energy/asset"
)

// assetsMoved reports whether an asset or the load has changed so that the site needs a new decision.
func (d *Driver) assetsMoved() bool {
	then := d.basis.Site
	if then == nil || len(then.Assets) != len(d.assets) {
		return false
	}
	drawing, curtailable := false, false
	for i, a := range d.assets {
		if d.assetMoved(a, then.Assets[i]) {
			return true
		}
		drawing = drawing || a.info.Controlled && !a.info.Curtails && a.command.PowerW > 0
		curtailable = curtailable || a.info.Controlled && (a.info.Curtails || a.info.OutW > 0) && a.command.PowerW != 0
	}
	if then.Halt != d.now.Doubt || (then.BatteryW != nil) != (d.sensors.alarm == alarmDeparture) || (then.NetLoadW != nil) != d.meter.known {
		return true
	}
	if !d.meter.known {
		return false
	}
	grid := d.dispatcher.Site().Within(d.site.Grid)
	gridW := d.expectedGridW()
	noiseW := noiseShare * d.ratingW
	// A breach that the last decision knew of needs no new one.
	return math.Abs(d.meter.baseW-*then.NetLoadW) > departureShare*d.ratingW ||
		drawing && gridW > max(grid.ImportLimitW, d.basisGridW)+noiseW ||
		d.standbyW() > 0 && gridW+d.standbyW() > max(grid.ImportLimitW, d.basisGridW+d.standbyW())+noiseW ||
		curtailable && gridW < min(-grid.ExportLimitW, d.basisGridW)-noiseW
}

// expectedGridW returns the import under the decision in force. It moves with the load, and when the battery fills or empties.
func (d *Driver) expectedGridW() float64 {
	limits := d.powerLimits()
	return d.meter.netLoadW - min(max(d.drawnW(lease), -limits.ChargeW), limits.DischargeW)
}

func (d *Driver) assetMoved(a *drivenAsset, then asset.State) bool {
	now := a.state
	marginW := departureShare * a.info.MaxW
	differs := func(a, b *float64, marginW float64) bool {
		return (a == nil) != (b == nil) || a != nil && math.Abs(*a-*b) > marginW
	}
	if now.Away != then.Away || now.Awaited != then.Awaited || now.Fault != then.Fault || now.Hurry != then.Hurry || now.Leave != then.Leave || now.Declines != then.Declines ||
		differs(now.LimitW, then.LimitW, 0) || differs(now.OverrideW, then.OverrideW, 0) || differs(now.ActualW, then.ActualW, marginW) {
		return true
	}
	// The solar limit has waited for this power.
	if now.MeasuredW != nil && then.MeasuredW != nil && a.command.PowerW-*then.MeasuredW > marginW && *now.MeasuredW-*then.MeasuredW > marginW {
		return true
	}
	if now.ProbeW != then.ProbeW || now.Standby != nil && then.Standby != nil && now.Standby.PowerW != then.Standby.PowerW {
		return true
	}
	if now.Fault != "" || now.Away || !a.info.Controlled || a.info.Curtails {
		return false
	}
	elapsed := d.now.Uptime - d.basisAt
	if math.Abs(now.LevelKWh-a.Advance(then, spec.Or(then.ActualW, a.command.PowerW), elapsed)) > a.info.ToleranceKWh {
		return true
	}
	// The level has come to a bound since the decision.
	atBound := func(state asset.State, at time.Time) bool {
		leastW, mostW := a.Range(state, at, time.Second)
		margin := noiseShare * a.info.MaxW
		return a.command.PowerW < leastW-margin || a.command.PowerW > mostW+margin
	}
	return atBound(now, d.now.Time) && !atBound(then, d.now.Add(-elapsed))
}

// sameAssetCommands reports whether the assets' commands are those in force, but for noise.
func (d *Driver) sameAssetCommands(commands []AssetCommand) bool {
	for i, a := range d.assets {
		was, is := a.command, commands[i]
		if a.state.Leave != a.decided.Leave || a.state.Leave != 0 && a.state.LevelKWh < a.decided.LevelKWh-a.info.ToleranceKWh {
			return false // a new need belongs in the log
		}
		// Solar panels get a limit for the present load, and need no new one for a slightly higher.
		roomW := 0.0
		if a.info.Curtails {
			roomW = 2 * noiseShare * a.info.MaxW
		}
		if is.PowerW < was.PowerW || is.PowerW > was.PowerW+roomW || is.StandbyW != was.StandbyW || is.Source != was.Source || is.Reason != was.Reason {
			return false
		}
	}
	return true
}

// noteShortfalls takes them from commands that repeat those in force.
func (d *Driver) noteShortfalls(commands []AssetCommand) {
	for i, a := range d.assets {
		a.command.ShortKWh = commands[i].ShortKWh
	}
}
