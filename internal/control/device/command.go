package device

import (
	"encoding/json"
	"math"
	"time"

	"github.com/tidwall/gjson"

	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/home"
	"github.com/edgerule/edgerule/runtime/message"
)

// A full battery makes a DC solar charger throttle, so the sun that it could give shows in no
// reading. Above fullPercent, a holding battery therefore offers the load probeW, and probeShare of
// the solar power. Where there is more sun, it takes that over, and the next setpoint offers more.
// Where there is none, the battery covers that much load until it is below fullPercent.
const (
	fullPercent = 99
	probeW      = 50
	probeShare  = 0.2
)

// command is a setpoint as inverters get it. Each of its values keeps the setpoint's limits.
type command struct {
	setpoint message.SetpointPayload
	// raw is the setpoint as the controller wrote it.
	raw gjson.Result
	now time.Time

	mode home.Mode
	// powerW is the battery's, in whole watts.
	powerW float64
	// gridTargetW is NaN for a grid battery, and gridSetpointW while the net load is not known.
	gridTargetW, gridSetpointW float64
	// outputLimitW is the most to draw from the battery and the solar panels.
	outputLimitW float64
}

// newCommand reads a setpoint, and tells load what it asks of the grid.
func newCommand(payload []byte, load *netLoad, now time.Time) command {
	c := command{raw: gjson.ParseBytes(payload), now: now}
	_ = json.Unmarshal(payload, &c.setpoint) // the controller wrote it
	netW := math.Round(load.update(c.setpoint.Measured, now))
	allowed := allowedPower(c.setpoint.Limits, netW)

	c.powerW = allowed.clamp(wholeWatts(c.setpoint.PowerW))
	c.gridTargetW = math.Round(valueOr(c.setpoint.GridTargetW, math.NaN()))
	if home.Mode(c.setpoint.Mode) == home.FollowLoad {
		c.followLoad(netW, allowed)
	} else {
		c.keepPower(netW, allowed)
	}
	load.commanded(c.gridSetpointW)
	return c
}

// allowedPower returns the battery's range in whole watts; positive discharges.
func allowedPower(limits message.PowerLimits, netW float64) span {
	chargeW := limits.ChargeW
	dischargeW := limits.DischargeW
	if !math.IsNaN(netW) {
		grid := home.NewConnection(battery.GridLimits{ImportW: limits.ImportW, ExportW: limits.ExportW})
		chargeRoomW, dischargeRoomW := grid.Room(netW)
		chargeW = min(chargeW, chargeRoomW)
		dischargeW = min(dischargeW, dischargeRoomW)
	}
	return span{-wholeWatts(chargeW), wholeWatts(dischargeW)}
}

// followLoad holds the grid at its target. Where that would pass a limit, the command is the power at the limit.
func (c *command) followLoad(netW float64, allowed span) {
	c.mode = home.FollowLoad
	c.gridSetpointW = math.NaN()
	c.outputLimitW = c.withSolar(allowed.high)
	if math.IsNaN(netW) {
		return
	}
	wantedW := netW - c.gridTargetW
	batteryW := allowed.clamp(wantedW)
	c.gridSetpointW = netW - batteryW
	if batteryW != wantedW {
		c.mode = home.Fixed(batteryW, netW).Mode
		c.powerW = batteryW
		c.gridTargetW = c.gridSetpointW
	}
}

func (c *command) keepPower(netW float64, allowed span) {
	c.mode = home.Fixed(c.powerW, netW).Mode
	batteryW := c.powerW
	measured := c.setpoint.Measured
	if batteryW == 0 && valueOr(measured.SocPercent, 0) > fullPercent && netW > 0 {
		offerW := probeW + probeShare*max(valueOr(measured.SolarW, 0), 0)
		batteryW = wholeWatts(min(offerW, netW, allowed.high))
	}
	c.gridSetpointW = netW - batteryW
	c.outputLimitW = c.withSolar(max(batteryW, 0))
	if c.setpoint.GridTargetW != nil && !math.IsNaN(netW) {
		c.gridTargetW = netW - c.powerW
	}
}

// withSolar counts unknown solar power as 0, which keeps the limit.
// It is at least 1 W, as in Victron's own idle mode, where 0 would also stop the export of excess solar power.
func (c *command) withSolar(dischargeW float64) float64 {
	solarW := valueOr(c.setpoint.Measured.SolarW, 0)
	return max(1, dischargeW+wholeWatts(max(solarW, 0)))
}

// wholeWatts cuts towards 0, so that rounding passes no limit.
func wholeWatts(watts float64) float64 {
	const rounding = 1e-6
	return math.Trunc(watts + math.Copysign(rounding, watts))
}
