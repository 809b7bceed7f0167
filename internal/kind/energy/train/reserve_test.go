package train_test

import (
	"encoding/json"
	"math"
	"strings"
	"testing"

	"github.com/edgerule/edgerule/internal/kind/energy"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	energytrain "github.com/edgerule/edgerule/internal/kind/energy/train"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/train"
)

func problemOf(m *model.Model) *energy.Problem { return m.Parts().Problem.(*energy.Problem) }

func batteryOf(m *model.Model) *battery.Battery { return &problemOf(m).Battery }

// twoSides adds a product for each direction, paid as the example's is, with other blocks and gates.
var twoSides = []string{
	"reserve.up.direction=up", "reserve.up.price=fcr", "reserve.up.block_minutes=60", "reserve.up.offer_at=08:30", "reserve.up.energy_minutes=60",
	"reserve.down.direction=down", "reserve.down.price=fcr", "reserve.down.block_minutes=480", "reserve.down.offer_at=07:00", "reserve.down.energy_minutes=120",
}

func TestABacktestKeepsItsReserveAndSplitsItsEarnings(t *testing.T) {
	data := sampleBefore(t, "reserve", 14, 24)
	for name, set := range map[string][]string{
		"the example":     nil,
		"over midnight":   {"schedule.horizon_hours=48"},
		"self-discharge":  {"battery.soc_min_percent=10", "battery.self_discharge_percent_per_day=0.5"},
		"a leaky battery": {"battery.self_discharge_percent_per_day=5"},
		"three products":  twoSides,
		"a warranty":      {"battery.max_ramp_kw_per_slot=300", "battery.max_cycles_per_year=100"},
	} {
		t.Run(name, func(t *testing.T) {
			m, _ := trainModel(t, "reserve-battery.toml", data, append(set, "data.test_from=2026-06-07")...)
			evaluation, err := energytrain.Kind{}.Evaluate(m, jobOf(t, m, data), train.Span{})
			must(t, err)
			text, err := json.Marshal(evaluation.Summary)
			must(t, err)
			var summary struct {
				MaxViolation float64 `json:"max_violation"`
				Policies     map[string]struct {
					Cost    float64            `json:"cost_per_day"`
					Trading float64            `json:"trading_per_day"`
					Reserve map[string]float64 `json:"reserve_per_day"`
				}
			}
			must(t, json.Unmarshal(text, &summary))
			rule := summary.Policies["rule"]
			earned := rule.Trading
			for _, income := range rule.Reserve {
				earned += income
			}
			if summary.MaxViolation > 1e-6 || math.Abs(earned+rule.Cost) > 1e-6 || earned <= rule.Trading || len(rule.Reserve) != len(problemOf(m).Reserve) {
				t.Errorf("the summary is %s", text)
			}
			if rule.Cost < summary.Policies["foresight"].Cost || rule.Cost > summary.Policies["yesterday"].Cost {
				t.Errorf("the rule is not between its baselines: %s", text)
			}
		})
	}
}

func TestOffersDoNotReadWhatComesAfterTheirGate(t *testing.T) {
	index := len(energytrain.Kind{}.Samples()) - 1
	for (energytrain.Kind{}).Samples()[index].Name != "reserve" {
		index--
	}
	known := sampleRows(t, index, 20*24, "--start=2026-05-23")
	m, _ := trainModel(t, "reserve-battery.toml", known.save(t))
	offers := func(data rows) (kW []string) {
		decided, err := decide(t, m, data.save(t), train.Question{For: decidedDay})
		must(t, err)
		for _, row := range decided {
			kW = append(kW, row["reserve_kw"])
		}
		return kW
	}
	changedFrom := func(date string) string {
		spiky := func(price float64) string { return []string{"0", "900"}[int(price)%2] }
		return strings.Join(offers(known.change(1, date, "2027", spiky).change(2, date, "2027", always("0.5"))), " ")
	}
	want := strings.Join(offers(known), " ")
	if changedFrom("2026-06-10") != want || changedFrom("2026-06-09") == want {
		t.Errorf("the offers %s must follow the day before, and not the day itself", want)
	}
}

func TestAYearlyBudgetIsKeptAndSpentOnTheBestTrades(t *testing.T) {
	data := sampleRows(t, 0, 120*24, "--start=2024-09-03").save(t)
	run := func(limit string) result {
		m, _ := trainModel(t, "market-battery.toml", data, "series.price.known=day-ahead", "series.price.published_at=13:00", "data.test_from=2024-09-04", limit)
		return evaluate(t, m, data)
	}
	yearly, daily := run("battery.max_cycles_per_year=183"), run("battery.max_cycles_per_day=0.5")
	if yearly.MaxViolation > 1e-9 || yearly.Policies["rule"].Cost > daily.Policies["rule"].Cost {
		t.Errorf("the yearly budget gives %+v with a breach of %v, and the same cycles as a daily cap %+v", yearly.Policies, yearly.MaxViolation, daily.Policies)
	}
}

func TestForesightSellsTheRoomThatABudgetLeavesUnused(t *testing.T) {
	data := sampleRows(t, 5, 12*24, "--start=2021-01-24").save(t)
	m, _ := trainModel(t, "reserve-battery.toml", data, "battery.max_cycles_per_year=10", "reserve.fcr.energy_minutes=120")
	policies := evaluate(t, m, data).Policies
	if policies["foresight"].Cost > min(policies["rule"].Cost, policies["reserve_alone"].Cost)+1e-3 {
		t.Errorf("foresight is not the best of %+v", policies)
	}
}

func TestARampCountsSetpointsAndNotASlotsMean(t *testing.T) {
	// India's slots start on the half hour, so each has two of the files' prices.
	data := sampleRows(t, 2, 30*24, "--start=2024-12-12", "--step-minutes=60").save(t)
	m, _ := trainModel(t, realTimeSpec, data, "train.method=forecast", "train.validation_percent=0", "data.timezone=Asia/Kolkata", "battery.max_ramp_kw_per_slot=200")
	breach := evaluate(t, m, data).MaxViolation
	if breach > 1e-6 {
		t.Errorf("the breach is %g", breach)
	}
}

func TestReserveThatCannotWorkIsRefused(t *testing.T) {
	const market, site = "reserve-battery.toml", "whole-site.toml"
	data := map[string][]string{market: {sampleBefore(t, "reserve", 3, 24)}}
	for _, c := range []struct{ example, set, cause string }{
		{market, "reserve.fcr.direction=in", `"up" (a call discharges)`},
		{market, "reserve.fcr.block_minutes=100", "divides a day"},
		{market, "reserve.fcr.block_minutes=30", "whole number of slots"},
		{market, "reserve.fcr.energy_minutes=0", "energy_minutes"},
		{market, "reserve.fcr.price=price", "a series of its own"},
		{market, "series.fcr.unit=USD/MW/h", "in the currency of the price"},
		{site, "reserve.fcr.direction=both", "needs a battery on a market"},
		{site, "battery.max_ramp_kw_per_slot=1", "needs a battery on a market"},
	} {
		_, err := train.Train(t.Context(), examples+c.example, data[c.example], train.Options{Set: []string{c.set}})
		if err == nil || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%s: the error is %v, want %q", c.set, err, c.cause)
		}
	}
}
