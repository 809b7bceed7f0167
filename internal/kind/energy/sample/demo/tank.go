package demo

import (
	"time"

	"github.com/edgerule/edgerule/runtime/message"
)

// The tank is as home.toml has it, with a thermostat of its own.
const (
	tankName       = message.TankAsset
	hotWaterSeries = "hot_water"

	tankKWhPerKelvin = 250 * 4186 / 3.6e6
	lossKWPerKelvin  = 1.5 / 24 / 45
	thermostatC      = 68
	roomC, mainsC    = 20, 10
)

type tank struct {
	setpoint        message.AssetSetpointPayload
	celsius, powerW float64
}

func (t *tank) settle() {
	t.powerW = t.setpoint.PowerW
	if t.celsius >= thermostatC {
		t.powerW = 0
	}
}

func (t *tank) advance(drawnKW float64, d time.Duration) {
	heatKW := t.powerW/1000 - drawnKW - lossKWPerKelvin*(t.celsius-roomC)
	t.celsius = max(mainsC, t.celsius+heatKW*d.Hours()/tankKWhPerKelvin)
}
