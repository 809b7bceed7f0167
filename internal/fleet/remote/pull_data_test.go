package remote_test

import (
	"encoding/csv"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/table"
	"github.com/edgerule/edgerule/internal/fleet/remote"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/testkit/models"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
	"github.com/edgerule/edgerule/internal/testkit/simulate/field"
	"github.com/edgerule/edgerule/internal/train"
	"github.com/edgerule/edgerule/runtime/message"
)

func write(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	field.Must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func job(t *testing.T, m *model.Model, paths ...string) train.Job {
	t.Helper()
	files, err := table.Open(paths, m.Parts().Problem.Shared().Data)
	field.Must(t, err)
	return train.Job{Problem: m.Parts().Problem, Files: files, Warn: t.Logf}
}

func TestTheSpecsWayOfReadingFilesLeavesAHistoryAsItIs(t *testing.T) {
	prices := quarters(4)
	f, _, path := startBattery(t, prices)
	mustPull(t, f, path)
	set := []string{
		"data.time=Zeit", "data.where.Gebiet=DE", "data.decimal=comma", "data.time_marks=end", "data.date_order=day-first",
		"series.price.column=Preis", "series.price.scale=10", "series.price.file=own*.csv", "series.price.missing=80",
	}
	m := simulate.Solver(t, simulate.PublishedPricesSpec, set...)
	own := write(t, "own.csv", "Zeit;Gebiet;Preis\n10.03.2026 12:00;DE;1,5\n10.03.2026 12:15;DE;\n10.03.2026 12:30;DE;2,5\n10.03.2026 12:30;FR;9\n")
	start := prices.Points[0].Start
	both := slices.Concat([]series.Point{{Start: start - 900, End: start, Value: 15}}, prices.Points)
	both[2].Value = 25
	text, _ := os.ReadFile(path)
	resaved := write(t, "resaved.csv", "\ufeffSite 1\r\n\r\n"+strings.NewReplacer(",", ";", ".", ",", "\n", "\r\n").Replace(string(text)))
	for _, c := range []struct {
		paths []string
		want  []series.Point
	}{{[]string{path}, prices.Points}, {[]string{resaved, path}, prices.Points}, {[]string{resaved, own}, both}} {
		history, err := job(t, m, c.paths...).ReadSeries(false, func(string) table.Screen { return nil })
		field.Must(t, err)
		if got := history.Series("price").Points(); !slices.Equal(got, c.want) {
			t.Errorf("%v gave %v, want %v", c.paths, got, c.want)
		}
	}
	_, err := job(t, simulate.Solver(t, simulate.PublishedPricesSpec, "series.price.unit=EUR/kWh"), path).ReadSeries(false, func(string) table.Screen { return nil })
	if err == nil || !strings.Contains(err.Error(), "holds price in EUR/MWh") {
		t.Errorf("another unit gave %v", err)
	}
}

// A controller is given a file's sales and asked with its context, day by day. Its history must then score as the file does.
func TestAnInventorysHistoryScoresAsItsSalesFile(t *testing.T) {
	const terms = "shortage_cost = 2\nholding_cost = 1\n"
	for name, c := range map[string]struct {
		spec  string
		flags []string
		key   func(row map[string]string, column string) string
	}{
		"restaurant": {
			spec: "[context]\ncolumns = [\"weekday\", \"rain\", \"temperature\"]\n[inventory]\nitems = [\"fish\", \"lamb\"]\nclosed = \"is_closed\"\n",
			key:  func(_ map[string]string, column string) string { return column },
		},
		"chain": {
			spec:  "[inventory]\nkeys = [\"shop\", \"product\"]\ndemand = \"sold\"\nsold_out = \"sold_out\"\n",
			flags: []string{"--shops=2", "--products=3"},
			key: func(row map[string]string, column string) string {
				return map[string]string{"temperature": row["shop"] + ":*.", "rain": row["shop"] + ":*.", "promotion": row["shop"] + ":" + row["product"] + "."}[column] + column
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			data, err := models.Sample(t.TempDir(), name, 150, c.flags...)
			field.Must(t, err)
			dates, contexts, lines := readContexts(t, data, c.key)
			specPath := write(t, "spec.toml", "kind = \"inventory\"\n[data]\ntimezone = \"America/Chicago\"\ntest_from = "+dates[120]+"\n"+c.spec+terms)
			m, history, err := models.Train(t.Context(), specPath, data, "train.method=forecast", "train.epochs=2")
			field.Must(t, err)
			last, _ := series.ParseDate(dates[149], m.Parts().Problem.Shared().Zone())
			f := field.New(t, last.Add(15*time.Hour))
			site := f.Start("site1", m)
			var parts []remote.Part
			for _, source := range m.Parts().Problem.Sources() {
				parts = append(parts, remote.Part{Name: source.Name, Points: history.Series(source.Name).Points()})
			}
			site.GiveSeries(parts...)
			var requests []message.Message
			for _, date := range dates {
				payload, _ := json.Marshal(map[string]any{"id": date, "context": contexts[date]})
				requests = append(requests, message.Message{Topic: message.Request, Payload: payload})
			}
			site.Give(requests...)
			path := filepath.Join(t.TempDir(), "site1.csv")
			if outcome := mustPull(t, f, path); outcome.Requests != len(dates) {
				t.Fatalf("%d requests came: %+v", outcome.Requests, site.Status().Problems)
			}
			costs := func(paths ...string) []float64 {
				evaluation, err := train.KindOf(m.Parts().Problem).Evaluate(m, job(t, m, paths...), train.Span{})
				field.Must(t, err)
				return evaluation.Costs.Values
			}
			want := costs(data)
			want = want[:len(want)-1] // the last day's sales may be only those so far
			older := write(t, "older.csv", strings.Join(lines[:1+(len(lines)-1)/150*130], "\n"))
			for _, paths := range [][]string{{path}, {path, older}} {
				if got := costs(paths...); len(got) < 20 || !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-6 }) {
					t.Errorf("%v cost %v, want %v", paths, got, want)
				}
			}
			again, _, err := models.Train(t.Context(), specPath, path, "train.method=forecast", "train.epochs=2")
			field.Must(t, err)
			if got, want := *again.Parts().Provenance.ValidationCost, *m.Parts().Provenance.ValidationCost; math.Abs(got-want) > 0.05*want {
				t.Errorf("trained on the history, the validation cost is %g, want %g", got, want)
			}
		})
	}
}

// A game's outcomes are its players' actions, which a site can put in a request's context.
func TestRequestsThatHoldTheirOutcomesAreRows(t *testing.T) {
	data, err := models.Sample(t.TempDir(), "cournot", 40)
	field.Must(t, err)
	m, _, err := models.Train(t.Context(), "../../../examples/cournot.toml", data, "game.utility=quadratic", "train.epochs=2")
	field.Must(t, err)
	text, _ := os.ReadFile(data)
	lines := strings.Fields(string(text))
	f := field.New(t, noon)
	site := f.Start("site1", m)
	var requests []message.Message
	for i, line := range lines[21:] {
		context, cells := map[string]json.Number{}, strings.Split(line, ",")
		for j, column := range strings.Split(lines[0], ",") {
			context[column] = json.Number(cells[j])
		}
		payload, _ := json.Marshal(map[string]any{"id": i, "context": context})
		requests = append(requests, message.Message{Topic: message.Request, Payload: payload})
	}
	site.Give(requests...)
	path := filepath.Join(t.TempDir(), "site1.csv")
	mustPull(t, f, path)
	costs := func(paths ...string) []float64 {
		evaluation, err := train.KindOf(m.Parts().Problem).Evaluate(m, job(t, m, paths...), train.Span{})
		field.Must(t, err)
		return evaluation.Costs.Values
	}
	want := costs(data)
	if got := costs(write(t, "own.csv", strings.Join(lines[:21], "\n")), path); len(got) != 40 || !slices.Equal(got, want) {
		t.Errorf("with the own rows: got %v, want %v", got, want)
	}
	if got := costs(path); !slices.Equal(got, want[20:]) {
		t.Errorf("alone: got %v, want %v", got, want[20:])
	}
}

// readContexts returns a file's dates, the context that a till would send for each, and its lines.
func readContexts(t *testing.T, path string, key func(map[string]string, string) string) (dates []string, contexts map[string]map[string]any, lines []string) {
	text, _ := os.ReadFile(path)
	records, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	field.Must(t, err)
	contexts = map[string]map[string]any{}
	for _, record := range records[1:] {
		row := map[string]string{}
		for i, column := range records[0] {
			row[column] = record[i]
		}
		if contexts[row["date"]] == nil {
			dates, contexts[row["date"]] = append(dates, row["date"]), map[string]any{}
		}
		for _, column := range []string{"date", "weekday", "rain", "temperature", "is_closed", "promotion"} {
			if number, err := strconv.ParseFloat(row[column], 64); err == nil {
				contexts[row["date"]][key(row, column)] = number
			} else if row[column] != "" {
				contexts[row["date"]][column] = row[column]
			}
		}
	}
	return dates, contexts, strings.Split(strings.TrimSpace(string(text)), "\n")
}
