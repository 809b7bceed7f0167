//go:build bench

package bench

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/kind/energy"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/testkit/datasets"
	"github.com/edgerule/edgerule/internal/testkit/models"
)

const reserveExample = "../examples/reserve-battery.toml"

// TestReserveTable measures the table of docs/reserves.md.
func TestReserveTable(t *testing.T) {
	const leastPerDay = 373
	data := datasets.Path(t, "reserve.csv")
	for _, hours := range []int{24, 48} {
		path := filepath.Join(t.TempDir(), "model.edgerule")
		runMeasured(t, "../bin/edgerule", "train", reserveExample, "--data", data, "-o", path, "--set", fmt.Sprint("schedule.horizon_hours=", hours))
		output, _ := runMeasured(t, "../bin/edgerule", "evaluate", path, "--data", data, "--json")
		var summary struct {
			MaxViolation float64 `json:"max_violation"`
			Policies     map[string]struct {
				Cost    float64 `json:"cost_per_day"`
				Trading float64 `json:"trading_per_day"`
			}
		}
		if err := json.Unmarshal(output, &summary); err != nil {
			t.Fatal(err)
		}
		t.Logf("%d hours: %+v", hours, summary.Policies)
		if -summary.Policies["rule"].Cost < leastPerDay || summary.MaxViolation > 1e-9 {
			t.Errorf("want at least %d a day and no breach, which is %v", leastPerDay, summary.MaxViolation)
		}
	}
}

// TestReserveOffers holds the offers of every tenth day, and their time, against the same program in HiGHS.
func TestReserveOffers(t *testing.T) {
	const days, mostLoss, mostTimesPeer = 30, 1e-3, 1.5
	python := os.Getenv("PYTHON")
	if python == "" {
		t.Skip("set PYTHON to a Python with highspy")
	}
	m, history, err := models.Train(t.Context(), reserveExample, datasets.Path(t, "reserve.csv"))
	if err != nil {
		t.Fatal(err)
	}
	offerer := m.Parts().Problem.(*energy.Problem).NewOfferer()
	var problems bytes.Buffer
	var took time.Duration
	for i := range days {
		midnight := time.Date(2021, time.February, 1+10*i, 0, 0, 0, 0, time.UTC)
		offers, day, err := offerer.Expect(history.AsOf(midnight.Add(-16*time.Hour)), []string{"fcr"}, midnight)
		if err != nil {
			t.Fatal(err)
		}
		day.State = battery.State{SocPercent: 50, Limits: battery.NoLimits()}
		day.End = battery.Band{Low: 0.5, High: 0.5}
		start := cpuTime(t)
		if err := offerer.Choose(offers, day); err != nil {
			t.Fatal(err)
		}
		took += cpuTime(t) - start
		var prices, offersMW []float64
		for _, offer := range offers {
			prices = append(prices, offer.Price)
			offersMW = append(offersMW, offer.PowerW/1e6)
		}
		if err := json.NewEncoder(&problems).Encode(map[string]any{"Scenarios": day.Scenarios, "Prices": prices, "OffersMW": offersMW}); err != nil {
			t.Fatal(err)
		}
	}

	peer := exec.CommandContext(t.Context(), python, "peers/reserve_offers.py")
	peer.Stdin = &problems
	peer.Stderr = t.Output()
	output, err := peer.Output()
	if err != nil || bytes.Count(output, []byte("\n")) != days {
		t.Fatalf("the peer wrote %s: %v", output, err)
	}
	peerSeconds, worstLoss := 0.0, 0.0
	for line := range strings.Lines(string(output)) {
		var best, offered, seconds float64
		if _, err := fmt.Sscan(line, &best, &offered, &seconds); err != nil {
			t.Fatal(err)
		}
		peerSeconds += seconds
		worstLoss = max(worstLoss, 1-offered/best)
	}
	ratio := took.Seconds() / peerSeconds
	t.Logf("a day takes %v, %.2f times as long as in HiGHS (%.1f ms), and loses at most %.4f %%", took/days, ratio, 1000*peerSeconds/days, 100*worstLoss)
	if worstLoss > mostLoss || ratio > mostTimesPeer {
		t.Errorf("want a loss of at most %v %%, and at most %v times as long", 100*mostLoss, mostTimesPeer)
	}
}

func cpuTime(t *testing.T) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		t.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
