package daemon

import (
	"context"
	"fmt"
	"sync"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/control/drift"
	"github.com/edgerule/edgerule/internal/control/history"
	"github.com/edgerule/edgerule/internal/control/update"
	"github.com/edgerule/edgerule/internal/rule/signed"
)

// services work beside the controller's goroutine, so that they cannot delay a setpoint.
type services struct {
	updater *update.Updater
	history *history.Server
	drift   *drift.Monitor
}

func newServices(c *control.Controller, config Config) (s *services, err error) {
	options := update.Options{ID: config.ID, StateDir: config.Controller.StateDir, Site: config.Controller.Site, Logger: config.Controller.Logger}
	if config.TrustedKeysFile != "" {
		options.Keys, err = signed.ReadKeys(config.TrustedKeysFile)
		if err != nil {
			return nil, fmt.Errorf("the trusted keys: %w", err)
		}
	}
	s = &services{history: history.NewServer(c), drift: drift.NewMonitor(c)}
	s.updater, err = update.New(c, options)
	return s, err
}

// start returns the function to call once the controller has stopped.
func (s *services) start(ctx context.Context) (finish func()) {
	var running sync.WaitGroup
	running.Go(func() { s.updater.Run(ctx) })
	running.Go(func() { s.history.Run(ctx) })
	running.Go(func() { s.drift.Run(ctx) })
	return func() {
		if ctx.Err() == nil {
			return // a panic is no clean stop
		}
		running.Wait()
		s.updater.Steady()
	}
}
