package model_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/edgerule/edgerule/model"
	"github.com/edgerule/edgerule/runtime/message"
	"github.com/edgerule/edgerule/trainer"
)

func ExampleRule_Plan() {
	// A battery that solves on published prices needs no history to train on.
	options := trainer.Options{Set: []string{"schedule.step_minutes=60"}}
	m, err := trainer.Train(context.Background(), "testdata/battery.toml", nil, options)
	if err != nil {
		log.Fatal(err)
	}
	rule, err := m.NewRule()
	if err != nil {
		log.Fatal(err)
	}

	evening := time.Date(2026, time.June, 10, 20, 0, 0, 0, time.UTC)
	var prices []message.Value
	for hour, price := range []float64{250, 90, 40, 30} {
		prices = append(prices, message.Value{Start: evening.Add(time.Duration(hour) * time.Hour), Value: &price})
	}
	plan, err := rule.Plan(model.PlanRequest{
		Time:       evening,
		SocPercent: 50,
		Series:     map[string][]message.Value{"price": prices},
		Limits:     message.SiteLimits{DischargeW: new(3000.0)},
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, slot := range plan.Slots {
		fmt.Printf("%s %5.0f W, to %.1f %%\n", slot.Start.Format("15:04"), slot.PowerW, slot.SocPercent)
	}
	// Output:
	// 20:00  3000 W, to 18.4 %
	// 21:00  1750 W, to 0.0 %
	// 22:00  -263 W, to 2.5 %
	// 23:00 -5000 W, to 50.0 %
}
