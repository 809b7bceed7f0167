package driver_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
	"github.com/edgerule/edgerule/runtime/message"
)

var tomorrow = midnight.AddDate(0, 0, 1)

func scaled(values []float64, factor float64) []float64 {
	for i := range values {
		values[i] *= factor
	}
	return values
}

func TestADayOfZerosIsNotPublishedYet(t *testing.T) {
	r := running(t, control.Options{}, dearHour, 90, "schedule.rolling=true")
	r.SendSeries("price", tomorrow, time.Hour, make([]float64, 24)...)
	wantProblem(t, r, "in/price", "not published yet")
	wantAlarm(t, r, "late_price", true)
	if slots := r.Plan().Slots; slots[len(slots)-1].End.After(tomorrow) {
		t.Errorf("the plan runs to %v", slots[len(slots)-1].End)
	}

	sunny := slices.Concat(dayPrices()[:8], make([]float64, 9), dayPrices()[17:])
	r.SendSeries("price", tomorrow, time.Hour, sunny...)
	wantAlarm(t, r, "late_price", false)
	r.SendSeries("price", tomorrow, time.Hour, make([]float64, 24)...)
	if price := *r.Plan().Slots[8].Price; price != 10 {
		t.Errorf("zeros took the place of a published price: %v", price)
	}
}

func TestPricesInAnotherUnitRaiseAnAlarmAndSpikesDoNot(t *testing.T) {
	spike := dayPrices()
	copy(spike[15:], []float64{9000, 9000, 9000, 9000, 9000, 9000})
	for name, c := range map[string]struct {
		prices []float64
		alarm  bool
		// planned is the price that the plan takes for 15:00 tomorrow.
		planned float64
	}{
		"cents": {scaled(dayPrices(), 100), true, 160}, "for each kWh": {scaled(dayPrices(), 0.0005), true, 40},
		"a crisis": {scaled(dayPrices(), 10), false, 800}, "a spike": {spike, false, 9000},
	} {
		r := running(t, control.Options{}, dearHour, 90, "schedule.rolling=true")
		r.SendSeries("price", tomorrow, time.Hour, c.prices...)
		if alarm := r.Status().Alarms["unit_price"]; (alarm != "") != c.alarm || math.Abs(*r.Plan().Slots[20].Price-c.planned) > 1e-9 {
			t.Errorf("%s: the alarm is %q, and the plan expects %v", name, alarm, *r.Plan().Slots[20].Price)
		}
	}
}

// eveningPrices are low at night, and high from 17:00 to midnight.
func eveningPrices() []float64 {
	return slices.Concat(slices.Repeat([]float64{60}, 6), slices.Repeat([]float64{80}, 11), []float64{300, 400, 380, 360, 340, 320, 300})
}

// earnedAround runs from 16:00 to noon of the next day but one, with tomorrow's prices sent times a factor. It returns what
// that earns at the prices without the factor, and the charge at the first midnight.
func earnedAround(t *testing.T, prices func() []float64, factor float64) (earned, midnightPercent float64) {
	r := newRig(t, control.Options{}, at(16), "schedule.rolling=true")
	r.SendSeries("price", midnight.AddDate(0, 0, -1), time.Hour, slices.Repeat(prices(), 2)...)
	r.SendSeries("price", tomorrow, time.Hour, scaled(prices(), factor)...)
	r.SendSeries("price", tomorrow.AddDate(0, 0, 1), time.Hour, prices()...)
	percent := 50.0
	for hour := 16; hour < 60; hour++ {
		if hour == 24 {
			midnightPercent = percent
		}
		r.SendAll(soc(percent))
		earned += r.Setpoint().PowerW * prices()[hour%24] / 1e6
		percent = socAfter(percent, r.Setpoint().PowerW, time.Hour)
		r.Clock.Advance(time.Hour)
	}
	simulate.Replay(t, r.Options.StateDir)
	return earned + percent/100*10*70/1000, midnightPercent
}

func TestNoPriceIsPaidToSellIntoADayInAnotherUnit(t *testing.T) {
	honest, _ := earnedAround(t, eveningPrices, 1)
	for _, factor := range []float64{50, 100} {
		earned, _ := earnedAround(t, eveningPrices, factor)
		if earned < honest-0.1 {
			t.Errorf("with a day times %v the battery earns %.2f of %.2f", factor, earned, honest)
		}
	}
}

func TestARealCrisisIsMetWithAFullBattery(t *testing.T) {
	_, percent := earnedAround(t, dayPrices, 80)
	wantNear(t, "the charge when the crisis begins", percent, 90, 0.01)
}

func TestASiteKeepsItsLimitsAndItsMoneyBeforeADayInAnotherUnit(t *testing.T) {
	h := newHouse(t, control.Options{}, at(20), batteryPart+carPart+tankPart, "grid.import_limit_kw=8")
	imports := slices.Repeat([]float64{0.15}, 24)
	h.SendSeries("import_price", midnight.AddDate(0, 0, -1), time.Hour, slices.Repeat(imports, 2)...)
	h.SendSeries("import_price", at(20), time.Hour, 0.9, 0.9, 0.9, 0.9)
	h.SendSeries("import_price", tomorrow, time.Hour, scaled(imports, 100)...)
	h.arrive(10, at(27))
	h.drawW = 1000
	h.run(7*time.Hour, func() {
		if h.Now().Before(tomorrow) && h.gridW > 3600 || h.gridW > 8150 || h.celsius < 44 {
			t.Fatalf("at %v it imports %.0f W, with the water at %.1f °C", h.Now(), h.gridW, h.celsius)
		}
	})
	wantNear(t, "the car's energy", h.carKWh, 10, 0.1)
	wantAlarm(t, h.Rig, "unit_import_price", true)
}

func TestASourceMayOmitRepeatedPrices(t *testing.T) {
	r := newRig(t, control.Options{}, midnight, "series.price.omits_repeats=true")
	var entries []string
	for hour, price := range dayPrices() {
		if hour == 0 || price != dayPrices()[hour-1] {
			entries = append(entries, fmt.Sprintf(`{"start": %q, "value": %v}`, midnight.Add(time.Duration(hour)*time.Hour).Format(time.RFC3339), price))
		}
	}
	r.SendAll(soc(50))
	r.Send("in/price", "["+strings.Join(entries, ",")+"]")
	var prices []float64
	for _, slot := range r.Plan().Slots {
		prices = append(prices, *slot.Price)
	}
	if !slices.Equal(prices, dayPrices()) || r.Setpoint().Source != "plan" {
		t.Errorf("the plan expects %v, and the source is %s", prices, r.Setpoint().Source)
	}
}

func TestABritishDayEndsAtElevenAndIsNotLate(t *testing.T) {
	london, _ := time.LoadLocation("Europe/London")
	start := time.Date(2027, time.March, 27, 0, 0, 0, 0, london)
	r := newRig(t, control.Options{}, start, "data.timezone=Europe/London", "series.price.published_at=16:00")
	r.SendSeries("price", start, time.Hour, dayPrices()[:23]...)
	published := start.Add(23 * time.Hour)
	percent := 50.0
	for range 72 {
		if now := r.Clock.Time().In(london); now.Hour() == 16 {
			end := time.Date(2027, time.March, now.Day()+1, 23, 0, 0, 0, london)
			r.SendSeries("price", published, time.Hour, dayPrices()[:end.Sub(published)/time.Hour]...)
			published = end
		}
		r.SendAll(soc(percent))
		if status := r.Status(); len(status.Alarms) > 0 || status.Setpoint.Source != "plan" {
			t.Fatalf("at %v: %q, and the setpoint is %+v", r.Clock.Time(), status.Alarms, status.Setpoint)
		}
		percent = socAfter(percent, r.Setpoint().PowerW, time.Hour)
		r.Clock.Advance(time.Hour)
	}
}

func TestALivePriceIsTheSlotsPriceAtOnce(t *testing.T) {
	r := running(t, control.Options{}, dearHour, 60)
	r.Send("in/price", "300")
	wantSetpoint(t, r, 4750, "plan", "")
	r.Wait(10*time.Minute, soc(socAfter(60, 4750, 10*time.Minute)), simulate.Reading("in/price", -200))
	if got := r.Setpoint(); got.PowerW > -4000 || *r.Plan().Slots[0].Price != -200 {
		t.Errorf("at -200 the setpoint is %+v, planned at %v", got, *r.Plan().Slots[0].Price)
	}
}

func TestThePlanFollowsNewPricesWhileTheCommandStays(t *testing.T) {
	r := runningHome(t, midnight.Add(21*time.Hour), 90, 0.5, 0)
	r.SendSeries("load", midnight.AddDate(0, 0, -28), time.Hour, slices.Repeat([]float64{0.5}, 28*24+21)...)
	r.SendSeries("solar", midnight.AddDate(0, 0, -28), time.Hour, make([]float64, 28*24+21)...)
	before := r.Setpoint()
	r.SendSeries("import_price", tomorrow.Add(22*time.Hour), time.Hour, 0.29)
	if price := *r.Plan().Slots[100].Price; price != 0.29 || r.Setpoint().DecisionID != before.DecisionID {
		t.Errorf("the plan expects %v, with %+v after %+v", price, r.Setpoint(), before)
	}
}

func TestAChargeAboveTheBandComesDownWhenThatIsCheap(t *testing.T) {
	r := simulate.NewRig(t, control.Options{Model: homeModel(t, "battery.soc_max_percent=80")}, midnight.Add(12*time.Hour))
	exports := slices.Repeat([]float64{0.05}, 48)
	copy(exports[11:], []float64{-0.1, -0.1, -0.1, -0.1})
	r.SendSeries("import_price", midnight, time.Hour, slices.Repeat([]float64{0.3}, 48)...)
	r.SendSeries("export_price", midnight, time.Hour, exports...)
	// With sun ahead, a battery within its band would export now, to take more of the surplus later.
	r.SendSeries("solar_forecast", midnight.Add(11*time.Hour), time.Hour, 4, 4, 4, 4, 2)
	r.SendAll(readings(94, 0.4, 3.9)...)
	wantSetpoint(t, r, 0, "plan", "")
	slots := r.Plan().Slots
	back := slices.IndexFunc(slots, func(slot message.PlanSlot) bool { return slot.SocPercent <= 80 })
	for i, slot := range slots {
		if back < 0 || i < back && slot.PowerW < 0 || i >= back && slot.SocPercent > 80+1e-6 {
			t.Fatalf("the plan is back at slot %d, and slot %d is %+v", back, i, slot)
		}
	}
}

func TestNoReasonCallsANegativePriceHigh(t *testing.T) {
	r := simulate.NewRig(t, control.Options{Model: homeModel(t)}, midnight.Add(10*time.Hour))
	prices := slices.Repeat([]float64{0.3}, 48)
	copy(prices[10:], []float64{-0.01, -0.5, -0.5, -0.5})
	r.SendSeries("import_price", midnight, time.Hour, prices...)
	r.SendSeries("export_price", midnight, time.Hour, prices...)
	r.SendAll(readings(90, 0.4, 0)...)
	wantSetpoint(t, r, 5000, "plan", "to make room")
}
