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

func TestAnHourIsSplitAsInThePastWeek(t *testing.T) {
	// Prices rise within each hour, by as much as the hour's number.
	split := func(at time.Time) float64 { return float64(at.Hour()) * (float64(at.Minute()/15) - 1.5) / 10 }
	start := june.Add(5 * time.Hour)
	spike := start.Add(-48 * time.Hour)
	for _, hasSpike := range []bool{false, true} {
		got := read(hourPrices(), start, start, func(name string, at time.Time) float64 {
			if hasSpike && at.Equal(spike) {
				return 1e4
			}
			return daily(name, at) + split(at)
		})
		centre := (got.prediction[4] + got.prediction[7]) / 2
		for slot, price := range got.prediction {
			want := split(start.Add(time.Duration(slot) * step))
			if hasSpike && slot < 4 {
				want *= 6. / 7 // that day is left out
			}
			if !(math.Abs(price-centre-want) < 1e-9) {
				t.Fatalf("with a spike %v, slot %d lies %v from its hour, want %v", hasSpike, slot, price-centre, want)
			}
		}
	}
}
