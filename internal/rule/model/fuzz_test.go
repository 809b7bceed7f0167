package model

import (
	"flag"
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/rule/problem"
)

var trainedModels = flag.String("models", "", "a glob of trained model files to add to the seeds")

func seedModels(t testing.TB) map[string]*Model {
	t.Helper()
	paths, _ := filepath.Glob(*trainedModels)
	models, parts := map[string]*Model{}, batteryParts(t)
	for _, path := range paths {
		m, err := Load(path)
		if err != nil {
			t.Fatal(err)
		}
		models[path] = m
	}
	models["levels"] = newModel(t, parts)
	parts.Decoder, parts.HalfPrecision = "solve", true
	models["forecast"] = newModel(t, parts)
	models["published"] = newModel(t, Parts{Problem: parts.Problem, Decoder: "solve"})
	return models
}

// decide makes one decision from made-up history, and fails if a value of it is not finite.
func decide(t *testing.T, m *Model) error {
	t.Helper()
	rule, err := m.NewRule()
	if err != nil {
		t.Fatalf("a model that loads gives no rule: %v", err)
	}
	p, now := m.Parts().Problem, time.Date(2024, 3, 30, 14, 10, 0, 0, time.UTC)
	history := series.NewHistory(p.Shared().Zone(), p.Sources())
	for _, source := range p.Sources() {
		for hour := int64(-40 * 24); hour < 3*24; hour++ {
			start := now.Truncate(time.Hour).Unix() + 3600*hour
			history.Series(source.Name).Put(series.Point{Start: start, End: start + 3600, Value: 50 + 30*math.Sin(float64(hour)/4)})
		}
	}
	var values []float64
	if !rule.OnRequest() {
		values, err = PlanValues(m, history.AsOf(now))
	} else {
		var decision problem.Decision
		err = rule.Decide(&decision, problem.Request{Context: m.Parts().Example, History: history.AsOf(now)})
		values = decision.Values
	}
	if err == nil && (len(values) == 0 || slices.ContainsFunc(values, func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) })) {
		t.Fatalf("decided %v", values)
	}
	return err
}

func TestSeedModelsDecide(t *testing.T) {
	for name, m := range seedModels(t) {
		if err := decide(t, m); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// Random bytes seldom make a telling number, so each is tried in the place of every number of the header.
func TestExtremeNumbersDoNoHarm(t *testing.T) {
	numbers := regexp.MustCompile(`-?\b\d+(\.\d+)?(e[-+]?\d+)?\b`)
	for name, m := range seedModels(t) {
		header, body := split(m.Bytes())
		for _, at := range numbers.FindAllIndex(header, -1) {
			for _, extreme := range []string{"0", "-1", "1", "1000000", "9223372036854775807", "1e-300", "-1e300", "nan"} {
				t.Run(fmt.Sprintf("%s/%s=%s", name, header[max(0, at[0]-30):at[0]], extreme), func(t *testing.T) {
					if m, err := Parse(seal(slices.Concat(header[:at[0]], []byte(extreme), header[at[1]:]), body)); err == nil {
						_ = decide(t, m) // an error is a proper answer
					}
				})
			}
		}
	}
}

// FuzzParse seals each file, so that changes get past the checksum, and then decides with what loads.
func FuzzParse(f *testing.F) {
	for _, m := range seedModels(f) {
		header, body := split(m.Bytes())
		f.Add(header, body)
	}
	f.Fuzz(func(t *testing.T, header, body []byte) {
		_, _ = Parse(header) // as a whole file, for the length before the header
		if m, err := Parse(seal(header, body)); err == nil {
			_ = decide(t, m)
		}
	})
}

// PlanValues returns the numbers of a battery's plan. An external test file sets it, since the kinds import this package.
var PlanValues func(*Model, series.View) ([]float64, error)
