package value

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// earn returns what a battery earns from a position in its band, where each slot has its own thresholds.
func earn(s *Store, curves []Curve, prices []float32, position float64) float64 {
	thresholds := make(Thresholds, ThresholdCount)
	total := 0.0
	for slot, price := range prices {
		thresholds.Set(curves[slot], s)
		change := thresholds.Target(position, float64(price)) - position
		change = min(max(change, -float64(s.Down)/Levels), float64(s.Up)/Levels)
		position += change
		total -= max(change, 0)*float64(s.Buy(price)) + min(change, 0)*float64(s.Sell(price))
	}
	return total
}

func TestRealisedIsTheDerivativeOfARulesEarnings(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	s := &Store{Up: 3, Down: 4, ChargeEfficiency: 0.9, DischargeEfficiency: 0.9, ChargeCost: 2, DischargeCost: 10, Retention: 1}
	const slots = 12
	for range 50 {
		prices := make([]float32, slots)
		curves := make([]Curve, slots)
		for slot := range prices {
			prices[slot] = 120 * random.Float32()
			for level := range Levels {
				curves[slot][level] = 100 * random.Float32()
			}
			slices.Sort(curves[slot][:])
			slices.Reverse(curves[slot][:])
		}
		var worth Curve
		for slot := slots - 1; slot >= 0; slot-- {
			worth = s.Realised(&curves[slot], &worth, prices[slot], prices[slot])
		}
		for level, got := range worth {
			want := Levels * (earn(s, curves, prices, float64(level+1)/Levels) - earn(s, curves, prices, float64(level)/Levels))
			if math.Abs(float64(got)-want) > 1e-3 {
				t.Fatalf("level %d is worth %v, and a finite difference gives %v", level, got, want)
			}
		}
	}
}

func TestAChainValuesTheChanceOfASpike(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	observations := make([]Observation, 20_000)
	for i := range observations {
		observations[i].Hour = i % hoursPerDay
		if observations[i].Hour == 18 && random.Float64() < 0.5 {
			observations[i].Distance = 1000
		}
	}
	chain := FitMarkov(observations)
	if err := chain.Validate(); err != nil {
		t.Fatal(err)
	}
	// The battery cannot charge, so all that it holds at 17:00 waits for one of two evenings.
	s := &Store{Down: Levels, ChargeEfficiency: 1, DischargeEfficiency: 1, Retention: 1}
	table := NewTable(s, &chain, 1, false)
	table.Fill(make([]float64, 2*hoursPerDay), 1)
	curve, _ := table.Expect(17, 0, 0)
	// Smoothing spreads the evening's chance over the hours beside it, and 1 - (3/4 * 7/8 * 7/8)^2 is 0.67.
	if curve[0] < 550 || curve[0] > 750 {
		t.Errorf("stored energy is worth %v", curve[0])
	}
}
