package main

import (
	"encoding/json"
	"math"
	"os"
	"strings"
	"testing"
)

const (
	sizeHome   = "home-battery.toml --data home.csv --set schedule.horizon_hours=24 --set data.test_from=2021-08-17"
	sizeMarket = "market-battery.toml --data market.csv --set train.epochs=1 --set train.hidden=8"
	siteData   = "--data site.csv --data car.csv"
	sizeSite   = "whole-site.toml " + siteData + " --set schedule.horizon_hours=12 --set data.test_from=2024-01-04"
)

type sizedCell struct {
	Set         []string
	Model       string
	Cost        float64
	GainPerYear float64 `json:"gain_per_year"`
	BatteryGain float64 `json:"battery_gain_per_year"`
	CostPerYear float64 `json:"cost_per_year"`
	CapacityKWh float64 `json:"capacity_kwh"`
	Purchase    struct {
		Price        float64
		PaybackYears float64 `json:"payback_years"`
	}
}

func putSite(t *testing.T) {
	t.Helper()
	putSample(t, "site.csv", "site --rows 144")
	putSample(t, "car.csv", "site-car --rows 6")
}

func decodeJSON[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return value
}

func TestEachSizeEqualsTrainAndEvaluate(t *testing.T) {
	enterExamples(t)
	putSample(t, "home.csv", "home --rows 456")
	putSample(t, "market.csv", "market --rows 960")
	putSample(t, "reserve.csv", "reserve --rows 144")
	putSite(t)
	for name, c := range map[string]struct {
		training, vary, scoring, reference string
		cells                              int
	}{
		"a home's size":           {sizeHome, "--vary battery.capacity_kwh=3,9 --hours 2", "--data home.csv", "no_battery", 2},
		"a home's solar power":    {sizeHome + " --set train.validation_percent=0", "--vary series.solar.scale=1,2", "--data home.csv", "no_battery", 2},
		"a market's size and fit": {sizeMarket + " --set data.test_from=2024-01-31 --method task", "--vary battery.capacity_kwh=500,4000 --vary train.seed=1,2", "--data market.csv", "idle", 4},
		"a site's tank":           {sizeSite, "--vary tank.litres=200,600", siteData, "no_battery", 2},
		"a reserve's battery":     {"reserve-battery.toml --data reserve.csv --set data.test_from=2021-01-04", "--vary battery.capacity_kwh=1000,3000", "--data reserve.csv", "idle", 2},
		"a stand-in":              {sizeMarket + ` --set data.test_from="" --method forecast`, "--vary series.price.scale=1,-1 --to 2024-02-08", "--data market.csv --to 2024-02-08", "idle", 2},
	} {
		t.Run(name, func(t *testing.T) {
			stdout, _ := say(t, 0, "size --json "+c.training+" "+c.vary)
			cells := decodeJSON[struct{ Cells []sizedCell }](t, stdout).Cells
			if len(cells) != c.cells || cells[0].Cost == cells[1].Cost {
				t.Fatalf("want %d cells that differ: %s", c.cells, stdout)
			}
			for _, cell := range cells {
				say(t, 0, "train -o m "+c.training+" --set "+strings.Join(cell.Set, " --set "))
				stdout, _ := say(t, 0, "evaluate m --json "+c.scoring)
				want := decodeJSON[struct {
					Model    string
					Days     float64
					Policies map[string]struct{ Cost float64 }
				}](t, stdout)
				gain := 365 * (want.Policies[c.reference].Cost - want.Policies["rule"].Cost) / want.Days
				if cell.Model != want.Model || cell.Cost != want.Policies["rule"].Cost || math.Abs(cell.GainPerYear-gain) > 1e-6 {
					t.Errorf("got %+v, want %+v and a gain of %v", cell, want, gain)
				}
			}
		})
	}
}

func TestOnlyItsOwnSavingsPayASitesBatteryBack(t *testing.T) {
	enterExamples(t)
	putSite(t)
	stdout, _ := say(t, 0, "size --json "+sizeSite+" --vary battery.absent=true,false --price-per-kwh 10 --price-fixed 50")
	cells := decodeJSON[struct{ Cells []sizedCell }](t, stdout).Cells
	without, with := cells[0], cells[1]
	if without.CapacityKWh != 0 || without.Purchase.Price != 0 || without.BatteryGain != 0 || without.GainPerYear <= 0 {
		t.Errorf("without a battery: %+v", without)
	}
	gain := without.CostPerYear - with.CostPerYear
	if math.Abs(with.BatteryGain-gain) > 1e-6 || math.Abs(with.Purchase.PaybackYears-150/gain) > 1e-9 {
		t.Errorf("with one: %+v, want a gain of %v", with, gain)
	}

	const second = " --set extra_battery={capacity_kwh=1,charge_kw=2,discharge_kw=2} --vary extra_battery.capacity_kwh=4"
	stdout, _ = say(t, 0, "size --json "+sizeSite+second)
	both := decodeJSON[struct{ Cells []sizedCell }](t, stdout).Cells[0]
	if both.CapacityKWh != 14 || math.Abs(both.BatteryGain-(without.CostPerYear-both.CostPerYear)) > 1e-6 {
		t.Errorf("with two: %+v", both)
	}
}

func TestSizeWritesATableAndAPage(t *testing.T) {
	enterExamples(t)
	putSample(t, "home.csv", "home --rows 456")
	stdout, stderr := say(t, 0, "size "+sizeHome+` --vary battery.capacity_kwh=4,8 --hours 2 --vary series.load.column="load_kw" --price-per-kwh 100 --report size.html`)
	wantAll(t, stdout, "3 days from 2021-08-17", "saves/year", "a further kWh", "payback, years", "does best")
	wantAll(t, stderr, "2 of 2", "an interval needs 20 scored days", "do not cover every season")
	wantAll(t, textOf(t, "size.html"), "<svg", "Payback time", "do not cover every season", "&#34;load_kw&#34;")
}

func TestSizeNamesBadInput(t *testing.T) {
	enterExamples(t)
	putSample(t, "home.csv", "home --rows 456")
	putSite(t)
	const sizes = " --vary battery.capacity_kwh=4,8"
	for _, c := range []struct {
		call   string
		status int
		want   string
	}{
		{sizeHome, 2, "vary"},
		{sizeHome + " --vary battery.capacity_kwh", 2, "want a key and its values"},
		{sizeHome + " --vary battery.capacty_kwh=4,8", 1, "the nearest is battery.capacity_kwh"},
		{sizeHome + " --vary battery.capacity_kwh=4,-8", 1, "--vary battery.capacity_kwh=-8: battery.capacity_kwh"},
		{sizeHome + " --vary series.load.column=absent", 1, "with series.load.column=absent"},
		{sizeHome + sizes + " --price-per-kw NaN", 2, "--price-per-kw must be"},
		{sizeHome + sizes + " --life-years 0", 2, "--life-years must be"},
		{sizeHome + sizes + " --from soon", 2, "--from"},
		{sizeHome + sizes + " --report home.csv", 2, "is an input"},
		{sizeHome + sizes + " --data -", 1, "save it as a file"},
		{sizeHome + " --vary series.import_price.unit,series.export_price.unit=EUR/kWh,USD/kWh", 1, "one currency"},
		{sizeSite + " --set battery.absent=true --hours 2", 1, "the spec has none"},
		{sizeSite + " --set battery.absent=true --vary car.max_kw=7,11 --price-per-kw 9", 1, "the spec has none"},
		{"restaurant.toml --data home.csv --vary train.seed=1,2", 1, "only a battery can be sized"},
	} {
		stdout, stderr := say(t, c.status, "size "+c.call)
		if stdout != "" || !strings.Contains(stderr, c.want) || strings.Contains(stderr, "1 of") {
			t.Errorf("%s: printed %q and %q, want %q", c.call, stdout, stderr, c.want)
		}
	}
}

func TestCtrlCStopsSizeWithoutAResult(t *testing.T) {
	enterExamples(t)
	putSample(t, "market.csv", "market --rows 960")
	call := "size " + sizeMarket + " --set data.test_from=2024-01-31 --method forecast --vary train.epochs=1,1000000 --report size.html"
	status, output := signalAt(t, program(t, "1", strings.Fields(call)...), "1 of 2", os.Interrupt)
	_, err := os.Stat("size.html")
	if status == 0 || !strings.Contains(output, "interrupted") || err == nil {
		t.Fatalf("status %d: %s", status, output)
	}
}
