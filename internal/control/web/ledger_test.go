package web

import (
	"math"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/kind/energy"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
	"github.com/edgerule/edgerule/internal/train"
	"github.com/edgerule/edgerule/runtime/message"
)

// trade runs a market's battery from a charge of 50 %, and returns what it earned on each local day.
func trade(rig *simulate.Rig, hours int) map[string]float64 {
	const wearPerMWh = 2
	p := rig.Model().Parts().Problem.(*energy.Problem)
	earned := map[string]float64{}
	socPercent := 50.0
	for hour := range hours {
		powerW := rig.Setpoint().PowerW
		earned[rig.Clock.Time().In(p.Zone()).Format(time.DateOnly)] += (powerW*priceAt(hour) - wearPerMWh*max(0, powerW)) / 1e6
		socPercent = p.Battery.SocAfter(socPercent, powerW, time.Hour)
		rig.Wait(time.Hour, simulate.Reading(message.Soc, socPercent))
	}
	return earned
}

func checkEarnings(t *testing.T, s *served, want map[string]float64) {
	t.Helper()
	var history historyReply
	s.get("api/history", &history)
	months := map[string]float64{}
	for day, earned := range want {
		months[day[:len(monthLayout)]] += earned
		if earned < 0.1 || math.Abs(history.Savings.Days[day].Saved-earned) > 1e-9 {
			t.Errorf("%s: got %v, want %v", day, history.Savings.Days[day].Saved, earned)
		}
	}
	for month, earned := range months {
		if math.Abs(history.Savings.Months[month].Saved-earned) > 1e-9 {
			t.Errorf("%s: got %v, want %v", month, history.Savings.Months[month].Saved, earned)
		}
	}
}

func TestEarningsOutlastRestartsAndTheLog(t *testing.T) {
	rig := newMarket(t)
	earned := trade(rig, 6*24) // more than one read, and over the end of a month
	dir := rig.Options.StateDir
	restart := func(s *served, meanwhile func()) *served {
		s.stop()
		meanwhile()
		rig.Start()
		return serve(t, rig, Config{})
	}
	s := serve(t, rig, Config{})
	checkEarnings(t, s, earned)

	s = restart(s, func() {})
	checkEarnings(t, s, earned)

	s = restart(s, func() {
		must(t, os.WriteFile(filepath.Join(dir, "savings.json"), []byte(`{"content":{},"crc32":1}`), 0o600))
	})
	checkEarnings(t, s, earned)
	_, err := os.Stat(filepath.Join(dir, "savings.json.damaged"))
	must(t, err)

	s = restart(s, func() { must(t, os.Remove(filepath.Join(dir, "log.db"))) })
	checkEarnings(t, s, earned)
}

func TestALatePriceIsCounted(t *testing.T) {
	rig := simulate.NewRig(t, control.Options{Model: simulate.Solver(t, simulate.PublishedPricesSpec, "schedule.step_minutes=60")}, firstDay)
	rig.Send(message.Soc, "50")
	rig.Send(message.Override, `{"power_w": 1000, "duration_s": 3600}`)
	rig.Wait(time.Hour, simulate.Reading(message.Soc, 39.5))
	s := serve(t, rig, Config{})
	var history historyReply
	s.get("api/history", &history)
	if len(history.Savings.Days) > 0 || len(history.Slots) != 1 || history.Slots[0].DischargedWh != 1000 {
		t.Fatalf("without a price: %+v", history)
	}
	must(t, rig.Do(t.Context(), func() {
		rig.SendSeries("price", firstDay, time.Hour, 302, 10)
		rig.Send(message.Sync, `{"id": 1}`)
	}))
	s.histories.expire()
	checkEarnings(t, s, map[string]float64{"2026-01-30": 0.3})
}

const reserveSections = `[series.fcr]
unit = "EUR/MW/block"
known = "day-ahead"
published_at = "09:00"
[reserve.fcr]
direction = "both"
block_minutes = 240
offer_at = "08:00"
energy_minutes = 30
`

func TestAwardedReserveIsPaidOnce(t *testing.T) {
	m := simulate.Solver(t, simulate.PublishedPricesSpec+reserveSections, "schedule.step_minutes=60")
	rig := simulate.NewRig(t, control.Options{Model: m}, firstDay)
	rig.SendSeries("price", firstDay, 24*time.Hour, 50, 50)
	rig.SendSeries("fcr", firstDay, 4*time.Hour, 100, 200)
	rig.Send(message.Award, `[{"product": "fcr", "start": "2026-01-29T23:00:00Z", "end": "2026-01-30T07:00:00Z", "power_w": 2000}]`)
	rig.Send(message.Soc, "50")
	rig.Send(message.Override, `{"power_w": 0, "duration_s": 86400}`)
	for range 6 {
		rig.Wait(time.Hour, simulate.Reading(message.Soc, 50))
	}
	s := serve(t, rig, Config{})
	const want = 0.002 * (100 + 200/2) // one block and a half
	for range 2 {
		s.histories.expire()
		var history historyReply
		s.get("api/history", &history)
		got := history.Savings.Days["2026-01-30"]
		if math.Abs(got.Saved-want)+math.Abs(got.Parts["fcr"]-want) > 1e-9 {
			t.Errorf("got %+v, want %v", got, want)
		}
	}
}

const homeSpec = `kind = "battery"
[data]
timezone = "Europe/Berlin"
[series.load]
unit = "kW"
known = "live"
[schedule]
step_minutes = 60
[tariff]
currency = "EUR"
[tariff.import]
time_of_use = [{ from = "06:00", to = "00:00", price_per_kwh = 0.4 }, { from = "00:00", to = "06:00", price_per_kwh = 0.1 }]
[tariff.export]
fixed_per_kwh = 0
[battery]
capacity_kwh = 10
charge_kw = 5
discharge_kw = 5
`

func TestAHomesSavingsAreTheControllersOwn(t *testing.T) {
	m, err := train.Train(t.Context(), writeFile(t, homeSpec), nil, train.Options{})
	must(t, err)
	physics := m.Parts().Problem.(*energy.Problem).Battery
	rig := simulate.NewRig(t, control.Options{Model: m}, firstDay)
	socPercent := 50.0
	for hour := range 80 {
		rig.Send("in/load", strconv.Itoa(1+hour%2))
		rig.Send(message.Soc, strconv.FormatFloat(socPercent, 'f', 6, 64))
		socPercent = physics.SocAfter(socPercent, rig.Setpoint().PowerW, time.Hour)
		rig.Clock.Advance(time.Hour)
	}
	s := serve(t, rig, Config{})
	var live liveReply
	var history historyReply
	s.get("api/live", &live)
	s.get("api/history", &history)
	got := history.Savings.Months["2026-01"].plus(history.Savings.Months["2026-02"])
	want := live.Status.Savings
	difference := math.Abs(got.Saved-want.OverNoBattery) + math.Abs(got.Bill-want.Bill) + math.Abs(got.OverSelfConsumption-want.OverSelfConsumption)
	if want.OverNoBattery < 1 || difference > 1e-9 {
		t.Errorf("the page has %+v, and the status %+v", got, want)
	}
	load := history.Powers["load"]
	if len(history.Slots) != 24 || *load[0] != 1000 || *load[1] != 2000 {
		t.Errorf("%d slots, with loads of %v and %v W", len(history.Slots), *load[0], *load[1])
	}
}
