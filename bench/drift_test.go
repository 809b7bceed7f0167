//go:build bench

package bench

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/control/drift"
	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/internal/testkit/datasets"
	"github.com/edgerule/edgerule/internal/testkit/models"
	"github.com/edgerule/edgerule/internal/testkit/simulate/field"
	"github.com/edgerule/edgerule/internal/testkit/simulate/past"
)

// TestDrift counts the weeks with an alarm, for models that are left alone on public data.
func TestDrift(t *testing.T) {
	for _, c := range []struct {
		spec, data, testFrom, until string
		ordinary                    bool
	}{
		{"pjm-battery", "pjm", "2011-05-01", "2012-05-01", true},
		{"pjm-battery", "pjm", "2012-01-15", "2013-12-31", true},
		{"pjm-battery", "pjm", "2014-07-01", "2016-12-31", true},
		{"de-battery", "de", "2018-12-01", "2019-12-01", true},
		{"de-battery", "de", "2019-07-01", "2021-06-01", true},
		{"restaurant", "yaz", "2014-02-01", "2015-02-01", true},
		{"restaurant", "yaz", "2014-11-01", "2015-11-07", true},
		{"home-battery", "home", "2021-10-01", "2022-07-31", true},
		{"de-battery", "de", "2021-01-01", "2023-01-01", false},
	} {
		data := datasets.Path(t, c.data+".csv")
		m, history, err := models.Train(t.Context(), filepath.Join("..", "examples", c.spec+".toml"), data, "data.test_from="+c.testFrom, "train.method=forecast")
		field.Must(t, err)
		from, _ := time.Parse(time.DateOnly, c.testFrom)
		until, _ := time.Parse(time.DateOnly, c.until)
		log := past.Log{History: history}
		if c.data == "yaz" {
			log.Records = dailyOrders(t, m, history, data)
		}
		var weeks int
		var inputs, results []string
		var captured []int
		var report drift.Report
		for log.Now = from.AddDate(0, 0, 28); log.Now.Before(until); log.Now = log.Now.AddDate(0, 0, 7) {
			report, err = drift.Assess(m, log, log.Now)
			field.Must(t, err)
			weeks++
			if report.InputsAlarm() != "" {
				inputs = append(inputs, log.Now.Format(time.DateOnly))
			}
			if report.ResultsAlarm() != "" {
				results = append(results, log.Now.Format(time.DateOnly))
			}
			if report.Results != nil {
				captured = append(captured, report.Results.CapturedPercent)
			}
		}
		p := m.Parts().Provenance
		t.Logf("%s, trained on %.0f days up to %s: in %d weeks, %d alarms for inputs %v and %d for results %v",
			c.data, p.To.Sub(p.From).Hours()/24, c.testFrom, weeks, len(inputs), inputs[:min(len(inputs), 1)], len(results), results[:min(len(results), 1)])
		if report.Results != nil {
			t.Logf("    captured %d %% at validation, and %d to %d %% later", report.Results.ValidationPercent, slices.Min(captured), slices.Max(captured))
		}
		if alarms := len(inputs) + len(results); c.ordinary && 20*alarms > weeks || !c.ordinary && 2*alarms < weeks {
			t.Errorf("%d alarms in %d weeks", alarms, weeks)
		}
	}
}

// dailyOrders returns what a controller would have logged, if asked the evening before each row of a wide file.
func dailyOrders(t *testing.T, m *model.Model, history *series.History, path string) (records []protocol.Record) {
	text, err := os.ReadFile(path)
	field.Must(t, err)
	rows, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	field.Must(t, err)
	rule, err := m.NewRule()
	field.Must(t, err)
	for _, row := range rows[1:] {
		answer := &protocol.Answer{Context: map[string]any{}, Decision: map[string]float64{}}
		for i, column := range rows[0] {
			answer.Context[column] = row[i]
		}
		day, err := series.ParseDate(row[slices.Index(rows[0], "date")], m.Parts().Problem.Shared().Zone())
		field.Must(t, err)
		var decision problem.Decision
		field.Must(t, rule.Decide(&decision, problem.Request{Context: answer.Context, History: history.AsOf(day.Add(-time.Hour))}))
		for i, name := range decision.Names {
			answer.Decision[name] = decision.Values[i]
		}
		records = append(records, protocol.Record{Time: day.Add(-time.Hour), Answer: answer})
	}
	return records
}
