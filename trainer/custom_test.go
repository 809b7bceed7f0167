package trainer_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/edgerule/edgerule/internal/rule/model"
	coreproblem "github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/problem"
	"github.com/edgerule/edgerule/projector"
	"github.com/edgerule/edgerule/trainer"
)

type costFunc func(gradient, decision, outcome []float64) float64

func (f costFunc) Evaluate(gradient, decision, outcome []float64) float64 {
	return f(gradient, decision, outcome)
}

func pumpProblem() (problem.Custom, []trainer.Observation) {
	random, history := rand.New(rand.NewPCG(2, 2)), make([]trainer.Observation, 100)
	for i := range history {
		temperature := 35 * random.Float64()
		history[i] = trainer.Observation{Context: map[string]float64{"temperature": temperature, "room": 9 + random.Float64()}, Outcome: []float64{3 + 0.3*temperature}}
	}
	return problem.Custom{Variables: []problem.Variable{{Name: "north", Max: 10}, {Name: "south", Max: 10}}, Cost: pumping{}}, history
}

func TestCustomConstraintsCannotBeLeftOut(t *testing.T) {
	custom, history := pumpProblem()
	custom.Constraints = []projector.Constraint{heat{}}
	m, err := trainer.TrainCustom(t.Context(), custom, history, trainer.Options{Set: []string{"train.epochs=3"}})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := m.NewRule(); err == nil {
		t.Error("a rule was made without the constraint")
	}
	rule, err := (*model.Model)(m).NewRule() // as edgeruled makes it
	if err != nil {
		t.Fatal(err)
	}
	if err := rule.Decide(&problem.Decision{}, coreproblem.Request{}); err == nil || !strings.Contains(err.Error(), "NewRule") {
		t.Errorf("deciding without the constraint gives %v", err)
	}
}

func TestACustomCostAloneGivesAWholeModel(t *testing.T) {
	custom, history := pumpProblem()
	custom.Formulas = map[string]string{"tank": "north + south <= room"}
	custom.Variables[0].Max = 1e5 // a loose bound must not spoil the scale
	var files [2][]byte
	for i := range files {
		m, err := trainer.TrainCustom(t.Context(), custom, history, trainer.Options{Set: []string{"train.method=alm-sgda"}})
		if err != nil {
			t.Fatal(err)
		}
		files[i] = m.Bytes()
		rule, err := m.NewRule()
		if err != nil {
			t.Fatal(err)
		}
		var decision problem.Decision
		for temperature, want := range map[float64]float64{10: 6, 33: 9.5} {
			err := rule.Decide(&decision, problem.Request{Context: map[string]any{"temperature": temperature, "room": 9.5}})
			if err != nil || math.Abs(decision.Values[0]+decision.Values[1]-want) > 0.3 {
				t.Errorf("at %g degrees: %v, %v; want %g in all", temperature, decision.Values, err, want)
			}
		}
	}
	if !bytes.Equal(files[0], files[1]) {
		t.Error("the same history gave another file")
	}
}

func TestCustomMistakesAreRefused(t *testing.T) {
	for want, spoil := range map[string]func(*problem.Custom, []trainer.Observation){
		"is nil":                    func(c *problem.Custom, _ []trainer.Observation) { c.Cost = nil },
		"needs a finite Min":        func(c *problem.Custom, _ []trainer.Observation) { c.Variables[1].Max = math.Inf(1) },
		"already taken":             func(c *problem.Custom, _ []trainer.Observation) { c.Variables[1].Name = "north" },
		"history[7] has 0 outcomes": func(_ *problem.Custom, h []trainer.Observation) { h[7].Outcome = nil },
		"history[8]: the cost":      func(_ *problem.Custom, h []trainer.Observation) { h[8].Outcome[0] = math.NaN() },
		"the context lacks rooom": func(c *problem.Custom, _ []trainer.Observation) {
			c.Formulas = map[string]string{"tank": "north <= rooom"}
		},
		"custom[1], floor cannot hold together": func(c *problem.Custom, _ []trainer.Observation) {
			c.Constraints = []projector.Constraint{heat{}}
			c.Formulas = map[string]string{"floor": "north + south >= 14"}
		},
		"the cost is not convex": func(c *problem.Custom, _ []trainer.Observation) {
			c.Cost = costFunc(func(gradient, y, _ []float64) float64 {
				gradient[0], gradient[1] = y[1], y[0]
				return y[0] * y[1]
			})
		},
		"its gradient is wrong": func(c *problem.Custom, _ []trainer.Observation) {
			c.Cost = costFunc(func(gradient, y, _ []float64) float64 {
				gradient[0] = y[0]
				return y[0] * y[0]
			})
		},
	} {
		custom, history := pumpProblem()
		spoil(&custom, history)
		if _, err := trainer.TrainCustom(t.Context(), custom, history, trainer.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
