package modbus

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/edgerule/edgerule/internal/link"
	"github.com/edgerule/edgerule/runtime/message"
)

// Options are what a Connector needs of its daemon.
type Options struct {
	StateDir string
	Logger   *slog.Logger
	// Now is the controller's clock.
	Now func() time.Time
	// InCharge reports whether this controller may use the devices. It is false on standby.
	InCharge func() bool
}

// Connector is the link.Connector for all of a daemon's devices.
type Connector struct {
	options Options
	ledger  *ledger
	lines   lines
	workers []*worker
	// former holds the devices that still need a release, and are no longer in the configuration.
	former []*worker
}

// NewConnector reads the state directory, and connects nothing yet. It returns nil if there is no device to serve or release.
func NewConnector(devices Devices, options Options) *Connector {
	l, err := readLedger(options.StateDir)
	if err != nil {
		options.Logger.Warn("the list of unreleased Modbus devices is lost, so each is released, without its original settings", "cause", err)
		l.change(func() {})
	}
	c := &Connector{options: options, ledger: l, lines: lines{}}
	for _, d := range devices {
		w := newWorker(d, c.lines, l, options.Logger)
		w.unsure = err != nil && d.modes != nil
		c.workers = append(c.workers, w)
	}
	for _, r := range l.state.Unreleased {
		c.assign(r)
	}
	if len(c.workers)+len(c.former) == 0 {
		return nil
	}
	return c
}

// assign gives an earlier run's release to its device, whose name, address or profile may have changed since.
func (c *Connector) assign(r *release) {
	index := slices.IndexFunc(c.workers, func(w *worker) bool {
		sameName := w.name == r.Device
		sameURL := w.settings.URL == r.Line.URL
		sameProfile := w.config.Base == r.Profile
		return w.release == nil && (sameName && (sameURL || sameProfile) || sameURL && sameProfile)
	})
	var w *worker
	if index >= 0 {
		w = c.workers[index]
	} else {
		d := &Device{name: r.Device, profile: &profile{}, settings: r.Line, poll: 5 * time.Second}
		w = newWorker(d, c.lines, c.ledger, c.options.Logger)
		c.former = append(c.former, w)
	}
	w.release = r
	w.leftOver = true
}

// Run implements link.Connector. It releases the devices before it returns.
func (c *Connector) Run(ctx context.Context, deliver func(message.Message)) error {
	var running sync.WaitGroup
	for _, w := range slices.Concat(c.workers, c.former) {
		running.Go(func() { w.run(ctx, deliver, c.options.InCharge) })
	}
	running.Wait()
	if err := c.close(); err != nil {
		c.options.Logger.Warn("the count of flash writes cannot be saved", "cause", err)
	}
	return nil
}

func (c *Connector) close() error {
	for _, l := range c.lines {
		l.close()
	}
	return c.ledger.save()
}

// Publish implements link.Connector.
func (c *Connector) Publish(m message.Message) {
	for _, w := range c.workers {
		if w.modes != nil && m.Topic == w.setpointTopic() {
			w.take(m.Payload, c.options.Now())
		}
	}
}

// Connections implements link.Connector.
func (c *Connector) Connections() []link.Connection {
	var all []link.Connection
	for _, w := range c.workers {
		all = append(all, w.connection())
	}
	for _, w := range c.former {
		all = append(all, w.formerConnection())
	}
	return all
}

// Fault names a device that does not answer, or is empty.
func (c *Connector) Fault() string {
	for _, w := range c.workers {
		connection := w.connection()
		if !connection.Online {
			return connection.Name + " does not answer"
		}
	}
	return ""
}

// Release hands back the devices that a controller left under its command, and returns their names.
// No controller may be using the state directory.
func Release(stateDir string) (released []string, err error) {
	l, err := readLedger(stateDir)
	if err != nil {
		return nil, err
	}
	c := &Connector{options: Options{Logger: slog.New(slog.DiscardHandler)}, ledger: l, lines: lines{}}
	for _, r := range l.state.Unreleased {
		c.assign(r)
	}
	failures := make([]error, len(c.former))
	var running sync.WaitGroup
	for i, w := range c.former {
		running.Go(func() { failures[i] = w.releaseAtOnce() })
	}
	running.Wait()
	for i, w := range c.former {
		if failures[i] == nil {
			released = append(released, w.connectionName())
		} else {
			failures[i] = fmt.Errorf("%s is not released: %w", w.connectionName(), failures[i])
		}
	}
	return released, errors.Join(errors.Join(failures...), c.close())
}
