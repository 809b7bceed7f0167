package daemon

import (
	"cmp"
	"context"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/control/web"
)

// A controller that takes longer than statusTimeout to give its status is stuck.
const statusTimeout = 3 * time.Second

// supervise starts the watchdog and the monitoring server.
// They run until stop, and so outlast ctx while the controller shuts down.
func (d *Daemon) supervise(ctx context.Context, c *control.Controller, logger *slog.Logger) (stop func(), err error) {
	listener, err := d.listenForMonitoring()
	if err != nil {
		return nil, err
	}
	probe := func(ctx context.Context) (web.Health, error) { return d.health(ctx, c) }
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	running.Go(func() { notifySystemd(ctx, probe) })
	if listener != nil {
		logger.Info("serving metrics and the health check", "address", listener.Addr().String())
		running.Go(func() { web.Serve(ctx, listener, probe) })
	}
	return func() {
		cancel()
		running.Wait()
	}, nil
}

// listenForMonitoring returns nil if monitoring is off.
func (d *Daemon) listenForMonitoring() (net.Listener, error) {
	if d.Config.Monitor.Port == 0 {
		return nil, nil
	}
	listener, err := net.Listen("tcp", d.Config.Monitor.hostPort())
	return listener, d.Config.locate(d.Config.keyError("monitor.port", err))
}

func (d *Daemon) health(ctx context.Context, c *control.Controller) (web.Health, error) {
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	health := web.Health{Fault: d.linkFault()}
	err := c.Do(ctx, func() { health.Status = c.Status() })
	return health, err
}

// linkFault says why commands cannot leave, or is empty.
func (d *Daemon) linkFault() string {
	if d.broker != nil && !d.broker.Online() {
		return cmp.Or(d.broker.Conflict(), "there is no connection to the broker")
	}
	if d.modbus != nil {
		return d.modbus.Fault()
	}
	return ""
}

// everySecond calls task with the number of seconds so far, until ctx ends.
func everySecond(ctx context.Context, task func(second int)) {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for second := 1; ; second++ {
		select {
		case <-ticker.C:
			task(second)
		case <-ctx.Done():
			return
		}
	}
}
