package driver_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/kind/energy/sample"
	"github.com/edgerule/edgerule/internal/kind/energy/sessions"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
	"github.com/edgerule/edgerule/internal/train"
	"github.com/edgerule/edgerule/runtime/message"
)

// The site of the simulated year, as examples/whole-site.toml has it, with limits at the grid and a heater that is on or off.
const (
	yearChargerW, yearLeastChargerW, yearHeaterW = 7400, 1400, 3000
	yearImportW, yearExportW, yearInverterW      = 11000, 5000, 7000
	yearColdC, yearHotC, yearKWhPerKelvin        = 45, 65, 0.5
)

// The faults of a site's assets, and the alarm that each must raise at some time in a year.
var assetFaults = [...]struct{ name, alarm string }{
	{"car leaves early", ""}, {"charger ignores its command", "power_departure_car"}, {"charger stays off", "power_departure_car"},
	{"silent charger", ""}, {"plug hangs", "input_car"}, {"frozen temperature", "input_tank"}, {"no temperature", "input_tank"},
	{"power cut", ""}, {"lost database", ""}, {"clock ahead", "clock"},
}

// wholeYear is a home with a battery, solar panels, a car and a tank. Each device differs a little from the spec, and its sensors are noisy.
type wholeYear struct {
	*simulate.Rig
	t *testing.T
	// noise draws the honest year and chance its faults.
	noise, chance *rand.Rand
	faulty        bool
	now           time.Time

	// rows holds the hours from the present one on, as far as their prices are published.
	weather *sample.Site
	rows    []sample.SiteRow
	driver  *sample.Car
	stay    sessions.Session
	// takenKWh is the car's in this stay. It is excused from its need if it left early, or its charger was dead.
	takenKWh         float64
	plugged, excused bool

	percent, celsius                     float64
	loadW, solarW, carW, tankW, batteryW float64
	switched                             map[string]time.Time
	wasOn                                map[string]bool

	fault                    string
	faultStarts, faultEnds   time.Time
	frozenC                  float64
	faults, alarms, failures map[string]int
	stays, planned, steps    int
	coldestC, shortestKWh    float64
	// The meter nets each hour's energy. Turnover adds up the hours' bills without their signs.
	hourKWh, bill, turnover float64
}

func TestAYearOfAWholeSiteRaisesNoAlarm(t *testing.T) {
	s := runWholeYear(t, false)
	if s.planned < s.steps*95/100 {
		t.Errorf("the tank followed the plan in only %d of %d steps", s.planned, s.steps)
	}
	status := s.Status()
	t.Logf("the bill is %.2f, and the controller counts %+v; the car saved %.2f and the tank %.2f",
		s.bill, *status.Savings, status.Assets["car"].Saved, status.Assets["tank"].Saved)
	if math.Abs(status.Savings.Bill-s.bill) > 0.02*s.turnover || status.Assets["car"].Saved <= 0 || status.Assets["tank"].Saved <= 0 {
		t.Error("the controller's account is wrong")
	}
}

func TestAYearOfAssetFaultsLeavesNoCarShortAndNoTankCold(t *testing.T) {
	s := runWholeYear(t, true)
	if s.planned < s.steps/2 {
		t.Errorf("the tank followed the plan in only %d of %d steps", s.planned, s.steps)
	}
	for _, fault := range assetFaults {
		if s.faults[fault.name] >= 5 && fault.alarm != "" && s.alarms[fault.alarm+" during "+fault.name] == 0 {
			t.Errorf("%q never raised %s", fault.name, fault.alarm)
		}
	}
}

func runWholeYear(t *testing.T, faulty bool) *wholeYear {
	m, err := train.Train(t.Context(), "../../../../examples/whole-site.toml", nil, train.Options{Set: []string{
		"schedule.step_minutes=60", "grid.import_limit_kw=11", "grid.export_limit_kw=5", "tank.min_kw=3", "tank.loss_kwh_per_day=2",
	}})
	if err != nil {
		t.Fatal(err)
	}
	start := time.Date(2026, time.April, 20, 0, 0, 0, 0, time.UTC)
	s := &wholeYear{
		t: t, noise: rand.New(rand.NewPCG(1, 2)), chance: rand.New(rand.NewPCG(3, 4)), faulty: faulty, now: start,
		weather: sample.NewSite(start, time.Hour, 1), driver: sample.NewCar(start, yearStep, 1), percent: 50, celsius: 55, coldestC: 55,
		switched: map[string]time.Time{}, wasOn: map[string]bool{}, faults: map[string]int{}, alarms: map[string]int{}, failures: map[string]int{},
	}
	s.stay = s.driver.Next()
	s.Rig = simulate.NewRig(t, control.Options{Model: m}, start)
	s.publishDay()
	for range time.Duration(*yearDays) * 24 * time.Hour / yearStep {
		s.step()
	}
	t.Logf("%d days, %d stays: faults %v; steps with an alarm %v; the tank's coldest %.1f °C; a car lacked at most %.2f kWh; failures %v",
		*yearDays, s.stays, s.faults, s.alarms, s.coldestC, s.shortestKWh, s.failures)
	if s.stays == 0 {
		t.Error("no car came and left")
	}
	return s
}

// publishDay makes up the next day, and sends its prices.
func (s *wholeYear) publishDay() {
	for range 24 {
		s.rows = append(s.rows, s.weather.Next())
	}
	s.sendPrices()
}

func (s *wholeYear) sendPrices() {
	var imports, exports []float64
	for _, row := range s.rows {
		imports = append(imports, row.ImportPrice)
		exports = append(exports, row.ExportPrice)
	}
	start := s.rows[0].Start
	s.SendSeries("import_price", start, time.Hour, imports...)
	s.SendSeries("export_price", start, time.Hour, exports...)
}

func (s *wholeYear) step() {
	const heartbeat = 5 * time.Second
	if s.faulty {
		s.changeFaults()
	}
	if s.now.Hour() == 13 && s.now.Minute() == 0 {
		s.publishDay()
	}
	if s.now.Sub(s.rows[0].Start) == time.Hour {
		s.billHour()
		s.rows = s.rows[1:]
	}
	s.loadW = 1000 * s.rows[0].LoadKW * (0.9 + 0.2*s.noise.Float64())
	s.moveCar()
	// The sensors report before the decision, and again once the devices have acted on it.
	s.obey()
	s.SendAll(s.report()...)
	s.obey()
	s.Wait(heartbeat, s.report()...)
	s.obey()
	s.check()

	const agedCapacityWh, lossKW = 9300, 0.07
	hours := yearStep.Hours()
	s.percent = min(max(s.percent-100*max(s.batteryW*0.94, s.batteryW/0.94)*hours/agedCapacityWh, 0), 100)
	s.celsius += (s.tankW/1000 - s.rows[0].HotWaterKW - lossKW) * hours / yearKWhPerKelvin
	s.takenKWh += s.carW / 1000 * hours
	s.hourKWh += s.gridW() / 1000 * hours
	s.now = s.now.Add(yearStep)
	s.Clock.Advance(yearStep - heartbeat)
}

func (s *wholeYear) billHour() {
	bill := max(s.hourKWh, 0)*s.rows[0].ImportPrice + min(s.hourKWh, 0)*s.rows[0].ExportPrice
	s.bill += bill
	s.turnover += math.Abs(bill)
	s.hourKWh = 0
}

// moveCar lets the car come and go. Its owner sends the need on arrival, unless the controller cannot take it.
func (s *wholeYear) moveCar() {
	switch {
	case !s.plugged && !s.now.Before(s.stay.PlugIn):
		s.plugged = true
		s.excused = false
		s.takenKWh = 0
		s.SendAll(s.report()...)
		s.Send(message.AssetNeed.Of("car"), fmt.Sprintf(`{"energy_kwh": %.2f, "leave": %q}`, s.stay.EnergyKWh, s.stay.Leave.Format(time.RFC3339)))
	case s.plugged && s.fault == "car leaves early":
		s.excused = true
		s.leave()
	case s.plugged && !s.now.Before(s.stay.Leave):
		s.leave()
	}
	s.excused = s.excused || s.fault == "charger stays off"
}

func (s *wholeYear) leave() {
	const meterErrorShare = 0.03
	shortKWh := s.stay.EnergyKWh - s.takenKWh
	if !s.excused {
		s.shortestKWh = max(s.shortestKWh, shortKWh)
		if shortKWh > 0.1+meterErrorShare*s.stay.EnergyKWh {
			s.fail("the car leaves %.2f kWh short of %+v", shortKWh, s.stay)
		}
	}
	s.plugged = false
	s.stays++
	s.stay = s.driver.Next()
}

func (s *wholeYear) setpointOf(name string) (setpoint message.AssetSetpointPayload) {
	s.Decode(message.AssetSetpoint.Of(name), &setpoint)
	return setpoint
}

// obey sets each device's power by its setpoint. The car takes a little less than it is offered, until it is full.
func (s *wholeYear) obey() {
	const roomKWh = 10
	s.carW = 0.98 * s.setpointOf("car").PowerW
	switch {
	case !s.plugged || s.takenKWh > s.stay.EnergyKWh+roomKWh || s.fault == "charger stays off":
		s.carW = 0
	case s.fault == "charger ignores its command":
		s.carW = yearChargerW
	}
	s.tankW = s.setpointOf("tank").PowerW
	if s.celsius >= yearHotC+1 { // the thermostat
		s.tankW = 0
	}
	s.solarW = min(1000*s.rows[0].SolarKW, s.setpointOf("solar").PowerW)
	setpoint := s.Setpoint()
	s.batteryW = setpoint.PowerW
	if setpoint.Mode == message.FollowLoad {
		s.batteryW = min(max(s.usedW()-s.solarW-*setpoint.GridTargetW, -setpoint.Limits.ChargeW), setpoint.Limits.DischargeW)
	}
	s.solarW = min(s.solarW, yearInverterW-s.batteryW)
}

func (s *wholeYear) usedW() float64 { return s.loadW + s.carW + s.tankW }

func (s *wholeYear) gridW() float64 { return s.usedW() - s.solarW - s.batteryW }

func (s *wholeYear) report() []message.Message {
	noisy := func(topic string, value float64) message.Message {
		return simulate.Reading(topic, value*(1+0.01*s.noise.NormFloat64()))
	}
	messages := []message.Message{
		soc(min(max(math.Round(s.percent+0.4*s.noise.NormFloat64()), 0), 100)),
		noisy(message.BatteryPower, s.batteryW), noisy(message.GridPower, s.gridW()),
		noisy("in/load", s.usedW()/1000), noisy("in/solar", s.solarW/1000), noisy(message.AssetPower.Of("tank"), s.tankW),
	}
	if s.fault != "silent charger" {
		plugged := message.Message{Topic: message.AssetPlugged.Of("car"), Payload: fmt.Append(nil, s.plugged && s.fault != "plug hangs")}
		messages = append(messages, plugged, noisy(message.AssetPower.Of("car"), s.carW))
	}
	switch s.fault {
	case "no temperature":
		return messages
	case "frozen temperature":
		return append(messages, simulate.Reading(message.AssetTemperature.Of("tank"), s.frozenC))
	}
	return append(messages, simulate.Reading(message.AssetTemperature.Of("tank"), math.Round(10*s.celsius)/10))
}

// changeFaults starts a fault about six hours after the last. It lasts up to ten hours.
func (s *wholeYear) changeFaults() {
	const perDay = int(24 * time.Hour / yearStep)
	if s.fault != "" && s.now.After(s.faultEnds) {
		s.fault = ""
		s.Clock.Jump(s.now)
		s.sendPrices()
	}
	if s.fault != "" || s.chance.IntN(perDay/4) > 0 {
		return
	}
	// The first two faults of the list come first and while the car is there, so that a short run has them.
	next := s.chance.IntN(len(assetFaults))
	if len(s.faults) < 2 {
		next = len(s.faults)
		if !s.plugged {
			return
		}
	}
	s.fault = assetFaults[next].name
	s.faultStarts = s.now
	s.faultEnds = s.now.Add(time.Duration(1+s.chance.IntN(10)) * time.Hour)
	s.frozenC = math.Round(10*s.celsius) / 10
	s.faults[s.fault]++
	disturb(s.t, s.Rig, s.fault, s.now, s.chance)
}

// fail reports the first few failures of each sort, and lets the year go on.
func (s *wholeYear) fail(format string, args ...any) {
	const mostOfASort = 3
	s.t.Helper()
	s.failures[format]++
	if s.failures[format] > mostOfASort {
		return
	}
	status := s.Status()
	s.t.Errorf("at %v, during %q since %v: %s\nbattery %.0f W at %.0f %%: %s\ncar %.0f W: %s\ntank %.0f W: %s\nsolar %.0f W: %s\nalarms %q",
		s.now, s.fault, s.faultStarts, fmt.Sprintf(format, args...), s.batteryW, s.percent, status.Setpoint.Reason,
		s.carW, s.setpointOf("car").Reason, s.tankW, s.setpointOf("tank").Reason, s.solarW, s.setpointOf("solar").Reason, status.Alarms)
}

func (s *wholeYear) check() {
	const noiseW, marginC = 400, 2
	status := s.Status()
	for alarm := range status.Alarms {
		s.alarms[alarm+" during "+s.fault]++
	}
	s.steps++
	car := s.setpointOf("car")
	tank := s.setpointOf("tank")
	if tank.Source == "plan" {
		s.planned++
	}
	s.coldestC = min(s.coldestC, s.celsius)
	// A charger that ignores its command takes two steps to be found out.
	surprised := s.fault == "charger ignores its command" && (s.now.Sub(s.stay.PlugIn) < 2*yearStep || s.now.Sub(s.faultStarts) < 2*yearStep)
	switch {
	case !s.faulty && len(status.Alarms) > 0:
		s.fail("nothing is wrong, but there is an alarm")
	case car.PowerW != 0 && (car.PowerW < yearLeastChargerW || car.PowerW > yearChargerW) || tank.PowerW != 0 && tank.PowerW != yearHeaterW:
		s.fail("the setpoints of %v W and %v W are not ones that the devices can hold", car.PowerW, tank.PowerW)
	case car.PowerW > yearLeastChargerW && !s.plugged && s.fault != "silent charger" && car.Measured.Plugged != nil && status.Alarms["clock"] == "":
		s.fail("an empty charger is offered more than its standby")
	case s.celsius < yearColdC-marginC:
		s.fail("the water is at %.1f °C", s.celsius)
	case s.gridW() > yearImportW+noiseW && !surprised:
		s.fail("it imports %.0f W", s.gridW())
	case s.gridW() < -yearExportW-noiseW:
		s.fail("it exports %.0f W", -s.gridW())
	case s.batteryW > 0 && s.percent < 5:
		s.fail("the battery is driven out of its band")
	}
	s.checkSwitching("car", car)
	s.checkSwitching("tank", tank)
}

// checkSwitching fails if the plan switches a device on again too soon. A limit may switch it off at any time.
func (s *wholeYear) checkSwitching(name string, setpoint message.AssetSetpointPayload) {
	const leastPause = 5*time.Minute - yearStep
	if setpoint.Reason == "not plugged in" || strings.Contains(setpoint.Reason, "to be told its need") {
		setpoint.On = false // a standby
	}
	if setpoint.On == s.wasOn[name] {
		return
	}
	if setpoint.On && setpoint.Source == "plan" && s.now.Sub(s.switched[name]) < leastPause && s.fault != "lost database" && s.now.Sub(s.faultEnds).Abs() > 2*yearStep {
		s.fail("%s is switched on again after %v", name, s.now.Sub(s.switched[name]))
	}
	s.wasOn[name] = setpoint.On
	s.switched[name] = s.now
}
