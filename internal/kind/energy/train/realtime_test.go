package train_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/data/table"
	"github.com/edgerule/edgerule/internal/kind/energy"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/features"
	energytrain "github.com/edgerule/edgerule/internal/kind/energy/train"
	"github.com/edgerule/edgerule/internal/testkit/allocs"
	"github.com/edgerule/edgerule/internal/train"
)

const realTimeSpec = "realtime-battery.toml"

// realTimeMarket returns 61 days of half hours before the example's test_from, and 30 after it.
func realTimeMarket(t *testing.T) rows {
	return sampleRows(t, 2, 91*48, "--start=2024-11-01", "--step-minutes=30")
}

func TestARealTimeRuleLeadsItsBaselinesWithinTheLimits(t *testing.T) {
	data := realTimeMarket(t).save(t)
	for name, sets := range map[string][]string{
		"live":       nil,
		"afterwards": {"series.price.known=afterwards", "data.timezone=Asia/Kolkata"},
		"blind bids": {"bid.binding=true", "series.price.known=afterwards", "bid.bands=3"},
		"early bids": {"bid.binding=true", "bid.gate_minutes=30", "battery.max_cycles_per_day=1"},
		"every cost": {"battery.soc_min_percent=20", "battery.soc_max_percent=90", "battery.self_discharge_percent_per_day=3", "battery.charge_fee_per_mwh=5"},
	} {
		t.Run(name, func(t *testing.T) {
			m, _ := trainModel(t, realTimeSpec, data, append(sets, "train.method=value", "train.validation_percent=0")...)
			r := evaluate(t, m, data)
			rule, yesterday := r.Policies["rule"].CapturedPercent, r.Policies["yesterday"].CapturedPercent
			if rule <= yesterday || rule > 100 || r.MaxViolation > 1e-9 {
				t.Errorf("captured %.1f %% against yesterday's %.1f, and broke a limit by %g", rule, yesterday, r.MaxViolation)
			}
			if base := m.Parts().Recipe.(*features.StoredValue).DayAhead; base != "day_ahead" {
				t.Errorf("the base is %q", base)
			}
		})
	}
}

func TestBidsLoseLittleAgainstReacting(t *testing.T) {
	data := realTimeMarket(t).save(t)
	for _, method := range []string{"train.method=value", "train.method=forecast"} {
		reacting, _ := trainModel(t, realTimeSpec, data, method, "train.validation_percent=0")
		bidding, _ := trainModel(t, realTimeSpec, data, method, "train.validation_percent=0", "bid.binding=true")
		reacted, bid := evaluate(t, reacting, data), evaluate(t, bidding, data)
		loss := reacted.Policies["rule"].CapturedPercent - bid.Policies["rule"].CapturedPercent
		if loss > 3 || reacted.decisions == bid.decisions {
			t.Errorf("%s: bids lose %.1f points, or change no decision", method, loss)
		}
	}
}

func TestARealTimeRuleSeesNoLaterPrice(t *testing.T) {
	mirror := func(price float64) string { return fmt.Sprint(500 - 10*price) }
	data := realTimeMarket(t).save(t)
	for _, c := range []struct{ set, changedFrom, firstToDiffer string }{
		{"series.price.known=live", "2025-01-05T12:00", "2025-01-05T12:00"},
		{"bid.binding=true", "2025-01-05T12:00", "2025-01-05T12:00"},
		{"series.price.known=afterwards", "2025-01-05T12:00", "2025-01-05T12:30"},
	} {
		m, _ := trainModel(t, realTimeSpec, data, c.set, "train.method=value", "train.validation_percent=0")
		changed := realTimeMarket(t).change(priceColumn, c.changedFrom, "3", mirror).save(t)
		before, after, _ := strings.Cut(evaluate(t, m, data).decisions, c.firstToDiffer)
		otherBefore, otherAfter, _ := strings.Cut(evaluate(t, m, changed).decisions, c.firstToDiffer)
		if before != otherBefore || after == otherAfter {
			t.Errorf("%s: the same up to the change: %t, and after it: %t", c.set, before == otherBefore, after == otherAfter)
		}
	}
}

func TestALivePriceMakesTheRuleRolling(t *testing.T) {
	data := market(t).save(t)
	for set, want := range map[string]bool{
		"train.seed=0": true, "schedule.horizon_hours=8": true, "schedule.rolling=false": false, "schedule.plan_at=12:00": false,
	} {
		m, _ := trainModel(t, marketSpec, data, "series.price.known=live", "train.validation_percent=0", set)
		if got := m.Parts().Problem.(*energy.Problem).Schedule.Rolling; got != want {
			t.Errorf("%s: rolling is %t", set, got)
		}
	}
}

func TestNoRuleIsWrittenThatLostMoney(t *testing.T) {
	// Nothing foretells this price, and each trade costs wear.
	random := rand.New(rand.NewPCG(1, 1))
	noise := market(t).change(priceColumn, "0", "3", func(float64) string { return fmt.Sprint(100 + 30*random.NormFloat64()) }).save(t)
	m, log := trainModel(t, marketSpec, noise, "battery.wear_per_mwh=5")
	trained := m.Parts().Provenance
	if *trained.ValidationCost > 1e-9 || trained.Method != "simple" || !strings.Contains(log, "no learnt rule does better") {
		t.Errorf("%s costs %v a day, and training said %q", trained.Candidate, *trained.ValidationCost, log)
	}
	if cost := evaluate(t, m, noise).Policies["rule"].CostPerDay; math.Abs(cost) > 1e-3 {
		t.Errorf("the model costs %v a day", cost)
	}
}

func TestARealTimePlanIsFeasibleAndAllocatesNothing(t *testing.T) {
	data := sampleRows(t, 2, 40*96, "--start=2024-10-01", "--step-minutes=15").save(t)
	m, _ := trainModel(t, realTimeSpec, data, "train.method=value", "train.validation_percent=0", "data.timezone=America/New_York",
		"battery.max_cycles_per_day=1", "battery.soc_min_percent=10", "battery.soc_max_percent=90")
	files, err := table.Open([]string{data}, m.Parts().Problem.Shared().Data)
	must(t, err)
	history, err := energytrain.Kind{}.History(train.Job{Problem: m.Parts().Problem, Files: files})
	must(t, err)
	rule, err := energy.NewRule(m)
	must(t, err)
	var plan battery.Plan
	random := rand.New(rand.NewPCG(1, 2))
	// The clocks go back within these days.
	first := time.Date(2024, 11, 1, 0, 0, 0, 0, time.UTC)
	decide := func() {
		view := history.AsOf(first.Add(time.Duration(random.IntN(5*86400)) * time.Second))
		state := battery.State{SocPercent: 100 * random.Float64(), DischargedPercent: 110 * random.Float64(), Limits: battery.Limits{
			ChargeW: 1.2e6 * random.Float64(), DischargeW: 1.2e6 * random.Float64(), MinSocPercent: 50 * random.Float64(), MaxSocPercent: 100,
		}}
		if err := rule.Plan(&plan, view, state); err != nil {
			t.Fatal(err)
		}
		slot := plan.Slots[0]
		belowBand := state.SocPercent < max(10, state.Limits.MinSocPercent)
		if math.Abs(rule.Clip(slot.PowerW, slot.Duration, state)-slot.PowerW) > 1e-3 || belowBand && slot.PowerW >= 0 {
			t.Fatalf("at %v, %+v gives %v W", view.Moment(), state, slot.PowerW)
		}
	}
	allocations := allocs.Count(func() {
		for range 400 {
			decide()
		}
	})
	if allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func TestInitRecognisesARealTimeFile(t *testing.T) {
	named := sampleRows(t, 2, 20*24, "--step-minutes=60")
	unnamed := sampleRows(t, 2, 20*288)
	unnamed[0] = []string{"time", "price", "load"}
	for want, file := range map[string]rows{"\n[series.day_ahead]": named, "# [series.load]": unnamed} {
		text, err := train.FirstSpec("battery", energytrain.Kind{}, []string{file.save(t)}, train.InitOptions{Unit: "USD/MWh", Warn: t.Logf})
		must(t, err)
		if !strings.Contains(text, want) || !strings.Contains(text, `known = "live"`) || !strings.Contains(text, "\nrolling = true") {
			t.Errorf("want a live, rolling spec with %q:\n%s", want, text)
		}
	}
}

func TestOnlyRealGapsCountAgainstABacktest(t *testing.T) {
	data := sampleRows(t, 2, 23*24, "--start=2024-12-12", "--step-minutes=60")
	m, _ := trainModel(t, realTimeSpec, data.save(t), "train.method=value", "train.validation_percent=0")
	whole := evaluate(t, m, data.save(t))
	gapped := evaluate(t, m, data.change(2, "2025-01-03", "2025-01-04", always("")).save(t))
	if whole.FallbackSlots != 0 || gapped.FallbackSlots < 24 {
		t.Errorf("%d slots fell back on whole data, and %d without the last day's day-ahead prices", whole.FallbackSlots, gapped.FallbackSlots)
	}
	for _, day := range []string{"2025-01-01", "2025-01-02", "2025-01-03"} {
		data = data.change(1, day+"T05", day+"T06", always(""))
	}
	_, err := energytrain.Kind{}.Evaluate(m, jobOf(t, m, data.save(t)), train.Span{})
	if err == nil || !strings.Contains(err.Error(), "the first at 2025-01-01 05:00 UTC") {
		t.Errorf("a gap in each day gives %v", err)
	}
}

func TestASlotWithNewsInItIsPricedPartByPart(t *testing.T) {
	data := sampleRows(t, 2, 23*48, "--start=2024-12-12", "--step-minutes=30").save(t)
	m, _ := trainModel(t, realTimeSpec, data, "train.method=value", "train.validation_percent=0", "schedule.step_minutes=60", "series.day_ahead.published_at=13:30")
	hourly := evaluate(t, m, data)
	m, _ = trainModel(t, realTimeSpec, data, "train.method=value", "train.validation_percent=0")
	best := evaluate(t, m, data).Policies["foresight"].Cost
	cost := hourly.Policies["rule"].Cost
	if cost >= 0 || cost < best || hourly.FallbackSlots != 0 {
		t.Errorf("the cost is %g and foresight's %g, with %d fallbacks", cost, best, hourly.FallbackSlots)
	}
}
