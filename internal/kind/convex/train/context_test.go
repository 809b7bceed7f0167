package train_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	convextrain "github.com/edgerule/edgerule/internal/kind/convex/train"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/train"
)

// canteen plans as many meals as it expects to serve.
const canteen = `kind = "convex"
data.timezone = "Europe/Berlin"
train.method = "forecast"
train.epochs = 3
variable = [{ name = "meals", min = 0 }]
outcomes.served = "served"
cost.miss = "(meals - served)^2"
`

// canteenData has three years of days. With a pattern of 1, Sundays add 30 meals, the fixed holidays 40, and summer up to 10.
func canteenData(pattern float64) string {
	random, text := rand.New(rand.NewPCG(1, 0)), []byte("day,rain,till,served\n")
	for day := time.Date(2021, 1, 1, 0, 0, 0, 0, time.UTC); day.Year() < 2024; day = day.AddDate(0, 0, 1) {
		rain, extra := random.NormFloat64(), -10*math.Cos(2*math.Pi*float64(day.YearDay())/365)
		if day.Weekday() == time.Sunday {
			extra += 30
		}
		if slices.Contains([]string{"01-01", "05-01", "10-03", "12-25", "12-26"}, day.Format("01-02")) {
			extra += 40
		}
		served := 100 + 3*rain + pattern*extra + 2*random.NormFloat64()
		text = fmt.Appendf(text, "%s,%.2f,%.2f,%.2f\n", day.Format(time.DateOnly), rain, 4.5*served, served)
	}
	return string(text)
}

// meals returns the decision for a question, and the warnings on it.
func meals(t *testing.T, m *model.Model, question train.Question) (float64, string) {
	t.Helper()
	var out, warnings strings.Builder
	job := train.Job{Problem: m.Parts().Problem, Warn: func(format string, args ...any) { fmt.Fprintf(&warnings, format, args...) }}
	if err := (convextrain.Kind{}).Decide(&out, m, job, question); err != nil {
		t.Fatal(err)
	}
	cell, _, _ := strings.Cut(strings.Split(out.String(), "\n")[1], ",")
	value, err := strconv.ParseFloat(cell, 64)
	if err != nil {
		t.Fatal(err)
	}
	return value, warnings.String()
}

func TestDatedFileGivesWeekdaySeasonAndHolidays(t *testing.T) {
	m := mustTrain(t, canteen, canteenData(1), "context.holidays=DE")
	for date, want := range map[string]float64{
		"2024-07-02": 110, "2024-07-07": 140, "2024-01-16": 90, "2024-07-06T23:30:00Z": 140, // Sunday in Berlin
	} {
		if got, _ := meals(t, m, train.Question{Context: map[string]any{"rain": "0", "date": date}}); math.Abs(got-want) > 3 {
			t.Errorf("%s: %.1f meals, want %v", date, got, want)
		}
	}
	holiday, _ := meals(t, m, train.Question{Context: map[string]any{"rain": "0"}, For: time.Date(2024, 10, 3, 0, 0, 0, 0, time.UTC)})
	if holiday < 115 {
		t.Errorf("a holiday gets %.1f meals, and a usual Thursday in October 100", holiday)
	}
	average, warnings := meals(t, m, train.Question{Context: map[string]any{"rain": "0"}})
	if math.Abs(average-104) > 3 || !strings.Contains(warnings, "lacks date") {
		t.Errorf("without a date: %.1f meals, with %q", average, warnings)
	}
}

func TestCalendarIsReadOnlyWhereItExplainsSomething(t *testing.T) {
	for _, c := range []struct {
		pattern float64
		set     []string
		want    string
	}{
		{1, nil, "dated-context"},
		{0, nil, "context"},
		{1, []string{"context.calendar=false"}, "context"},
		{0, []string{"context.calendar=true"}, "dated-context"},
	} {
		m := mustTrain(t, canteen, canteenData(c.pattern), append(c.set, "data.test_from=2023-07-01")...)
		if got := m.Parts().Recipe.Name(); got != c.want {
			t.Errorf("%+v: the recipe is %s", c, got)
		}
		if _, s := evaluate(t, m, canteenData(c.pattern)); c.set == nil && s.Cost > 50 {
			t.Errorf("%+v: the cost is %g, where the weekday alone adds 110", c, s.Cost)
		}
	}
}

func TestLeakIsLeftOutAndStillAcceptedWhereTheSpecNamesIt(t *testing.T) {
	m, log, err := trainModel(t, canteen+`context.columns = ["rain", "till"]`, canteenData(0))
	if err != nil || !strings.Contains(log, `"till" is left out of the context: it gives away served`) {
		t.Fatal(err, log)
	}
	if got, _ := meals(t, m, train.Question{Context: map[string]any{"rain": "0", "TILL": "900", "date": "2024-01-01"}}); math.Abs(got-100) > 1 {
		t.Errorf("%.1f meals, want 100", got)
	}
	kept := mustTrain(t, canteen+`context.keep = ["till"]`, canteenData(0))
	if got, _ := meals(t, kept, train.Question{Context: map[string]any{"rain": "0", "till": "477"}}); math.Abs(got-106) > 1 {
		t.Errorf("%.1f meals, want 106", got)
	}
	err = convextrain.Kind{}.Decide(&strings.Builder{}, m, train.Job{Problem: m.Parts().Problem}, train.Question{Context: map[string]any{"rian": "0"}})
	if err == nil || !strings.Contains(err.Error(), "the nearest is rain") {
		t.Errorf("a mistyped field gives %v", err)
	}
}

func TestRuleWithoutAPredictorAcceptsItsExample(t *testing.T) {
	const fixed = `kind = "convex"
train.method = "forecast"
variable = [{ name = "meals", min = 0 }]
cost.miss = "(meals - served)^2"
`
	m := mustTrain(t, fixed, canteenData(0))
	if got, _ := meals(t, m, train.Question{Context: map[string]any{"rain": "1", "served": "70"}}); math.Abs(got-70) > 0.01 {
		t.Errorf("%.2f meals, want 70", got)
	}
}
