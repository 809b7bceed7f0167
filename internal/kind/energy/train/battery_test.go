package train_test

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/data/table"
	"github.com/edgerule/edgerule/internal/kind/energy"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	energytrain "github.com/edgerule/edgerule/internal/kind/energy/train"
	"github.com/edgerule/edgerule/internal/testkit/allocs"
	"github.com/edgerule/edgerule/internal/testkit/datasets"
	"github.com/edgerule/edgerule/internal/train"
)

const (
	marketSpec  = "market-battery.toml"
	priceColumn = 1
	published   = "series.price.known=day-ahead"
)

func TestEveryMethodAndScheduleEarnsWithinTheLimits(t *testing.T) {
	data := market(t).save(t)
	for name, c := range map[string]struct {
		leastPercent float64
		sets         []string
	}{
		"auto":           {70, nil},
		"task":           {70, []string{"train.method=task"}},
		"alm-sgda":       {35, []string{"train.method=alm-sgda", "train.epochs=100"}},
		"pdl":            {10, []string{"train.method=pdl", "train.epochs=40"}},
		"no validation":  {70, []string{"train.validation_percent=0"}},
		"a noon bid":     {50, []string{"schedule.plan_at=12:00", "series.wind_forecast.published_at=09:00", "series.load_forecast.published_at=09:00"}},
		"rolling":        {60, []string{"schedule.rolling=true", "schedule.horizon_hours=36", "series.price.known=live", "battery.soc_end_min_percent=20"}},
		"short, rolling": {40, []string{"schedule.rolling=true", "schedule.horizon_hours=8", "schedule.step_minutes=30"}},
		"two days":       {60, []string{"schedule.horizon_hours=48", "battery.max_cycles_per_day=1", "battery.self_discharge_percent_per_day=1"}},
		"an end value":   {50, []string{"battery.end_value_per_mwh=70"}},
		"published":      {99.999, []string{published}},
		"a known bid":    {99.999, []string{published, "series.price.published_at=13:00", "schedule.plan_at=14:00"}},
		"an early bid":   {40, []string{published, "series.price.published_at=13:00", "schedule.plan_at=12:00"}},
	} {
		t.Run(name, func(t *testing.T) {
			m, _ := trainModel(t, marketSpec, data, c.sets...)
			r := evaluate(t, m, data)
			if captured := r.Policies["rule"].CapturedPercent; captured < c.leastPercent || captured > 100+1e-6 || r.MaxViolation > 1e-9 || r.Days != 10 {
				t.Errorf("captured %.2f %% in %d days, and broke a limit by %g", captured, r.Days, r.MaxViolation)
			}
			if r.FallbackSlots > 0 {
				t.Errorf("fell back in %d slots", r.FallbackSlots)
			}
		})
	}
}

func TestValidationCostIsWhatABacktestOfItsDaysGives(t *testing.T) {
	// With a free end the charge carries over, which a score of single days would miss.
	sets := []string{"train.method=forecast", "schedule.horizon_hours=48", "battery.end_value_per_mwh=70"}
	data := market(t).save(t)
	m, _ := trainModel(t, marketSpec, data, sets...)
	trained := m.Parts().Provenance
	possible := trained.Baseline.IdleCost - trained.Baseline.HindsightCost
	captured := (trained.Baseline.IdleCost - *trained.ValidationCost) / possible

	// The 15 periods that are held out start on 16 December, and the fold learns from those that end before.
	fold, _ := trainModel(t, marketSpec, data, append(sets, "data.test_from=2024-12-16")...)
	r := evaluate(t, fold, market(t)[:1+61*24].save(t))
	if got := r.Policies["rule"].CapturedPercent; r.Days != 16 || math.Abs(got-100*captured) > 2 {
		t.Errorf("validation captured %.1f %%, and a backtest of its %d days %.1f %%", 100*captured, r.Days, got)
	}
}

func TestLaterPricesChangeNoEarlierDecision(t *testing.T) {
	double := func(price float64) string { return fmt.Sprint(200 - 2*price) }
	data := market(t).save(t)
	changed := market(t).change(priceColumn, "2025-01-05", "3", double).save(t)
	for _, method := range []string{"train.method=task", "train.method=alm-sgda"} {
		m, _ := trainModel(t, marketSpec, data, method)
		other, _ := trainModel(t, marketSpec, changed, method)
		before, after, _ := strings.Cut(evaluate(t, m, data).decisions, "2025-01-06")
		otherBefore, otherAfter, _ := strings.Cut(evaluate(t, other, changed).decisions, "2025-01-06")
		if before != otherBefore || after == otherAfter {
			t.Errorf("%s: the same up to that day: %t, and after it: %t", method, before == otherBefore, after == otherAfter)
		}
	}
}

func TestTheSameSeedGivesTheSameBytesOnAnyCores(t *testing.T) {
	data := market(t).save(t)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, method := range []string{"train.method=task", "train.method=alm-sgda"} {
		runtime.GOMAXPROCS(1)
		one, _ := trainModel(t, marketSpec, data, method)
		runtime.GOMAXPROCS(5)
		five, _ := trainModel(t, marketSpec, data, method)
		other, _ := trainModel(t, marketSpec, data, method, "train.seed=1")
		if !bytes.Equal(one.Bytes(), five.Bytes()) || one.Parts().Predictor.OutputBias[0] == other.Parts().Predictor.OutputBias[0] {
			t.Errorf("%s: the models are %s, %s, and %s with another seed", method, one.ID(), five.ID(), other.ID())
		}
	}
}

func TestTheStepMayChangeAndSoMayTheClocks(t *testing.T) {
	hourly := sampleRows(t, 0, 50*24, "--start=2025-08-12")
	quarters := sampleRows(t, 0, 30*96, "--start=2025-10-01", "--step-minutes=15")
	data := append(hourly, quarters[1:]...).save(t)
	m, _ := trainModel(t, marketSpec, data, "data.timezone=Europe/Berlin", "data.test_from=2025-10-20", "train.method=forecast")
	r := evaluate(t, m, data)
	if r.Slots != 11*96+4 || r.Policies["rule"].CapturedPercent < 50 || r.FallbackSlots > 0 || r.MaxViolation > 1e-9 {
		t.Errorf("got %+v in %d slots, with %d fallbacks", r.Policies["rule"], r.Slots, r.FallbackSlots)
	}
}

func TestFaultsInTheDataAreReportedAndSurvived(t *testing.T) {
	clean := market(t)
	m, log := trainModel(t, marketSpec, clean.save(t), "train.method=task")
	if strings.Contains(log, "warning") {
		t.Errorf("clean data drew %q", log)
	}
	usual := evaluate(t, m, clean.save(t)).Policies["rule"].CapturedPercent
	for warning, faulty := range map[string]rows{
		"price: 1 gap":            clean.change(priceColumn, "2024-11-10", "2024-11-14", always("")),
		"price is stuck at 42":    clean.change(priceColumn, "2024-11-10", "2024-11-18", always("42")),
		"wind_forecast is stuck":  clean.change(4, "2024-11-10", "2024-11-18", always("7")),
		"largest 1e+06 at 2024-1": clean.change(priceColumn, "2024-12-29T18", "2024-12-29T19", always("1000000")),
	} {
		data := faulty.save(t)
		m, log := trainModel(t, marketSpec, data, "train.method=task")
		if captured := evaluate(t, m, data).Policies["rule"].CapturedPercent; !strings.Contains(log, warning) || captured < usual-5 {
			t.Errorf("want %q: captured %.1f %% against %.1f, and said %q", warning, captured, usual, log)
		}
	}
	_, log = trainModel(t, marketSpec, clean.save(t), "train.method=forecast", "series.hint.column=price_eur_mwh", "series.hint.known=day-ahead", "series.hint.scale=-3")
	if !strings.Contains(log, "hint gives away the price") {
		t.Errorf("a leak drew %q", log)
	}
}

func TestTrainingNamesWhatStopsIt(t *testing.T) {
	data := market(t).save(t)
	for set, want := range map[string]string{
		"data.test_from=2024-11-08":   "too little history",
		"data.test_from=2020-01-01":   "too little history",
		"series.price.column=cost":    "cost",
		"train.learning_rate=1000000": "diverged",
		"battery.capacity_kw=1":       "capacity_kwh",
	} {
		_, err := train.Train(t.Context(), examples+marketSpec, []string{data}, train.Options{Set: []string{set}})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", set, err, want)
		}
	}
}

func TestAnInterruptedRunKeepsAWorkingModel(t *testing.T) {
	data := market(t).save(t)
	for _, method := range []string{"train.method=auto", "train.method=task"} {
		ctx, stop := context.WithCancel(t.Context())
		m, err := train.Train(ctx, examples+marketSpec, []string{data}, train.Options{Set: []string{method, "train.epochs=100000"}, Progress: func(float64) { stop() }})
		must(t, err)
		if r := evaluate(t, m, data); !m.Parts().Provenance.Interrupted || r.Policies["rule"].CapturedPercent < 60 {
			t.Errorf("%s: captured %.1f %%", method, r.Policies["rule"].CapturedPercent)
		}
	}
}

func TestPublishedPricesNeedNoHistory(t *testing.T) {
	m, _ := trainModel(t, marketSpec, "", published)
	r := evaluate(t, m, sampleRows(t, 0, 24, "--start=2025-06-01").save(t))
	if r.Days != 1 || r.FallbackSlots > 0 || math.Abs(r.Policies["rule"].CapturedPercent-100) > 1e-6 {
		t.Errorf("got %+v in %d days", r.Policies, r.Days)
	}
}

func TestADecisionAllocatesNothing(t *testing.T) {
	data := market(t).save(t)
	for _, set := range []string{"train.method=forecast", "train.method=alm-sgda", "schedule.step_minutes=15", published} {
		m, _ := trainModel(t, marketSpec, data, set, "data.timezone=Europe/Berlin")
		files, err := table.Open([]string{data}, m.Parts().Problem.Shared().Data)
		must(t, err)
		history, err := energytrain.Kind{}.History(train.Job{Problem: m.Parts().Problem, Files: files})
		must(t, err)
		rule, err := energy.NewRule(m)
		must(t, err)
		var plan battery.Plan
		view := history.AsOf(time.Date(2025, 1, 4, 23, 0, 0, 0, time.UTC))
		state := battery.State{SocPercent: 30, Limits: battery.NoLimits()}
		allocations := allocs.Count(func() { must(t, rule.Plan(&plan, view, state)) })
		if allocations > 0 {
			t.Errorf("%s: %v allocations", set, allocations)
		}
	}
}

func TestBaselinesMatchTheReferenceOnPJM(t *testing.T) {
	data := datasets.Path(t, "pjm.csv")
	for _, c := range []struct{ soc, power, yesterday, foresight float64 }{
		{0.1, 0.05, -15.458, -16.885}, {1, 0.5, -11.906, -13.550}, {10, 5, -2.621, -3.910}, {35, 15, -0.714, -1.272},
	} {
		m, _ := trainModel(t, "pjm-battery.toml", data, published, fmt.Sprint("battery.soc_penalty=", c.soc), fmt.Sprint("battery.power_penalty=", c.power))
		r := evaluate(t, m, data)
		for policy, want := range map[string]float64{"yesterday": c.yesterday, "foresight": c.foresight, "rule": c.foresight} {
			if got := r.Policies[policy].CostPerDay; math.Abs(got-want) > 0.0005 || r.Days != 437 {
				t.Errorf("soc_penalty %v: %s costs %.4f over %d days, want %v", c.soc, policy, got, r.Days, want)
			}
		}
	}
}
