package train_test

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/data/table"
	inventorytrain "github.com/edgerule/edgerule/internal/kind/inventory/train"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/train"
)

// The tests' days count from Monday, 1 January 2024. Training ends before testDay.
const (
	testDay = 210
	allDays = 252
)

const (
	specHead = `kind = "inventory"
[data]
timezone = "Europe/Berlin"
test_from = 2024-07-29
[train]
method = "forecast"
epochs = 1
[inventory]
shortage_cost = 3
holding_cost = 1
`
	breadSpec = specHead + "items = [\"bread\"]\n"
	wideSpec  = specHead + "items = [\"bread\", \"cake\"]\n"
	longSpec  = specHead + "keys = [\"product\"]\ndemand = \"sold\"\n"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func dayOf(day int) time.Time { return time.Date(2024, 1, 1+day, 0, 0, 0, 0, time.UTC) }
func date(day int) string     { return dayOf(day).Format(time.DateOnly) }

// noisy returns whole sales around a mean, the same for the same day and item.
func noisy(mean, deviation float64, day, item int) float64 {
	return math.Round(mean + deviation*rand.New(rand.NewPCG(uint64(day), uint64(item))).NormFloat64())
}

// chance is true on about one day in three.
func chance(day int) bool { return noisy(0, 1, day, 99) > 0 }

// sheet returns CSV with a column of dates before the header's. Rows gives a day's other cells, a line for each row.
func sheet(header string, days int, rows func(day int) string) string {
	var text strings.Builder
	text.WriteString("date," + header + "\n")
	for day := range days {
		for line := range strings.Lines(rows(day)) {
			fmt.Fprintf(&text, "%s,%s\n", date(day), strings.TrimSuffix(line, "\n"))
		}
	}
	return text.String()
}

func cells(values ...any) string {
	return strings.ReplaceAll(fmt.Sprintln(values...), " ", ",")
}

// bakery is a day's weather and sales: bread sells at the weekend, and cake in the warm.
func bakery(day int) (warmth, bread, cake float64) {
	warmth = noisy(15, 5, day, 0)
	return warmth, noisy(40+30*float64(day%7/5), 3, day, 1), noisy(10+2*warmth, 3, day, 2)
}

func wideBakery(days int) string {
	return sheet("warmth,bread,cake", days, func(day int) string { return cells(bakery(day)) })
}

func save(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// nextFile separates the files within a test's data.
const nextFile = "\f"

func saveFiles(t *testing.T, data string) (paths []string) {
	for text := range strings.SplitSeq(data, nextFile) {
		paths = append(paths, save(t, "sales.csv", text))
	}
	return paths
}

// trained is a model with its data, and what the user has been told.
type trained struct {
	*model.Model
	t    *testing.T
	data []string
	told *bytes.Buffer
}

func tryTrain(t *testing.T, spec, data string, set ...string) (trained, error) {
	r := trained{t: t, data: saveFiles(t, data), told: &bytes.Buffer{}}
	var err error
	r.Model, err = train.Train(t.Context(), save(t, "spec.toml", spec), r.data, train.Options{Set: set, Log: r.told})
	return r, err
}

func trainModel(t *testing.T, spec, data string, set ...string) trained {
	t.Helper()
	r, err := tryTrain(t, spec, data, set...)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// on returns the same model with other data.
func (r trained) on(data string) trained {
	r.data, r.told = saveFiles(r.t, data), &bytes.Buffer{}
	return r
}

func (r trained) job() train.Job {
	p := r.Parts().Problem
	return train.Job{
		Problem: p, Files: must(table.Open(r.data, p.Shared().Data)),
		Warn: func(format string, args ...any) { fmt.Fprintf(r.told, format+"\n", args...) },
	}
}

func (r trained) evaluate() *train.Result {
	return must(inventorytrain.Kind{}.Evaluate(r.Model, r.job(), train.Span{}))
}

// score also checks that no order is past a limit.
func (r trained) score() inventorytrain.Summary {
	r.t.Helper()
	s := r.evaluate().Summary.(inventorytrain.Summary)
	if s.MaxViolation > 1e-9 {
		r.t.Errorf("an order is %g past a limit", s.MaxViolation)
	}
	return s
}

// decisions returns the backtest's orders, by delivery and item.
func (r trained) decisions() (orders [][]float64) {
	var out bytes.Buffer
	if err := r.evaluate().Decisions.WriteCSV(&out); err != nil {
		r.t.Fatal(err)
	}
	for _, record := range must(csv.NewReader(&out).ReadAll())[1:] {
		var row []float64
		for _, cell := range record[1:] {
			row = append(row, must(strconv.ParseFloat(cell, 64)))
		}
		orders = append(orders, row)
	}
	return orders
}

// orderList is `edgerule decide`; day 0 leaves --for out.
func (r trained) orderList(day int, context map[string]any) (string, error) {
	question, out := train.Question{Context: context}, strings.Builder{}
	if day > 0 {
		question.For = dayOf(day)
	}
	err := inventorytrain.Kind{}.Decide(&out, r.Model, r.job(), question)
	return out.String(), err
}

func (r trained) orders(day int, context map[string]any) (orders []float64) {
	records := must(csv.NewReader(strings.NewReader(must(r.orderList(day, context)))).ReadAll())
	for _, record := range records[1:] {
		orders = append(orders, must(strconv.ParseFloat(record[slices.Index(records[0], "order")], 64)))
	}
	return orders
}

func wantText(t *testing.T, got any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(got), part) {
			t.Errorf("want %q in: %.2000v", part, got)
		}
	}
}

func wantNear(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s: got %g, want %g ± %g", what, got, want, tolerance)
	}
}
