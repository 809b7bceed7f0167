package size

import (
	"encoding/json"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/train"
)

// steadyCell saves gain a day on a bill, plus a swing that all cells share.
func steadyCell(values []string, kWh, bill, gain float64, days int) *cell {
	c := &cell{values: values, set: values, storage: train.Storage{KWh: kWh, KW: 2, Currency: "EUR", BehindMeter: true}}
	for day := range days {
		swing := math.Sin(2 * math.Pi * float64(day) / 73)
		c.costs.Times = append(c.costs.Times, time.Date(2025, 1, 1+day, 0, 0, 0, 0, time.UTC))
		c.costs.Reference = append(c.costs.Reference, bill)
		c.costs.Values = append(c.costs.Values, bill-gain-swing)
	}
	return c
}

func wantNear(t *testing.T, what string, got, want float64) {
	t.Helper()
	if math.Abs(got-want) > 1e-6 {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func TestGainsStepsAndPayback(t *testing.T) {
	axes, _ := ParseAxes([]string{"tariff=dear,cheap", "capacity=10,5,20"}, nil)
	cells := []*cell{
		steadyCell([]string{"dear", "10"}, 10, 9, 4, 365),
		steadyCell([]string{"dear", "5"}, 5, 9, 3, 365),
		steadyCell([]string{"dear", "20"}, 20, 9, 4, 365),
		steadyCell([]string{"cheap", "10"}, 10, 4, 2, 365),
		steadyCell([]string{"cheap", "5"}, 5, 4, 1, 365),
		steadyCell([]string{"cheap", "20"}, 20, 4, 2.1, 365),
	}
	s := newStudy(Grid{Axes: axes, Prices: Prices{PerKWh: 146, PerKW: 50, Fixed: 630, LifeYears: 10}}, cells)
	middle, small, large := s.Rows[0], s.Rows[1], s.Rows[2]
	wantNear(t, "the yearly gain", middle.GainPerYear, 1460)
	wantNear(t, "the payback time", *middle.Purchase.PaybackYears, 1.5)
	wantNear(t, "the soonest payback", *middle.Purchase.PaybackInterval.Low, 2190/middle.GainInterval.High)
	wantNear(t, "the net gain", middle.Purchase.NetGain, 14600-2190)
	wantNear(t, "a further kWh", middle.Further.GainPerKWhYear, 73)
	wantNear(t, "its payback time", *middle.Further.PaybackYears, 2)
	wantNear(t, "its interval, without the shared swing", middle.Further.GainInterval.High, 73)
	wantNear(t, "the first kWh", small.Further.GainPerKWhYear, 219)
	wantNear(t, "their payback time", *small.Further.PaybackYears, *small.Purchase.PaybackYears)
	if middle.GainInterval.High < middle.GainPerYear+10 || large.Further.PaybackYears != nil || large.Further.FromKWh != 10 {
		t.Errorf("the interval is %+v, and the useless step %+v", middle.GainInterval, large.Further)
	}
	if s.Best != 3 || len(s.Warnings) > 0 {
		t.Errorf("the best is %d, want the cheap tariff's middle size; warnings %q", s.Best, s.Warnings)
	}
	var page strings.Builder
	if err := s.result().WriteReport(&page); err != nil || strings.Count(page.String(), ` band"`) != 4 {
		t.Errorf("want two bands in each of two charts: %v", err)
	}
}

func TestALossOnOtherDaysHasNoPaybackAndNoStep(t *testing.T) {
	axes, _ := ParseAxes([]string{"capacity=5,10"}, nil)
	cells := []*cell{steadyCell([]string{"5"}, 5, 9, -3, 1), steadyCell([]string{"10"}, 10, 9, -3, 73)}
	s := newStudy(Grid{Axes: axes, Prices: Prices{PerKWh: 100, LifeYears: 10}}, cells)
	text, err := json.Marshal(s.result())
	if err != nil || s.Rows[0].GainInterval != nil || s.Rows[1].Further != nil || s.Rows[1].Purchase.PaybackYears != nil {
		t.Fatalf("%v: %s", err, text)
	}
	for _, want := range []string{"with 5: an interval needs", "with 10: the scored days", "not all scored on the same days"} {
		if !strings.Contains(string(text), want) {
			t.Errorf("%q is not in %q", want, s.Warnings)
		}
	}
	if got := s.findings()[0]; got != "None of these pays for itself within 10 years." {
		t.Error(got)
	}
}
