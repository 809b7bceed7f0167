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
)

type sizedCell struct {
	Set         []string
	Model       string
	Cost        float64
	GainPerYear float64 `json:"gain_per_year"`
	PowerKW     float64 `json:"power_kw"`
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
	for name, c := range map[string]struct {
		training, vary, scoring, reference string
		cells                              int
	}{
		"a home's size":           {sizeHome, "--vary battery.capacity_kwh=3,9 --hours 2", "--data home.csv", "no_battery", 2},
		"a home's solar power":    {sizeHome + " --set train.validation_percent=0", "--vary series.solar.scale=1,2", "--data home.csv", "no_battery", 2},
		"a market's size and fit": {sizeMarket + " --set data.test_from=2024-01-31 --method task", "--vary battery.capacity_kwh=500,4000 --vary train.seed=1,2", "--data market.csv", "idle", 4},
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
