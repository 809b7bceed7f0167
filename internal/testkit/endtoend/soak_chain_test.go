//go:build linux && soak

package endtoend

import (
	"encoding/json"
	"maps"
	"math"
	"runtime"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/fleet/remote"
	"github.com/edgerule/edgerule/internal/kind/inventory"
	"github.com/edgerule/edgerule/internal/testkit/models"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
	"github.com/edgerule/edgerule/internal/testkit/testbroker"
	"github.com/edgerule/edgerule/runtime/message"
)

// TestSoakChainOfShops sends a controller 26 weeks of 960 items, and then each night's sales and request
// for 26 more, by when its log is full.
func TestSoakChainOfShops(t *testing.T) {
	const sentDays, chainMemoryLimit = 190, 40e6
	days := 183
	if testing.Short() {
		days = 4
	}
	data, err := models.Sample(t.TempDir(), "chain", sentDays+days)
	must(t, err)
	m, history, err := models.Train(t.Context(), "../../../examples/chain.toml", data, "data.test_from=2024-02-01", "train.epochs=1")
	must(t, err)
	evening := time.Date(2024, 1, sentDays, 21, 0, 0, 0, m.Parts().Problem.Shared().Zone())
	clock := simulate.NewClock(evening)
	broker := testbroker.Mosquitto(t)
	p := newPeer(t, broker.URL(), message.Decision)
	d := newDaemon(t, runtime.GOARCH, m, broker.URL(), clock)
	d.start()

	sendSales := func(from int64) {
		var parts []remote.Part
		for _, name := range history.Names() {
			parts = append(parts, remote.Part{Name: name, Points: history.Series(name).Between(from, clock.Time().Unix())})
		}
		receipt, err := remote.Send(t.Context(), p.Client, m, parts)
		if err != nil || !receipt.Stored || receipt.Dropped > 0 || len(receipt.Refused) > 0 {
			t.Fatalf("the receipt is %+v, %v", receipt, err)
		}
	}
	ask := func(id int) {
		context := maps.Clone(m.Parts().Example)
		context["date"] = series.Midnight(clock.Time().In(evening.Location()), 1).Format(time.DateOnly)
		payload, err := json.Marshal(map[string]any{"id": id, "context": context})
		must(t, err)
		p.send(text(message.Request, string(payload)))
		reply := decode[struct{ Decision map[string]float64 }](t, p.next(message.Decision).Payload)
		if len(reply.Decision) != len(m.Parts().Problem.(*inventory.Problem).Catalog().Items) {
			t.Fatalf("request %d has %d orders", id, len(reply.Decision))
		}
	}

	p.await()
	sendSales(math.MinInt64)
	for day := range days {
		ask(day)
		if day%91 == 0 {
			t.Logf("after %d days: %.1f MB", day, d.memory("VmHWM")/1e6)
		}
		clock.Advance(24 * time.Hour)
		sendSales(clock.Time().Unix() - 1)
	}
	d.wantWithin(chainMemoryLimit)
	d.kill()
	d.start()
	p.await()
	ask(days)
	d.wantWithin(chainMemoryLimit)
}
