//go:build linux && soak

package endtoend

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/testkit/simulate"
	"github.com/edgerule/edgerule/internal/testkit/testbroker"
	"github.com/edgerule/edgerule/runtime/message"
)

const (
	recoveryLimit = 15 * time.Second
	lease         = 30 * time.Second
)

func TestSoakBrokerFaults(t *testing.T) {
	// Each fault returns once the broker can be reached again. The longer ones outlast a setpoint.
	outage := sized(lease+5*time.Second, 6*time.Second)
	for name, fault := range map[string]func(*testbroker.Broker, *testbroker.Proxy, *peer){
		"stopped": func(broker *testbroker.Broker, _ *testbroker.Proxy, _ *peer) {
			broker.Stop()
			time.Sleep(outage)
			broker.Start()
		},
		"restarted": func(broker *testbroker.Broker, _ *testbroker.Proxy, _ *peer) {
			broker.Stop()
			broker.Start()
		},
		"cut mid-message": func(_ *testbroker.Broker, proxy *testbroker.Proxy, p *peer) {
			proxy.Tear()
			must(p.t, p.Publish(p.t.Context(), pricesAroundNow()[0]))
			p.nextStatusWith(string(message.Offline().Payload))
		},
		"silent": func(_ *testbroker.Broker, proxy *testbroker.Proxy, _ *peer) {
			proxy.Silence()
			time.Sleep(outage)
			proxy.Restore()
		},
		"briefly silent": func(_ *testbroker.Broker, proxy *testbroker.Proxy, _ *peer) {
			proxy.Silence()
			proxy.Restore()
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			broker := testbroker.Mosquitto(t)
			proxy := testbroker.NewProxy(t, broker)
			d := newDaemon(t, runtime.GOARCH, simulate.Solver(t, simulate.PublishedPricesSpec), proxy.URL(), nil)
			p := newPeer(t, broker.URL(), message.Status)
			d.start()
			p.await()
			var slowest time.Duration
			for round := range sized(4, 1) {
				// This override ends during a long outage, so it is stale if it shows up afterwards.
				p.send(simulate.Reading(message.Soc, 50), text(message.Override, `{"power_w": 111, "duration_s": 3}`))
				fault(broker, proxy, p)
				back := time.Now()
				p = newPeer(t, broker.URL(), message.Status, message.Setpoint)
				slowest = max(slowest, awaitObedience(t, p, float64(200+round)).Sub(back))
			}
			t.Logf("it obeyed again after at most %v", slowest)
			if slowest > recoveryLimit {
				t.Errorf("that is more than %v", recoveryLimit)
			}
		})
	}
}

// awaitObedience returns when an override has shown in the setpoint, and fails on a stale setpoint before that.
func awaitObedience(t *testing.T, p *peer, powerW float64) time.Time {
	p.await()
	p.send(simulate.Reading(message.Soc, 50), text(message.Override, fmt.Sprintf(`{"power_w": %v, "duration_s": 600}`, powerW)))
	for {
		setpoint, at := p.nextSetpoint()
		// At 0 W a setpoint has its whole lease, which tells its age. Times are cut to whole seconds.
		if left := setpoint.ValidUntil.Sub(at); left < -time.Second || setpoint.PowerW == 0 && left < lease-3*time.Second {
			t.Fatalf("%+v came at %v", setpoint, at)
		}
		if setpoint.PowerW == powerW {
			return at
		}
	}
}

// A line that is idle, and then busy with one message for longer than a silent one would be given, is not a fault.
func TestSoakBrokerBehindASlowLine(t *testing.T) {
	for name, start := range map[string]func(testing.TB) *testbroker.Broker{
		"nats": testbroker.NATS, "mosquitto": func(t testing.TB) *testbroker.Broker { return testbroker.Mosquitto(t) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			broker := start(t)
			proxy := testbroker.NewProxy(t, broker)
			p := newPeer(t, broker.URL())
			d := newDaemon(t, runtime.GOARCH, simulate.Solver(t, simulate.PublishedPricesSpec), proxy.URL(), nil)
			d.args = append(d.args, "--shadow") // so that no heartbeat keeps the line busy
			d.start()
			p.await()
			time.Sleep(sized(time.Minute, 0))
			const bytesPerSecond = 8000
			proxy.Throttle(bytesPerSecond)
			prices := pricesAroundNow()[0]
			prices.Payload = append(prices.Payload, strings.Repeat(" ", bytesPerSecond*sized(25, 11))...)
			receipt := p.send(prices)
			complaints, err := os.ReadFile(d.path("stderr"))
			if err != nil || slices.Contains(receipt.Lacks, "price") || strings.Contains(string(complaints), "no connection") {
				t.Fatalf("the receipt is %+v, %v", receipt, err)
			}
		})
	}
}
