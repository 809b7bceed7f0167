package controller_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"time"

	"github.com/edgerule/edgerule/runtime/controller"
	"github.com/edgerule/edgerule/runtime/message"
	"github.com/edgerule/edgerule/trainer"
)

var midnight = time.Date(2026, 1, 15, 0, 0, 0, 0, time.UTC)

// stoppedClock makes the example's output the same on every day. A real program leaves Options.Clock out.
type stoppedClock struct{}

func (stoppedClock) Now() (time.Time, bool)               { return midnight, true }
func (stoppedClock) Uptime() time.Duration                { return 0 }
func (stoppedClock) After(time.Duration) <-chan time.Time { return nil }

// inverter is a Publisher that passes the setpoints on.
type inverter chan message.SetpointPayload

func (i inverter) Publish(m message.Message) {
	var setpoint message.SetpointPayload
	if m.Topic != message.Setpoint || json.Unmarshal(m.Payload, &setpoint) != nil {
		return
	}
	select {
	case i <- setpoint:
	default: // Publish must not block
	}
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// A battery of 5 kW charges in the day's one cheap hour, at the 2 kW that its site allows.
func Example() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	m, err := trainer.Train(ctx, "testdata/battery.toml", nil, trainer.Options{})
	check(err)
	stateDir, err := os.MkdirTemp("", "state")
	check(err)
	defer os.RemoveAll(stateDir)

	setpoints := make(inverter, 16)
	c, err := controller.New(controller.Options{
		Model:     m,
		StateDir:  stateDir,
		Publisher: setpoints,
		Clock:     stoppedClock{},
		Site:      message.SiteLimits{ChargeW: new(2000.0)},
	})
	check(err)
	stopped := make(chan error)
	go func() { stopped <- c.Run(ctx) }()

	prices := make([]message.Value, 24)
	for hour := range prices {
		prices[hour] = message.Value{Start: midnight.Add(time.Duration(hour) * time.Hour), Value: new(200.0)}
	}
	prices[0].Value = new(10.0)
	payload, err := json.Marshal(prices)
	check(err)
	c.Deliver(message.Message{Topic: message.Input + "price", Payload: payload})
	c.Deliver(message.Message{Topic: message.Soc, Payload: []byte("20")})

	for setpoint := range setpoints {
		if setpoint.Source == "plan" {
			fmt.Printf("%.0f W\n", setpoint.PowerW)
			break
		}
	}
	stop()
	check(<-stopped)
	// Output: -2000 W
}
