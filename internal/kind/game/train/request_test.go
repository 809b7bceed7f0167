package train_test

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	gamesample "github.com/edgerule/edgerule/internal/kind/game/sample"
	gametrain "github.com/edgerule/edgerule/internal/kind/game/train"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/internal/support/safetensors"
	"github.com/edgerule/edgerule/internal/testkit/allocs"
	"github.com/edgerule/edgerule/internal/train"
)

func request(changes map[string]any) problem.Request {
	context := map[string]any{"demand_a": 9.0, "demand_b": 8.0, "fuel": 0.5}
	maps.Copy(context, changes)
	return problem.Request{Context: context}
}

func networksModel(t *testing.T) *model.Model {
	curved := gamesample.DefaultCournot
	curved.Curved = true
	m, _ := trainModel(t, cournotSpec, playFile(t, curved.Market(), 60, 1), "game.utility=picnn", "train.hidden=6", "train.epochs=2", "train.validation_percent=0")
	return m
}

func TestAnyContextGetsAFeasibleEquilibriumOrAnError(t *testing.T) {
	for _, m := range []*model.Model{cournotModel(t), networksModel(t)} {
		rule, random := must(m.NewRule()), rand.New(rand.NewPCG(1, 1))
		var first, d problem.Decision
		usual := request(nil)
		if err := rule.Decide(&first, usual); err != nil || len(first.Notes) > 0 || first.Measures["extrapolation"] != 0 {
			t.Fatalf("%+v, %v", first, err)
		}
		for i := range 600 {
			size := math.Pow(10, float64(i%15))
			wild := request(map[string]any{"demand_a": size * random.NormFloat64(), "demand_b": size * random.NormFloat64(), "fuel": random.Float64()})
			if err := rule.Decide(&d, wild); err != nil {
				wantText(t, err, "did not converge")
				if size <= 10 || len(d.Values) > 0 {
					t.Errorf("%v: %v with %v", wild.Context, err, d.Values)
				}
			} else if y := d.Values; !(slices.Min(y) >= 0 && y[0]+y[1] <= 4+1e-9 && y[2]+y[3] <= 3+1e-9 && d.Measures["d_gap"] < 1e-8) {
				t.Errorf("%v: %+v", wild.Context, d)
			}
		}
		allocations := allocs.Count(func() { _ = rule.Decide(&d, usual) })
		if allocations > 0 || !slices.Equal(d.Values, first.Values) {
			t.Errorf("%v allocations, and %v after %v", allocations, d.Values, first.Values)
		}
	}
}

func TestBadRequestsAreNamed(t *testing.T) {
	rule := must(cournotModel(t).NewRule())
	for want, changes := range map[string]map[string]any{
		"the context lacks fuel":                        {"fuel": nil},
		"fuel must be a number":                         {"fuel": []any{1.0}},
		"firm1_a.max must be a number":                  {"firm1_a.max": "high"},
		"past the limit":                                {"fuel": 1e300},
		"the nearest is firm2.capacity.max":             {"firm2.capacty.max": 1.0},
		"firm1_a.fixed is -1, outside its limits":       {"firm1_a.fixed": -1.0},
		"firm1_a.min is 0, above firm1_a.max":           {"firm1_a.max": -1.0},
		"on firm2_a.fixed, firm2_b, firm2.capacity":     {"firm2_a.fixed": 3.5},
		"firm2.capacity.fixed is 9, outside its limits": {"firm2.capacity.fixed": 9.0},
	} {
		wantText(t, rule.Decide(&problem.Decision{}, request(changes)), want)
	}
}

func TestDecideMarksExtrapolation(t *testing.T) {
	m := cournotModel(t)
	decide := func(changes map[string]any) (string, string, error) {
		var out, warnings strings.Builder
		err := gametrain.Kind{}.Decide(&out, m, newJob(m, "", &warnings), train.Question{Context: request(changes).Context})
		return out.String(), warnings.String(), err
	}
	out, warnings, _ := decide(map[string]any{"firm2_a.fixed": "0.25", "firm1.capacity.max": "1"})
	wantText(t, out, "firm1_a,firm1_b,firm2_a,firm2_b,d_gap,extrapolation,binding,", ",0.25,", ",1,firm1_b.min; firm2_a.fixed; firm1.capacity.max,")
	wantText(t, warnings, "extrapolation: what if firm2_a.fixed is 0.25")
	_, warnings, _ = decide(map[string]any{"demand_a": "20"})
	wantText(t, warnings, "extrapolation: demand_a is outside")
	_, _, err := decide(map[string]any{"firm2_a": "0"})
	wantText(t, err, "firm2_a.fixed=0")
}

func TestModelThatIsNoValidGameIsRefused(t *testing.T) {
	parts := networksModel(t).Parts()
	for _, c := range []struct {
		array string
		first float64
		want  string
	}{
		{"quadratic", -1, "not monotone"},
		{"quadratic", math.NaN(), "not finite"},
		{"layer2.convex", -1, "not convex"},
		{"uncertainty.reference", -1, "not monotone"},
		{"uncertainty.left_open", math.NaN(), "not finite"},
		{"action_scale", 3, "scales"},
		{"context_spread", 0, "scales"},
	} {
		changed, array := parts, parts.Arrays[c.array]
		values := safetensors.Values[float64](array)
		values[0], changed.Arrays = c.first, maps.Clone(parts.Arrays)
		changed.Arrays[c.array] = safetensors.NewTensor(array.Type, values, array.Shape...)
		_, err := model.New(changed)
		wantText(t, err, c.want)
		delete(changed.Arrays, c.array)
		_, err = model.New(changed)
		wantText(t, err, "shape")
	}
}
