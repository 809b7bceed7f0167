//go:build linux && soak

package endtoend

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/fleet/remote"
	"github.com/edgerule/edgerule/internal/link/mqtt"
	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/internal/rule/signed"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
	"github.com/edgerule/edgerule/internal/testkit/simulate/field"
	"github.com/edgerule/edgerule/internal/testkit/testbroker"
	"github.com/edgerule/edgerule/runtime/message"
)

func TestSoakKillsDuringUpdates(t *testing.T) {
	broker := mqtt.Broker{URL: testbroker.Mosquitto(t).URL()}
	key, keyFile := field.NewKey(t)
	running := simulate.Solver(t, simulate.PublishedPricesSpec)
	p, d := newPeer(t, broker.URL), newDaemon(t, runtime.GOARCH, running, broker.URL, nil)
	d.args = append(d.args, "--trusted-keys", keyFile+signed.PublicSuffix)
	d.start()
	p.await()
	p.send(pricesAroundNow()...)
	random, outcomes := rand.New(rand.NewPCG(1, 2)), map[protocol.UpdateOutcome]int{}
	// The kills close in on the moment of the swap, however fast the disk is.
	reach := float64(20 * time.Millisecond)
	for round := range sized(100, 6) {
		next := simulate.Solver(t, simulate.PublishedPricesSpec, fmt.Sprint("battery.wear_per_mwh=", 3+round))
		file, err := signed.Sign(key, signed.Order{SignedAt: time.Now()}, next)
		must(t, err)
		must(t, p.Publish(t.Context(), message.Message{Topic: protocol.UpdateModelTopic, Payload: file}))
		time.Sleep(time.Duration(reach * (0.5 + random.Float64())))
		d.kill()
		d.start()
		p.await()
		want := protocol.Installed
		survivor := p.send().Model
		switch survivor {
		case running.ID():
			reach *= 1.5
		case next.ID():
			want, reach = protocol.Unchanged, reach/1.5
		default:
			t.Fatalf("round %d: model %s runs, and neither %s nor %s", round, survivor, running.ID(), next.ID())
		}
		if result, err := remote.Push(t.Context(), broker, id, file); err != nil || result.Outcome != want {
			t.Fatalf("round %d: pushing again gave %+v, %v, want %s", round, result, err, want)
		}
		outcomes[want]++
		running = next
	}
	t.Logf("%d kills left the old model, and %d the new", outcomes[protocol.Installed], outcomes[protocol.Unchanged])
	d.wantSmall()
}

func TestSoakPullLeavesTheHeartbeatAlone(t *testing.T) {
	broker := mqtt.Broker{URL: testbroker.Mosquitto(t).URL()}
	p := newPeer(t, broker.URL, message.Setpoint)
	d := newDaemon(t, runtime.GOARCH, simulate.Solver(t, simulate.PublishedPricesSpec), broker.URL, nil)
	d.start()
	p.await()
	const days, step = 390, 300
	start, values := time.Now().Truncate(time.Hour).Unix()-(days+2)*86400, 0
	for range days / 10 {
		part := remote.Part{Name: "price"}
		for ; len(part.Points) < 10*86400/step; start, values = start+step, values+1 {
			part.Points = append(part.Points, series.Point{Start: start, End: start + step, Value: float64(50 + values%89)})
		}
		p.send(remote.Messages(part)...)
	}
	p.send(append(pricesAroundNow(), simulate.Reading(message.Soc, 50))...)
	began, pulls := time.Now(), 0
	for ; time.Since(began) < sized(time.Minute, 6*time.Second); pulls++ {
		outcome, err := remote.Pull(t.Context(), broker, id, d.path(fmt.Sprint("pull", pulls)))
		must(t, err)
		if outcome.Values != values+96 {
			t.Fatalf("%d of %d values came", outcome.Values, values+96)
		}
	}
	var longest time.Duration
	for last, ended := began, time.Now(); last.Before(ended); {
		if _, at := p.nextSetpoint(); at.After(began) {
			longest, last = max(longest, at.Sub(last)), at
		}
	}
	t.Logf("%d pulls of %d values; at most %v between setpoints", pulls, values+96, longest.Round(time.Millisecond))
	d.wantSmall()
	if longest > heartbeat+250*time.Millisecond {
		t.Error("a heartbeat was late")
	}
}
