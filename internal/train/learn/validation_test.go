package learn

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

func TestFolds(t *testing.T) {
	examples := []int{10, 11, 12, 13, 14, 15}
	for name, c := range map[string]struct{ got, want []Fold }{
		"rolling":            {RollingFolds(examples, 3, 2), []Fold{{[]int{10, 11, 12}, []int{13}}, {[]int{10, 11, 12, 13}, []int{14, 15}}}},
		"cross":              {CrossFolds(examples, 6, 2), []Fold{{[]int{13, 14, 15}, []int{10, 11, 12}}, {[]int{10, 11, 12}, []int{13, 14, 15}}}},
		"no empty fold":      {RollingFolds(examples, 1, 3), []Fold{{[]int{10, 11, 12, 13, 14}, []int{15}}}},
		"nothing to be held": {RollingFolds(examples, 0, 3), nil},
	} {
		if !reflect.DeepEqual(c.got, c.want) {
			t.Errorf("%s: got %v, want %v", name, c.got, c.want)
		}
	}
}

// Days that resemble their neighbours must still be covered about 95 times in 100.
func TestIntervalsCoverTheTruth(t *testing.T) {
	const trials, truth = 500, 0.8
	random := rand.New(rand.NewPCG(3, 4))
	for _, n := range []int{30, 365} {
		covered := 0
		lucky := 0
		top := make([]float64, n)
		bottom := make([]float64, n)
		noise := make([]float64, n+1)
		for range trials {
			for i := range top {
				noise[i+1] = 0.5*noise[i] + random.NormFloat64()
				bottom[i] = 10 * math.Exp(random.NormFloat64()/2)
				top[i] = truth*bottom[i] + noise[i+1]
			}
			interval, ok := RatioInterval(top, bottom)
			if ok && interval.Low <= truth && truth <= interval.High {
				covered++
			}
			if EstimateMean(noise).BeyondLuck() {
				lucky++
			}
		}
		t.Logf("%d values: %d of %d intervals cover the truth", n, covered, trials)
		if covered < 0.88*trials || covered > 0.99*trials || lucky > 0.06*trials {
			t.Errorf("%d values: of %d trials, %d cover the truth and %d take noise for a lead", n, trials, covered, lucky)
		}
	}
}

func TestNoIntervalWithoutGrounds(t *testing.T) {
	few := slices.Repeat([]float64{1}, MinIntervalValues-1)
	if _, ok := RatioInterval(few, few); ok {
		t.Error("an interval from too few values")
	}
	if _, ok := RatioInterval(make([]float64, 50), make([]float64, 50)); ok {
		t.Error("an interval for a ratio to nothing")
	}
	if Lead([]float64{1}, []float64{100}).BeyondLuck() {
		t.Error("one period proves a lead")
	}
}
