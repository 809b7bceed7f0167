package web

import (
	"context"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/control/daemon"
	"github.com/edgerule/edgerule/internal/link/mqtt"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
	"github.com/edgerule/edgerule/internal/testkit/testbroker"
	"github.com/edgerule/edgerule/runtime/message"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// start runs a daemon, and beside it a monitor, until the test ends.
func start(t *testing.T, broker *testbroker.Broker, monitor func(context.Context, *daemon.Daemon)) *daemon.Daemon {
	d, err := daemon.New(daemon.Config{
		ID: "site1", Broker: mqtt.Broker{URL: broker.URL()},
		Controller: control.Options{Model: simulate.Solver(t, simulate.PublishedPricesSpec), StateDir: t.TempDir()},
	})
	must(t, err)
	var running sync.WaitGroup
	running.Go(func() { _ = d.Run(t.Context()) })
	running.Go(func() { monitor(t.Context(), d) })
	t.Cleanup(running.Wait)
	return d
}

// hang blocks the controller until resume.
func hang(t *testing.T, d *daemon.Daemon) (resume func()) {
	ctx, resume := context.WithCancel(t.Context())
	stuck := make(chan struct{})
	go func() { _ = d.Controller.Do(ctx, func() { close(stuck); <-ctx.Done() }) }()
	<-stuck
	return resume
}

func TestMetricsAndHealth(t *testing.T) {
	t.Parallel()
	broker := testbroker.Mosquitto(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	d := start(t, broker, func(ctx context.Context, d *daemon.Daemon) { Serve(ctx, listener, d) })
	await := func(path string, code int, part string) (body string) {
		t.Helper()
		for range 1000 {
			response, err := http.Get("http://" + listener.Addr().String() + path)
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
	d.Controller.Deliver(simulate.Reading(message.Soc, 42.5))
	must(t, d.Controller.Do(t.Context(), func() { d.Controller.SetAlarm("a \"b\"\n\\", "text") }))
	metrics := await("/metrics", 200, "edgerule_soc_percent 42.5\n")
	for _, want := range []string{"edgerule_messages_received_total 1\n", "edgerule_broker_connected 1\n", `{alarm="a \"b\"\n\\"} 1`, "# TYPE edgerule_decisions_total counter\n"} {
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

	resume := hang(t, d)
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
	d := start(t, broker, NotifySystemd)
	if got := next(20 * time.Second); !strings.HasPrefix(got, "READY=1\nSTATUS=model ") || !strings.Contains(got, "not connected") {
		t.Fatalf("systemd first gets %q", got)
	}
	resume := hang(t, d)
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
