// Package daemon is what edgeruled adds to a controller and its link: the configuration file,
// a gateway's topics, model updates, history pulls, drift reports and monitoring.
package daemon

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/control/update"
	"github.com/edgerule/edgerule/internal/control/web"
	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/link/mapping"
	"github.com/edgerule/edgerule/internal/link/mqtt"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/internal/rule/signed"
	"github.com/edgerule/edgerule/runtime/message"
)

// Daemon is a checked configuration, with its files read.
type Daemon struct {
	Config  *Config
	Model   *model.Model
	Mapping *mapping.Mapping

	keys signed.Keys
}

// New checks a configuration and reads its files. It writes nothing, and connects to nothing.
func New(config *Config) (*Daemon, error) {
	d := &Daemon{Config: config}
	if err := d.load(); err != nil {
		return nil, config.locate(err)
	}
	return d, nil
}

func (d *Daemon) load() (err error) {
	c := d.Config
	if err := c.validate(); err != nil {
		return err
	}
	d.Mapping, err = mapping.New(c.ID, c.Config, time.Duration(c.Control.SocMaxAgeSeconds)*time.Second)
	if err != nil {
		return err
	}
	d.Model, err = model.Load(c.Model)
	if err != nil {
		return c.keyError("model", err)
	}
	if c.TrustedKeysFile != "" {
		d.keys, err = signed.ReadKeys(c.TrustedKeysFile)
		if err != nil {
			return c.keyError("trusted_keys_file", err)
		}
	}
	plant, controlsHardware := d.Model.Parts().Problem.(problem.Plant)
	if controlsHardware {
		return c.keyError("site", plant.CheckSite(c.Site.Limits()))
	}
	return nil
}

// fitMapping checks the configuration's names against the running model and the configured one, and sets the inputs' units.
// Either model's series are allowed, since an update may read more or fewer than the configured model.
func (d *Daemon) fitMapping(running *model.Model) error {
	units := map[string]string{}
	for _, m := range []*model.Model{d.Model, running} {
		p := m.Parts().Problem
		for _, source := range p.Sources() {
			units[source.Name] = problem.UnitOf(p, source.Name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(d.Config.Ranges)) {
		_, read := units[name]
		if !read {
			names := cmp.Or(strings.Join(slices.Sorted(maps.Keys(units)), ", "), "none")
			return d.Config.locate(spec.Invalid("range."+name, "is for a series that the model does not read; it reads %s", names))
		}
	}
	_, controlsHardware := running.Parts().Problem.(problem.Plant)
	return d.Config.locate(d.Mapping.SetUnits(units, controlsHardware))
}

// Start attaches the daemon to a controller and a link that do not run yet. Call stop after both have stopped cleanly.
// If Start fails, it closes the controller's state directory.
func (d *Daemon) Start(ctx context.Context, c *control.Controller, link *mqtt.Link, logger *slog.Logger) (stop func(), err error) {
	config := d.Config
	options := update.Options{ID: config.ID, StateDir: config.StateDir, Keys: d.keys, Site: config.Site.Limits(), Logger: logger}
	stopServices, err := StartServices(ctx, c, options)
	if err != nil {
		return nil, errors.Join(err, c.Store().Close())
	}
	stopSupervisor, err := d.supervise(ctx, c, link, logger)
	if err != nil {
		stopServices()
		return nil, errors.Join(err, c.Store().Close())
	}
	return func() {
		stopServices()
		stopSupervisor()
	}, nil
}

// supervise sets up the gateway's topics, and starts the watchdogs and the web server.
// They run until stop, and so outlast ctx while the controller shuts down.
func (d *Daemon) supervise(ctx context.Context, c *control.Controller, link *mqtt.Link, logger *slog.Logger) (stop func(), err error) {
	if err := d.fitMapping(c.Model()); err != nil {
		return nil, err
	}
	listener, err := d.listenForMonitoring()
	if err != nil {
		return nil, err
	}
	releases := loadReleases(d.Config, d.Mapping.Outputs(), link.PublishUnmapped, logger)
	c.Handle(mapping.ErrorTopic, refuseUnreadable)
	d.Mapping.Attach(link.PublishUnmapped, c.Status())
	link.SetDevice(mqtt.Device{StateDir: d.Config.StateDir, Mapping: d.Mapping, Releases: releases, OnConnect: d.Mapping.Connected})

	s := supervisor{controller: c, link: link, mapping: d.Mapping, releases: releases}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	running.Go(func() { s.serveGateway(ctx) })
	running.Go(func() { s.reportAlarms(ctx) })
	running.Go(func() { notifySystemd(ctx, s.health) })
	if listener != nil {
		logger.Info("serving metrics and the health check", "address", listener.Addr().String())
		running.Go(func() { web.Serve(ctx, listener, s.health) })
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

// refuseUnreadable puts the mapping's complaint among the problems in the status.
func refuseUnreadable(m message.Message) error { return errors.New(string(m.Payload)) }
