package driver

import (
	"math"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/runtime/message"
)

func (d *Driver) assetSetpoint(a *drivenAsset) message.AssetSetpointPayload {
	command := a.command
	// The next setpoint needs a moment to arrive.
	end := series.Earliest(d.now.Add(lease), d.command.Until.Add(heartbeat))
	if d.released {
		end = d.now.Time
	}
	if command.StandbyW > 0 {
		command.PowerW = command.StandbyW
	}
	on := command.PowerW != 0
	if a.info.Curtails {
		on = command.PowerW < min(a.info.MaxW, d.dispatcher.Site().SolarShare(a.info)*d.potentialSolarW())
	}
	return message.AssetSetpointPayload{
		Sort: a.info.Sort, PowerW: a.info.Reported(command.PowerW), On: on, ValidUntil: end.UTC().Truncate(time.Second),
		Source: string(command.Source), Reason: command.Reason, DecisionID: d.record.ID, Logged: d.host.Logged(d.record),
		Release: d.released, Measured: d.assetReadings(a),
	}
}

func (d *Driver) publishAssetSetpoints() {
	for _, a := range d.assets {
		if a.info.Controlled {
			d.host.PublishJSON(message.Message{Topic: message.AssetSetpoint.Of(a.info.Name), Perishable: true}, d.assetSetpoint(a))
		}
	}
}

// assetPlansMoved reports whether an asset's latest plan differs from the published one by more than a reading's noise.
func (d *Driver) assetPlansMoved() bool {
	for i, a := range d.assets {
		near := func(now, was float64) bool { return math.Abs(now-was) <= 2*a.info.ToleranceKWh }
		if !d.simulated && !slices.EqualFunc(d.plannedLevels(i), a.published, near) {
			return true
		}
	}
	return false
}

func (d *Driver) plannedLevels(i int) []float64 {
	plan := d.dispatcher.SitePlan()
	if len(plan.Edges) == 0 {
		return nil
	}
	return plan.Assets[i].LevelKWh
}

func (d *Driver) publishAssetPlans() {
	plan := d.dispatcher.SitePlan()
	zone := d.history.Problem.Shared().Zone()
	for i, a := range d.assets {
		a.published = append(a.published[:0], d.plannedLevels(i)...)
		payload := message.AssetPlanPayload{
			Sort: a.info.Sort, Model: d.model.ID(), DecisionID: d.record.ID, Slots: make([]message.AssetPlanSlot, 0, len(a.published)),
			Active: a.info.Controlled && a.command.Source == FromPlan && !d.options.Shadow,
		}
		for t, levelKWh := range a.published {
			slot := message.AssetPlanSlot{
				Start: time.Unix(plan.Edges[t], 0).In(zone), End: time.Unix(plan.Edges[t+1], 0).In(zone), PowerW: a.info.Reported(plan.Assets[i].PowerW[t]),
			}
			if a.info.Curtails {
				slot.PowerW, slot.CurtailedW = d.plannedSolar(a, t)
			} else if a.state.Fault == "" && !a.state.Away {
				a.Show(&slot, levelKWh)
			}
			payload.Slots = append(payload.Slots, slot)
		}
		d.host.PublishJSON(message.Message{Topic: message.AssetPlan.Of(a.info.Name), Retained: true}, payload)
	}
}

// plannedSolar returns what some panels are expected to give in a slot, and to give up.
func (d *Driver) plannedSolar(a *drivenAsset, t int) (powerW float64, curtailedW *float64) {
	site := d.dispatcher.Site()
	plan := d.dispatcher.SitePlan()
	share := site.SolarShare(a.info)
	givenUpW := 0.0
	if a.info.Controlled {
		givenUpW = min(share*plan.SolarW[t], plan.CurtailedW[t]*share/site.CurtailableShare())
	}
	return share*plan.SolarW[t] - givenUpW, &givenUpW
}

// describeAssets returns the assets' part of the status, or nil for a lone battery.
func (d *Driver) describeAssets() map[string]protocol.AssetStatus {
	if len(d.assets) == 0 || d.record == nil {
		return nil
	}
	statuses := map[string]protocol.AssetStatus{}
	for _, a := range d.assets {
		settings := d.asked.Assets[a.info.Name]
		status := protocol.AssetStatus{
			Setpoint: d.assetSetpoint(a), Controlled: a.info.Controlled, MaxPowerW: a.info.MaxW, ShortKWh: a.command.ShortKWh,
			ChargeNow: !settings.ChargeNowUntil.IsZero(), Override: settings.Override, Saved: d.dispatcher.Memory.Account.Assets[a.info.Name].Saved,
		}
		if settings.Need != nil {
			status.Need = new(*settings.Need)
		}
		if a.state.Leave != 0 {
			if status.Need == nil {
				status.Need = &message.Need{Leave: time.Unix(a.state.Leave, 0).UTC()}
			}
			status.Need.EnergyKWh = new(0 - a.state.LevelKWh)
		}
		statuses[a.info.Name] = status
	}
	return statuses
}

// releaseAssets returns the commands that hand each asset back to its own control.
func (d *Driver) releaseAssets(until time.Time, reason string) (commands []AssetCommand) {
	d.dispatcher.sitePlan.Edges = nil
	for _, a := range d.assets {
		command := AssetCommand{Source: FromFallback, Reason: reason}
		command.Until = until
		command.PowerW = a.info.FallbackW
		if a.info.Curtails {
			command.PowerW = min(a.info.MaxW, d.dispatcher.Site().SolarShare(a.info)*d.dispatcher.Site().Within(d.site.Grid).ExportLimitW)
		}
		inW, _ := a.info.Limits(a.state)
		command.PowerW = min(command.PowerW, inW)
		commands = append(commands, command)
	}
	return commands
}
