//go:build linux

package endtoend

import (
	"fmt"
	"math"
	"runtime"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/fleet/remote"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
	"github.com/edgerule/edgerule/internal/testkit/testbroker"
	"github.com/edgerule/edgerule/runtime/message"
)

// quarterHours returns a series from four weeks before now up to end, which swings once a day from 0 to highest.
func quarterHours(name string, highest float64, now, end time.Time) []message.Message {
	const step = 900
	part := remote.Part{Name: name}
	for at := now.AddDate(0, 0, -28).Unix(); at < end.Unix(); at += step {
		value := highest * (1 - math.Cos(2*math.Pi*float64(at)/86400)) / 2
		part.Points = append(part.Points, series.Point{Start: at, End: at + step, Value: value})
	}
	return remote.Messages(part)
}

func TestAWholeSiteWithFourWeeksOfHistoryStaysSmall(t *testing.T) {
	m := train(t, "../../../examples/whole-site.toml", nil)
	broker := testbroker.Mosquitto(t)
	start := time.Date(2026, time.June, 10, 18, 0, 0, 0, time.UTC)
	clock := simulate.NewClock(start)
	d := newDaemon(t, runtime.GOARCH, m, broker.URL(), clock)
	d.start()
	p := newPeer(t, broker.URL(), message.Status)
	p.await()
	for name, highest := range map[string]float64{"load": 2, "solar": 6, "hot_water": 1} {
		p.send(quarterHours(name, highest, start, start)...)
	}
	for name, highest := range map[string]float64{"import_price": 0.4, "export_price": 0.1} {
		p.send(quarterHours(name, highest, start, start.Add(30*time.Hour))...)
	}
	need := fmt.Sprintf(`{"energy_kwh": 20, "leave": %q}`, start.Add(13*time.Hour).Format(time.RFC3339))
	p.send(text("in/car/plugged", "on"), text("set/car/need", need))
	for i := range 40 {
		clock.Advance(15 * time.Minute)
		wobble := float64(i % 5)
		p.send(simulate.Reading(message.Soc, 50+wobble), simulate.Reading("in/load", 1+wobble), simulate.Reading("in/solar", 0),
			simulate.Reading("in/tank/temperature", 55+wobble), text("in/car/plugged", "on"))
	}
	d.wantSmall()

	planned := 0
	for _, record := range simulate.Log(t, d.stateDir) {
		if record.Assets["car"].Source == "plan" && record.Assets["tank"].Source == "plan" {
			planned++
		}
	}
	if planned < 30 {
		t.Errorf("only %d decisions planned the car and the tank", planned)
	}
	d.wantReplay()
}
