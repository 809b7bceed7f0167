package recipe_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/edgerule/edgerule/internal/rule/recipe"
)

func TestOutputsAreRestoredToTheProblemsUnits(t *testing.T) {
	r := &recipe.Context{Centers: []float64{5, -100}, Scales: []float64{3, 0.5}}
	prediction := make([]float64, 2)
	r.NewReader().Restore(prediction, []float32{2, -4})
	if !slices.Equal(prediction, []float64{11, -102}) {
		t.Errorf("got %v", prediction)
	}
}

func TestAReaderKeepsNothingOfTheRequestBefore(t *testing.T) {
	r := contextRecipe()
	reader := r.NewReader()
	features := make([]float32, r.Shape().Inputs)
	for _, request := range []struct {
		context map[string]any
		want    []float32
		notes   int
	}{
		{map[string]any{"heat": 14.0, "sky": "Rain"}, []float32{2, -1.5, 1.5}, 0},
		{map[string]any{"heat": math.NaN()}, []float32{0, 0, 0}, 1},
		{map[string]any{"heat": 8.0, "sky": "Sun", "sold": 99.0}, []float32{-1, 0.5, -0.5}, 0},
	} {
		notes, err := reader.Read(features, recipe.Input{Context: request.context})
		if err != nil || len(notes) != request.notes || !slices.Equal(features, request.want) {
			t.Errorf("%v: got %v, %q, %v", request.context, features, notes, err)
		}
	}
}

func TestAnUnknownOrBrokenRecipeIsRefused(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"tea-leaves", "{}", "a newer edgerule"},
		{"context", `{"centers": [1`, "recipe context"},
		{"context", `{"centers": "many"}`, "recipe context"},
	} {
		_, err := recipe.Parse(nil, c.name, []byte(c.text))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s %s: got %v, want %q", c.name, c.text, err, c.want)
		}
	}
}

func TestShapesPastTheLimitAreRefused(t *testing.T) {
	for shape, wantValid := range map[recipe.Shape]bool{
		{Rows: 2, Inputs: recipe.MaxValues / 2, Outputs: 1}:   true,
		{Rows: 2, Inputs: recipe.MaxValues/2 + 1, Outputs: 1}: false,
		{Rows: math.MaxInt, Inputs: 2, Outputs: 2}:            false,
		{Rows: 0, Inputs: 1, Outputs: 1}:                      false,
		{Rows: 1, Inputs: 1, Outputs: 0}:                      false,
	} {
		err := shape.Validate()
		if (err == nil) != wantValid {
			t.Errorf("%+v: got %v", shape, err)
		}
	}
}
