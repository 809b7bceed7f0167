//go:build bench

package bench

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/testkit/datasets"
)

const siteSpec = "../examples/whole-site.toml"

// TestSiteBill measures the results of docs/site.md.
func TestSiteBill(t *testing.T) {
	const maxBill = 920
	data := []string{"--data", datasets.Path(t, "site.csv"), "--data", datasets.Path(t, "site-car.csv")}
	path := filepath.Join(t.TempDir(), "site.edgerule")
	runMeasured(t, "../bin/edgerule", append([]string{"train", siteSpec, "-o", path}, data...)...)
	output, used := runMeasured(t, "../bin/edgerule", append([]string{"evaluate", path, "--json"}, data...)...)
	var summary struct {
		MaxViolation float64 `json:"max_violation"`
		Policies     map[string]struct{ Bill float64 }
		Assets       map[string]struct {
			Saved    float64
			ShortKWh float64 `json:"short_kwh"`
		}
	}
	if err := json.Unmarshal(output, &summary); err != nil || summary.MaxViolation > 1e-9 || len(summary.Assets) != 4 {
		t.Fatalf("the summary %s breaks a limit, lacks an asset, or does not parse: %v", output, err)
	}
	t.Logf("%+v\n%+v\n%.0f s of CPU", summary.Policies, summary.Assets, used.cpu.Seconds())
	if summary.Policies["rule"].Bill > maxBill {
		t.Errorf("the bill is above %v", maxBill)
	}
	for name, asset := range summary.Assets {
		if asset.ShortKWh > 0 {
			t.Errorf("%s was left %v kWh short", name, asset.ShortKWh)
		}
	}
}

// sitePlanTime times the plans of all assets and of the battery, with the forecast, over the linear program's 36 hours.
func sitePlanTime(t *testing.T, sets ...string) time.Duration {
	t.Helper()
	m, _ := trainBattery(t, siteSpec, "", append(sets, "schedule.step_minutes=60", "schedule.horizon_hours=36")...)
	// Other work on the machine only adds time, so the fastest run is the steadiest.
	fastest := decisionTime(t, m)
	for range 9 {
		fastest = min(fastest, decisionTime(t, m))
	}
	return fastest
}

// TestSitePlanTime holds a whole plan against one solve by HiGHS from its last basis.
func TestSitePlanTime(t *testing.T) {
	const mostTimesPeer = 2
	python := os.Getenv("PYTHON")
	if python == "" {
		t.Skip("set PYTHON to a Python with pandas, scipy and highspy, to time the linear program")
	}
	output, _ := runMeasured(t, python, datasets.Path(t, "../peers/site_lp.py"), datasets.Path(t, "site.csv"), datasets.Path(t, "site-car.csv"), "replan")
	var bill, seconds float64
	if _, err := fmt.Sscanf(string(output), "replan: bill %f, a solve %f s", &bill, &seconds); err != nil {
		t.Fatalf("%v in %q", err, output)
	}
	plan := sitePlanTime(t).Seconds()
	t.Logf("a plan takes %.0f µs, and a warm solve %.0f µs: %.2f times as long. The linear program's bill is %.2f", 1e6*plan, 1e6*seconds, plan/seconds, bill)
	if plan > mostTimesPeer*seconds {
		t.Errorf("that is more than %d times", mostTimesPeer)
	}
}

// TestSitePlanTimeUnderOddPrices holds the tariffs that are not convex, or need a search for the peak, against a plain one.
func TestSitePlanTimeUnderOddPrices(t *testing.T) {
	const mostTimesPlain = 40
	plain := sitePlanTime(t)
	for _, sets := range [][]string{
		{"tariff.export.fixed_per_kwh=0.2"},
		{"tariff.export.fixed_per_kwh=-0.3", "tariff.import.fixed_per_kwh=-0.3"},
		{"tariff.peak_per_kw=10", "grid.import_limit_kw=11"},
	} {
		ratio := sitePlanTime(t, sets...).Seconds() / plain.Seconds()
		t.Logf("%.1f times as long with %v", ratio, sets)
		if ratio > mostTimesPlain {
			t.Errorf("that is more than %d times", mostTimesPlain)
		}
	}
}
