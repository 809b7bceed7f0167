package mapping

import (
	"encoding/json"
	"math"
	"time"

	"github.com/tidwall/gjson"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/runtime/message"
)

// A DC solar charger throttles when the battery is full, so no reading shows the solar power that is available.
// Above fullPercent, a holding battery therefore supplies the load with probeW plus probeShare of the solar power.
// If there is more sun, the charger takes that over, and the next setpoint supplies more.
// If not, the battery covers that much load until it is below fullPercent.
const (
	fullPercent = 99
	probeW      = 50
	probeShare  = 0.2
)

// command holds the values that outputs can send for a setpoint. Each is within the setpoint's limits.
type command struct {
	setpoint message.SetpointPayload
	// raw is the setpoint as the controller wrote it.
	raw gjson.Result
	now time.Time

	// netW is the net load, or NaN.
	netW float64
	mode string
	// powerW is the battery's, in whole watts.
	powerW float64
	// gridTargetW is NaN for a grid battery, and gridSetpointW while the net load is not known.
	gridTargetW, gridSetpointW float64
	// outputLimitW is the most to draw from the battery and the solar panels.
	outputLimitW float64
}

// newCommand reads a setpoint, and updates the net load's estimate with it.
func newCommand(payload []byte, load *netLoad, now time.Time) command {
	c := command{raw: gjson.ParseBytes(payload), now: now}
	_ = json.Unmarshal(payload, &c.setpoint) // the controller wrote it
	netW := math.Round(load.update(c.setpoint.Measured, now))
	c.netW = netW
	allowed := allowedPower(c.setpoint.Limits, netW)

	c.powerW = allowed.clamp(wholeWatts(c.setpoint.PowerW))
	c.gridTargetW = math.Round(spec.Or(c.setpoint.GridTargetW, math.NaN()))
	if c.setpoint.Mode == message.FollowLoad {
		c.followLoad(netW, allowed)
	} else {
		c.keepPower(netW, allowed)
	}
	load.commanded(c.gridSetpointW)
	return c
}

// allowedPower returns the battery's range in whole watts, within the grid's limits at this net load. Positive discharges.
func allowedPower(limits message.PowerLimits, netW float64) powerRange {
	chargeW := limits.ChargeW
	dischargeW := limits.DischargeW
	if !math.IsNaN(netW) {
		chargeW = min(chargeW, max(0, spec.Or(limits.ImportW, math.Inf(1))-netW))
		dischargeW = min(dischargeW, max(0, spec.Or(limits.ExportW, math.Inf(1))+netW))
	}
	return powerRange{-wholeWatts(chargeW), wholeWatts(dischargeW)}
}

// fixedMode returns the mode in which the battery holds a power.
func fixedMode(powerW float64) string {
	switch {
	case powerW > 0:
		return message.Discharge
	case powerW < 0:
		return message.Charge
	}
	return message.Hold
}

// followLoad holds the grid at its target. Where that would exceed a limit, the command is the power at the limit.
func (c *command) followLoad(netW float64, allowed powerRange) {
	c.mode = message.FollowLoad
	c.gridSetpointW = math.NaN()
	c.outputLimitW = c.withSolar(allowed.high)
	if math.IsNaN(netW) {
		return
	}
	wantedW := netW - c.gridTargetW
	batteryW := allowed.clamp(wantedW)
	c.gridSetpointW = netW - batteryW
	if batteryW != wantedW {
		c.mode = fixedMode(batteryW)
		c.powerW = batteryW
		c.gridTargetW = c.gridSetpointW
	}
}

func (c *command) keepPower(netW float64, allowed powerRange) {
	c.mode = fixedMode(c.powerW)
	batteryW := c.powerW
	measured := c.setpoint.Measured
	if batteryW == 0 && spec.Or(measured.SocPercent, 0) > fullPercent && netW > 0 {
		offerW := probeW + probeShare*max(spec.Or(measured.SolarW, 0), 0)
		batteryW = wholeWatts(min(offerW, netW, allowed.high))
	}
	c.gridSetpointW = netW - batteryW
	c.outputLimitW = c.withSolar(max(batteryW, 0))
	if c.setpoint.GridTargetW != nil && !math.IsNaN(netW) {
		c.gridTargetW = netW - c.powerW
	}
}

// withSolar adds the solar power to a discharge. Unknown solar power counts as 0, which is the safe side.
// The result is at least 1 W, as in Victron's own idle mode, where 0 would also stop the export of excess solar power.
func (c *command) withSolar(dischargeW float64) float64 {
	solarW := spec.Or(c.setpoint.Measured.SolarW, 0)
	return max(1, dischargeW+wholeWatts(max(solarW, 0)))
}

// wholeWatts rounds towards 0, so that the result exceeds no limit.
func wholeWatts(watts float64) float64 {
	const rounding = 1e-6
	return math.Trunc(watts + math.Copysign(rounding, watts))
}
