//go:build linux && soak

package endtoend

import (
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/control/statedir"
	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
	"github.com/edgerule/edgerule/internal/testkit/testbroker"
	"github.com/edgerule/edgerule/runtime/message"
)

const restartLimit = 2 * time.Second

// restart starts a daemon, and returns how long its first setpoint took. Heard gets every setpoint meanwhile.
func restart(d *daemon, p *peer, heard func(message.SetpointPayload)) time.Duration {
	began := time.Now()
	d.start()
	for {
		setpoint, at := p.nextSetpoint()
		heard(setpoint)
		if setpoint.DecisionID >= uint64(began.UnixMilli()) { // ids start from the time
			return at.Sub(began)
		}
	}
}

func TestSoakKills(t *testing.T) {
	broker, random := testbroker.Mosquitto(t), rand.New(rand.NewPCG(1, 2))
	p := newPeer(t, broker.URL(), message.Setpoint)
	d := newDaemon(t, runtime.GOARCH, simulate.Solver(t, simulate.PublishedPricesSpec), broker.URL(), nil)
	published := map[uint64]message.SetpointPayload{}
	heard := func(setpoint message.SetpointPayload) { published[setpoint.DecisionID] = setpoint }
	restart(d, p, heard)
	p.send(pricesAroundNow()...) // once: each restart must find them again
	d.kill()

	var waits []time.Duration
	for round := range sized(200, 15) {
		if round%4 == 0 { // one more, while it starts
			d.start()
			time.Sleep(time.Duration(random.Int64N(int64(60 * time.Millisecond))))
			d.kill()
		}
		waits = append(waits, restart(d, p, heard))
		// Each of these calls for a decision, so the kill is likely to meet a write.
		for i := range 1 + random.IntN(15) {
			m := simulate.Reading(message.Soc, float64(45+random.IntN(10))) // a larger jump would not be believed
			if i%3 == 2 {
				m = text(message.Override, []string{"none", fmt.Sprintf(`{"power_w": %d, "duration_s": 2}`, random.IntN(1000))}[random.IntN(2)])
			}
			must(t, p.Publish(t.Context(), m))
			time.Sleep(time.Duration(random.Int64N(int64(3 * time.Millisecond))))
		}
		d.kill()
	}
	restart(d, p, heard)
	if lacks := p.send(text(message.Override, "none"), simulate.Reading(message.Soc, 50)).Lacks; len(lacks) > 0 {
		t.Errorf("in the end it lacks %q", lacks)
	}

	total := len(published)
	for _, record := range simulate.Log(t, d.stateDir) {
		if setpoint := published[record.ID]; setpoint.Logged && setpoint.PowerW == record.PowerW && setpoint.Reason == record.Reason {
			delete(published, record.ID)
		}
	}
	slices.Sort(waits)
	t.Logf("%d rounds: %d of %d published decisions are not in the log; the first setpoint took %v at the median, and at most %v",
		len(waits), len(published), total, waits[len(waits)/2], slices.Max(waits))
	if _, err := os.Stat(d.path("state/log.db.damaged-1")); err == nil || len(published) > 0 || total < 2*len(waits) || slices.Max(waits) > restartLimit {
		t.Errorf("the log was set aside: %v; it lacks %+v", err == nil, published)
	}
	d.wantReplay()
}

// A start reads the whole log to check it, so the largest one is the slowest.
func TestSoakRestartWithAFullLog(t *testing.T) {
	broker, m := testbroker.Mosquitto(t), simulate.Solver(t, simulate.PublishedPricesSpec)
	p := newPeer(t, broker.URL(), message.Setpoint)
	d := newDaemon(t, runtime.GOARCH, m, broker.URL(), nil)
	log, err := statedir.Open(d.stateDir, statedir.Options{})
	must(t, err)
	const perBatch, reasonBytes = 500, 600
	for batch := range statedir.DefaultMaxBytes / reasonBytes / perBatch {
		records := make([]*protocol.Record, perBatch)
		for i := range records {
			records[i] = &protocol.Record{ID: uint64(1 + batch*perBatch + i), Time: time.Now(), Model: m.ID(), Command: &protocol.Command{Reason: strings.Repeat("x", reasonBytes)}}
		}
		must(t, log.Commit(statedir.Batch{Records: records}))
	}
	must(t, log.Close())
	wait := restart(d, p, func(message.SetpointPayload) {})
	stored := p.send(pricesAroundNow()...).Stored
	lines := strings.Count(d.tool("log"), "\n")
	info, err := os.Stat(d.path("state/log.db"))
	must(t, err)
	t.Logf("with a log of %.1f MiB and %d decisions, the first setpoint took %v", float64(info.Size())/(1<<20), lines, wait)
	d.wantSmall()
	if wait > restartLimit || !stored || info.Size() > statedir.DefaultMaxBytes || info.Size() < statedir.DefaultMaxBytes/2 {
		t.Errorf("stored: %v", stored)
	}
}
