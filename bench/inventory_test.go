//go:build bench && linux

package bench

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	inventorysample "github.com/edgerule/edgerule/internal/kind/inventory/sample"
	"github.com/edgerule/edgerule/internal/testkit/datasets"
)

// TestInventoryRestaurant scores examples/restaurant.toml on the public YAZ data.
func TestInventoryRestaurant(t *testing.T) {
	data, modelPath := datasets.Path(t, "yaz.csv"), filepath.Join(t.TempDir(), "model")
	for _, method := range []string{"auto", "alm-sgda", "forecast", "task"} {
		used := runInventoryCommand(t, "train", "../examples/restaurant.toml", "--data", data, "-o", modelPath, "--method", method)
		summary := evaluateInventory(t, modelPath, data)
		t.Logf("%-8s %v; %v", method, summary, used)
		if method == "auto" && summary.MeanCost > 416 {
			t.Errorf("a day costs %.1f, want at most 416", summary.MeanCost)
		}
	}
}

// TestInventoryChain trains 12 shops with 80 products on two years of days, and scores the quarter after them.
func TestInventoryChain(t *testing.T) {
	folder := t.TempDir()
	data, modelPath := filepath.Join(folder, "chain.csv"), filepath.Join(folder, "model")
	writeInventoryFile(t, data, func(w io.Writer) error { return inventorysample.WriteChain(w, 12, 80, 731+90, 1) })
	used := runInventoryCommand(t, "train", "../examples/chain.toml", "--data", data, "-o", modelPath, "--set", "data.test_from=2026-01-01")
	summary := evaluateInventory(t, modelPath, data)
	t.Logf("%v; %v", summary, used)
	if lastWeek := summary.Baselines[1]; summary.MeanCost >= lastWeek.MeanCost || summary.MaxViolation > 1e-6 {
		t.Errorf("want a cost below that of %s, within every limit; the violation is %g", lastWeek.Name, summary.MaxViolation)
	}
	if min(used.wall, used.cpu) > 5*time.Minute {
		t.Error("want training to take under 5 minutes")
	}
}

type inventoryResult struct {
	Name       string
	MeanCost   float64  `json:"mean_cost"`
	FieldCost  float64  `json:"field_cost"`
	GapPercent *float64 `json:"gap_percent"`
}

type inventorySummary struct {
	inventoryResult
	Baselines    []inventoryResult
	MaxViolation float64 `json:"max_violation"`
}

func (s inventorySummary) String() string {
	text := fmt.Sprintf("cost %.1f, on its own sales %.1f", s.MeanCost, s.FieldCost)
	for _, baseline := range s.Baselines {
		text += fmt.Sprintf(", %s %.1f", baseline.Name, baseline.MeanCost)
	}
	return text
}

func evaluateInventory(t *testing.T, modelPath, data string) (summary inventorySummary) {
	t.Helper()
	if err := json.Unmarshal(runInventoryCommand(t, "evaluate", modelPath, "--data", data, "--json").output, &summary); err != nil {
		t.Fatal(err)
	}
	return summary
}

type inventoryUsage struct {
	output    []byte
	wall, cpu time.Duration
	megabytes float64
}

func (u inventoryUsage) String() string {
	return fmt.Sprintf("%.1f s, %.1f s of CPU, %.0f MB", u.wall.Seconds(), u.cpu.Seconds(), u.megabytes)
}

func runInventoryCommand(t *testing.T, arguments ...string) inventoryUsage {
	t.Helper()
	forgetPeakMemory(t)
	var log bytes.Buffer
	command, began := exec.Command("../bin/edgerule", arguments...), time.Now()
	command.Stderr = &log
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s", arguments, err, &log)
	}
	state := command.ProcessState
	return inventoryUsage{output, time.Since(began), state.UserTime() + state.SystemTime(), float64(state.SysUsage().(*syscall.Rusage).Maxrss) * 1024 / 1e6}
}

func writeInventoryFile(t *testing.T, path string, write func(io.Writer) error) {
	t.Helper()
	var content bytes.Buffer
	if err := errors.Join(write(&content), os.WriteFile(path, content.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}
}
