package drift

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/recipe"
	"github.com/edgerule/edgerule/internal/support/phrase"
)

const (
	// A series is judged on so many days, which is longer than a spell of weather.
	inputDays = 14
	// An input has drifted if more than driftedShare of at least fewestValues lie far outside its range.
	driftedShare = 1.0 / 3
	fewestValues = 10
	// Far is beyond this share of the range's width. Training on less than a year has not seen every season.
	margin         = 0.25
	seasonalMargin = 1.5
	year           = 360 * day
	// mostListed inputs keep the status small.
	mostListed = 16
)

// Input says how an input's latest values lie to the training data's.
type Input struct {
	// Low and High are the training range. A text has none, and is outside where training has not seen it.
	Low  float32 `json:"low"`
	High float32 `json:"high"`
	// OutsidePercent of the values lie outside it, and FarPercent far outside.
	OutsidePercent int  `json:"outside_percent"`
	FarPercent     int  `json:"far_percent"`
	Drifted        bool `json:"drifted"`
}

type tally struct {
	low, high           float32
	count, outside, far int
}

type inputs struct {
	ranges   map[string][2]float32
	fields   map[string]*recipe.Field
	seasonal bool
	tallies  map[string]*tally
}

func newInputs(m *model.Model) *inputs {
	trained := m.Parts().Provenance
	in := &inputs{ranges: trained.Ranges, fields: map[string]*recipe.Field{}, tallies: map[string]*tally{}}
	in.seasonal = !trained.To.IsZero() && trained.To.Sub(trained.From) < year
	for _, field := range recipe.FieldsOf(m.Parts().Recipe).List {
		in.fields[field.Name] = &field
	}
	return in
}

func (in *inputs) count(name string, low, high float32, outside, far bool) {
	t := in.tallies[name]
	if t == nil {
		t = &tally{low: low, high: high}
		in.tallies[name] = t
	}
	t.count++
	if outside {
		t.outside++
	}
	if far {
		t.far++
	}
}

func (in *inputs) add(name string, low, high float32, value float64) {
	share := margin
	if in.seasonal {
		share = seasonalMargin
	}
	beyond := max(low-float32(value), float32(value)-high)
	in.count(name, low, high, beyond > 0, float64(beyond) > share*float64(high-low))
}

func (in *inputs) addSeries(history *series.History, until time.Time) {
	for name, r := range in.ranges {
		held := history.Series(name)
		if held != nil {
			for _, p := range held.Between(series.Midnight(until, -inputDays).Unix(), until.Unix()) {
				in.add(name, r[0], r[1], p.Value)
			}
		}
	}
}

func (in *inputs) addContext(context map[string]any) {
	for key, value := range context {
		field := in.fields[key]
		for rest, more := key, true; field == nil && more; field = in.fields[rest] { // a key may start with an item
			_, rest, more = strings.Cut(rest, ".")
		}
		switch {
		case field == nil || recipe.IsBlank(value):
		case len(field.Categories) == 0:
			if number, err := recipe.Number(key, value); err == nil {
				in.add(field.Name, field.Low, field.High, number)
			}
		case len(field.Categories) < recipe.MaxCategories: // or else training has seen more than it kept
			unseen, _, _ := field.Read(make([]float32, field.Width()), value)
			in.count(field.Name, 0, 0, unseen != "", unseen != "" && !in.seasonal)
		}
	}
}

// report returns the inputs that lie furthest outside.
func (in *inputs) report() map[string]Input {
	names := slices.Sorted(maps.Keys(in.tallies))
	listed := map[string]Input{}
	share := func(part int, name string) float64 { return float64(part) / float64(in.tallies[name].count) }
	slices.SortStableFunc(names, func(a, b string) int {
		return percent(share(in.tallies[b].far, b)) - percent(share(in.tallies[a].far, a))
	})
	for _, name := range names {
		t := in.tallies[name]
		if t.outside > 0 && len(listed) < mostListed {
			listed[name] = Input{
				Low: t.low, High: t.high, OutsidePercent: percent(share(t.outside, name)), FarPercent: percent(share(t.far, name)),
				Drifted: t.count >= fewestValues && share(t.far, name) > driftedShare,
			}
		}
	}
	return listed
}

func percent(share float64) int { return int(math.Round(100 * share)) }

// InputsAlarm returns the alarm's text, or "" if no input has drifted.
func (r Report) InputsAlarm() string {
	var drifted []string
	for _, name := range slices.Sorted(maps.Keys(r.Inputs)) {
		input := r.Inputs[name]
		if input.Drifted {
			drifted = append(drifted, fmt.Sprintf("%s (%d %% of its values)", name, input.FarPercent))
		}
	}
	if drifted == nil {
		return ""
	}
	return "far outside the training data: " + phrase.FirstFew(drifted) + "; check the units, or retrain"
}
