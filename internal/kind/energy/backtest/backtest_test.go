package backtest_test

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/backtest"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
	"github.com/edgerule/edgerule/runtime/message"
)

var start = time.Date(2026, time.June, 9, 22, 0, 0, 0, time.UTC)

// market returns three days of random prices at a step, and two days of the model's slots.
func market(m *model.Model, priceStep time.Duration) (history *series.History, edges []int64) {
	p := m.Parts().Problem
	history = series.NewHistory(p.Shared().Zone(), p.Sources())
	random := rand.New(rand.NewPCG(1, 2))
	for at := start; at.Before(start.Add(72 * time.Hour)); at = at.Add(priceStep) {
		history.Series("price").Put(series.Point{Start: at.Unix(), End: at.Add(priceStep).Unix(), Value: 80 + 60*random.NormFloat64()})
	}
	for at := start; !at.After(start.Add(48 * time.Hour)); at = at.Add(p.Step()) {
		edges = append(edges, at.Unix())
	}
	return history, edges
}

func TestABacktestIsWhatTheControllerDoesWithTheSameSettings(t *testing.T) {
	// The prices of tomorrow come in the middle of a slot.
	m := simulate.Solver(t, simulate.PublishedPricesSpec, "schedule.step_minutes=15", "schedule.rolling=true", "series.price.published_at=12:55", "battery.power_penalty=3000")
	history, edges := market(m, 15*time.Minute)
	earlier := 0.0
	for _, options := range []backtest.Options{{}, {DeadBandW: 1500}, {MinChangeInterval: 40 * time.Minute}} {
		steps, err := (&backtest.Plant{SocPercent: 50, Options: options}).Run(m, history, edges)
		if err != nil {
			t.Fatal(err)
		}
		rig := simulate.NewRig(t, control.Options{Model: m, DeadBandW: options.DeadBandW, MinChangeInterval: options.MinChangeInterval}, start)
		prices := simulate.NewMarket(m, history, start)
		percent, throughput := 50.0, 0.0
		for _, step := range steps {
			for range 3 {
				rig.SendAll(append(prices.Due(rig.Clock.Time()), simulate.Reading(message.Soc, percent))...)
				powerW := rig.Setpoint().PowerW
				percent -= max(powerW*0.95, powerW/0.95) / 12 / 100
				throughput += math.Abs(powerW)
				rig.Clock.Advance(5 * time.Minute)
			}
			if math.Abs(percent-step.SocPercent) > 1e-6 {
				t.Fatalf("with %+v, the slot of %v ends at %v %% on the controller and at %v %% in the backtest", options, step.Start, percent, step.SocPercent)
			}
		}
		if throughput == earlier {
			t.Errorf("%+v changes nothing", options)
		}
		earlier = throughput
	}
}
