package web

import (
	"context"
	"fmt"
	"os"
	"time"

	systemd "github.com/coreos/go-systemd/v22/daemon"

	"github.com/edgerule/edgerule/internal/control/daemon"
)

// NotifySystemd reports that the daemon is ready, and feeds the watchdog for as long as the controller answers.
// A lost broker is no reason for a restart, and shows only in the status line.
func NotifySystemd(ctx context.Context, d *daemon.Daemon) {
	if os.Getenv("NOTIFY_SOCKET") == "" {
		return
	}
	notify := func(state string) { _, _ = systemd.SdNotify(false, state) } // systemd acts on the silence
	interval := 10 * time.Second
	timeout, _ := systemd.SdWatchdogEnabled(false)
	if timeout > 0 {
		interval = min(interval, timeout/3)
	}
	for state := systemd.SdNotifyReady; ctx.Err() == nil; {
		if status, err := statusOf(ctx, d); err == nil {
			broker := "connected"
			if !d.Link.Online() {
				broker = "not connected"
			}
			notify(fmt.Sprintf("%s\nSTATUS=model %s, %s, alarms: %d", state, status.Model, broker, len(status.Alarms)))
			state = systemd.SdNotifyWatchdog
		}
		select {
		case <-time.After(interval):
		case <-ctx.Done():
		}
	}
}
