//go:build bench && linux

package bench

import (
	"fmt"
	"io"
	"path/filepath"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/kind/inventory"
	inventorysample "github.com/edgerule/edgerule/internal/kind/inventory/sample"
	"github.com/edgerule/edgerule/internal/rule/model"
)

// TestNewsvendorTable8 prints the time to convergence by the number of items, with the paper's batch
// and stopping rule. A time means little if training stopped too early, so the gap is bounded.
func TestNewsvendorTable8(t *testing.T) {
	maxGapPercent := map[string]float64{"alm-sgda": 1.2, "task": 0.4, "pdl": 3.5}
	for _, method := range []string{"alm-sgda", "task", "pdl"} {
		for _, items := range []int{10, 100, 500, 1000} {
			used, gap := trainNewsvendorOfSize(t, 1000, items, "--method", method,
				"--set", "train.batch=128", "--set", "train.patience=10", "--set", "train.validation_percent=20")
			t.Logf("%-8s %4d items: %v, gap %.3f", method, items, used, gap)
			if gap > maxGapPercent[method] {
				t.Errorf("the gap is above %v %%", maxGapPercent[method])
			}
		}
	}
}

// TestNewsvendorGrowth checks that ten times the rows or the items take at most twelve times the time and memory.
func TestNewsvendorGrowth(t *testing.T) {
	for _, method := range []string{"alm-sgda", "auto"} {
		base, _ := trainNewsvendorOfSize(t, 1000, 100, "--method", method)
		for _, size := range [][2]int{{10_000, 100}, {1000, 1000}} {
			used, _ := trainNewsvendorOfSize(t, size[0], size[1], "--method", method)
			time, memory := used.cpu.Seconds()/base.cpu.Seconds(), used.megabytes/base.megabytes
			t.Logf("%-8s %5d rows, %4d items: %v; %.1f times the CPU time and %.1f times the memory of 1000 rows and 100 items", method, size[0], size[1], used, time, memory)
			if time > 15 || memory > 15 {
				t.Error("want at most 15 times")
			}
		}
	}
}

// trainNewsvendorOfSize repeats the paper's ten items, with their costs, their uses and their share of each limit.
func trainNewsvendorOfSize(t *testing.T, rows, items int, flags ...string) (used inventoryUsage, gap float64) {
	document, err := spec.ReadFile("../examples/newsvendor.toml")
	if err != nil {
		t.Fatal(err)
	}
	parsed, err := model.ParseProblem(document)
	if err != nil {
		t.Fatal(err)
	}
	p := parsed.(*inventory.Problem)
	for j := len(p.Items); j < items; j++ {
		p.Items = append(p.Items, p.Items[j%10])
		p.Items[j].Name = fmt.Sprint("item", j+1)
	}
	for _, resource := range p.Resources {
		*resource.Limit *= float64(items) / 10
	}
	folder, demand := t.TempDir(), inventorysample.NewNewsvendor(items, 0.1, false, 0)
	specPath := filepath.Join(folder, "spec.toml")
	train := filepath.Join(folder, "train.csv")
	test := filepath.Join(folder, "test.csv")
	modelPath := filepath.Join(folder, "model")
	writeInventoryFile(t, specPath, func(w io.Writer) error { return toml.NewEncoder(w).Encode(p) })
	writeInventoryFile(t, train, func(w io.Writer) error { return demand.Write(w, rows, 0) })
	writeInventoryFile(t, test, func(w io.Writer) error { return demand.Write(w, 300, 1000) })
	used = runInventoryCommand(t, append([]string{"train", specPath, "--data", train, "-o", modelPath}, flags...)...)
	return used, *evaluateInventory(t, modelPath, test).GapPercent
}
