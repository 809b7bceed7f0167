package field

import (
	"testing"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/kind/inventory"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/network"
	"github.com/edgerule/edgerule/internal/rule/recipe"
)

const bakerySpec = `kind = "inventory"
[inventory]
items = ["bread", "cake"]
shortage_cost = 2
holding_cost = 1
`

// Bakery returns a model that orders so much of each item, whatever the weather. Change may alter it first.
func Bakery(t testing.TB, order float64, change func(*model.Parts, *recipe.Context), set ...string) *model.Model {
	t.Helper()
	document, err := spec.Parse("spec", []byte(bakerySpec))
	Must(t, err)
	for _, assignment := range set {
		Must(t, document.Set(assignment))
	}
	p, err := model.ParseProblem(document)
	Must(t, err)
	context := &recipe.Context{Centers: []float64{order, order}, Scales: []float64{1, 1}}
	context.List = []recipe.Field{{Name: "rain", Mean: 2, Deviation: 2, High: 10}}
	parts := model.Parts{Problem: p, Recipe: context, Predictor: network.New(1, 0, 2, network.ReLU, true), Decoder: inventory.Project, Example: map[string]any{"rain": 1.0}}
	if change != nil {
		change(&parts, context)
	}
	m, err := model.New(parts)
	Must(t, err)
	return m
}

// Strict makes a Bakery fail on a request without the weather, which no trial shows while requests have it.
func Strict(_ *model.Parts, context *recipe.Context) { context.Strict = true }
