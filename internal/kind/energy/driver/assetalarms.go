package driver

import (
	"fmt"
	"math"
	"time"

	"github.com/edgerule/edgerule/runtime/message"
)

// The keys of an asset's alarms, which its name follows.
const (
	alarmAssetInput     = "input_"
	alarmAssetDeparture = "power_departure_"
	alarmShort          = "short_"
)

// reportedShortKWh is the least shortfall that raises an alarm.
const reportedShortKWh = 0.1

// checkAssets raises and clears the assets' alarms.
func (d *Driver) checkAssets() {
	for _, a := range d.assets {
		d.checkAsset(a)
	}
}

func (d *Driver) checkAsset(a *drivenAsset) {
	name := a.info.Name
	var input, departure, short string
	if d.plugHangs(a) {
		input = name + " has charged while " + message.AssetPlugged.Of(name) + " said that it was not plugged in, so that reading is set aside until it shows a car"
	} else if a.state.Fault != "" && a.info.Controlled && d.now.Doubt == "" && !d.awaitsTrial(&a.chargeSensor) {
		input = name + " cannot be planned: " + a.state.Fault
	}
	commanded := a.info.Controlled && !d.options.Shadow && a.command.Source != FromFallback
	switch {
	case a.state.ActualW == nil || !commanded || a.command.StandbyW > 0:
	case a.departingSince != nil && d.now.Uptime-*a.departingSince < assetDepartureTime:
	case a.departingSince != nil && d.current(a.power.reading) && a.power.at <= *a.departingSince && !d.sensors.gatewayOnline:
		// A slow sensor gets the time to report a new command.
	case math.Abs(*a.state.ActualW) < math.Abs(a.command.PowerW) && !a.info.Curtails:
		departure = name + " runs below its setpoint: it is full, or does not follow"
	default:
		departure = name + " runs above its setpoint, which it does not follow"
	}
	if a.command.ShortKWh >= reportedShortKWh && a.state.Leave != 0 {
		leave := time.Unix(a.state.Leave, 0).In(d.history.Problem.Shared().Zone())
		short = fmt.Sprintf("%s will lack about %.1f kWh at %s, although it charges as fast as the limits allow", name, a.command.ShortKWh, leave.Format("Mon 15:04"))
	}
	d.host.SetAlarm(alarmAssetInput+name, input)
	d.host.SetAlarm(alarmAssetDeparture+name, departure)
	d.host.SetAlarm(alarmShort+name, short)
}
