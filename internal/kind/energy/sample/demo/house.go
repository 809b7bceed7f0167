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
	"github.com/edgerule/edgerule/internal/link"
	"github.com/edgerule/edgerule/runtime/message"
)

// The car is as home.toml has it. It is away each day from carLeaves until carReturns.
const (
	carName       = message.CarAsset
	carKWh        = 60
	carEfficiency = 0.9
	carLeaves     = 7*time.Hour + 30*time.Minute
	carReturns    = 13*time.Hour + 30*time.Minute
	tripPercent   = 28
)

// house is an inverter and a charger that do as the setpoints say. Only the controller's goroutine uses it.
type house struct {
	clock   *clock
	world   *world
	battery *battery.Battery

	socPercent, carPercent float64
	setpoint               message.SetpointPayload
	carSetpoint            message.AssetSetpointPayload
	// The powers hold until the next step.
	batteryW, carW float64
}

// obey takes the controller's setpoints.
func (h *house) obey(m message.Message) {
	switch m.Topic {
	case message.Setpoint:
		h.setpoint = message.SetpointPayload{}
		_ = json.Unmarshal(m.Payload, &h.setpoint) // the controller wrote it
	case message.AssetSetpoint.Of(carName):
		_ = json.Unmarshal(m.Payload, &h.carSetpoint)
	}
}

// step has the controller act on the present readings, and then lets a time pass.
func (h *house) step(c *control.Controller, d time.Duration) {
	now := h.clock.time()
	row := h.world.at(now)
	deliver(c, h.world.news(now)...)
	deliver(c,
		message.Message{Topic: message.AssetPlugged.Of(carName), Payload: []byte(strconv.FormatBool(carIsHome(now)))},
		reading(message.AssetSoc.Of(carName), h.carPercent),
		reading(message.Soc, h.socPercent),
		reading(message.Input+home.LoadSeries, row.LoadKW),
		reading(message.Input+home.SolarSeries, row.SolarKW))
	netW := 1000 * (row.LoadKW - row.SolarKW)
	h.settle(c, netW, d)
	c.Tick()
	h.settle(c, netW, d)
	c.Tick()

	h.socPercent = h.battery.SocAfter(h.socPercent, h.batteryW, d)
	h.carPercent += 100 * carEfficiency * h.carW * d.Hours() / (1000 * carKWh)
	if !carIsHome(now) {
		h.carPercent = max(0, h.carPercent-tripPercent*d.Hours()/(carReturns-carLeaves).Hours())
	}
	h.clock.advance(d)
}

// settle sets the powers for the next d from the setpoints, and reports them.
func (h *house) settle(c *control.Controller, netW float64, d time.Duration) {
	h.carW = 0
	if carIsHome(h.clock.time()) {
		roomWh := (100 - h.carPercent) / 100 * 1000 * carKWh / carEfficiency
		h.carW = max(0, min(h.carSetpoint.PowerW, roomWh/d.Hours()))
	}
	wantedW := h.setpoint.PowerW
	if h.setpoint.Mode == message.FollowLoad {
		limits := h.setpoint.Limits
		wantedW = min(max(netW+h.carW-*h.setpoint.GridTargetW, -limits.ChargeW), limits.DischargeW)
	}
	h.batteryW = h.battery.Clip(wantedW, d, battery.State{SocPercent: h.socPercent, Limits: battery.NoLimits()})
	deliver(c,
		reading(message.AssetPower.Of(carName), h.carW),
		reading(message.BatteryPower, h.batteryW),
		reading(message.GridPower, netW+h.carW-h.batteryW))
}

func (h *house) connections() []link.Connection {
	now := h.clock.time()
	return []link.Connection{
		{Name: "inverter", Online: true, Heard: now, Detail: "simulated, with 9 kW of solar panels and a battery of 10 kWh"},
		{Name: "charger", Online: true, Heard: now, Detail: "simulated, with a car that is away from 07:30 to 13:30"},
		{Name: "prices", Online: true, Heard: series.WallClock(h.world.published, -2, publishedAt), Detail: "made up, and published each day at 13:00"},
	}
}

func carIsHome(now time.Time) bool {
	return series.SinceMidnight(now) < carLeaves || series.SinceMidnight(now) >= carReturns
}

func reading(topic string, value float64) message.Message {
	return message.Message{Topic: topic, Payload: strconv.AppendFloat(nil, math.Round(1000*value)/1000, 'f', -1, 64)}
}

func deliver(c *control.Controller, messages ...message.Message) {
	for _, m := range messages {
		c.Receive(m)
	}
}
