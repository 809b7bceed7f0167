// Package daemon joins a controller to a broker.
package daemon

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/link/mqtt"
)

// Config is all that a daemon needs.
type Config struct {
	ID     string
	Broker mqtt.Broker
	// Mapping is the plain one for ID unless set.
	Mapping mqtt.Mapping
	// Controller has no Publisher: that is the link.
	Controller control.Options
	// TrustedKeysFile holds the public keys whose models are taken over the network. Without it none is.
	TrustedKeysFile string
}

// Daemon is a controller with its link. Handlers and observers are added between New and Run.
type Daemon struct {
	Controller *control.Controller
	Link       *mqtt.Link

	services *services
}

// New checks the configuration and opens the state directory. It needs no broker yet.
func New(config Config) (*Daemon, error) {
	logger := cmp.Or(config.Controller.Logger, slog.New(slog.DiscardHandler))
	link, err := mqtt.NewLink(config.Broker, config.ID, config.Controller.StateDir, config.Mapping, logger)
	if err != nil {
		return nil, err
	}
	config.Controller.Publisher = link
	c, err := control.New(config.Controller)
	if err != nil {
		return nil, err
	}
	services, err := newServices(c, config)
	if err != nil {
		return nil, errors.Join(err, c.Store().Close())
	}
	return &Daemon{Controller: c, Link: link, services: services}, nil
}

// Run serves until ctx ends.
func (d *Daemon) Run(ctx context.Context) error {
	var reporting sync.WaitGroup
	defer reporting.Wait()
	watching, stop := context.WithCancel(ctx)
	defer stop()
	reporting.Go(func() { d.reportConflicts(watching) })
	return d.Link.Serve(ctx, serviced{d.Controller, d.services})
}

// serviced is a controller that runs with its services, so that the link outlives both.
type serviced struct {
	*control.Controller
	services *services
}

func (s serviced) Run(ctx context.Context) error {
	defer s.services.start(ctx)()
	return s.Controller.Run(ctx)
}
