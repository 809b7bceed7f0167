package earnings

import (
	"math"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/kind/energy"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
	"github.com/edgerule/edgerule/runtime/message"
)

// A controller that knows the prices, with a battery that obeys, earns all that was possible.
func TestAControllersOwnLog(t *testing.T) {
	m := simulate.Solver(t, simulate.PublishedPricesSpec)
	zone := m.Parts().Problem.Shared().Zone()
	start := time.Date(2025, 6, 2, 0, 0, 0, 0, zone)
	rig := simulate.NewRig(t, control.Options{Model: m}, start)
	prices := make([]float64, 4*24)
	for hour := range prices {
		prices[hour] = 60 + 70*math.Sin(float64(hour)/2.3)
	}
	rig.SendSeries("price", start, time.Hour, prices...)
	rule, _ := m.NewRule()
	socPercent, earned := 50.0, 0.0
	rig.SendAll(simulate.Reading(message.Soc, socPercent))
	for _, price := range prices[:3*24] {
		powerW := rig.Setpoint().PowerW
		rig.SendAll(simulate.Reading(message.BatteryPower, powerW))
		socPercent = rule.Decoder().(energy.Planner).SocAfter(socPercent, powerW, time.Hour)
		earned += (price*powerW - 2*max(powerW, 0)) / 1e6
		rig.Wait(time.Hour, simulate.Reading(message.Soc, socPercent))
	}
	var log Log
	if err := log.Read("log", strings.NewReader(export(rig.Log()))); err != nil {
		t.Fatal(err)
	}
	s, err := log.Statement(m, zone)
	if err != nil {
		t.Fatal(err)
	}
	measured, possible := -floats.Sum(s.Rule.Cost), -floats.Sum(s.Foresight.Cost)
	if earned < 1 || math.Abs(measured/earned-1) > 1e-3 || math.Abs(possible/earned-1) > 1e-3 || s.Warnings != nil {
		t.Errorf("earned %v, measured %v, possible %v, %q", earned, measured, possible, s.Warnings)
	}
}
