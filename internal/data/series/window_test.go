package series_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
)

func TestAWindowReadsWhatAViewDoes(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		known := []series.Known{series.Afterwards, series.Live, series.DayAhead}[seed%3]
		history := series.NewHistory(time.UTC, []series.Source{{Name: "x", Known: known}})
		held, end := history.Series("x"), int64(0)
		var window series.Window
		for range 100 {
			for range random.IntN(8) {
				if random.IntN(200) == 0 {
					end += 7200
				}
				length := []int64{900, 900, 3600, 3 * 3600}[random.IntN(4)]
				held.Put(series.Point{Start: end, End: end + length, Value: random.Float64()})
				end += length
			}
			at := end - 900*random.Int64N(60)
			switch random.IntN(20) {
			case 0:
				held.Put(series.Point{Start: at, End: at + 900, Value: 7})
			case 1:
				held.DropBefore(at)
			case 2:
				other := slices.Clone(held.Points())
				for i := range other {
					other[i].Value++
				}
				*held = *series.New(other)
			}
			// Views go back and forth, as in training.
			view, edges := history.AsOf(time.Unix(end-900*random.Int64N(30), 0)), make([]int64, 25)
			for i := range edges {
				edges[i] = (view.Moment().Unix()/3600 + int64(i) - 22) * 3600
			}
			got, want := make([]float64, 24), make([]float64, 24)
			gotMissing, wantMissing := window.Read(got, view, "x", edges), view.Read(want, "x", edges)
			if gotMissing != wantMissing || !slices.EqualFunc(got, want, func(a, b float64) bool { return a == b || math.IsNaN(a) && math.IsNaN(b) }) {
				t.Fatalf("seed %d: the window reads %v with %d missing, and the view %v with %d", seed, got, gotMissing, want, wantMissing)
			}
		}
	}
}

func TestAWindowResamplesOnlyNewCellsOfATrimmedHistory(t *testing.T) {
	const hour, cells = 3600, 24
	history := series.NewHistory(time.UTC, []series.Source{{Name: "x", Known: series.Afterwards}})
	held := history.Series("x")
	resampled := 0
	window := series.Window{Convert: func(cells []float64) { resampled += len(cells) }}
	edges := make([]int64, cells+1)
	for now := int64(1); now <= 100; now++ {
		held.Put(series.Point{Start: (now - 1) * hour, End: now * hour, Value: 1})
		held.DropBefore((now - cells) * hour)
		for i := range edges {
			edges[i] = (now - cells + int64(i)) * hour
		}
		resampled = 0
		window.Read(make([]float64, cells), history.AsOf(time.Unix(now*hour, 0)), "x", edges)
		if now > cells && resampled != 1 {
			t.Fatalf("hour %d resamples %d cells", now, resampled)
		}
	}
}
