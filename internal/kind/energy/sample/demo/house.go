package demo

import (
	"encoding/json"
	"math"
	"strconv"
	"time"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/home"
	"github.com/edgerule/edgerule/internal/kind/energy/sample"
	"github.com/edgerule/edgerule/internal/link"
	"github.com/edgerule/edgerule/runtime/message"
)

// house is an inverter, a charger and a heater that do as the setpoints say. Only the controller's goroutine uses it.
type house struct {
	clock   *clock
	world   *world
	battery *battery.Battery
	car     car
	tank    tank

	socPercent float64
	setpoint   message.SetpointPayload
	// batteryW holds until the next step.
	batteryW float64
}

// obey takes the controller's setpoints.
func (h *house) obey(m message.Message) {
	// The controller wrote the payloads, so they can be read.
	switch m.Topic {
	case message.Setpoint:
		h.setpoint = message.SetpointPayload{}
		_ = json.Unmarshal(m.Payload, &h.setpoint)
	case message.AssetSetpoint.Of(carName):
		_ = json.Unmarshal(m.Payload, &h.car.setpoint)
	case message.AssetSetpoint.Of(tankName):
		_ = json.Unmarshal(m.Payload, &h.tank.setpoint)
	}
}

// report has the controller act on the present readings, and sets the powers for the next d.
func (h *house) report(c *control.Controller, d time.Duration) {
	now := h.clock.time()
	row := h.world.at(now)
	deliver(c, h.world.news(now)...)
	deliver(c,
		message.Message{Topic: message.AssetPlugged.Of(carName), Payload: []byte(strconv.FormatBool(carIsHome(now)))},
		reading(message.AssetSoc.Of(carName), h.car.socPercent),
		reading(message.AssetTemperature.Of(tankName), h.tank.celsius),
		reading(message.Soc, h.socPercent),
		reading(message.Input+hotWaterSeries, row.HotWaterKW),
		reading(message.Input+home.LoadSeries, row.LoadKW),
		reading(message.Input+home.SolarSeries, row.SolarKW))
	// The devices obey at once, and the controller hears that too.
	for range 2 {
		h.settle(c, row, d)
		c.Tick()
	}
}

// advance lets a time pass at the powers that were set.
func (h *house) advance(d time.Duration) {
	now := h.clock.time()
	h.socPercent = h.battery.SocAfter(h.socPercent, h.batteryW, d)
	h.car.advance(now, d)
	h.tank.advance(h.world.at(now).HotWaterKW, d)
	h.clock.advance(d)
}

// settle sets the powers for the next d from the setpoints, and reports them.
func (h *house) settle(c *control.Controller, row sample.SiteRow, d time.Duration) {
	h.car.settle(h.clock.time(), d)
	h.tank.settle()
	netW := 1000*(row.LoadKW-row.SolarKW) + h.car.powerW + h.tank.powerW
	wantedW := h.setpoint.PowerW
	if h.setpoint.Mode == message.FollowLoad {
		limits := h.setpoint.Limits
		wantedW = min(max(netW-*h.setpoint.GridTargetW, -limits.ChargeW), limits.DischargeW)
	}
	h.batteryW = h.battery.Clip(wantedW, d, battery.State{SocPercent: h.socPercent, Limits: battery.NoLimits()})
	deliver(c,
		reading(message.AssetPower.Of(carName), h.car.powerW),
		reading(message.AssetPower.Of(tankName), h.tank.powerW),
		reading(message.BatteryPower, h.batteryW),
		reading(message.GridPower, netW-h.batteryW))
}

func (h *house) connections() []link.Connection {
	now := h.clock.time()
	return []link.Connection{
		{Name: "inverter", Online: true, Heard: now, Detail: "simulated, with 9 kW of solar panels and a battery of 10 kWh"},
		{Name: "charger", Online: true, Heard: now, Detail: "simulated, with a car that is away from 07:30 to 13:30"},
		{Name: "heater", Online: true, Heard: now, Detail: "simulated, with a tank of 250 litres"},
		{Name: "prices", Online: true, Heard: series.WallClock(h.world.published, -2, publishedAt), Detail: "made up, and published each day at 13:00"},
	}
}

func reading(topic string, value float64) message.Message {
	return message.Message{Topic: topic, Payload: strconv.AppendFloat(nil, math.Round(1000*value)/1000, 'f', -1, 64)}
}

func deliver(c *control.Controller, messages ...message.Message) {
	for _, m := range messages {
		c.Receive(m)
	}
}
