// Package web shows a daemon's health to Prometheus, to a health check and to systemd.
package web

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"time"

	"golang.org/x/net/netutil"

	"github.com/edgerule/edgerule/internal/control/daemon"
	"github.com/edgerule/edgerule/internal/link/protocol"
)

const (
	// A controller that takes longer than this to give its status is stuck.
	patience       = 3 * time.Second
	maxConnections = 16
)

// Serve answers /metrics and /healthz until ctx ends.
func Serve(ctx context.Context, listener net.Listener, d *daemon.Daemon) {
	started := time.Now()
	routes := http.NewServeMux()
	routes.HandleFunc("GET /metrics", withStatus(d, func(w http.ResponseWriter, status protocol.Status) {
		w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
		writeMetrics(w, status, d.Link.Online(), started)
	}))
	routes.HandleFunc("GET /healthz", withStatus(d, func(w http.ResponseWriter, _ protocol.Status) {
		if !d.Link.Online() {
			http.Error(w, cmp.Or(d.Link.Conflict(), "there is no connection to the broker"), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	}))
	server := &http.Server{Handler: routes, ReadTimeout: patience, WriteTimeout: 2 * patience, MaxHeaderBytes: 8 << 10}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	_ = server.Serve(netutil.LimitListener(listener, maxConnections)) // control goes on without it
}

func withStatus(d *daemon.Daemon, answer func(http.ResponseWriter, protocol.Status)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		status, err := statusOf(r.Context(), d)
		if err != nil {
			http.Error(w, "the controller does not answer", http.StatusServiceUnavailable)
			return
		}
		answer(w, status)
	}
}

func statusOf(ctx context.Context, d *daemon.Daemon) (status protocol.Status, err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err = d.Controller.Do(ctx, func() { status = d.Controller.Status() })
	return status, err
}
