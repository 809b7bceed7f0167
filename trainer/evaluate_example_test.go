package trainer_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/edgerule/edgerule/trainer"
)

// A battery of 10 kWh buys at 20 EUR/MWh each morning, and sells at 120 each afternoon.
func ExampleEvaluate() {
	ctx := context.Background()
	data := []string{"testdata/prices.csv"}
	m, err := trainer.Train(ctx, "testdata/battery.toml", data, trainer.Options{})
	if err != nil {
		log.Fatal(err)
	}
	result, err := trainer.Evaluate(ctx, m, data, trainer.EvaluateOptions{})
	if err != nil {
		log.Fatal(err)
	}
	for i, day := range result.Times {
		fmt.Printf("%s: %.2f %s\n", day.Format(time.DateOnly), result.Costs[i], result.Unit)
	}
	// Output:
	// 2025-01-01: -1.00 EUR/day
	// 2025-01-02: -1.00 EUR/day
}
