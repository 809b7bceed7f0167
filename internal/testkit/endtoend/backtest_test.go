//go:build linux

package endtoend

import (
	"math"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/backtest"
	"github.com/edgerule/edgerule/internal/link/mqtt"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/testkit/models"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
	"github.com/edgerule/edgerule/internal/testkit/testbroker"
)

// The market's battery holds 2 MWh within 10 to 90 %, at up to 1 MW.
const marketRatingW = 1e6

// market is a rule of the default size, briefly trained, with the days that follow its training.
type market struct {
	model   *model.Model
	history *series.History
}

var markets sync.Map

func trainMarket(t *testing.T, method string, days int) market {
	key := [2]any{method, days}
	if known, ok := markets.Load(key); ok {
		return known.(market)
	}
	// The days after training begin with a change of the clocks.
	data, err := models.Sample(t.TempDir(), "market", (91+days)*24, "--start", "2025-01-01")
	must(t, err)
	var m market
	m.model, m.history, err = models.Train(t.Context(), "../../../examples/market-battery.toml", data, "train.method="+method, "train.epochs=3",
		"data.test_from=2025-03-29", "data.timezone=Europe/Berlin", "battery.soc_min_percent=10", "battery.soc_max_percent=90")
	must(t, err)
	markets.Store(key, m)
	return m
}

func (m market) start() time.Time { return m.model.Parts().Problem.Shared().TestFrom() }

func TestTheDaemonMakesTheBacktestsDecisions(t *testing.T) {
	for _, method := range []string{"alm-sgda", "forecast"} {
		t.Run(method, func(t *testing.T) {
			testbroker.Each(t, func(t *testing.T, broker *testbroker.Broker) {
				compareWithBacktest(t, runtime.GOARCH, method, broker, 1e-9).wantSmall()
			})
		})
	}
}

// compareWithBacktest runs a daemon through three days, with a power cut in the second. Tolerance is a share of the rating.
func compareWithBacktest(t *testing.T, arch, method string, broker *testbroker.Broker, tolerance float64) *daemon {
	m := trainMarket(t, method, 3)
	edges := make([]int64, 72)
	for i := range edges {
		edges[i] = m.start().Unix() + 3600*int64(i)
	}
	want, err := backtest.Run(m.model, m.history, edges, 50)
	must(t, err)

	clock := simulate.NewClock(m.start())
	d := newDaemon(t, arch, m.model, broker.URL(), clock)
	d.start()
	site, err := simulate.NewSite(t.Context(), mqtt.Broker{URL: broker.URL()}, id, m.model, m.history, clock)
	must(t, err)
	defer site.Close()
	var largest, moved float64
	for i, step := range want {
		if i == 30 {
			d.kill()
			d.start()
			newPeer(t, broker.URL()).await()
		}
		got, err := site.Step(t.Context())
		must(t, err)
		largest = max(largest, math.Abs(got.PowerW-step.PowerW)/marketRatingW)
		moved = max(moved, math.Abs(step.PowerW))
		if !(largest <= tolerance) || got.Source != "plan" || !got.Logged {
			t.Fatalf("the daemon ran %+v, and the backtest %+v", got, step)
		}
	}
	t.Logf("the largest difference is %.2g of the rating", largest)
	if moved < marketRatingW/100 {
		t.Fatal("the battery hardly moved, so nothing was compared")
	}
	d.wantReplay()
	return d
}
