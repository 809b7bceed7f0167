package features_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/features"
	"github.com/edgerule/edgerule/internal/rule/recipe"
)

const step = 15 * time.Minute

var (
	berlin, _ = time.LoadLocation("Europe/Berlin")
	june      = time.Date(2024, time.June, 12, 0, 0, 0, 0, berlin)
)

// valueFunc gives a series' value in the slot that starts at a time. NaN leaves a gap.
type valueFunc func(name string, at time.Time) float64

// daily repeats exactly each day, by the local clock. It changes only on even hours, because the hour
// that the clocks skip, from 02:00, is filled in from the next.
func daily(name string, at time.Time) float64 {
	angle := 2 * math.Pi * float64(at.Hour()/2) / 12
	wave := math.Sin(angle)
	switch name {
	case "price":
		return 80 + 30*wave
	case "solar":
		return 3 * max(0, -math.Cos(angle))
	}
	return 2 + wave
}

// noisy is daily with noise that depends only on the series and the time.
func noisy(name string, at time.Time) float64 {
	random := rand.New(rand.NewPCG(uint64(at.Unix()), uint64(name[0])))
	return daily(name, at) * (0.8 + 0.4*random.Float64())
}

// newHistory holds 32 days before start and 3 after it. Wind is a forecast for the day ahead, and
// the other series are known afterwards.
func newHistory(start time.Time, value valueFunc) *series.History {
	published := 9 * time.Hour
	sources := []series.Source{
		{Name: "price", Known: series.Afterwards},
		{Name: "wind", Known: series.DayAhead, PublishedAt: &published},
		{Name: "load", Known: series.Afterwards},
		{Name: "solar", Known: series.Afterwards},
	}
	history := series.NewHistory(berlin, sources)
	end := series.Midnight(start, 3)
	for at := series.Midnight(start, -32); at.Before(end); at = at.Add(step) {
		for _, source := range sources {
			point := series.Point{Start: at.Unix(), End: at.Add(step).Unix(), Value: value(source.Name, at)}
			if !math.IsNaN(point.Value) {
				history.Series(source.Name).Put(point)
			}
		}
	}
	return history
}

func market() features.Market {
	return features.Market{Hours: 24, Price: "price", LeastScale: 1, Context: []features.Scaled{{Name: "wind", Centre: 2, Spread: 1}}}
}

func hourPrices() *features.HourPrices {
	return &features.HourPrices{Market: market(), SlotsPerHour: 4}
}

// blended sees the wind and the sun as one series, and the load as a peer.
func blended() *features.HourPrices {
	r := hourPrices()
	r.Context = append(r.Context, features.Scaled{Name: "solar", Centre: 1, Spread: 1})
	r.Weights = []float32{-0.8, -0.6}
	r.Peers = []features.Scaled{{Name: "load", Centre: 2, Spread: 1}}
	return r
}

func netLoad() *features.NetLoad {
	return &features.NetLoad{
		Hours:       24,
		StepMinutes: 15,
		Load:        features.Power{Name: "load", Watts: 1000},
		Solar:       features.Power{Name: "solar", Watts: 1000},
	}
}

// eachRecipe runs a test on every recipe, with the name of the series that it cannot do without.
func eachRecipe(t *testing.T, test func(t *testing.T, r recipe.Recipe, needed string)) {
	t.Run("hour-prices", func(t *testing.T) { test(t, hourPrices(), "price") })
	t.Run("blended", func(t *testing.T) { test(t, blended(), "price") })
	t.Run("peer", func(t *testing.T) { test(t, blended(), "load") })
	t.Run("day-levels", func(t *testing.T) { test(t, &features.DayLevels{Market: market()}, "price") })
	t.Run("net-load", func(t *testing.T) { test(t, netLoad(), "load") })
}

// reading is the result of one Read, and the prediction of a network whose outputs are all 0.
type reading struct {
	features   []float32
	prediction []float64
	missing    []string
	err        error
}

// readWith starts from features that are NaN, so that any which the reader leaves unwritten shows.
func readWith(reader recipe.Reader, shape recipe.Shape, input recipe.Input) reading {
	var got reading
	got.features = slices.Repeat([]float32{float32(math.NaN())}, shape.Rows*shape.Inputs)
	got.missing, got.err = reader.Read(got.features, input)
	if got.err == nil {
		got.prediction = make([]float64, max(shape.Predicted, shape.Rows*shape.Outputs))
		reader.Restore(got.prediction, make([]float32, shape.Rows*shape.Outputs))
	}
	return got
}

// read plans the period from start at the given moment.
func read(r recipe.Recipe, start, moment time.Time, value valueFunc) reading {
	input := recipe.Input{History: newHistory(start, value).AsOf(moment), Start: start}
	return readWith(r.NewReader(), r.Shape(), input)
}

// maxDifference returns NaN if either reading has one, and fails the test if either has an error.
func maxDifference(t *testing.T, a, b reading) float64 {
	t.Helper()
	if err := errors.Join(a.err, b.err); err != nil {
		t.Fatal(err)
	}
	largest := 0.0
	for i := range a.features {
		largest = max(largest, math.Abs(float64(a.features[i]-b.features[i])))
	}
	return largest
}

// changedBetween is noisy, with one series changed in the slots that start in [from, to).
func changedBetween(changed string, from, to time.Time, change func(float64) float64) valueFunc {
	return func(name string, at time.Time) float64 {
		if name == changed && !at.Before(from) && at.Before(to) {
			return change(noisy(name, at))
		}
		return noisy(name, at)
	}
}

func triple(value float64) float64 { return 3 * value }

func remove(float64) float64 { return math.NaN() }

func TestValuesThatAreNotYetKnownChangeNoFeature(t *testing.T) {
	eachRecipe(t, func(t *testing.T, r recipe.Recipe, needed string) {
		for _, lead := range []time.Duration{0, 10 * time.Minute, 12 * time.Hour} {
			moment := june.Add(-lead)
			firstUnknown := moment.Truncate(step)
			base := read(r, june, moment, noisy)
			future := read(r, june, moment, changedBetween(needed, firstUnknown, june.AddDate(0, 0, 3), triple))
			if maxDifference(t, base, future) != 0 || !slices.Equal(base.prediction, future.prediction) {
				t.Errorf("%v ahead: later values of %s changed the result", lead, needed)
			}
			past := read(r, june, moment, changedBetween(needed, firstUnknown.Add(-2*time.Hour), firstUnknown, triple))
			if !(maxDifference(t, base, past) > 0.01) {
				t.Errorf("%v ahead: the latest known values of %s changed nothing", lead, needed)
			}
		}
	})
}

func TestAForecastIsReadOnlyOnceItIsPublished(t *testing.T) {
	windier := changedBetween("wind", june, june.AddDate(0, 0, 1), triple)
	published := time.Date(2024, time.June, 11, 9, 0, 0, 0, berlin)
	for moment, wantChange := range map[time.Time]bool{published.Add(-time.Second): false, published: true} {
		difference := maxDifference(t, read(hourPrices(), june, moment, noisy), read(hourPrices(), june, moment, windier))
		if (difference != 0) != wantChange {
			t.Errorf("at %v, tomorrow's wind changes the features by %g", moment, difference)
		}
	}
}

func TestNothingBeforeTheLookbackIsRead(t *testing.T) {
	eachRecipe(t, func(t *testing.T, r recipe.Recipe, needed string) {
		moment := june.Add(-12 * time.Hour)
		forgotten := changedBetween(needed, time.Time{}, moment.Add(-r.Lookback()), triple)
		if maxDifference(t, read(r, june, moment, noisy), read(r, june, moment, forgotten)) != 0 {
			t.Error("older values changed the features, so a controller that drops them decides differently")
		}
	})
}

func TestGapsAreFilledAndReported(t *testing.T) {
	eachRecipe(t, func(t *testing.T, r recipe.Recipe, needed string) {
		whole := read(r, june, june, noisy)
		if len(whole.missing) > 0 {
			t.Errorf("a whole history is said to lack %v", whole.missing)
		}
		for _, gap := range []struct {
			hoursAgo int
			want     []string
		}{{3, []string{needed}}, {100, nil}} {
			from := june.Add(-time.Duration(gap.hoursAgo) * time.Hour)
			got := read(r, june, june, changedBetween(needed, from, from.Add(3*time.Hour), remove))
			difference := maxDifference(t, whole, got)
			if !(difference < 1) || !slices.Equal(got.missing, gap.want) {
				t.Errorf("a gap %d hours ago moves a feature by %g, and %v is reported", gap.hoursAgo, difference, got.missing)
			}
		}
	})
}

func TestASeriesWithoutValuesIsNamed(t *testing.T) {
	eachRecipe(t, func(t *testing.T, r recipe.Recipe, needed string) {
		got := read(r, june, june, changedBetween(needed, time.Time{}, june, remove))
		var missing *recipe.MissingError
		if !errors.As(got.err, &missing) || !slices.Equal(missing.Series, []string{needed}) {
			t.Errorf("got %v", got.err)
		}
	})
}

func TestDailyPatternsFollowTheLocalClock(t *testing.T) {
	for _, start := range []time.Time{
		time.Date(2024, time.April, 3, 0, 0, 0, 0, berlin),    // the clocks went forward on 31 March
		time.Date(2024, time.October, 30, 0, 0, 0, 0, berlin), // and back on 27 October
	} {
		// The same weekday and pattern with no clock change nearby. Only the season differs.
		steady := start.AddDate(0, 0, 56)
		levels := &features.DayLevels{Market: market()}
		changed := read(levels, start, start, daily)
		unchanged := read(levels, steady, steady, daily)
		if changed.err != nil || len(changed.missing) > 0 {
			t.Fatalf("%v: %v is reported missing, with the error %v", start, changed.missing, changed.err)
		}
		differing := 0
		for i := range changed.features {
			if !(math.Abs(float64(changed.features[i]-unchanged.features[i])) < 1e-4) {
				differing++
			}
		}
		if differing != 2 {
			t.Errorf("%v: %d features differ, want only the season's two", start, differing)
		}

		load := read(netLoad(), start, start, daily)
		for slot := range netLoad().Shape().Rows {
			at := start.Add(time.Duration(slot) * step)
			wantW := 1000 * (daily("load", at) - daily("solar", at))
			if !(math.Abs(load.prediction[2*slot]-wantW) < 1e-6) {
				t.Fatalf("at %v the usual net load is %g W, want %g", at, load.prediction[2*slot], wantW)
			}
		}
	}
}

func TestTheDayOfAClockChangeHasFiniteFeatures(t *testing.T) {
	eachRecipe(t, func(t *testing.T, r recipe.Recipe, _ string) {
		for _, change := range []time.Time{
			time.Date(2024, time.March, 31, 0, 0, 0, 0, berlin),
			time.Date(2024, time.October, 27, 0, 0, 0, 0, berlin),
		} {
			for _, start := range []time.Time{change, series.Midnight(change, 1)} {
				got := read(r, start, start, noisy)
				if maxDifference(t, got, got) != 0 || slices.ContainsFunc(got.prediction, math.IsNaN) {
					t.Errorf("%v: a value is not finite", start)
				}
				if len(got.missing) > 0 {
					t.Errorf("%v: a whole history is said to lack %v", start, got.missing)
				}
			}
		}
	})
}

func TestAnotherPriceUnitScalesOnlyThePrediction(t *testing.T) {
	const factor = 0.001 // from a price per MWh to one per kWh
	perKWh := hourPrices()
	perKWh.LeastScale *= factor
	base := read(hourPrices(), june, june, noisy)
	scaled := read(perKWh, june, june, changedBetween("price", time.Time{}, june, func(price float64) float64 { return factor * price }))
	wantScaled(t, base, scaled, factor)
}

func TestALargerSiteScalesOnlyThePrediction(t *testing.T) {
	const factor = 1000
	factory := netLoad()
	factory.Load.Watts *= factor
	factory.Solar.Watts *= factor
	wantScaled(t, read(netLoad(), june, june, noisy), read(factory, june, june, noisy), factor)
}

func wantScaled(t *testing.T, base, scaled reading, factor float64) {
	t.Helper()
	difference := maxDifference(t, base, scaled)
	if !(difference < 1e-3) {
		t.Errorf("a feature moves by %g", difference)
	}
	for i, value := range base.prediction {
		if !(math.Abs(scaled.prediction[i]/factor-value) <= 1e-9*(1+math.Abs(value))) {
			t.Fatalf("prediction %d is %g, want %g times %g", i, scaled.prediction[i], factor, value)
		}
	}
}
