//go:build bench

package bench

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/testkit/datasets"
)

// TestSizeTwelveHomes times twelve sizes beside one train and evaluate, on 2 cores.
func TestSizeTwelveHomes(t *testing.T) {
	const mostRatio, rounds = 8, 3
	data := datasets.Path(t, "home.csv")
	model := filepath.Join(t.TempDir(), "home.edgerule")
	var ratios []float64
	for range rounds { // in turns, since a shared machine's speed wanders
		training, trainingCPU := timeOnTwoCores(t, "train", homeSpec, "--data", data, "-o", model)
		scoring, scoringCPU := timeOnTwoCores(t, "evaluate", model, "--data", data)
		grid, gridCPU := timeOnTwoCores(t, "size", homeSpec, "--data", data, "--vary", "battery.capacity_kwh=2,4,6,8,10,12,14,16,18,20,25,30")
		ratios = append(ratios, grid/(training+scoring))
		t.Logf("one backtest %.2f s (%.2f s of CPU), twelve sizes %.2f s (%.2f s of CPU)", training+scoring, trainingCPU+scoringCPU, grid, gridCPU)
	}
	slices.Sort(ratios)
	t.Logf("twelve sizes take %.1f times one backtest", ratios[rounds/2])
	if ratios[rounds/2] > mostRatio {
		t.Errorf("that is above %d", mostRatio)
	}
}

func timeOnTwoCores(t *testing.T, args ...string) (seconds, cpuSeconds float64) {
	t.Helper()
	command := exec.Command("../bin/edgerule", args...)
	command.Env = append(os.Environ(), "GOMAXPROCS=2")
	began := time.Now()
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	state := command.ProcessState
	return time.Since(began).Seconds(), (state.UserTime() + state.SystemTime()).Seconds()
}
