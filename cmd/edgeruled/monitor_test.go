package main

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/testkit/simulate"
	"github.com/edgerule/edgerule/internal/testkit/testbroker"
)

// stallingClock blocks the controller that reads it while the clock is locked.
type stallingClock struct {
	*simulate.Clock
	sync.RWMutex
}

func (c *stallingClock) Uptime() time.Duration {
	c.RLock()
	defer c.RUnlock()
	return c.Clock.Uptime()
}

// startMonitored runs a device until the test ends. After hang, its controller is stuck until resume.
func startMonitored(t *testing.T, broker *testbroker.Broker, port int) (hang func() (resume func())) {
	d, clock := prepared(t, strings.Replace(head, "mqtt://127.0.0.1:1", broker.URL(), 1), gridSpec)
	stalling := &stallingClock{Clock: clock}
	d.options.Clock = stalling
	d.Config.Monitor.Port = port
	start(t, d)
	return func() func() {
		stalling.Lock()
		resume := sync.OnceFunc(stalling.Unlock)
		t.Cleanup(resume)
		return resume
	}
}

func TestMetricsAndHealth(t *testing.T) {
	t.Parallel()
	broker := testbroker.Mosquitto(t)
	port := testbroker.FreePort(t)
	gateway := listenToAll(t, broker)
	hang := startMonitored(t, broker, port)
	gateway.status("site1", "online")
	await := func(path string, code int, part string) (body string) {
		t.Helper()
		for range 1000 {
			response, err := http.Get(fmt.Sprint("http://127.0.0.1:", port, path))
			must(t, err)
			text, err := io.ReadAll(response.Body)
			must(t, err)
			response.Body.Close()
			body = string(text)
			if response.StatusCode == code && strings.Contains(body, part) {
				return body
			}
			time.Sleep(20 * time.Millisecond)
		}
		t.Fatalf("%s gives %s, want %d and %q", path, body, code, part)
		return ""
	}
	await("/healthz", 200, "ok")
	await("/metrics", 200, `edgerule_alarm{alarm="soc"} 1`)
	gateway.send("edgerule/site1/in/soc", "42.5")
	metrics := await("/metrics", 200, "edgerule_soc_percent 42.5\n")
	for _, want := range []string{"edgerule_messages_received_total 1\n", "edgerule_broker_connected 1\n", "# TYPE edgerule_decisions_total counter\n"} {
		if !strings.Contains(metrics, want) {
			t.Errorf("the metrics lack %q:\n%s", want, metrics)
		}
	}
	wellFormed := regexp.MustCompile(`^(# (HELP|TYPE) \w+ .+|\w+(\{(\w+="([^"\\]|\\.)*",?)+\})? [-+.e\d]+)\n$`)
	for line := range strings.Lines(metrics) {
		if !wellFormed.MatchString(line) {
			t.Errorf("%q is not in Prometheus' format", line)
		}
	}
	await("/", 404, "")

	resume := hang()
	await("/healthz", 503, "the controller does not answer")
	resume()
	await("/healthz", 200, "ok")
	broker.Stop()
	await("/healthz", 503, "no connection to the broker")
	await("/metrics", 200, "edgerule_broker_connected 0\n")
}

func TestTheWatchdogIsFedOnlyWhileTheControllerAnswers(t *testing.T) {
	broker := testbroker.Mosquitto(t) // first, or it would notify the socket too
	broker.Stop()
	path := filepath.Join(t.TempDir(), "n")
	socket, err := net.ListenPacket("unixgram", path)
	must(t, err)
	defer socket.Close()
	t.Setenv("NOTIFY_SOCKET", path)
	t.Setenv("WATCHDOG_USEC", "60000")
	t.Setenv("WATCHDOG_PID", "")
	next := func(patience time.Duration) string {
		buffer := make([]byte, 1024)
		must(t, socket.SetReadDeadline(time.Now().Add(patience)))
		n, _, _ := socket.ReadFrom(buffer)
		return string(buffer[:n])
	}
	hang := startMonitored(t, broker, 0)
	if got := next(20 * time.Second); !strings.HasPrefix(got, "READY=1\nSTATUS=model ") || !strings.Contains(got, "not connected") {
		t.Fatalf("systemd first gets %q", got)
	}
	resume := hang()
	for fed := 0; next(300*time.Millisecond) != ""; fed++ {
		if fed == 100 {
			t.Fatal("the watchdog of a stuck controller is fed")
		}
	}
	resume()
	if got := next(20 * time.Second); !strings.HasPrefix(got, "WATCHDOG=1\n") {
		t.Errorf("systemd then gets %q", got)
	}
}
