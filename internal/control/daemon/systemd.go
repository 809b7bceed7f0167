package daemon

import (
	"context"
	"fmt"
	"os"
	"time"

	systemd "github.com/coreos/go-systemd/v22/daemon"

	"github.com/edgerule/edgerule/internal/control/web"
)

// notifySystemd reports that the daemon is ready, and feeds the watchdog for as long as the controller answers.
// A lost broker is no reason for a restart, and shows only in the status line.
func notifySystemd(ctx context.Context, probe web.Probe) {
	if os.Getenv("NOTIFY_SOCKET") == "" {
		return
	}
	interval := 10 * time.Second
	timeout, _ := systemd.SdWatchdogEnabled(false)
	if timeout > 0 {
		interval = min(interval, timeout/3)
	}
	state := systemd.SdNotifyReady
	for ctx.Err() == nil {
		health, err := probe(ctx)
		if err == nil {
			_, _ = systemd.SdNotify(false, state+"\nSTATUS="+statusLine(health)) // if it fails, the watchdog acts
			state = systemd.SdNotifyWatchdog
		}
		select {
		case <-time.After(interval):
		case <-ctx.Done():
		}
	}
}

func statusLine(health web.Health) string {
	state := "connected"
	if health.Fault != "" {
		state = "not connected"
	}
	return fmt.Sprintf("model %s, %s, alarms: %d", health.Status.Model, state, len(health.Status.Alarms))
}
