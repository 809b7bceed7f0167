package driver

import (
	"math"
	"time"

	"github.com/edgerule/edgerule/internal/kind/energy/asset"
	"github.com/edgerule/edgerule/internal/kind/energy/home"
	"github.com/edgerule/edgerule/internal/link/protocol"
)

// adoptAssets makes commands those in force, and returns them for the log.
func (d *Driver) adoptAssets(commands []AssetCommand, at time.Time) map[string]protocol.AssetCommand {
	if len(d.assets) == 0 {
		return nil
	}
	logged := map[string]protocol.AssetCommand{}
	for i, a := range d.assets {
		command := commands[i]
		if (command.PowerW != 0) != a.memory.On {
			a.memory.On = command.PowerW != 0
			a.memory.Switched = at
		}
		if math.Abs(command.PowerW-a.command.PowerW) > noiseShare*a.info.MaxW {
			a.followed = false
		}
		a.command = command
		a.decided = a.state
		logged[a.info.Name] = protocol.AssetCommand{
			Sort: a.info.Sort, PowerW: a.info.Reported(command.PowerW), StandbyW: command.StandbyW, Until: command.Until,
			Source: string(command.Source), Reason: command.Reason, Inputs: d.assetReadings(a),
		}
	}
	d.addAssets(d.meter.baseW)
	return logged
}

// closeAssets adds their measured power to a decision that has ended, and returns their flows for the account.
func (d *Driver) closeAssets(last *protocol.Record, held time.Duration) (flows []home.AssetFlow) {
	for _, a := range d.assets {
		logged, ok := last.Assets[a.info.Name]
		if ok {
			logged.MeasuredPowerW = a.power.mean(d.now.Uptime, d.sensors.gatewayOnline)
			last.Assets[a.info.Name] = logged
		}
		flow := home.AssetFlow{PowerW: a.addedWs / held.Seconds()}
		a.addedWs = 0
		flow.UnmanagedW = flow.PowerW
		switch {
		case a.decided.Away:
			flow.UnmetKWh = max(0, a.memory.LeadKWh)
			a.memory.LeadKWh = 0
		case a.decided.Fault == "" && a.info.Controlled && !d.options.Shadow:
			twin := a.decided
			twin.LevelKWh += a.memory.LeadKWh
			flow.UnmanagedW = asset.Unmanaged(a, twin, last.Time, held)
			a.memory.LeadKWh = a.Advance(twin, flow.UnmanagedW, held) - a.Advance(a.decided, flow.PowerW, held)
		}
		flows = append(flows, flow)
	}
	return flows
}
