package device

import (
	"math"
	"time"

	"github.com/tidwall/gjson"

	"github.com/edgerule/edgerule/internal/home"
	"github.com/edgerule/edgerule/internal/problem"
	"github.com/edgerule/edgerule/runtime/message"
)

const meterMaxAge = 2 * time.Minute

// meter follows the site's net load, for an inverter that takes a grid power and not a battery's.
type meter struct {
	grid, battery measured
}

type measured struct {
	watts float64
	at    time.Time
}

func (m *meter) hear(in message.Message, now time.Time) {
	power := &m.grid
	if in.Topic == message.BatteryPower {
		power = &m.battery
	} else if in.Topic != message.GridPower {
		return
	}
	if watts, err := parseNumber(string(trim(in.Payload))); err == nil && !in.Retained {
		*power = measured{watts, now}
	}
}

// netLoadW returns what the grid would carry with the battery idle, or NaN.
func (m *meter) netLoadW(now time.Time) float64 {
	if now.Sub(m.grid.at) > meterMaxAge || now.Sub(m.battery.at) > meterMaxAge {
		return math.NaN()
	}
	return m.grid.watts + m.battery.watts
}

// gridW returns the grid power at which the battery does as the setpoint says, or NaN.
func (m *meter) gridW(c command, site problem.Limits) float64 {
	netLoad, target := m.netLoadW(c.now), c.Get("grid_target_w")
	if c.mode() != followLoad || target.Type != gjson.Number {
		chargeW, dischargeW := home.NewConnection(site.Grid).Room(netLoad)
		return netLoad - min(max(c.powerW(), -chargeW), dischargeW)
	}
	return min(max(target.Num, netLoad-site.DischargeW), netLoad+site.ChargeW)
}
