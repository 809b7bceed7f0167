// Package web serves a daemon's live page, its metrics and its health check over HTTP.
package web

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"time"

	"golang.org/x/net/netutil"

	"github.com/edgerule/edgerule/internal/link/protocol"
)

const (
	readTimeout    = 3 * time.Second
	writeTimeout   = 6 * time.Second
	maxConnections = 16
)

// Health is the state of a controller and its connections.
type Health struct {
	Status protocol.Status
	// Fault says why commands cannot reach the broker or a device, or is empty.
	Fault string
}

// Probe returns the health now. It fails if the controller is stuck.
type Probe func(context.Context) (Health, error)

// Serve answers /metrics and /healthz until ctx ends.
func Serve(ctx context.Context, listener net.Listener, probe Probe) {
	started := time.Now()
	routes := http.NewServeMux()
	routes.HandleFunc("GET /metrics", probe.handler(func(w http.ResponseWriter, health Health) {
		w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
		writeMetrics(w, health, started)
	}))
	routes.HandleFunc("GET /healthz", probe.handler(func(w http.ResponseWriter, health Health) {
		if health.Fault != "" {
			http.Error(w, health.Fault, http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	}))
	server := &http.Server{Handler: routes, ReadTimeout: readTimeout, WriteTimeout: writeTimeout, MaxHeaderBytes: 8 << 10}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	_ = server.Serve(netutil.LimitListener(listener, maxConnections)) // control goes on without it
}

func (probe Probe) handler(answer func(http.ResponseWriter, Health)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		health, err := probe(r.Context())
		if err != nil {
			http.Error(w, "the controller does not answer", http.StatusServiceUnavailable)
			return
		}
		answer(w, health)
	}
}
