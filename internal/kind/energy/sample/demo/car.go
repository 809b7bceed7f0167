package demo

import (
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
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

type car struct {
	setpoint           message.AssetSetpointPayload
	socPercent, powerW float64
}

func carIsHome(now time.Time) bool {
	return series.SinceMidnight(now) < carLeaves || series.SinceMidnight(now) >= carReturns
}

// settle sets the power for the next d.
func (c *car) settle(now time.Time, d time.Duration) {
	c.powerW = 0
	if carIsHome(now) {
		roomWh := (100 - c.socPercent) / 100 * 1000 * carKWh / carEfficiency
		c.powerW = max(0, min(c.setpoint.PowerW, roomWh/d.Hours()))
	}
}

func (c *car) advance(now time.Time, d time.Duration) {
	c.socPercent += 100 * carEfficiency * c.powerW * d.Hours() / (1000 * carKWh)
	if !carIsHome(now) {
		c.socPercent = max(0, c.socPercent-tripPercent*d.Hours()/(carReturns-carLeaves).Hours())
	}
}
