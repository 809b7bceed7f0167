package earnings

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/internal/rule/model"
)

// threeDays has prices of 0.10, 0.20, 0.50 and 0.30 for 6 hours each. The controller commands 6 kWh
// in at 0.20 and out at 0.30, and the battery, of 10 kWh without losses, does half of that.
func threeDays() []protocol.Record {
	var records []protocol.Record
	for i := range 12 {
		start := time.Date(2024, 5, 1, 6*i, 0, 0, 0, time.UTC)
		power, charge := []float64{0, -1000, 0, 1000}[i%4], []float64{0, 0, 30, 30, 0}[i%4:]
		records = append(records, protocol.Record{ID: uint64(i), Time: start, Command: &protocol.Command{
			Until: start.Add(6 * time.Hour), PowerW: power, RawPowerW: power, Source: "plan", MeasuredPowerW: new(power / 2),
			Inputs: protocol.Inputs{SocPercent: &charge[0]}, EndSocPercent: &charge[1], Price: new([]float64{0.1, 0.2, 0.5, 0.3}[i%4]), PriceUnit: "EUR/kWh",
		}})
	}
	return records
}

func export(records []protocol.Record) string {
	var lines strings.Builder
	for _, record := range records {
		_ = json.NewEncoder(&lines).Encode(record)
	}
	return lines.String()
}

func statement(text string, m *model.Model) (Statement, error) {
	var log Log
	if err := log.Read("log", strings.NewReader(text)); err != nil {
		return Statement{}, err
	}
	return log.Statement(m, time.UTC)
}

// checkEarnings checks each run's earnings, and returns the page.
func checkEarnings(t *testing.T, text string, m *model.Model, want map[string]float64) string {
	t.Helper()
	s, err := statement(text, m)
	var page strings.Builder
	if err != nil || s.Write(&page) != nil {
		t.Fatal(err)
	}
	runs := append(slices.Clone(s.Baselines), s.Rule)
	if s.Foresight != nil {
		runs = append(runs, *s.Foresight)
	}
	for _, run := range runs {
		if earned := -floats.Sum(run.Cost); !(math.Abs(earned-want[run.Name]) < 1e-9) || len(runs) != len(want) {
			t.Errorf("%s earned %v, want %v", run.Name, earned, want)
		}
	}
	return page.String()
}

func TestMeasuredPlannedAndBaselines(t *testing.T) {
	document, _ := spec.Parse("spec", []byte(`kind = "battery"
series.price = {unit = "EUR/kWh", known = "day-ahead"}
battery = {capacity_kwh = 10, charge_kw = 5, discharge_kw = 5, wear_per_mwh = 10, charge_efficiency = 1, discharge_efficiency = 1}`))
	p, _ := model.ParseProblem(document)
	m, err := model.New(model.Parts{Problem: p, Decoder: "solve"})
	if err != nil {
		t.Fatal(err)
	}
	// The first day has no yesterday, so that baseline does as the battery did.
	page := checkEarnings(t, export(threeDays()), m, map[string]float64{
		"the battery": 3 * 3 * 0.09, "the plan": 3 * 6 * 0.09, "foresight": 3 * 10 * 0.39, "yesterday's prices": 3*0.09 + 2*10*0.39,
	})
	if !strings.Contains(page, "made none of these decisions") {
		t.Error("no warning about the model")
	}
}

func TestExportsAsUsersSaveThem(t *testing.T) {
	records := threeDays()
	running := *records[5].Command
	running.MeasuredPowerW, running.EndSocPercent = nil, nil
	clean := export(records)
	earlier := export(append(records[:5:5], protocol.Record{Time: records[5].Time, Command: &running}))
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for _, text := range []string{clean, wide, "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n\r\n"), earlier + clean, clean + earlier} {
		checkEarnings(t, text, nil, map[string]float64{"the battery": 0.9, "the plan": 1.8})
	}
}

func TestADecisionReplacedAtOnceDoesNotHideTheNext(t *testing.T) {
	records := threeDays()
	replaced := *records[3].Command
	replaced.Until, records[3].MeasuredPowerW, records[3].EndSocPercent = records[3].Time, nil, nil
	records = slices.Insert(records, 3, protocol.Record{Time: records[3].Time, Command: &replaced})
	checkEarnings(t, export(records), nil, map[string]float64{"the battery": 1.8, "the plan": 1.8})
}

func TestWhatIsNotMeasuredIsSaid(t *testing.T) {
	for _, c := range []struct {
		change func(i int, c *protocol.Command)
		want   map[string]float64
		says   string
	}{
		{func(_ int, c *protocol.Command) { c.MeasuredPowerW = nil }, map[string]float64{"the plan": 1.8}, "no measured power"},
		{func(i int, c *protocol.Command) {
			if i < 4 {
				c.MeasuredPowerW = nil
			}
		}, map[string]float64{"the battery": 1.2, "the plan": 1.8}, "not measured for 33.3"},
		{func(i int, c *protocol.Command) {
			if i < 4 {
				c.Price = nil
			}
		}, map[string]float64{"the battery": 0.6, "the plan": 1.2}, "24.0 hours of decisions have no price"},
		{func(_ int, c *protocol.Command) { c.Shadow = true }, map[string]float64{"the battery": 0.9, "the plan": 1.8}, "shadow mode"},
		{func(_ int, c *protocol.Command) { c.Source, c.Reason = "fallback", "<b>" }, map[string]float64{"the battery": 0.9, "the plan": 1.8}, "&lt;b&gt;</th><td>72.0"},
	} {
		records := threeDays()
		for i, record := range records {
			c.change(i, record.Command)
		}
		if page := checkEarnings(t, export(records), nil, c.want); !strings.Contains(page, c.says) {
			t.Errorf("the page does not say %q", c.says)
		}
	}
}

func TestBadLogsAreNamed(t *testing.T) {
	clean := export(threeDays())
	for text, cause := range map[string]string{
		"":                       "holds no decisions",
		"decision_id,time\n":     "log:1: not JSON Lines",
		clean[:len(clean)-9]:     "log:12: not a whole log record",
		clean + `{"other": 1}`:   "log:13: not a record",
		`{"id":1,"decision":{}}`: "answers to requests",
		strings.Replace(clean, "EUR/kWh", "EUR/MWh", 1): "log:2: the price's unit changes",
		strings.ReplaceAll(clean, "EUR/kWh", "EUR"):     "price_unit",
		strings.ReplaceAll(clean, `"price":`, `"p":`):   "has a price",
		strings.Repeat("{", maxLineBytes+1):             "log:1: the line is longer",
	} {
		if _, err := statement(text, nil); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("want %q, got %v", cause, err)
		}
	}
}
