package main

import (
	"context"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/testkit/testbroker"
)

// check listens to a GX device, which publishes once it has had a keepalive.
func check(t *testing.T, publish func(venus)) (report string, err error) {
	broker := testbroker.Mosquitto(t)
	gx := venus{listenToAll(t, broker), 900, 300}
	d, _ := prepared(t, victronProfile(t, broker.URL()), homeSpec)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var out strings.Builder
	done := make(chan error)
	go func() { done <- listen(ctx, d.Daemon, d.options, time.Minute, &out) }()
	keepalives := func(count int) {
		eventually(t, func() bool { return len(gx.all(venusKeepalive)) >= count }, func() string { return "no keepalive comes" })
	}
	keepalives(1)
	publish(gx)
	keepalives(len(gx.all(venusKeepalive)) + 2)
	stop()
	err = <-done
	if _, missing := os.Stat(d.Config.StateDir); missing == nil || len(gx.all(venusSetpoint))+len(gx.all("edgerule/home/status")) > 0 {
		t.Error("a check left a trace")
	}
	return strings.Join(strings.Fields(out.String()), " "), err
}

func TestListenShowsWhatItHears(t *testing.T) {
	t.Parallel()
	report, err := check(t, func(gx venus) {
		gx.publishAll(20)
		gx.send("edgerule/home/in/price", asJSON(t, slots("value", 10, 200)))
	})
	must(t, err)
	for _, want := range []string{
		`soc N/c0ffee/system/0/Dc/Battery/Soc 1 {"value":20} 20 %`, `Battery/Power 1 {"value":-600} 600 W`, `Consumption/L1/Power 1 {"value":700} 0.9 kW + N/`,
		"PvOnOutput/L3/Power 0 -", "24 values, the first 10 at 2026-01-14T23:00:00Z", "the setpoint would be -",
	} {
		if !strings.Contains(report, want) {
			t.Errorf("the report lacks %q: %s", want, report)
		}
	}
}

func TestListenFailsOnARefusedMessage(t *testing.T) {
	t.Parallel()
	report, err := check(t, func(gx venus) {
		gx.publishAll(570)
		gx.send("N/c0ffee/system/0/Dc/Pv/Power", "\x1b[2J")
	})
	if err == nil || !strings.Contains(report, "Refused: in/soc: 570 is outside") || !strings.Contains(report, "Refused: solar from N/") || strings.Contains(report, "\x1b") {
		t.Errorf("%v: %s", err, report)
	}
}

func TestListenFailsWithoutAStateOfCharge(t *testing.T) {
	t.Parallel()
	if report, err := check(t, func(venus) {}); err == nil || !strings.Contains(err.Error(), "no usable state of charge") {
		t.Errorf("%v: %s", err, report)
	}
}
