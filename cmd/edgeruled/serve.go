package main

import (
	"context"
	"time"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/control/daemon"
	"github.com/edgerule/edgerule/model"
	"github.com/edgerule/edgerule/runtime/controller"
)

// serve makes a controller as any Go program does, and runs it with the daemon's connectors and services.
func serve(ctx context.Context, d *daemon.Daemon, options controller.Options) error {
	options.Publisher = d
	c, err := controller.New(options)
	if err != nil {
		return err
	}
	return d.Serve(ctx, (*control.Controller)(c), options.Logger)
}

// controllerOptions returns the controller's part of the configuration.
func controllerOptions(d *daemon.Daemon) controller.Options {
	config := d.Config
	ranges := map[string]controller.Range{}
	for name, r := range config.Ranges {
		ranges[name] = controller.Range{Min: *r.Min, Max: *r.Max}
	}
	return controller.Options{
		Model:             (*model.Model)(d.Model),
		StateDir:          config.StateDir,
		Shadow:            config.Shadow,
		Site:              config.Site.Limits(),
		DeadBandW:         config.Control.DeadBandW,
		MinChangeInterval: time.Duration(config.Control.MinChangeSeconds) * time.Second,
		SocMaxAge:         time.Duration(config.Control.SocMaxAgeSeconds) * time.Second,
		Ranges:            ranges,
		LogMaxAge:         time.Duration(config.Log.MaxDays) * 24 * time.Hour,
		LogMaxBytes:       config.Log.MaxMiB << 20,
	}
}
