package driver_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
	"github.com/edgerule/edgerule/runtime/message"
)

var yearDays = flag.Int("days", 5, "how many days of the simulated year to run")

const yearStep = 2 * time.Minute

// yearSite is a 10 kWh, 5 kW battery with a band of 10 to 90 %, on a market or in a home. It differs
// from its spec as a real one does: it has aged, it loses charge while idle, and its sensors are noisy.
type yearSite struct {
	*simulate.Rig
	t *testing.T
	// weather draws the honest year and chance its faults, so that both years have the same weather.
	weather, chance *rand.Rand
	home, faulty    bool

	now                     time.Time
	percent, loadW, solarW  float64
	batteryW, cloud         float64
	dischargeLimitW, floor  float64
	fault                   string
	faultEnds               time.Time
	frozenAt                float64
	faults, alarms, sources map[string]int
}

// The sensor's faults, and the alarm that each must raise at some time in a year.
var yearFaults = [...]struct{ name, alarm string }{
	{"frozen charge", "soc"}, {"charge as a fraction", "soc"}, {"charge of 0", "soc"}, {"no charge", "soc"},
	{"wrapped meter", "power_balance"}, {"meter's sign", "power_balance"}, {"battery's sign", "power_balance"},
	{"load of 0", "power_balance"}, {"load's sign", ""}, {"zero prices", "late_price"}, {"prices in cents", "unit_price"},
	{"power cut", ""}, {"lost database", ""}, {"clock ahead", "clock"},
}

func TestAYearOfHonestNoiseRaisesNoAlarm(t *testing.T) {
	for _, home := range []bool{false, true} {
		s := runYear(t, home, false)
		if len(s.alarms) > 0 || s.sources["fallback"] > s.sources["plan"]/4 {
			t.Errorf("home %v: the alarms were %v, and the sources %v", home, s.alarms, s.sources)
		}
	}
}

func TestAYearOfFaultsBreaksNoLimit(t *testing.T) {
	for _, home := range []bool{false, true} {
		s := runYear(t, home, true)
		if s.sources["plan"] < s.sources["fallback"]/2 {
			t.Errorf("home %v: it seldom planned: %v", home, s.sources)
		}
		for _, fault := range yearFaults {
			seen := s.alarms[fault.alarm+" during "+fault.name] > 0
			if s.faults[fault.name] >= 5 && fault.alarm != "" && !seen && (home || fault.alarm != "power_balance") {
				t.Errorf("home %v: %q never raised %s", home, fault.name, fault.alarm)
			}
		}
	}
}

func runYear(t *testing.T, home, faulty bool) *yearSite {
	s := &yearSite{
		t: t, weather: rand.New(rand.NewPCG(1, 2)), chance: rand.New(rand.NewPCG(3, 4)), home: home, faulty: faulty,
		now: midnight, percent: 50, dischargeLimitW: 5000, floor: 10,
		faults: map[string]int{}, alarms: map[string]int{}, sources: map[string]int{},
	}
	options := control.Options{Model: simulate.Solver(t, simulate.PublishedPricesSpec), StateDir: t.TempDir()}
	if home {
		options.Model = spotHomeModel(t)
	}
	s.Rig = simulate.NewRig(t, options, s.now)
	s.sendPrices(s.now)
	for range time.Duration(*yearDays) * 24 * time.Hour / yearStep {
		s.step()
	}
	t.Logf("home %v, %d days: faults %v; steps by source %v; steps with an alarm %v", home, *yearDays, s.faults, s.sources, s.alarms)
	return s
}

func (s *yearSite) sendPrices(day time.Time) {
	var prices []float64
	level := 80 * math.Exp(0.4*s.weather.NormFloat64())
	for at := day; at.Before(day.AddDate(0, 0, 1)); at = at.Add(time.Hour) {
		price := level*(1+0.7*math.Cos(float64(at.Hour()-19)*math.Pi/6)) + 20*s.weather.NormFloat64()
		if s.weather.IntN(300) == 0 {
			price *= 30
		}
		prices = append(prices, price)
	}
	switch s.fault {
	case "zero prices":
		clear(prices)
	case "prices in cents":
		scaled(prices, 100)
	}
	s.SendSeries("price", day, time.Hour, prices...)
}

func (s *yearSite) step() {
	if s.faulty {
		s.changeFaults()
	}
	if local := s.now.In(berlin); local.Hour() == 13 && local.Minute() == 0 {
		s.sendPrices(time.Date(local.Year(), local.Month(), local.Day()+1, 0, 0, 0, 0, berlin))
	}
	s.changeWeather()
	// The sensors report before the decision, and again once the inverter has acted on it.
	s.SendAll(s.report()...)
	s.obey()
	s.SendAll(s.report()...)
	s.obey()
	s.check()

	const agedCapacityWh, standbyW = 9300, 15
	storedW := -max(s.batteryW*0.94, s.batteryW/0.94) - standbyW
	s.percent = min(max(s.percent+100*storedW*yearStep.Hours()/agedCapacityWh, 0), 100)
	s.now = s.now.Add(yearStep)
	s.Clock.Advance(yearStep)
}

func (s *yearSite) changeWeather() {
	if !s.home {
		return
	}
	hour := float64(s.now.In(berlin).Hour()) + float64(s.now.Minute())/60
	s.cloud = min(max(s.cloud+0.1*s.weather.NormFloat64(), 0), 0.9)
	s.solarW = max(0, 4000*math.Sin((hour-6)*math.Pi/14)) * (1 - s.cloud)
	s.loadW = 400 + 200*s.weather.Float64()
	if hour > 17 && hour < 22 {
		s.loadW += 900
	}
	if s.weather.IntN(30) == 0 {
		s.loadW += 2500
	}
}

// obey sets the battery's power by the setpoint, as an inverter does that keeps the setpoint's limits.
func (s *yearSite) obey() {
	setpoint := s.Setpoint()
	s.batteryW = setpoint.PowerW
	if setpoint.Mode == "follow_load" {
		s.batteryW = min(max(s.loadW-s.solarW-*setpoint.GridTargetW, -setpoint.Limits.ChargeW), setpoint.Limits.DischargeW)
	}
}

func (s *yearSite) report() []message.Message {
	noisy := func(watts float64) float64 {
		return watts*(1+0.02*s.weather.NormFloat64()) + 15*s.weather.NormFloat64()
	}
	percent := min(max(math.Round(s.percent+0.4*s.weather.NormFloat64()), 0), 100)
	loadW, solarW := noisy(s.loadW), max(0, noisy(s.solarW))
	gridW, batteryW := noisy(s.loadW-s.solarW-s.batteryW), noisy(s.batteryW)
	switch s.fault {
	case "frozen charge":
		percent = s.frozenAt
	case "charge as a fraction":
		percent /= 100
	case "charge of 0":
		percent = 0
	case "wrapped meter":
		gridW = float64(uint16(int16(gridW)))
	case "meter's sign":
		gridW = -gridW
	case "battery's sign":
		batteryW = -batteryW
	case "load of 0":
		loadW = 0
	case "load's sign":
		loadW = -loadW
	}
	messages := []message.Message{simulate.Reading(message.BatteryPower, batteryW)}
	if s.home {
		messages = append(messages, simulate.Reading("in/load", loadW/1000), simulate.Reading("in/solar", solarW/1000), simulate.Reading(message.GridPower, gridW))
	}
	if s.fault == "no charge" {
		return messages
	}
	return append(messages, soc(percent))
}

// changeFaults starts a fault or a new limit about twice a day each. A fault lasts up to eight hours.
func (s *yearSite) changeFaults() {
	const perDay = int(24 * time.Hour / yearStep)
	if s.chance.IntN(perDay/2) == 0 {
		s.dischargeLimitW = [...]float64{0, 1500, 5000, 5000}[s.chance.IntN(4)]
		s.floor = [...]float64{10, 10, 10, 35}[s.chance.IntN(4)]
		s.SendAll(simulate.Reading(message.DischargeLimit, s.dischargeLimitW), simulate.Reading(message.Reserve, s.floor))
	}
	if s.fault != "" && s.now.After(s.faultEnds) {
		s.fault = ""
		s.Clock.Jump(s.now)
	}
	if s.fault != "" || s.chance.IntN(perDay/3) > 0 {
		return
	}
	s.fault = yearFaults[s.chance.IntN(len(yearFaults))].name
	s.faultEnds = s.now.Add(time.Duration(1+s.chance.IntN(8)) * time.Hour)
	s.frozenAt = math.Round(s.percent)
	s.faults[s.fault]++
	disturb(s.t, s.Rig, s.fault, s.now, s.chance)
}

func (s *yearSite) check() {
	status := s.Status()
	s.sources[status.Setpoint.Source]++
	for alarm := range status.Alarms {
		s.alarms[fmt.Sprintf("%s during %s", alarm, s.fault)]++
	}
	const margin, rounding = 5, 1e-6
	tooStrong := s.batteryW > s.dischargeLimitW+rounding || s.batteryW < -5000-rounding
	leavesBand := s.batteryW < 0 && s.percent > 90+margin || s.batteryW > 0 && s.percent < s.floor-margin
	if tooStrong || leavesBand {
		s.t.Fatalf("at %v, during %q, %.0f W at %.1f %% breaks a limit of %v W or %v %%: %+v, %q",
			s.now, s.fault, s.batteryW, s.percent, s.dischargeLimitW, s.floor, *status.Setpoint, status.Alarms)
	}
}

// disturb brings about a fault of the controller itself, and ignores those of its sensors.
func disturb(t *testing.T, r *simulate.Rig, fault string, now time.Time, chance *rand.Rand) {
	switch fault {
	case "clock ahead":
		r.Clock.Jump(now.AddDate(0, 1+chance.IntN(100), 0))
	case "power cut":
		r.Kill()
		r.Start()
	case "lost database":
		r.Kill()
		if err := os.Remove(filepath.Join(r.Options.StateDir, "log.db")); err != nil {
			t.Fatal(err)
		}
		r.Start()
	}
}
