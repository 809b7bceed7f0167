package contexts_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/data/table"
	"github.com/edgerule/edgerule/internal/train/contexts"
)

// day is one row of a made-up file. Its outcomes are north, south and level.
type day struct {
	weather, hidden, price float64
	north, south           float64
	level, lastLevel       float64
	noise                  float64
}

// leftOut returns the columns that the screen leaves out of 600 rows with one further column, and its warnings.
func leftOut(t *testing.T, seed uint64, name string, value func(day) float64, known ...string) ([]string, string) {
	t.Helper()
	const count = 600
	random := rand.New(rand.NewPCG(seed, 0))
	text := []byte("north,south,level,weather,price," + name + "\n")
	d := day{level: 500}
	var training []int
	for row := range count {
		d.weather, d.hidden, d.price, d.noise = random.NormFloat64(), random.NormFloat64(), 1+2*random.Float64(), random.NormFloat64()
		d.north = 100 + 10*d.weather + 10*d.hidden + 2*random.NormFloat64()
		d.south = 80 + 12*random.NormFloat64()
		d.lastLevel, d.level = d.level, d.level+1+random.NormFloat64()
		cell := strings.TrimSuffix(fmt.Sprintf("%.3f", value(d)), "NaN")
		text = fmt.Appendf(text, "%.3f,%.3f,%.3f,%.3f,%.3f,%s\n", d.north, d.south, d.level, d.weather, d.price, cell)
		training = append(training, row)
	}
	path := filepath.Join(t.TempDir(), "days.csv")
	if err := os.WriteFile(path, text, 0o600); err != nil {
		t.Fatal(err)
	}
	rows := must(must(table.Open([]string{path}, spec.Data{})).Rows())
	outcomes := []string{"north", "south", "level"}
	var warnings strings.Builder
	warn := func(format string, args ...any) { fmt.Fprintf(&warnings, format+"\n", args...) }
	fields := must(contexts.Fit(rows, spec.Context{}, outcomes, training, warn))
	gone := []string{"weather", "price", name}
	for _, field := range must(contexts.WithoutLeaks(rows, fields, outcomes, known, training, warn)).List {
		gone = slices.DeleteFunc(gone, func(name string) bool { return name == field.Name })
	}
	return gone, warnings.String()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func sometimes(d day, value float64) float64 {
	if d.price > 2.6 {
		return math.NaN()
	}
	return value
}

func TestCopiesOfAnOutcomeAreLeftOutAndNamed(t *testing.T) {
	for name, value := range map[string]func(day) float64{
		"copy":           func(d day) float64 { return d.north },
		"scaled":         func(d day) float64 { return 7 - 0.3*d.south },
		"noisy":          func(d day) float64 { return d.south + 4*d.noise },
		"scaled_noisy":   func(d day) float64 { return 1000 * (d.north + 5*d.noise) },
		"nearly_exact":   func(d day) float64 { return 1000 * (d.south + 0.8*d.noise) },
		"bent":           func(d day) float64 { return math.Exp(d.south / 10) },
		"total":          func(d day) float64 { return d.north + d.south },
		"weighted":       func(d day) float64 { return 3*d.north - 5*d.south },
		"gaps":           func(d day) float64 { return sometimes(d, 3*d.north+5*d.south) },
		"trend":          func(d day) float64 { return d.level },
		"exact_forecast": func(d day) float64 { return d.north },
	} {
		for seed := range uint64(3) {
			gone, warnings := leftOut(t, seed, name, value)
			if !slices.Equal(gone, []string{name}) || !strings.Contains(warnings, `"`+name+`" is left out`) || !strings.Contains(warnings, "context.keep") {
				t.Errorf("%s, seed %d: left out %v, with %q", name, seed, gone, warnings)
			}
		}
		if gone, _ := leftOut(t, 0, name, value, strings.ToUpper(name)); len(gone) > 0 {
			t.Errorf("%s is known, and %v is left out", name, gone)
		}
	}
}

func TestForecastsCausesAndThePastAreKept(t *testing.T) {
	for name, value := range map[string]func(day) float64{
		"outlook":        func(d day) float64 { return 100 + 10*d.weather + 10*d.hidden },
		"cause":          func(d day) float64 { return d.weather + d.hidden },
		"part_of_cause":  func(d day) float64 { return d.hidden },
		"yesterday":      func(d day) float64 { return d.lastLevel },
		"south_forecast": func(d day) float64 { return d.south + d.noise },
	} {
		for seed := range uint64(3) {
			if gone, warnings := leftOut(t, seed, name, value); len(gone) > 0 {
				t.Errorf("%s, seed %d: %s", name, seed, warnings)
			}
		}
	}
}

func TestColumnThatCouldBeEitherIsKeptAndNamed(t *testing.T) {
	gone, warnings := leftOut(t, 1, "gauge", func(d day) float64 { return 10 * (d.south + 3*d.noise) })
	if len(gone) > 0 || !strings.Contains(warnings, `"gauge" explains 93 % of south`) {
		t.Errorf("left out %v, with %q", gone, warnings)
	}
}

func TestColumnsThatAddOrMultiplyUpToAnOutcomeAreLeftOut(t *testing.T) {
	takings := func(d day) float64 { return d.price * d.south }
	if gone, warnings := leftOut(t, 1, "takings", takings); !slices.Equal(gone, []string{"price", "takings"}) {
		t.Errorf("left out %v, with %q", gone, warnings)
	}
	if gone, warnings := leftOut(t, 1, "takings", takings, "price"); !slices.Equal(gone, []string{"takings"}) || !strings.Contains(warnings, "with price it gives away south") {
		t.Errorf("left out %v, with %q", gone, warnings)
	}
}
