package train_test

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/edgerule/edgerule/internal/train"
)

const homeSpec = "home-battery.toml"

// The columns of the home sample.
const (
	loadColumn = 1 + iota
	solarColumn
	forecastColumn
	importColumn
	exportColumn
)

// household returns 30 days before the example's test_from, and 12 after it.
func household(t *testing.T) rows { return sampleRows(t, 1, 42*24, "--start=2022-04-01") }

func number(text string) float64 {
	value, _ := strconv.ParseFloat(text, 64)
	return value
}

// gridKW returns each scored slot's row and grid power, from the decisions and the file alone.
func gridKW(data rows, r result) (scored rows, grid, battery []float64) {
	lines := strings.Fields(r.decisions)[1:]
	scored = data[len(data)-len(lines):]
	for i, line := range lines {
		cells := strings.Split(line, ",")
		battery = append(battery, number(cells[2])-number(cells[1]))
		grid = append(grid, number(scored[i][loadColumn])-number(scored[i][solarColumn])-battery[i])
	}
	return scored, grid, battery
}

func TestAHomeSavesMoreThanItsBaselines(t *testing.T) {
	data := household(t)
	for name, files := range map[string]string{"trained": data.save(t), "from the spec alone": ""} {
		m, _ := trainModel(t, homeSpec, files, "schedule.step_minutes=60")
		r := evaluate(t, m, data.save(t))
		last := math.Inf(-1)
		for _, policy := range []string{"foresight", "rule", "running_mean", "self_consumption", "no_battery"} {
			if cost := r.Policies[policy].Cost; cost <= last {
				t.Errorf("%s: %s costs %.2f, no more than the policy before it: %+v", name, policy, cost, r.Policies)
			}
			last = r.Policies[policy].Cost
		}
		scored, grid, _ := gridKW(data, r)
		bill := 0.0
		for i, kW := range grid {
			bill += max(kW, 0)*number(scored[i][importColumn]) + min(kW, 0)*number(scored[i][exportColumn])
		}
		if math.Abs(bill-r.Policies["rule"].Cost) > 1e-6 || r.MaxViolation > 1e-9 || r.FallbackSlots > 0 {
			t.Errorf("%s: the decisions cost %v, and the summary says %+v", name, bill, r)
		}
	}
}

func TestAFirstDayModelSuitsOtherHomesAndTariffs(t *testing.T) {
	data := sampleRows(t, 1, 28*24, "--start=2022-03-14")
	priced := func(imports, exports func(float64) string) rows {
		return data.change(importColumn, "0", "9", imports).change(exportColumn, "0", "9", exports)
	}
	less := func(by float64) func(float64) string { return func(v float64) string { return fmt.Sprint(v - by) } }
	for name, c := range map[string]struct {
		data rows
		set  string
	}{
		"flat prices":                 {priced(always("0.3"), always("0.08")), ""},
		"flat prices, load not live":  {priced(always("0.3"), always("0")), "series.load.known=afterwards"},
		"negative prices":             {priced(less(0.23), less(0.1)), ""},
		"export above cheap imports":  {priced(less(0.1), always("0.15")), ""},
		"exports that cost money":     {priced(less(0), always("-0.05")), ""},
		"a cycle cap, load not live":  {data, "battery.max_cycles_per_day=0.5 series.load.known=afterwards series.solar.known=afterwards"},
		"no solar":                    {data.change(solarColumn, "0", "9", always("0")), ""},
		"no load":                     {data.change(loadColumn, "0", "9", always("0")), ""},
		"no export":                   {data, "grid.export_limit_kw=0"},
		"a cycle cap":                 {data, "battery.max_cycles_per_day=0.5"},
		"a small battery":             {data, "battery.capacity_kwh=0.5"},
		"half hours over a short day": {data, "schedule.step_minutes=30 data.timezone=Europe/London"},
	} {
		m, _ := trainModel(t, homeSpec, "", append([]string{"schedule.step_minutes=60", "data.test_from=2022-03-21"}, strings.Fields(c.set)...)...)
		r := evaluate(t, m, c.data.save(t))
		cost := func(policy string) float64 { return r.Policies[policy].Cost }
		slack := 0.01 * (cost("no_battery") - cost("foresight"))
		if cost("rule") > min(cost("self_consumption")+slack, cost("running_mean")+2*slack) || cost("rule") < cost("foresight")-1e-6 || r.MaxViolation > 1e-9 {
			t.Errorf("%s: %+v, with a breach of %v", name, r.Policies, r.MaxViolation)
		}
	}
}

func TestLimitsThatNeverBindChangeNoHomesBacktest(t *testing.T) {
	data := household(t).save(t)
	decisions := func(sets ...string) string {
		m, _ := trainModel(t, homeSpec, "", append(sets, "schedule.step_minutes=60")...)
		return evaluate(t, m, data).decisions
	}
	if decisions() != decisions("grid.import_limit_kw=1000", "grid.export_limit_kw=1000", "battery.max_cycles_per_day=20", "tariff.peak_per_kw=0") {
		t.Error("the decisions differ")
	}
}

func TestAHomeUsesNoLaterLoadAndNoUnpublishedPrice(t *testing.T) {
	data := household(t)
	m, _ := trainModel(t, homeSpec, data.save(t))
	upTo := func(r result, time string) string {
		before, _, found := strings.Cut(r.decisions, time)
		if !found {
			t.Fatalf("there is no decision at %s", time)
		}
		return before
	}
	usual := evaluate(t, m, data.save(t))
	for _, c := range []struct {
		column          int
		from, firstSeen string
	}{
		{loadColumn, "2022-05-05T18", "2022-05-05T18"},
		{solarColumn, "2022-05-05T11", "2022-05-05T11"},
		{importColumn, "2022-05-06", "2022-05-05T13"},
		{exportColumn, "2022-05-06", "2022-05-05T13"},
	} {
		changed := evaluate(t, m, data.change(c.column, c.from, "9", func(v float64) string { return fmt.Sprint(0.1 * v) }).save(t))
		if upTo(changed, c.firstSeen) != upTo(usual, c.firstSeen) || changed.decisions == usual.decisions {
			t.Errorf("changing %s from %s on must change decisions from %s on, and none before", data[0][c.column], c.from, c.firstSeen)
		}
	}
}

func TestAHomeKeepsTheGridsRules(t *testing.T) {
	data := household(t)
	for _, known := range []string{"live", "afterwards"} {
		for rule, holds := range map[string]func(gridKW, batteryKW float64) bool{
			"grid.charge_from_grid=false":    func(grid, battery float64) bool { return battery > -1e-6 || grid < 1e-6 },
			"grid.export_from_battery=false": func(grid, battery float64) bool { return battery < 1e-6 || grid > -1e-6 },
			"grid.import_limit_kw=2.5":       func(grid, battery float64) bool { return grid < 2.5+1e-6 || battery > -1e-6 },
			"grid.export_limit_kw=1":         func(grid, battery float64) bool { return grid > -1-1e-6 || battery < 1e-6 },
		} {
			// Cheap nights and dear evenings, which tempt the battery to break each rule.
			tempting := data.change(importColumn, "0", "9", func(v float64) string { return fmt.Sprint(4*v - 0.6) }).
				change(exportColumn, "0", "9", func(v float64) string { return fmt.Sprint(4*v - 0.05) })
			for _, ruled := range []bool{false, true} {
				sets := []string{"schedule.step_minutes=60", "series.load.known=" + known, "series.solar.known=" + known, "battery.capacity_kwh=13"}
				if ruled {
					sets = append(sets, rule)
				}
				m, _ := trainModel(t, homeSpec, "", sets...)
				_, grid, battery := gridKW(tempting, evaluate(t, m, tempting.save(t)))
				kept := true
				for i := range grid {
					kept = kept && holds(grid[i], battery[i])
				}
				if kept != ruled {
					t.Errorf("load known %s, %s set: %v, kept: %v", known, rule, ruled, kept)
				}
			}
		}
	}
}

func TestAPeaksPriceLowersThePeak(t *testing.T) {
	data := sampleRows(t, 1, 122*24, "--start=2022-04-01")
	peak := func(price int) (kW float64) {
		m, _ := trainModel(t, homeSpec, "", "schedule.step_minutes=60", fmt.Sprint("tariff.peak_per_kw=", price))
		r := evaluate(t, m, data.save(t))
		scored, grid, _ := gridKW(data, r)
		monthly := map[string]float64{}
		for i, imported := range grid {
			month := scored[i][0][:7]
			kW, monthly[month] = kW+max(0, imported-monthly[month]), max(monthly[month], imported)
		}
		if rule := r.Policies["rule"]; math.Abs(rule.PeakCharges-float64(price)*kW) > 1e-6 || rule.Cost < r.Policies["foresight"].Cost {
			t.Errorf("peaks of %v kW at %d: %+v", kW, price, r.Policies)
		}
		return kW
	}
	if free, priced := peak(0), peak(10); priced > free*0.8 {
		t.Errorf("the three peaks sum to %.2f kW with a price, and %.2f without", priced, free)
	}
}

func TestASolarForecastLowersTheBill(t *testing.T) {
	data := sampleRows(t, 1, 90*24, "--start=2022-09-01").save(t)
	bill := func(sets ...string) float64 {
		m, _ := trainModel(t, homeSpec, "", append(sets, "schedule.step_minutes=60")...)
		return evaluate(t, m, data).Policies["rule"].Cost
	}
	if with, without := bill("series.solar_forecast.column=pv_forecast_kw", "series.solar_forecast.known=day-ahead", "series.solar_forecast.published_at=06:00"), bill(); with >= without {
		t.Errorf("the bill is %.2f with a forecast, and %.2f without", with, without)
	}
}

func TestAHomesWrongUnitsAndSignsAreNamed(t *testing.T) {
	data := household(t)
	times := func(factor float64) func(float64) string {
		return func(v float64) string { return fmt.Sprint(factor * v) }
	}
	for _, c := range []struct {
		data       rows
		set, cause string
	}{
		{data.change(loadColumn, "0", "9", times(1000)), "", "looks like W where kW was declared"},
		{data.change(solarColumn, "0", "9", times(1000)), "", "looks like W where kW was declared"},
		{data, "series.load.unit=W", "looks like kW where W was declared"},
		{data.change(solarColumn, "0", "9", times(-1)), "", "series.solar has the wrong sign"},
		{data.change(loadColumn, "0", "9", times(-1)), "", "series.load has the wrong sign"},
		{data, "series.load.unit=kWh", `readings = "energy"`},
		{data, "series.load.known=day-ahead", "it is measured"},
		{data, "series.export_price.unit=USD/kWh", "other prices are in EUR"},
		{data, "series.temperature.known=live", "is not read behind a meter"},
	} {
		_, err := train.Train(t.Context(), examples+homeSpec, []string{c.data.save(t)}, train.Options{Set: strings.Fields(c.set)})
		if err == nil || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("got %v, want an error with %q", err, c.cause)
		}
	}
}
