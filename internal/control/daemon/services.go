package daemon

import (
	"context"
	"sync"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/control/drift"
	"github.com/edgerule/edgerule/internal/control/history"
	"github.com/edgerule/edgerule/internal/control/update"
)

// StartServices adds model updates, history pulls and drift reports to a controller that does not run yet.
// Each has a goroutine of its own, so that it cannot delay a setpoint. Call stop after the controller has stopped cleanly.
func StartServices(ctx context.Context, c *control.Controller, options update.Options) (stop func(), err error) {
	server := history.NewServer(c)
	monitor := drift.NewMonitor(c)
	updater, err := update.New(c, options)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { updater.Run(ctx) })
	running.Go(func() { server.Run(ctx) })
	running.Go(func() { monitor.Run(ctx) })
	return func() {
		cancel()
		running.Wait()
		updater.MarkStable()
	}, nil
}
