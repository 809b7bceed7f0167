package features_test

import (
	"math"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/kind/energy/features"
)

func TestAPeerMayDriftFarFromItsTrainingValues(t *testing.T) {
	drifted := func(factor float64) reading {
		return read(blended(), june, june, changedBetween("load", time.Time{}, june, func(value float64) float64 { return factor * value }))
	}
	difference := maxDifference(t, drifted(10), drifted(1000))
	if !(difference < 0.01) {
		t.Errorf("a feature moves by %g", difference)
	}
}

func TestABlendNeedsAWeightForEachSeries(t *testing.T) {
	r := blended()
	if err := r.Validate(); err != nil {
		t.Fatal(err)
	}
	r.Weights = r.Weights[:1]
	if r.Validate() == nil {
		t.Error("one weight for two series is accepted")
	}
}

func TestHourlyPricesUndoTheScaling(t *testing.T) {
	var price [1]float64
	for output := -6.0; output < 6; output += 0.01 {
		features.HourlyPrices(price[:], []float64{output, 0.5}, 80, 20)
		want := 80 + 20*(math.Sinh(0.5)+math.Sinh(output))
		if !(math.Abs(price[0]-want) < 1e-9) {
			t.Fatalf("%v gives %v, want %v", output, price[0], want)
		}
	}
}
