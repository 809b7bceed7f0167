package retrain

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/data/table"
	_ "github.com/edgerule/edgerule/internal/kind/convex/train" // registers the kind
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/train"
)

// The best rule for this spec orders the mean demand that it has seen.
const orderSpec = `
kind = "convex"
[[variable]]
name = "order"
[outcomes]
need = ["demand"]
[cost]
miss = "(order - demand)^2"
[context]
calendar = false
[train]
method = "forecast"
validation_percent = 0
`

func dayOf(number int) time.Time { return time.Date(2024, 1, 1+number, 0, 0, 0, 0, time.UTC) }

// run is some days with the same demand.
type run struct {
	days   int
	demand float64
}

// history writes runs of days that follow each other from day first on.
func history(t *testing.T, first int, runs ...run) []string {
	t.Helper()
	text := "date,demand\n"
	day := first
	for _, r := range runs {
		for range r.days {
			text += fmt.Sprintf("%s,%v\n", dayOf(day).Format(time.DateOnly), r.demand)
			day++
		}
	}
	path := filepath.Join(t.TempDir(), "demand.csv")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return []string{path}
}

// firstModel has learnt from 30 days with a demand of 10.
func firstModel(t *testing.T) *model.Model {
	t.Helper()
	document, err := spec.Parse("order.toml", []byte(orderSpec))
	if err != nil {
		t.Fatal(err)
	}
	m, err := train.FromFiles(t.Context(), document, "", history(t, 0, run{30, 10}), train.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestChallenge(t *testing.T) {
	current := firstModel(t)
	for name, c := range map[string]struct {
		data               []string
		reason             Reason
		cost, previousCost float64
		examples           int
	}{
		// The challenger learns from 50 of the 60 days, and so orders 14.
		"demand has risen":    {history(t, 0, run{30, 10}, run{30, 20}), Better, 36, 100, 60},
		"the rise has passed": {history(t, 0, run{30, 10}, run{20, 20}, run{10, 10}), NotBetter, 16, 0, 30},
		"13 new days":         {history(t, 0, run{30, 10}, run{13, 20}), TooLittleData, 0, 0, 30},
		// These challengers learn from 20 days only, and order 12.
		"less history, a steady lead": {history(t, 30, run{30, 12}), Better, 0, 4, 30},
		"less history, one lucky day": {history(t, 30, run{20, 12}, run{9, 10}, run{1, 30}), NotBetter, 36, 40, 30},
	} {
		t.Run(name, func(t *testing.T) {
			outcome, err := Challenge(t.Context(), current, c.data, train.Options{})
			if err != nil {
				t.Fatal(err)
			}
			replaced := outcome.Model != current
			if outcome.Reason != c.reason || outcome.Replaced != replaced || replaced != (c.reason == Better) {
				t.Fatalf("got %s, replaced %v: %s", outcome.Reason, replaced, outcome.Why())
			}
			examples := outcome.Model.Parts().Provenance.Examples
			if examples != c.examples {
				t.Errorf("the model to use has learnt from %d days, want %d", examples, c.examples)
			}
			if c.reason == TooLittleData {
				return
			}
			got := outcome.Comparison
			if got.Decisions != 10 || math.Abs(got.Cost-c.cost) > 1e-3 || math.Abs(got.PreviousCost-c.previousCost) > 1e-3 {
				t.Errorf("got %+v, want %v against %v on 10 days", got, c.cost, c.previousCost)
			}
		})
	}
}

func TestAnInterruptedChallengeGivesNoModel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	outcome, err := Challenge(ctx, firstModel(t), history(t, 0, run{30, 10}, run{30, 20}), train.Options{})
	if !errors.Is(err, train.ErrInterrupted) || outcome.Model != nil {
		t.Errorf("got %+v, %v", outcome, err)
	}
}

func TestABacktestUsesEachModelFromItsDayOn(t *testing.T) {
	m := firstModel(t)
	p := m.Parts().Problem
	files, err := table.Open(history(t, 0, run{30, 10}, run{60, 20}), p.Shared().Data)
	if err != nil {
		t.Fatal(err)
	}
	result, err := Backtest(t.Context(), m, train.Job{Problem: p, Files: files, Warn: t.Logf}, train.Span{}, 30, nil)
	if err != nil {
		t.Fatal(err)
	}
	// On day 60 the history has a mean of 15.
	want := slices.Concat(slices.Repeat([]float64{100}, 30), slices.Repeat([]float64{25}, 30))
	if !slices.EqualFunc(result.Costs.Values, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-3 }) {
		t.Errorf("the days cost %v", result.Costs.Values)
	}
}

func TestHowMuchIsHeldOut(t *testing.T) {
	for _, c := range []struct {
		decisions, hoursApart, wantHeld int
	}{
		{14, 24, 7},
		{90, 24, 30},
		{600, 24, 60},
		{600, 7 * 24, 60},      // 60 weeks, for enough decisions
		{600 * 24, 1, 60 * 24}, // 60 days, for enough time
		{60, 1, 36},            // a third, back to its midnight
	} {
		times := make([]time.Time, c.decisions)
		for i := range times {
			times[i] = dayOf(0).Add(time.Duration(i*c.hoursApart) * time.Hour)
		}
		from, err := firstHeldDay(times)
		held := len(times) - slices.IndexFunc(times, from.Equal)
		if err != nil || held != c.wantHeld {
			t.Errorf("%+v: %d are held out, %v", c, held, err)
		}
	}
}

func TestOnlyTheSameFiniteDecisionsAreCompared(t *testing.T) {
	before := train.Costs{Values: []float64{1, 2}, Times: []time.Time{dayOf(0), dayOf(1)}}
	for name, after := range map[string]train.Costs{
		"fewer":      {Values: []float64{1}, Times: before.Times[:1]},
		"other days": {Values: before.Values, Times: []time.Time{dayOf(1), dayOf(2)}},
		"infinite":   {Values: []float64{1, math.Inf(-1)}, Times: before.Times},
	} {
		_, err := compare(before, after)
		if err == nil || !strings.Contains(err.Error(), "cannot be compared") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
