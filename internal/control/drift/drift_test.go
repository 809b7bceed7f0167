package drift_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/control/drift"
	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/fleet/remote"
	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/internal/testkit/models"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
	"github.com/edgerule/edgerule/internal/testkit/simulate/field"
	"github.com/edgerule/edgerule/internal/testkit/simulate/past"
	"github.com/edgerule/edgerule/runtime/message"
)

func train(t *testing.T, example, sample string, rows int, testFrom string) (*model.Model, *series.History) {
	data, err := models.Sample(t.TempDir(), sample, rows)
	field.Must(t, err)
	m, history, err := models.Train(t.Context(), "../../../examples/"+example+".toml", data, "train.method=forecast", "train.epochs=2", "data.test_from="+testFrom)
	field.Must(t, err)
	return m, history
}

func assess(t *testing.T, m *model.Model, log past.Log) drift.Report {
	t.Helper()
	report, err := drift.Assess(m, log, log.Now)
	field.Must(t, err)
	return report
}

// staysQuiet goes through the year after a model's training.
func staysQuiet(t *testing.T, m *model.Model, log past.Log) {
	for month := 1; month <= 12; month++ {
		log.Now = m.Parts().Provenance.To.AddDate(0, month, 0)
		report := assess(t, m, log)
		if r := report.Results; report.InputsAlarm() != "" || r == nil || r.Behind || r.CapturedPercent > 100 || r.ValidationPercent < 50 {
			t.Errorf("after %d months: %+v, %+v", month, report.Inputs, r)
		}
	}
}

func TestABatteryTrainedInWinter(t *testing.T) {
	m, history := train(t, "market-battery", "market", 24*480, "2024-04-01")
	staysQuiet(t, m, past.Log{History: history})

	now := m.Parts().Provenance.To.AddDate(0, 2, 0)
	spike := now.AddDate(0, 0, -3).Add(3 * time.Hour).Unix()
	report := assess(t, m, past.Log{History: history, Now: now, Change: func(name string, p series.Point) series.Point {
		if name == "price" && p.Start == spike {
			p.Value = 20_000
		}
		return p
	}})
	if report.InputsAlarm()+report.ResultsAlarm() != "" {
		t.Errorf("one spike gave %+v, %+v", report.Inputs, report.Results)
	}

	// The load comes in another unit, and each day's dear hours come at another time.
	changed := past.Log{History: history, Now: now, Change: func(name string, p series.Point) series.Point {
		if day := p.Start / 86400; name == "price" {
			p.Value = 80 + 50*math.Sin(float64(p.Start%86400)/86400*2*math.Pi+float64(day*day))
		} else if name == "load_forecast" {
			p.Value *= 1000
		}
		return p
	}}
	f := field.New(t, now)
	site := f.Start("site1", m)
	sources := m.Parts().Problem.Sources()
	live := series.NewHistory(time.UTC, sources)
	field.Must(t, changed.Fill(live, sources, now.AddDate(0, 0, -45).Unix(), math.MaxInt64))
	for _, source := range sources {
		site.GiveSeries(remote.Part{Name: source.Name, Points: live.Series(source.Name).Points()})
	}
	site.Do(func(*control.Controller) { f.Clock.Advance(7 * time.Hour) })
	site.Give(simulate.Reading(message.Soc, 50))
	site.Await("both alarms", func(s protocol.Status) bool {
		return strings.Contains(s.Alarms[drift.InputsAlarm], ": load_forecast (100 %") && strings.Contains(s.Alarms[drift.ResultsAlarm], "over 28 days")
	})
}

func TestARealTimeRuleIsScoredSlotBySlot(t *testing.T) {
	data, err := models.Sample(t.TempDir(), "realtime", 48*500, "--step-minutes=30")
	field.Must(t, err)
	m, history, err := models.Train(t.Context(), "../../../examples/realtime-battery.toml", data, "train.method=value", "train.epochs=2")
	field.Must(t, err)
	staysQuiet(t, m, past.Log{History: history})
}

func TestARestaurant(t *testing.T) {
	m, history := train(t, "restaurant", "restaurant", 600, "2014-02-01")
	rule, err := m.NewRule()
	field.Must(t, err)
	log := past.Log{History: history}
	for day := range 370 {
		at := m.Parts().Provenance.To.AddDate(0, 0, day).Add(20 * time.Hour)
		answer := &protocol.Answer{Context: map[string]any{"weekday": strings.ToUpper(at.Add(24 * time.Hour).Format("Mon"))}, Decision: map[string]float64{}}
		var decision problem.Decision
		field.Must(t, rule.Decide(&decision, problem.Request{Context: answer.Context, History: history.AsOf(at)}))
		for i, name := range decision.Names {
			answer.Decision[name] = decision.Values[i]
		}
		log.Records = append(log.Records, protocol.Record{Time: at, Answer: answer})
	}
	staysQuiet(t, m, log)

	log.Now, log.Records = m.Parts().Provenance.To.AddDate(0, 3, 0), slices.Clone(log.Records)
	log.Change = func(_ string, p series.Point) series.Point {
		p.Value *= 0.4 // the orders no longer sell
		return p
	}
	for _, record := range log.Records {
		record.Context["temperature"] = 285.0
	}
	if report := assess(t, m, log); !strings.Contains(report.InputsAlarm(), ": temperature (100 %") || report.ResultsAlarm() == "" {
		t.Errorf("got %+v, %+v", report.Inputs, report.Results)
	}
}

func TestAFewOddRequestsRaiseNoAlarm(t *testing.T) {
	now := time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		usual, odd int
		alarm      bool
	}{{0, 5, false}, {20, 8, false}, {20, 12, true}} {
		log := past.Log{Now: now}
		for i := range c.usual + c.odd {
			context := map[string]any{"north:bread.rain": 5.0, "other": fmt.Sprint(i)}
			if i >= c.usual {
				context["north:bread.rain"] = 50.0
			}
			log.Records = append(log.Records, protocol.Record{Time: now.Add(-time.Hour), Answer: &protocol.Answer{Context: context}})
		}
		if report := assess(t, field.Bakery(t, 1, nil), log); (report.InputsAlarm() != "") != c.alarm || report.Inputs["rain"].OutsidePercent == 0 {
			t.Errorf("%+v gave %+v", c, report.Inputs)
		}
	}
}
