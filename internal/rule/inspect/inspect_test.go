package inspect

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/network"
	"github.com/edgerule/edgerule/internal/rule/recipe"
)

func TestDescribesAModel(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	document, err := spec.Parse("spec", []byte(`kind = "battery"
data.timezone = "Asia/Tokyo"
series.price = {unit = "JPY/kWh", known = "afterwards"}
battery = {capacity_kwh = 10, charge_kw = 5, discharge_kw = 5}`))
	check(err)
	p, err := model.ParseProblem(document)
	check(err)
	from := time.Date(2023, 12, 31, 15, 0, 0, 0, time.UTC) // midnight in Tokyo
	m, err := model.New(model.Parts{
		Problem: p, Decoder: "project", HalfPrecision: true,
		Recipe: &recipe.Context{Centers: make([]float64, 2), Scales: make([]float64, 2)}, Predictor: network.New(1, 8, 2, network.ReLU, true),
		Provenance: model.Provenance{
			Method: "task", Seed: 7, From: from, To: from.AddDate(0, 0, 31), Examples: 31, CostUnit: "JPY/day", Interrupted: true,
			Trials: []model.Trial{{Method: "task", Candidate: "ridge\x1b[2J", ValidationCost: -1.5}},
		},
	})
	check(err)
	description, err := Describe(m)
	check(err)
	var text strings.Builder
	check(description.Write(&text))
	check(json.NewEncoder(&text).Encode(description))
	for _, want := range []string{
		m.ID() + ", battery", "1 inputs, 8 hidden units, 2 outputs, float16", "task, seed 7", "interrupted",
		"2024-01-01 up to 2024-02-01", "-1.5 JPY/day: task (ridge [2J)", "capacity_kwh = 10",
		`"series":["price"],"history_days":2`, `"linear_path":true,"precision":"float16"`,
	} {
		if !strings.Contains(text.String(), want) {
			t.Errorf("no %q in\n%s", want, &text)
		}
	}
}
