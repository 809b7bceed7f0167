package train_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/edgerule/edgerule/internal/data/table"
	energytrain "github.com/edgerule/edgerule/internal/kind/energy/train"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/train"
)

const examples = "../../../../examples/"

// rows is a CSV file, its header first.
type rows [][]string

// sampleRows returns the rows of the sample of that index.
func sampleRows(t *testing.T, index, count int, args ...string) (r rows) {
	t.Helper()
	var text strings.Builder
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	write := energytrain.Kind{}.Samples()[index].Flags(flags)
	must(t, flags.Parse(args))
	must(t, write(&text, count, 1))
	for line := range strings.Lines(text.String()) {
		r = append(r, strings.Split(strings.TrimSpace(line), ","))
	}
	return r
}

// market returns 61 days before the example's test_from, and 10 after it.
func market(t *testing.T) rows { return sampleRows(t, 0, 71*24, "--start=2024-11-01") }

// change returns the rows with a column's values changed from one time up to another.
func (r rows) change(column int, from, to string, value func(float64) string) (changed rows) {
	for i, row := range r {
		row = append([]string(nil), row...)
		if i > 0 && row[0] >= from && row[0] < to {
			number, _ := strconv.ParseFloat(row[column], 64)
			row[column] = value(number)
		}
		changed = append(changed, row)
	}
	return changed
}

func always(text string) func(float64) string { return func(float64) string { return text } }

func (r rows) save(t *testing.T) string {
	t.Helper()
	var text bytes.Buffer
	for _, row := range r {
		fmt.Fprintln(&text, strings.Join(row, ","))
	}
	path := filepath.Join(t.TempDir(), "data.csv")
	must(t, os.WriteFile(path, text.Bytes(), 0o600))
	return path
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// trainModel returns a quickly trained model of an example, and what training said.
func trainModel(t *testing.T, example, data string, sets ...string) (*model.Model, string) {
	t.Helper()
	var log strings.Builder
	m, err := train.Train(t.Context(), examples+example, strings.Fields(data), train.Options{Set: append([]string{"train.epochs=3"}, sets...), Log: &log})
	must(t, err)
	return m, log.String()
}

type result struct {
	Days, Slots   int
	FallbackSlots int     `json:"fallback_slots"`
	MaxViolation  float64 `json:"max_violation"`
	Policies      map[string]struct {
		CostPerDay      float64 `json:"cost_per_day"`
		Cost            float64
		CapturedPercent float64 `json:"captured_percent"`
		PeakCharges     float64 `json:"peak_charges"`
	}
	Assets map[string]struct {
		Saved    float64
		ShortKWh float64 `json:"short_kwh"`
	}
	decisions string
}

func evaluate(t *testing.T, m *model.Model, data string) (r result) {
	t.Helper()
	files, err := table.Open(strings.Fields(data), m.Parts().Problem.Shared().Data)
	must(t, err)
	evaluation, err := energytrain.Kind{}.Evaluate(m, train.Job{Problem: m.Parts().Problem, Files: files, Warn: t.Logf}, train.Span{})
	must(t, err)
	text, err := json.Marshal(evaluation.Summary)
	must(t, err)
	must(t, json.Unmarshal(text, &r))
	var decisions strings.Builder
	must(t, evaluation.Decisions.WriteCSV(&decisions))
	r.decisions = decisions.String()
	return r
}
