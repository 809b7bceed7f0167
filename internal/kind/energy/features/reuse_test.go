package features_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/rule/recipe"
)

// TestAReusedReaderMatchesANewOne walks across a clock change, while the history is revised, spiked and cut.
func TestAReusedReaderMatchesANewOne(t *testing.T) {
	last := time.Date(2024, time.April, 6, 0, 0, 0, 0, berlin)
	eachRecipe(t, func(t *testing.T, r recipe.Recipe, _ string) {
		for seed := range uint64(4) {
			random := rand.New(rand.NewPCG(seed, 0))
			history := newHistory(last, noisy)
			reused := r.NewReader()
			day := -14
			lead := time.Duration(0)
			for range 60 {
				day = (day+14+[]int{1, 1, 1, 0, 3}[random.IntN(5)])%15 - 14
				if random.IntN(8) == 0 {
					lead = time.Duration(random.IntN(3)) * 6 * time.Hour
				}
				start := series.Midnight(last, day)
				if random.IntN(4) == 0 {
					revise(history, start, random)
				}
				input := recipe.Input{History: history.AsOf(start.Add(-lead)), Start: start}
				got := readWith(reused, r.Shape(), input)
				want := readWith(r.NewReader(), r.Shape(), input)
				if maxDifference(t, got, want) != 0 || !slices.Equal(got.prediction, want.prediction) || !slices.Equal(got.missing, want.missing) {
					t.Fatalf("seed %d: on %v the result depends on earlier reads", seed, start)
				}
			}
		}
	})
}

// revise corrects an hour of one series in the days before start, or makes it a spike or a gap.
func revise(history *series.History, start time.Time, random *rand.Rand) {
	held := history.Series([]string{"price", "wind", "load", "solar"}[random.IntN(4)])
	from := start.Unix() - 3600*(1+random.Int64N(15*24))
	hour := series.Point{Start: from, End: from + 3600, Value: 9 * random.Float64()}
	switch random.IntN(4) {
	case 0:
		hour.Value *= 1e4
	case 1:
		*held = *series.New(slices.DeleteFunc(slices.Clone(held.Points()), func(p series.Point) bool { return p.Start >= hour.Start && p.Start < hour.End }))
		return
	}
	held.Put(hour)
}
