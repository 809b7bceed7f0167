package mapping

import (
	"math"
	"time"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/runtime/message"
)

// Commander reads setpoints for an inverter that can hold a battery power, and perhaps the grid at 0 W, but at no other target.
type Commander struct {
	load netLoad
}

// BatteryCommand is a setpoint in whole watts, each within the setpoint's limits.
type BatteryCommand struct {
	// PowerW carries out the setpoint as a fixed power, at the present net load. Positive discharges.
	PowerW float64
	// SelfConsumption says that the inverter may instead hold the grid at 0 W by itself, within the two limits.
	SelfConsumption               bool
	ChargeLimitW, DischargeLimitW float64
	// Unmeasured says that PowerW is 0 because there is no net load to follow.
	Unmeasured bool
}

// Command takes the payload of each setpoint in turn.
func (r *Commander) Command(payload []byte, now time.Time) BatteryCommand {
	c := newCommand(payload, &r.load, now)
	limits := c.setpoint.Limits
	command := BatteryCommand{PowerW: c.powerW, ChargeLimitW: wholeWatts(limits.ChargeW), DischargeLimitW: wholeWatts(limits.DischargeW)}
	if c.setpoint.Mode != message.FollowLoad {
		return command
	}
	command.SelfConsumption = math.Round(spec.Or(c.setpoint.GridTargetW, 0)) == 0
	command.PowerW = c.netW - c.gridSetpointW
	if math.IsNaN(command.PowerW) {
		command.PowerW = 0
		command.Unmeasured = true
	}
	return command
}

// BuiltinInput returns the controller's topic and unit for an input that is not a series, such as "soc". Any other name has no topic.
func BuiltinInput(name string) (topic, unit string) {
	builtin := findBuiltin(name)
	return builtin.topic, builtin.unit
}
