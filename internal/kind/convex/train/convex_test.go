package train_test

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/edgerule/edgerule/internal/data/table"
	convextrain "github.com/edgerule/edgerule/internal/kind/convex/train"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/train"
)

// plant makes power from two units for a demand, with the second unit's output and the demand in a unit of choice.
const plant = `kind = "convex"
[[variable]]
name = "base"
min = 0
[[variable]]
name = "peak"
min = 0
[outcomes]
demand = "demand"
[define]
unit = 1
supply = "base + peak / unit"
[cost]
fuel = "0.1 * base^2 + price * peak / unit"
short = "8 * max(0, demand / unit - supply)"
[constraints]
line = "supply <= room"
`

func write(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func plantData(rows int, seed uint64, unit, signal float64) string {
	random, text := rand.New(rand.NewPCG(seed, 0)), []byte("heat,price,room,demand\n")
	for range rows {
		heat := random.NormFloat64()
		text = fmt.Appendf(text, "%g,%g,%g,%g\n", heat, 1+random.Float64(), 13+3*random.Float64(), unit*(10+signal*math.Abs(heat)+0.5*random.NormFloat64()))
	}
	return string(text)
}

func trainModel(t *testing.T, specText, data string, set ...string) (*model.Model, string, error) {
	var log strings.Builder
	m, err := train.Train(t.Context(), write(t, "spec.toml", specText), []string{write(t, "data.csv", data)}, train.Options{Set: set, Log: &log})
	return m, log.String(), err
}

func mustTrain(t *testing.T, specText, data string, set ...string) *model.Model {
	t.Helper()
	m, _, err := trainModel(t, specText, data, set...)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func newJob(t *testing.T, m *model.Model, data string) train.Job {
	t.Helper()
	job := train.Job{Problem: m.Parts().Problem, Warn: t.Logf}
	var err error
	job.Files, err = table.Open([]string{write(t, "test.csv", data)}, job.Problem.Shared().Data)
	if err != nil {
		t.Fatal(err)
	}
	return job
}

func evaluate(t *testing.T, m *model.Model, data string) (*train.Result, convextrain.Summary) {
	t.Helper()
	e, err := convextrain.Kind{}.Evaluate(m, newJob(t, m, data), train.Span{})
	if err != nil {
		t.Fatal(err)
	}
	return e, e.Summary.(convextrain.Summary)
}

// captured is the share of what foresight saves against the constant that the model saves.
func captured(s convextrain.Summary) float64 {
	return s.Saving / (s.Baselines[0].Cost - s.Baselines[1].Cost)
}

func TestEveryMethodLearnsInAnyUnit(t *testing.T) {
	for method, least := range map[string]float64{"forecast": 0.65, "alm-sgda": 0.55, "task": 0.6, "pdl": 0.3} {
		var shares []float64
		for _, unit := range []float64{1, 1e6} {
			m := mustTrain(t, plant, plantData(300, 1, unit, 3), "train.method="+method, fmt.Sprint("define.unit=", unit), "train.epochs=40")
			_, s := evaluate(t, m, plantData(200, 2, unit, 3))
			shares = append(shares, captured(s))
			if !(s.MaxViolation < 1e-9) {
				t.Errorf("%s is past a limit by %g", method, s.MaxViolation)
			}
		}
		t.Logf("%s captures %.3f", method, shares)
		if !(min(shares[0], shares[1]) > least) {
			t.Fail()
		}
	}
}

func TestAutoIsNeverWorseThanTheConstantOnValidationData(t *testing.T) {
	blind := strings.NewReplacer("price", "1.5", "room", "14").Replace(plant)
	for seed := range uint64(4) {
		p := mustTrain(t, blind, plantData(40, seed, 1, 0), "train.epochs=10").Parts().Provenance
		if first := p.Trials[0]; !strings.Contains(first.Candidate, "constant") || *p.ValidationCost > first.ValidationCost || len(p.Trials) != 5 {
			t.Errorf("seed %d: chose %s at %g from %v", seed, p.Candidate, *p.ValidationCost, p.Trials)
		}
	}
}

func TestWithoutOutcomesTheSolveIsExact(t *testing.T) {
	known := strings.Replace(plant, "[outcomes]\ndemand = \"demand\"\n", "", 1)
	m := mustTrain(t, known, plantData(50, 1, 1, 3), "train.epochs=5")
	if _, s := evaluate(t, m, plantData(50, 2, 1, 3)); m.Parts().Predictor != nil || math.Abs(captured(s)-1) > 1e-6 {
		t.Errorf("%s captures %g", m.Parts().Provenance.Candidate, captured(s))
	}
}

func TestBadDataIsRefusedBeforeTraining(t *testing.T) {
	data := plantData(30, 1, 1, 3)
	for want, change := range map[string][2]string{
		`spec.toml:17: constraints.line reads "rom", which is neither a name in the spec nor a column of the data; the nearest is "room"`: {"room", "rom"},
		`outcomes.demand names "demands"`: {`= "demand"`, `= "demands"`},
		"no decision in 30 rows":          {"<= room", "<= -room"},
		"line, ":                          {"<= room", "<= -room"},
		"the cost short is not convex":    {"8 * max", "heat * max"},
		"cost has no minimum: it falls without end as peak moves": {"line = \"supply <= room\"", "line = \"base <= room\"\n"},
	} {
		text := strings.Replace(plant, change[0], change[1], 1)
		if strings.Contains(want, "no minimum") {
			text = strings.Replace(text, "+ price", "- price", 1)
		}
		if _, _, err := trainModel(t, text, data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAFewBadRowsAreLeftOutAndNamed(t *testing.T) {
	m, log, err := trainModel(t, plant, plantData(30, 1, 1, 3)+"0,1,-5,10\n0,1,15,\n0,1,,10\n", "train.method=forecast", "train.epochs=2")
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"data.csv:32: left out, because line, ", "data.csv:33: left out, because demand is missing", "data.csv:34: left out, because the context lacks room"} {
		if !strings.Contains(log, want) {
			t.Errorf("the log lacks %q:\n%s", want, log)
		}
	}
	if examples := m.Parts().Provenance.Examples; examples != 30 {
		t.Errorf("learnt from %d rows", examples)
	}
}

func TestAColumnKeepsItsUseHoweverItIsSpelt(t *testing.T) {
	text := strings.NewReplacer(`= "demand"`, `= "peak_demand"`, "room", "line_room").Replace(plant) + "[context]\nignore = [\"spare_heat\"]\n"
	data := strings.Replace(plantData(30, 1, 1, 3), "heat,price,room,demand", "Spare Heat,price,Line Room,Peak Demand", 1)
	example := mustTrain(t, text, data, "train.method=forecast", "train.epochs=2").Parts().Example
	if names := slices.Sorted(maps.Keys(example)); !slices.Equal(names, []string{"line_room", "price"}) {
		t.Errorf("the rule reads %v", names)
	}
}

func TestASolveMeetsItsBoundsExactly(t *testing.T) {
	var data bytes.Buffer
	text, err := os.ReadFile("../../../../examples/portfolio.toml")
	if err := cmp.Or(err, convextrain.Kind{}.Samples()[0].Flags(nil)(&data, 60, 1)); err != nil {
		t.Fatal(err)
	}
	m := mustTrain(t, string(text), data.String(), "train.method=forecast", "train.validation_percent=0")
	var answers strings.Builder
	if err := (convextrain.Kind{}).Decide(&answers, m, newJob(t, m, data.String()), train.Question{}); err != nil {
		t.Fatal(err)
	}
	for _, cell := range strings.Split(answers.String(), ",") {
		if share, err := strconv.ParseFloat(cell, 64); err == nil && share != 0 && share < 1e-8 {
			t.Errorf("a share is %g", share)
		}
	}
}

func TestThePortfolioExample(t *testing.T) {
	var data bytes.Buffer
	text, err := os.ReadFile("../../../../examples/portfolio.toml")
	if err := cmp.Or(err, convextrain.Kind{}.Samples()[0].Flags(nil)(&data, 1560, 1)); err != nil {
		t.Fatal(err)
	}
	m := mustTrain(t, string(text), data.String(), "train.method=task", "train.epochs=10")
	e, s := evaluate(t, m, data.String())
	if !(s.Saving > 0 && s.MaxViolation < 1e-9 && s.Binding["risk"] > 0.1 && s.Baselines[1].Cost < s.Cost) {
		t.Errorf("saves %g, past a limit by %g, binding %v", s.Saving, s.MaxViolation, s.Binding)
	}
	var decisions, page, answers strings.Builder
	question := train.Question{For: m.Parts().Provenance.From, Context: map[string]any{"risk_cap": "0"}}
	if err := cmp.Or(e.Decisions.WriteCSV(&decisions), e.WriteReport(&page), convextrain.Kind{}.Decide(&answers, m, newJob(t, m, data.String()), question)); err != nil {
		t.Fatal(err)
	}
	if !strings.HasPrefix(decisions.String(), "stocks,property,bonds,gold,cash\n") || strings.Count(decisions.String(), "\n") != s.Rows+1 {
		t.Errorf("the decisions begin %.80q", decisions.String())
	}
	if !strings.Contains(page.String(), "&lt;= risk_cap") {
		t.Error("the page lacks the constraint")
	}
	var stocks, property, bonds, gold, cash float64
	_, err = fmt.Sscanf(answers.String(), "time,stocks,property,bonds,gold,cash,binding\n1995-01-02T00:00:00Z,%g,%g,%g,%g,%g,", &stocks, &property, &bonds, &gold, &cash)
	if err != nil || math.Abs(cash-1) > 1e-9 {
		t.Errorf("with no room for risk, decide gives %s (%v)", answers.String(), err)
	}
}
