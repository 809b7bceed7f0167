package train

import (
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/data/table"
	"github.com/edgerule/edgerule/internal/kind/inventory"
	inventorysample "github.com/edgerule/edgerule/internal/kind/inventory/sample"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/train"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func restaurantForecaster(t *testing.T, cost string) *forecaster {
	var data strings.Builder
	path := filepath.Join(t.TempDir(), "sales.csv")
	check(t, inventorysample.WriteRestaurant(&data, 60, 1))
	check(t, os.WriteFile(path, []byte(data.String()), 0o600))
	document, err := spec.Parse("spec", []byte(`kind = "inventory"
item = [{name = "fish", min_order = 4}, {name = "lamb", max_order = 33, use = {grill = 2}}, {name = "steak", carries_over = true, use = {grill = 3}}, {name = "chicken"}]
resource = [{name = "room", limit = 90}, {name = "grill", limit = 130}]
inventory = {shortage_cost = 3, holding_cost = 2, cost = "`+cost+`"}`))
	check(t, err)
	job := train.Job{Warn: func(string, ...any) {}}
	job.Problem, err = model.ParseProblem(document)
	check(t, err)
	job.Files, err = table.Open([]string{path}, job.Problem.Shared().Data)
	check(t, err)
	s, err := newStudy(job)
	check(t, err)
	check(t, s.ensureDesign())
	return &forecaster{study: s}
}

func TestGradientsMatchFiniteDifferences(t *testing.T) {
	type function func(gradient, y []float64, example int) float64
	for _, cost := range []string{inventory.Linear, inventory.Squared} {
		f, random := restaurantForecaster(t, cost), rand.New(rand.NewPCG(1, 1))
		l, weights := f.newLagrangian(), []float64{0.7, 1.9}
		through := func(errors *inventory.Errors) function {
			j, err := f.newScorer(errors)
			check(t, err)
			return func(gradient, y []float64, example int) float64 {
				value, err := j.taskLoss(f.design, l.costUnit)(gradient, y, example, 0.3)
				check(t, err)
				return value
			}
		}
		targets := newTargets(f.design, f.demand, f.examples)
		for name, value := range map[string]function{
			"cost": l.Cost,
			"constraints": func(gradient, y []float64, example int) float64 {
				values := make([]float64, len(weights))
				clear(gradient)
				l.AddConstraintGradients(gradient, weights, y, example)
				l.Constraints(values, y, example)
				return floats.Dot(weights, values)
			},
			"forecast error": func(gradient, y []float64, example int) float64 {
				value, _ := targets.loss(gradient, y, example, 0)
				return value
			},
			"through the projection": through(nil),
			"through the solve":      through(fitErrors(f.design.centers, f.demand, f.examples, f.Items(), 0.5)),
		} {
			for _, example := range f.examples {
				y := []float64{random.NormFloat64(), random.NormFloat64(), random.NormFloat64(), 2 * random.NormFloat64()}
				got, unused := slices.Clone(y), slices.Clone(y)
				value(got, y, example)
				want := fd.Gradient(nil, func(y []float64) float64 { return value(unused, y, example) }, y, &fd.Settings{Formula: fd.Central, Step: 1e-4})
				if floats.Distance(got, want, math.Inf(1)) > 2e-3*(1+floats.Norm(want, 2)) {
					t.Errorf("%s %s, example %d: got %.4f, want %.4f", cost, name, example, got, want)
				}
			}
		}
	}
}

func TestPinballGradientMatchesFiniteDifferences(t *testing.T) {
	loss := (&periodRows{targets: []float64{0.3}, weights: []float64{1.7}}).pinball()
	y := inventory.QuantileScores[:]
	gradient := make([]float64, len(y))
	value := func(y []float64) float64 {
		total, err := loss(gradient, y, 0, 0)
		check(t, err)
		return total
	}
	want := fd.Gradient(nil, value, y, nil)
	value(y)
	if !floats.EqualApprox(gradient, want, 1e-6) {
		t.Errorf("got %v, want %v", gradient, want)
	}
}
