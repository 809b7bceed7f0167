// Package demo runs a simulated home with a car and a tank on the real controller and its live page, on a fast clock.
package demo

import (
	"context"
	_ "embed"
	"errors"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/control/web"
	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/kind/energy"
	_ "github.com/edgerule/edgerule/internal/kind/energy/driver" // registers the driver
	_ "github.com/edgerule/edgerule/internal/kind/energy/train"  // registers the trainer
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/train"
	"github.com/edgerule/edgerule/runtime/message"
)

//go:embed home.toml
var homeSpec []byte

const (
	// The page opens on an afternoon in early summer, whatever today is, so that there is sun to plan with.
	opensAt = "2026-06-03T13:45"
	// The controller is given meterDays of readings from before it starts.
	meterDays = 14
	// While the page is open, the home takes a step each realStep.
	realStep = 250 * time.Millisecond
)

// Options set up a demo.
type Options struct {
	Page web.Settings
	// Days are simulated before the page opens.
	Days int
	// Speed is how many times faster than real time the clock runs after that.
	Speed float64
	// Ready is given the page's address, which also signs a browser in.
	Ready func(url string)
}

// demo is the controller's publisher.
type demo struct {
	house *house
	page  *web.Page
}

func (d *demo) Publish(m message.Message) {
	d.house.obey(m)
	if d.page != nil {
		d.page.Publish(m)
	}
}

// Run runs the demo until ctx ends, and leaves no file behind.
func Run(ctx context.Context, options Options) error {
	m, err := newModel(ctx)
	if err != nil {
		return err
	}
	p := m.Parts().Problem.(*energy.Problem)
	opens, err := time.ParseInLocation("2006-01-02T15:04", opensAt, p.Zone())
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "edgerule-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	start := series.Midnight(opens, -options.Days)
	d := &demo{house: &house{
		clock: &clock{start: start}, world: newWorld(series.Midnight(start, -meterDays)),
		battery: &p.Battery, socPercent: 40, car: car{socPercent: 60}, tank: tank{celsius: 55},
	}}
	c, err := control.New(control.Options{Model: m, StateDir: dir, Publisher: d, Clock: d.house.clock})
	if err != nil {
		return err
	}
	d.page, err = web.Listen(c, web.Options{Settings: options.Page, Name: "Demo home", StateDir: dir, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return errors.Join(err, c.Close())
	}
	c.ShowConnections(d.house.connections)
	deliver(c, d.house.world.past(start)...)
	// An online gateway's readings hold until the next, however long a step is.
	deliver(c, message.Message{Topic: message.Availability, Payload: []byte("online")})
	for d.house.clock.time().Before(opens) && ctx.Err() == nil {
		d.house.report(c, rowLength)
		d.house.advance(rowLength)
	}
	return d.serve(ctx, c, options)
}

func newModel(ctx context.Context) (*model.Model, error) {
	document, err := spec.Parse("home.toml", homeSpec)
	if err != nil {
		return nil, err
	}
	return train.FromFiles(ctx, document, "home.toml", nil, train.Options{})
}

func (d *demo) serve(ctx context.Context, c *control.Controller, options Options) error {
	length := time.Duration(options.Speed * float64(realStep))
	d.house.report(c, length)
	// A step ends with its readings, so that the page never finds them stale.
	step := func() {
		d.house.advance(length)
		d.house.report(c, length)
	}
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() { _ = d.page.Run(ctx, c.Deliver) }) // it logs its failures
	running.Go(func() {
		ticker := time.NewTicker(realStep)
		defer ticker.Stop()
		for c.Do(ctx, step) == nil {
			<-ticker.C
		}
	})
	if ctx.Err() == nil {
		options.Ready(d.page.SignedInURL())
	}
	return c.Run(ctx)
}
