//go:build bench

package bench

import (
	"fmt"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/testkit/datasets"
)

const homeSpec = "../examples/home-battery.toml"

func TestHomeBill(t *testing.T) {
	const maxBill = 336.9
	data := datasets.Path(t, "home.csv")
	for _, run := range []struct {
		name, data string
		sets       []string
	}{
		{"trained", data, nil},
		{"from the spec alone", "", []string{"schedule.step_minutes=60"}},
	} {
		m, _ := trainBattery(t, homeSpec, run.data, run.sets...)
		s := scoreBattery(t, m, data)
		t.Logf("%-20s %.2f EUR; no battery %.2f, self-consumption %.2f, the 14-day mean %.2f, foresight %.2f", run.name, s.Policies["rule"].Cost,
			s.Policies["no_battery"].Cost, s.Policies["self_consumption"].Cost, s.Policies["running_mean"].Cost, s.Policies["foresight"].Cost)
		// The plain 14-day mean costs 340.82, and a plan without the dynamic program 337.41.
		if s.Policies["rule"].Cost > maxBill {
			t.Errorf("the bill is above %v", maxBill)
		}
	}
}

func TestHomeFromThreeWeeks(t *testing.T) {
	for month := range 9 {
		start := time.Date(2021, time.August+time.Month(month), 1, 0, 0, 0, 0, time.UTC)
		day := func(days int) string { return start.AddDate(0, 0, days).Format(time.DateOnly) }
		data := rowsBetween(t, datasets.Path(t, "home.csv"), day(0), day(21+90))
		m, _ := trainBattery(t, homeSpec, data, "data.test_from="+day(21))
		s := scoreBattery(t, m, data)
		excess := 100 * (s.Policies["rule"].Cost/s.Policies["running_mean"].Cost - 1)
		t.Logf("21 days from %s: %+.2f %% on the 14-day mean's bill over the next %d", day(0), excess, s.Days)
		if excess > -0.25 {
			t.Error("that is not 0.25 % below it")
		}
	}
}

func TestHomePlanTime(t *testing.T) {
	const maxMedian = 2 * time.Millisecond
	negative := "tariff.export.fixed_per_kwh=-0.08"
	for _, sets := range [][]string{
		nil,
		{"tariff.peak_per_kw=10", "grid.import_limit_kw=8", "grid.export_limit_kw=3"},
		{negative, "tariff.import.fixed_per_kwh=-0.2"},
		{"tariff.export.fixed_per_kwh=0.1"},
		{"battery.max_cycles_per_day=0.5"},
	} {
		m, _ := trainBattery(t, homeSpec, "", sets...)
		median := decisionTime(t, m)
		t.Logf("192 slots in %4.0f µs %s", median.Seconds()*1e6, fmt.Sprint(sets))
		if median > maxMedian {
			t.Errorf("the median is above %v", maxMedian)
		}
	}
}
