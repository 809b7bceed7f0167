package recipe_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/edgerule/edgerule/internal/rule/recipe"
)

func contextRecipe() *recipe.Context {
	return &recipe.Context{
		Fields: recipe.Fields{List: []recipe.Field{
			{Name: "heat", Mean: 10, Deviation: 2, Low: 4, High: 16},
			{Name: "sky", Categories: []string{"Sun", "Rain"}, Shares: []float32{0.75, 0.25}},
		}},
		Centers: []float64{5}, Scales: []float64{3},
	}
}

// readContext starts from features that are not 0, as a reader's reused memory does.
func readContext(r recipe.Recipe, context map[string]any) ([]float32, string, error) {
	features := slices.Repeat([]float32{99}, r.Shape().Inputs)
	notes, err := r.NewReader().Read(features, recipe.Input{Context: context})
	return features, strings.Join(notes, "; "), err
}

func TestContextFieldsAreScaledOrFallBackWithANote(t *testing.T) {
	for _, c := range []struct {
		heat, sky any
		want      []float32
		note      string
	}{
		{14.0, "Sun", []float32{2, 0.5, -0.5}, ""},
		{" 8 ", " rAIN", []float32{-1, -1.5, 1.5}, ""},
		{true, "Sun", []float32{-4.5, 0.5, -0.5}, ""},
		{nil, " ", []float32{0, 0, 0}, "lacks heat"},
		{10.0, "Snow", []float32{0, 0, 0}, "training has not seen"},
		{1e9, "Sun", []float32{13, 0.5, -0.5}, "used 36"},
	} {
		r, context := contextRecipe(), map[string]any{"heat": c.heat, "sky": c.sky}
		got, notes, err := readContext(r, context)
		if err != nil || !slices.Equal(got, c.want) || !strings.Contains(notes, c.note) || (notes == "") != (c.note == "") {
			t.Errorf("%v: got %v, %q, %v", context, got, notes, err)
		}
		r.Strict = true
		if _, _, err := readContext(r, context); (err == nil) != (c.note == "") {
			t.Errorf("%v, strict: got %v", context, err)
		}
	}
}

func TestContextValuesOfTheWrongKindAreRefused(t *testing.T) {
	r := contextRecipe()
	r.Calendar = &recipe.Calendar{Zone: "UTC"}
	for want, context := range map[string]map[string]any{
		`heat must be a number, not "warm"`: {"heat": "warm"},
		`heat must be a number, not "Inf"`:  {"heat": "Inf"},
		"sky must be a text":                {"sky": []any{1.0}},
		"date must be a day":                {"date": "2024-02-30"},
	} {
		_, _, err := readContext(r, context)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestContextCalendarReadsTheLocalDay(t *testing.T) {
	r := &recipe.Context{Calendar: &recipe.Calendar{Zone: "America/New_York", Seasons: true, Holidays: "US"}}
	for _, date := range []string{"2024-07-04", "2024-07-05T02:00:00Z"} {
		features, notes, err := readContext(r, map[string]any{"date": date})
		weekdays, seasons, holidays := features[:7], features[7:11], features[11:]
		const thursday = 4
		if err != nil || notes != "" || slices.Index(weekdays, slices.Max(weekdays)) != thursday || seasons[1] > -0.99 || !slices.Equal(holidays, []float32{3, 0, 0, 0}) {
			t.Errorf("%s: got %v, %q, %v", date, features, notes, err)
		}
	}
	features, notes, err := readContext(r, nil)
	if err != nil || !slices.Equal(features, make([]float32, 15)) || !strings.Contains(notes, "lacks date") {
		t.Errorf("without a date: got %v, %q, %v", features, notes, err)
	}
}

func TestContextRecipeIsCheckedWhenItIsParsed(t *testing.T) {
	for want, change := range map[string]func(*recipe.Context){
		"":                 func(r *recipe.Context) { r.Calendar = &recipe.Calendar{Zone: "Europe/Berlin", Holidays: "DE"} },
		"no valid scale":   func(r *recipe.Context) { r.List[0].Deviation = 0 },
		`the field "sky"`:  func(r *recipe.Context) { r.List[1].Shares = nil },
		"differ in number": func(r *recipe.Context) { r.Scales = nil },
		"its holidays":     func(r *recipe.Context) { r.Calendar = &recipe.Calendar{Holidays: "Atlantis"} },
		"Atlantis/Harbour": func(r *recipe.Context) { r.Calendar = &recipe.Calendar{Zone: "Atlantis/Harbour"} },
	} {
		r := contextRecipe()
		change(r)
		text, err := json.Marshal(r)
		if err != nil {
			t.Fatal(err)
		}
		parsed, err := recipe.Parse(nil, r.Name(), text)
		if want == "" && (err != nil || parsed.Shape() != r.Shape()) || want != "" && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
