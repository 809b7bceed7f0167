package main

import (
	"context"
	"time"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/control/daemon"
	"github.com/edgerule/edgerule/internal/link/mqtt"
	"github.com/edgerule/edgerule/model"
	"github.com/edgerule/edgerule/runtime/controller"
	"github.com/edgerule/edgerule/transport"
)

// serve runs a controller on a link as any Go program does, and adds the daemon's own services to them.
func serve(ctx context.Context, d *daemon.Daemon, options controller.Options) error {
	link, err := transport.NewLink(transport.Broker(d.Config.Broker), d.Config.ID, options.Logger)
	if err != nil {
		return err
	}
	options.Publisher = link
	c, err := controller.New(options)
	if err != nil {
		return err
	}
	stop, err := d.Start(ctx, (*control.Controller)(c), (*mqtt.Link)(link), options.Logger)
	if err != nil {
		return err
	}
	err = link.Serve(ctx, c)
	stop() // not deferred, since a panic must not count as a clean stop
	return err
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
