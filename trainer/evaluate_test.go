package trainer_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/trainer"
)

func TestEvaluateSimulatesTheControllersSettings(t *testing.T) {
	data := []string{"testdata/prices.csv"}
	m, err := trainer.Train(t.Context(), "testdata/battery.toml", data, trainer.Options{})
	if err != nil {
		t.Fatal(err)
	}
	cost := func(options trainer.EvaluateOptions) float64 {
		result, err := trainer.Evaluate(t.Context(), m, data, options)
		if err != nil {
			t.Fatal(err)
		}
		return result.Cost
	}
	free := cost(trainer.EvaluateOptions{})
	held := cost(trainer.EvaluateOptions{DeadBandW: 20_000})
	if math.Abs(free+1) > 1e-6 || held < free+0.1 {
		t.Errorf("the cost is %v, and %v with a dead band wider than the battery's power", free, held)
	}

	for cause, options := range map[string]trainer.EvaluateOptions{
		"dead band":       {DeadBandW: math.NaN()},
		"least time":      {MinChangeInterval: -time.Second},
		"every -1 days":   {RetrainEveryDays: -1},
		"after its start": {From: time.Unix(2e9, 0), To: time.Unix(1e9, 0)},
	} {
		_, err := trainer.Evaluate(t.Context(), m, data, options)
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want an error about %q", err, cause)
		}
	}
}
