package train_test

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/edgerule/edgerule/internal/data/holiday"
	inventorysample "github.com/edgerule/edgerule/internal/kind/inventory/sample"
)

// In each case the demand is known but for a noise of 2, which costs 2.5 a day.
func TestEachKindOfFeatureIsLearnt(t *testing.T) {
	holidays := must(holiday.Of("DE"))
	for name, c := range map[string]struct {
		day func(day int) (context any, mean float64)
		set []string
	}{
		"past sales": {day: func(day int) (any, float64) { return 1, 80 + 40*math.Sin(float64(day)/40) }},
		"weekday":    {day: func(day int) (any, float64) { return 1, 40 + 30*float64(day%7/5) }},
		"number":     {day: func(day int) (any, float64) { x := noisy(20, 5, day, 0); return x, 3 * x }},
		"category": {day: func(day int) (any, float64) {
			k := int(math.Abs(noisy(0, 9, day, 0))) % 3
			return []string{"sun", "rain", "snow"}[k], []float64{50, 70, 40}[k]
		}},
		"holiday": {set: []string{"inventory.holidays=DE", "data.test_from=2024-12-16"}, day: func(day int) (any, float64) {
			if holidays.Has(dayOf(day)) {
				return 1, 90
			}
			return 1, 50
		}},
	} {
		days := allDays
		if c.set != nil {
			days = 370
		}
		s := trainModel(t, breadSpec, sheet("context,bread", days, func(day int) string {
			context, mean := c.day(day)
			return cells(context, noisy(mean, 2, day, 1))
		}), c.set...).score()
		if constant := s.Baselines[0].MeanCost; s.MeanCost > 5 || constant < 15 {
			t.Errorf("%s: a day costs %.1f, and %.1f with a constant order", name, s.MeanCost, constant)
		}
	}
}

func TestTrainingReadsNoTestRow(t *testing.T) {
	data := func(later float64) string {
		return sheet("warmth,bread,cake,gone", allDays, func(day int) string {
			warmth, bread, cake := bakery(day)
			if day >= testDay {
				return cells(warmth*later, bread*later, cake*later, later > 1)
			}
			return cells(warmth, bread, cake, day%9 == 0)
		})
	}
	set := []string{"train.method=auto", "inventory.sold_out=gone", "inventory.review_days=3", "inventory.lead_days=1", "inventory.carries_over=true"}
	a := trainModel(t, wideSpec, data(1), set...).Parts()
	b := trainModel(t, wideSpec, data(50), set...).Parts()
	b.Provenance.DataSHA256 = a.Provenance.DataSHA256
	if !reflect.DeepEqual([]any{a.Recipe, a.Predictor, a.Arrays, a.Provenance.Trials}, []any{b.Recipe, b.Predictor, b.Arrays, b.Provenance.Trials}) {
		t.Error("the test rows changed the model")
	}
}

func TestOrdersReadNoSalesAfterTheyArePlaced(t *testing.T) {
	const changed = testDay + 20
	data := func(jump float64) string {
		return sheet("bread", allDays, func(day int) string {
			return cells(noisy(80+40*math.Sin(float64(day)/15), 2, day, 1) + jump*float64(day/changed))
		})
	}
	for _, lead := range []int{0, 3} {
		for _, carries := range []bool{false, true} {
			r := trainModel(t, breadSpec, data(0), fmt.Sprint("inventory.lead_days=", lead), fmt.Sprint("inventory.carries_over=", carries))
			before, after, first := r.decisions(), r.on(data(30)).decisions(), changed-testDay+lead+1
			if !reflect.DeepEqual(before[:first], after[:first]) || slices.Equal(before[first], after[first]) {
				t.Errorf("lead %d, carrying over %v: the first order to change must be number %d:\n%v\n%v", lead, carries, first, before, after)
			}
		}
	}
}

func TestRowsWithoutDatesKeepAConstantUnlessTheContextHelps(t *testing.T) {
	const constant = "the best constant order"
	for _, effect := range []float64{0, 3} {
		data := "warmth,bread\n"
		for row := range 200 {
			warmth := noisy(15, 5, row, 0)
			data += cells(warmth, noisy(50+effect*warmth, 5, row, 1))
		}
		p := trainModel(t, strings.Replace(breadSpec, "test_from", "# test_from", 1), data, "train.method=auto").Parts().Provenance
		if *p.ValidationCost > p.Trials[0].ValidationCost || (p.Candidate == constant) != (effect == 0) {
			t.Errorf("chose %s at %g among %+v", p.Candidate, *p.ValidationCost, p.Trials)
		}
	}
}

func TestEachMethodLearnsTheNewsvendor(t *testing.T) {
	rows := func(count int, seed uint64) string {
		var text strings.Builder
		if err := inventorysample.NewNewsvendor(10, 0.1, false, 7).Write(&text, count, seed); err != nil {
			t.Fatal(err)
		}
		return text.String()
	}
	spec, training, test := example(t, "newsvendor.toml"), rows(300, 1), rows(300, 2)
	for method, most := range map[string]float64{"forecast": 0.35, "task": 0.35, "alm-sgda": 1, "pdl": 2.6} {
		set := []string{"train.method=" + method, "train.validation_percent=20"}
		if method != "alm-sgda" {
			set = append(set, "train.epochs=5")
		}
		r := trainModel(t, spec, training, set...)
		if s := r.on(test).score(); *s.GapPercent > most || *s.Baselines[0].GapPercent < 2 || s.Method != method {
			t.Errorf("%s: the gap of %s is %.3f, want at most %g", method, s.Method, *s.GapPercent, most)
		}
	}
}
