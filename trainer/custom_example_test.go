package trainer_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/edgerule/edgerule/model"
	"github.com/edgerule/edgerule/problem"
	"github.com/edgerule/edgerule/projector"
	"github.com/edgerule/edgerule/trainer"
)

// pumping charges for power, and steeply for water that falls short of the demand.
type pumping struct{}

func (pumping) Evaluate(gradient, flows, outcome []float64) float64 {
	shortfall := max(0, outcome[0]-flows[0]-flows[1])
	gradient[0] = 0.2*flows[0] - 20*shortfall
	gradient[1] = 0.4*flows[1] - 20*shortfall
	return 0.1*flows[0]*flows[0] + 0.2*flows[1]*flows[1] + 10*shortfall*shortfall
}

// heat keeps the sum of the flows' cubes at most 432.
type heat struct{}

func (heat) Evaluate(gradient, flows []float64) float64 {
	excess := -432.0
	for i, flow := range flows {
		excess += flow * flow * math.Abs(flow)
		gradient[i] = 3 * flow * math.Abs(flow)
	}
	return excess
}

// Two pumps meet a demand that follows the temperature.
func ExampleTrainCustom() {
	random := rand.New(rand.NewPCG(1, 1))
	var history []trainer.Observation
	for range 400 {
		temperature := 35 * random.Float64()
		history = append(history, trainer.Observation{
			Context: map[string]float64{"temperature": temperature},
			Outcome: []float64{3 + 0.3*temperature + 0.2*random.NormFloat64()},
		})
	}
	pumps := problem.Custom{
		Variables:   []problem.Variable{{Name: "north", Max: 10}, {Name: "south", Max: 10}},
		Cost:        pumping{},
		Constraints: []projector.Constraint{heat{}},
		Formulas:    map[string]string{"pipe": "north - south <= 4"},
	}
	trained, err := trainer.TrainCustom(context.Background(), pumps, history, trainer.Options{})
	if err != nil {
		log.Fatal(err)
	}
	folder, err := os.MkdirTemp("", "pumps")
	if err != nil {
		log.Fatal(err)
	}
	path := filepath.Join(folder, "pumps.edgerule")
	if err := trained.Save(path); err != nil {
		log.Fatal(err)
	}

	// The program that decides needs the file and the constraint, but not the cost or the trainer.
	loaded, err := model.Load(path)
	os.RemoveAll(folder)
	if err != nil {
		log.Fatal(err)
	}
	rule, err := loaded.NewRule(heat{})
	if err != nil {
		log.Fatal(err)
	}
	var decision problem.Decision
	for _, temperature := range []float64{10, 34} {
		if err := rule.Decide(&decision, problem.Request{Context: map[string]any{"temperature": temperature}}); err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%.0f degrees: pump %.0f in all, limited by %v\n", temperature, decision.Values[0]+decision.Values[1], decision.Binding)
	}
	// Output:
	// 10 degrees: pump 6 in all, limited by []
	// 34 degrees: pump 12 in all, limited by [custom[1]]
}
