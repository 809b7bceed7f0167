//go:build bench

package bench

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// TestCompactPaperRule trains the paper's 6000-wide newsvendor rule with and
// without the size budget, from the same seed, and compares the gaps on fresh rows.
func TestCompactPaperRule(t *testing.T) {
	const mostBytes, mostPoints = 128 << 10, 0.05
	for _, c := range []struct{ rows, noise string }{{"100", "0.1"}, {"100", "0.5"}, {"100", "0.8"}, {"1000", "0.5"}} {
		t.Run(c.rows+" rows, noise "+c.noise, func(t *testing.T) {
			dir := t.TempDir()
			training := filepath.Join(dir, "training.csv")
			fresh := filepath.Join(dir, "fresh.csv")
			model := filepath.Join(dir, "rule.model")
			edgerule := func(arguments ...string) []byte {
				output, err := exec.CommandContext(t.Context(), "../bin/edgerule", arguments...).Output()
				if exit := (*exec.ExitError)(nil); errors.As(err, &exit) {
					t.Fatalf("edgerule %v: %s", arguments, exit.Stderr)
				} else if err != nil {
					t.Fatal(err)
				}
				return output
			}
			if err := errors.Join(
				os.WriteFile(training, edgerule("sample", "newsvendor", "--rows", c.rows, "--noise", c.noise, "--seed", "1"), 0o600),
				os.WriteFile(fresh, edgerule("sample", "newsvendor", "--rows", "5000", "--noise", c.noise, "--seed", "2"), 0o600),
			); err != nil {
				t.Fatal(err)
			}
			measure := func(settings ...string) (bytes int64, gap float64) {
				edgerule(append([]string{"train", "../examples/newsvendor-paper.toml", "--data", training, "-o", model}, settings...)...)
				var summary struct {
					Gap *float64 `json:"gap_percent"`
				}
				file, err := os.Stat(model)
				err = errors.Join(err, json.Unmarshal(edgerule("evaluate", model, "--data", fresh, "--json"), &summary))
				if err != nil || summary.Gap == nil {
					t.Fatalf("there is no gap: %v", err)
				}
				return file.Size(), *summary.Gap
			}
			wideBytes, wideGap := measure("--set", "train.max_size_kib=0")
			thinBytes, thinGap := measure()
			t.Logf("%d KiB with a gap of %.3f%% becomes %.1f KiB with %.3f%%: %+.3f points",
				wideBytes>>10, wideGap, float64(thinBytes)/1024, thinGap, thinGap-wideGap)
			if thinBytes > mostBytes || thinGap-wideGap > mostPoints {
				t.Errorf("want at most %d KiB and %v points", mostBytes>>10, mostPoints)
			}
		})
	}
}
