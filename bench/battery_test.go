//go:build bench

package bench

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/control/dryrun"
	"github.com/edgerule/edgerule/internal/data/table"
	energytrain "github.com/edgerule/edgerule/internal/kind/energy/train"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/testkit/datasets"
	"github.com/edgerule/edgerule/internal/train"
)

// TestBatteryTable2 is the first paper's Table 2 in dollars a day.
func TestBatteryTable2(t *testing.T) {
	data := datasets.Path(t, "pjm.csv")
	penalties := [][2]float64{{0.1, 0.05}, {1, 0.5}, {10, 5}, {35, 15}}
	limits := map[string][]float64{"alm-sgda": {-15.7, -12.4, -3.1, -0.85}, "auto": {-16.41, -12.92, -3.34, -1.03}}
	foresight := []float64{-16.885, -13.550, -3.910, -1.272}
	for _, method := range []string{"pdl", "alm-sgda", "forecast", "task", "auto"} {
		t.Run(method, func(t *testing.T) {
			for i, penalty := range penalties {
				m, took := trainBattery(t, "../examples/pjm-battery.toml", data, "train.method="+method,
					fmt.Sprint("battery.soc_penalty=", penalty[0]), fmt.Sprint("battery.power_penalty=", penalty[1]))
				s := scoreBattery(t, m, data)
				s.log(t, fmt.Sprint(penalty), m, took)
				if limit := limits[method]; limit != nil && s.Policies["rule"].CostPerDay > limit[i] {
					t.Errorf("the cost is above %v", limit[i])
				}
				if got := fmt.Sprintf("%.3f", s.Policies["foresight"].CostPerDay); got != fmt.Sprintf("%.3f", foresight[i]) {
					t.Errorf("foresight costs %s, not %.3f", got, foresight[i])
				}
			}
		})
	}
}

func TestBatteryGermany(t *testing.T) {
	data := datasets.Path(t, "de.csv")
	for _, run := range []struct {
		example, method string
		limit           float64
	}{{"de-battery", "auto", -269.3}, {"de-battery", "alm-sgda", -248}, {"de-battery-known-prices", "auto", -287.2 * 0.9995}} {
		m, took := trainBattery(t, "../examples/"+run.example+".toml", data, "train.method="+run.method)
		s := scoreBattery(t, m, data)
		s.log(t, run.example+", "+run.method, m, took)
		if s.Policies["rule"].CostPerDay > run.limit {
			t.Errorf("the cost is above %v", run.limit)
		}
	}
}

// TestBatteryNeighbours trades in France, with the series of two more zones.
func TestBatteryNeighbours(t *testing.T) {
	const limit = -201.5
	data := datasets.Path(t, "neighbours.csv")
	m, took := trainBattery(t, "../examples/neighbours-battery.toml", data)
	s := scoreBattery(t, m, data)
	s.log(t, "neighbours-battery", m, took)
	if s.Policies["rule"].CostPerDay > limit {
		t.Errorf("the cost is above %v", limit)
	}
}

// TestBatteryTrainingTime compares training on 5 years of PJM with training on the last 6 months of them.
func TestBatteryTrainingTime(t *testing.T) {
	const most = 15
	data := datasets.Path(t, "pjm.csv")
	files := [2]string{rowsBetween(t, data, "2015-07-03", "2016-01-03"), rowsBetween(t, data, "2011-01-03", "2016-01-03")}
	var times [2][]time.Duration
	for range 5 { // in turns, since a shared machine's speed wanders
		for i, file := range files {
			_, took := trainBattery(t, "../examples/pjm-battery.toml", file, "data.test_from=2016-01-03")
			times[i] = append(times[i], took)
		}
	}
	short := slices.Min(times[0])
	long := slices.Min(times[1])
	ratio := float64(long) / float64(short)
	t.Logf("6 months take %v and 5 years %v, %.1f times as long", short, long, ratio)
	if ratio > most {
		t.Errorf("that is more than %v times", most)
	}
}

// TestBatteryDecisionSpeed times whole decisions, one day after another, beside ONNX Runtime and DAQP.
func TestBatteryDecisionSpeed(t *testing.T) {
	methods := [2]string{"forecast", "alm-sgda"}
	for _, size := range []struct {
		slots int
		least [2]float64
	}{{24, [2]float64{1.15, 1.6}}, {96, [2]float64{5.5, 13}}} {
		var models [2]*model.Model
		for i, method := range methods {
			models[i], _ = trainBattery(t, "../examples/pjm-battery.toml", datasets.Path(t, "pjm.csv"),
				"train.method="+method, fmt.Sprint("schedule.step_minutes=", 24*60/size.slots))
		}
		var own [2][]time.Duration
		var peer []time.Duration
		for range 20 { // in turns, since a shared machine's speed wanders
			for i, m := range models {
				own[i] = append(own[i], decisionTime(t, m))
			}
			peer = append(peer, ONNXDecisionTime(t, size.slots))
		}
		for i, method := range methods {
			// Other work on the machine only adds time, so the fastest runs are the steadiest.
			ratio := float64(slices.Min(peer)) / float64(slices.Min(own[i]))
			t.Logf("%d slots, %s: %v against %v, %.2f times as fast", size.slots, method, slices.Min(own[i]), slices.Min(peer), ratio)
			if ratio < size.least[i] {
				t.Errorf("that is less than %v times", size.least[i])
			}
		}
	}
}

type batteryScore struct {
	Days         int
	MaxViolation float64 `json:"max_violation"`
	Policies     map[string]struct {
		Cost       float64
		CostPerDay float64 `json:"cost_per_day"`
	}
}

func (s batteryScore) log(t *testing.T, name string, m *model.Model, took time.Duration) {
	t.Helper()
	t.Logf("%-32s %9.3f a day; yesterday's prices %.3f, foresight %.3f; %s, %.0f s, %d KiB", name, s.Policies["rule"].CostPerDay,
		s.Policies["yesterday"].CostPerDay, s.Policies["foresight"].CostPerDay, m.Parts().Provenance.Method, took.Seconds(), len(m.Bytes())>>10)
}

func trainBattery(t *testing.T, spec, data string, sets ...string) (*model.Model, time.Duration) {
	t.Helper()
	start := time.Now()
	m, err := train.Train(t.Context(), spec, slices.DeleteFunc([]string{data}, func(path string) bool { return path == "" }), train.Options{Set: sets})
	if err != nil {
		t.Fatal(err)
	}
	return m, time.Since(start)
}

func scoreBattery(t *testing.T, m *model.Model, data string) (s batteryScore) {
	t.Helper()
	files, err := table.Open([]string{data}, m.Parts().Problem.Shared().Data)
	if err != nil {
		t.Fatal(err)
	}
	evaluation, err := energytrain.Kind{}.Evaluate(m, train.Job{Problem: m.Parts().Problem, Files: files, Warn: t.Logf}, train.Span{})
	if err != nil {
		t.Fatal(err)
	}
	text, _ := json.Marshal(evaluation.Summary)
	if err := json.Unmarshal(text, &s); err != nil || s.MaxViolation > 1e-9 {
		t.Fatalf("the summary %s breaks a limit, or does not parse: %v", text, err)
	}
	return s
}

func decisionTime(t *testing.T, m *model.Model) time.Duration {
	t.Helper()
	timing, err := dryrun.Time(m)
	// The count includes the runtime's own, which come about ten at a time.
	const strays = 50
	if err != nil || timing.Allocations > max(0.01, strays/float64(timing.Decisions)) {
		t.Fatalf("%v allocations a decision: %v", timing.Allocations, err)
	}
	return time.Duration(timing.MedianNs)
}

// rowsBetween copies the rows of a file whose times start with dates from from up to to.
func rowsBetween(t *testing.T, path, from, to string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.SplitAfter(string(text), "\n")
	kept := slices.DeleteFunc(lines[1:], func(line string) bool { return line < from || line >= to })
	path = filepath.Join(t.TempDir(), filepath.Base(path))
	if err := os.WriteFile(path, []byte(lines[0]+strings.Join(kept, "")), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
