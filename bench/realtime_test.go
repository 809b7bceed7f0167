//go:build bench

package bench

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/testkit/datasets"
)

// realTimeMarket is an example, the file that it runs on, and its first test day.
type realTimeMarket struct{ example, file, testFrom string }

var (
	newYork    = realTimeMarket{"realtime-battery", "nyc.csv", "2019-01-01"}
	ercot      = realTimeMarket{"realtime-battery", "ercot.csv", "2017-01-01"}
	ercotAlone = realTimeMarket{"realtime-only-battery", "ercot.csv", "2017-01-01"}
	queensland = realTimeMarket{"realtime-only-battery", "qld.csv", "2024-05-01"}
)

// TestRealTimeTable measures the table of docs/realtime.md.
func TestRealTimeTable(t *testing.T) {
	const mostBidLoss = 3
	for _, row := range []struct {
		name         string
		market       realTimeMarket
		leastPercent float64
	}{{"NewYork", newYork, 72}, {"ERCOT", ercot, 74}, {"Queensland", queensland, 76}} {
		t.Run(row.name, func(t *testing.T) {
			reacting := row.market.captured(t)
			bidding := row.market.captured(t, "bid.binding=true")
			if reacting < row.leastPercent || reacting-bidding > mostBidLoss {
				t.Errorf("want at least %v %%, and at most %v points less with bids", row.leastPercent, mostBidLoss)
			}
		})
	}
	t.Run("NewYorkAfterwards", func(t *testing.T) {
		if newYork.captured(t, "series.price.known=afterwards") < 38 {
			t.Error("want at least 38 %")
		}
	})
	t.Run("DayAheadPriceHelps", func(t *testing.T) {
		if ercot.captured(t) < ercotAlone.captured(t) {
			t.Error("the rule does worse with the day-ahead price than without")
		}
	})
}

// TestRealTimeTraining holds training on two years of 5-minute prices against the whole run of a numpy prototype.
func TestRealTimeTraining(t *testing.T) {
	const mostMB, mostKiB, mostTimesPeer = 500, 128, 10
	path, used := newYork.train(t)
	info, err := os.Stat(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Logf("%.0f s of CPU, %d MB, a model of %d KiB", used.cpu.Seconds(), used.megabytes, info.Size()>>10)
	if used.megabytes > mostMB || info.Size() > mostKiB<<10 {
		t.Errorf("want at most %d MB and %d KiB", mostMB, mostKiB)
	}
	python := os.Getenv("PYTHON")
	if python == "" {
		t.Skip("set PYTHON to a Python with numpy and pandas, to time the prototype")
	}
	_, peer := runMeasured(t, python, datasets.Path(t, "../peers/realtime.py"), newYork.data(t), newYork.testFrom)
	t.Logf("the prototype: %.0f s of CPU, %d MB", peer.cpu.Seconds(), peer.megabytes)
	if used.cpu > mostTimesPeer*peer.cpu {
		t.Errorf("training takes more than %d times as long", mostTimesPeer)
	}
}

func (m realTimeMarket) data(t *testing.T) string { return datasets.Path(t, "realtime/"+m.file) }

func (m realTimeMarket) train(t *testing.T, sets ...string) (path string, used processUsage) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "model.edgerule")
	args := []string{"train", "../examples/" + m.example + ".toml", "--data", m.data(t), "-o", path, "--set", "data.test_from=" + m.testFrom}
	for _, set := range sets {
		args = append(args, "--set", set)
	}
	_, used = runMeasured(t, "../bin/edgerule", args...)
	return path, used
}

// captured returns the percent of foresight's earnings that the trained rule gets on the test days.
func (m realTimeMarket) captured(t *testing.T, sets ...string) float64 {
	t.Helper()
	path, _ := m.train(t, sets...)
	output, _ := runMeasured(t, "../bin/edgerule", "evaluate", path, "--data", m.data(t), "--json")
	var summary struct {
		MaxViolation float64 `json:"max_violation"`
		Policies     map[string]struct {
			Percent float64 `json:"captured_percent"`
		}
	}
	if err := json.Unmarshal(output, &summary); err != nil || summary.MaxViolation > 1e-9 {
		t.Fatalf("the summary %s breaks a limit, or does not parse: %v", output, err)
	}
	policies := summary.Policies
	t.Logf("%s %v: %.1f %%; the base prices %.1f %%, yesterday's %.1f %%",
		m.example, sets, policies["rule"].Percent, policies["base"].Percent, policies["yesterday"].Percent)
	return policies["rule"].Percent
}

type processUsage struct {
	cpu       time.Duration
	megabytes int64
}

func runMeasured(t *testing.T, program string, args ...string) ([]byte, processUsage) {
	t.Helper()
	forgetPeakMemory(t)
	command := exec.CommandContext(t.Context(), program, args...)
	command.Stderr = t.Output()
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v", command, err)
	}
	state := command.ProcessState
	peakKiB := state.SysUsage().(*syscall.Rusage).Maxrss
	return output, processUsage{cpu: state.UserTime() + state.SystemTime(), megabytes: peakKiB * 1024 / 1e6}
}
