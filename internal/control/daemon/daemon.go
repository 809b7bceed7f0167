// Package daemon is what edgeruled adds to a controller: the configuration file,
// the connectors, model updates, history pulls, drift reports and monitoring.
package daemon

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/control/update"
	"github.com/edgerule/edgerule/internal/control/web"
	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/link"
	"github.com/edgerule/edgerule/internal/link/mapping"
	"github.com/edgerule/edgerule/internal/link/modbus"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/internal/rule/signed"
)

// Daemon is a checked configuration, with its files read.
type Daemon struct {
	Config  *Config
	Model   *model.Model
	Mapping *mapping.Mapping

	keys signed.Keys
	// page is nil without a live page.
	page *web.Settings
	// connectors is nil until Serve has made them.
	connectors atomic.Pointer[[]link.Connector]
	// broker is one of them, or nil.
	broker *broker
	// modbus is the one for the devices, or nil.
	modbus  *modbus.Connector
	devices modbus.Devices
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
	if c.Broker.URL == "" {
		c.ID = cmp.Or(c.ID, localID)
	}
	if err := c.validate(); err != nil {
		return err
	}
	if err := d.loadPage(); err != nil {
		return err
	}
	d.Mapping, err = mapping.New(c.ID, c.Config, time.Duration(c.Control.SocMaxAgeSeconds)*time.Second)
	if err != nil {
		return err
	}
	if err := d.loadModbus(); err != nil {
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
	assets := map[string]mapping.Asset{}
	for _, m := range []*model.Model{d.Model, running} {
		p := m.Parts().Problem
		for _, source := range p.Sources() {
			units[source.Name] = problem.UnitOf(p, source.Name)
		}
		for name, asset := range problem.AssetsOf(p) {
			asset.Controlled = asset.Controlled || assets[name].Controlled
			assets[name] = mapping.Asset(asset)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(d.Config.Ranges)) {
		_, read := units[name]
		if !read {
			names := cmp.Or(strings.Join(slices.Sorted(maps.Keys(units)), ", "), "none")
			return d.Config.locate(spec.Invalid("range."+name, "is for a series that the model does not read; it reads %s", names))
		}
	}
	if err := d.devices.SetUnits(units, assets); err != nil {
		return d.Config.locate(err)
	}
	_, controlsHardware := running.Parts().Problem.(problem.Plant)
	return d.Config.locate(cmp.Or(d.Mapping.SetAssets(assets), d.Mapping.SetUnits(units, controlsHardware)))
}

// Serve runs a controller and the configured connectors until ctx ends. The daemon must be the controller's Publisher.
// It closes the controller's state directory, also if it cannot start.
func (d *Daemon) Serve(ctx context.Context, c *control.Controller, logger *slog.Logger) error {
	config := d.Config
	options := update.Options{ID: config.ID, StateDir: config.StateDir, Keys: d.keys, Site: config.Site.Limits(), Logger: logger}
	stopServices, err := StartServices(ctx, c, options)
	if err != nil {
		return errors.Join(err, c.Store().Close())
	}
	stopSupervisor, err := d.start(ctx, c, logger)
	if err != nil {
		stopServices()
		return errors.Join(err, c.Store().Close())
	}
	err = d.runConnected(ctx, c)
	stopServices() // not deferred, since a panic must not count as a clean stop
	stopSupervisor()
	return err
}

func (d *Daemon) start(ctx context.Context, c *control.Controller, logger *slog.Logger) (stopSupervisor func(), err error) {
	if err := d.fitMapping(c.Model()); err != nil {
		return nil, err
	}
	if err := d.connect(c, logger); err != nil {
		return nil, err
	}
	return d.supervise(ctx, c, logger)
}
