package control_test

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
	"github.com/edgerule/edgerule/runtime/message"
)

var (
	berlin, _ = time.LoadLocation("Europe/Berlin")
	midnight  = time.Date(2026, time.June, 10, 0, 0, 0, 0, berlin)
	// cheapHour is one in which the plan for dayPrices charges, and dearHour one in which it discharges.
	cheapHour, dearHour = midnight.Add(3 * time.Hour), midnight.Add(19 * time.Hour)
)

// dayPrices are flat but for one cheap and one dear hour.
func dayPrices() []float64 {
	prices := slices.Repeat([]float64{80}, 24)
	prices[3], prices[19] = 10, 300
	return prices
}

// newRig starts the 10 kWh, 5 kW battery with a band of 10 to 90 %, and sends it nothing.
func newRig(t *testing.T, options control.Options, at time.Time, set ...string) *simulate.Rig {
	t.Helper()
	options.Model = simulate.Solver(t, simulate.PublishedPricesSpec, set...)
	return simulate.NewRig(t, options, at)
}

// running also sends dayPrices and a state of charge.
func running(t *testing.T, options control.Options, at time.Time, socPercent float64, set ...string) *simulate.Rig {
	t.Helper()
	r := newRig(t, options, at, set...)
	r.SendSeries("price", midnight, time.Hour, dayPrices()...)
	r.SendAll(soc(socPercent))
	return r
}

func soc(percent float64) message.Message { return simulate.Reading(message.Soc, percent) }

func wantSetpoint(t *testing.T, r *simulate.Rig, powerW float64, source, reason string) {
	t.Helper()
	if got := r.Setpoint(); math.Abs(got.PowerW-powerW) > 0.5 || got.Source != source || !strings.Contains(got.Reason, reason) {
		t.Fatalf("the setpoint is %.1f W (%s: %s), want %.1f W (%s: %s)", got.PowerW, got.Source, got.Reason, powerW, source, reason)
	}
}

func wantAlarm(t *testing.T, r *simulate.Rig, key string, raised bool) {
	t.Helper()
	if alarms := r.Status().Alarms; (alarms[key] != "") != raised {
		t.Fatalf("the alarms are %q, want %s raised: %v", alarms, key, raised)
	}
}

// The powers that move the test battery between 50 % and the ends of its band in an hour.
const (
	fillW  = -4000 / 0.95
	drainW = 4000 * 0.95
)
