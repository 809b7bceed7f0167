package device

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/control/daemon"
	"github.com/edgerule/edgerule/internal/control/web"
	"github.com/edgerule/edgerule/internal/link/mqtt"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/signed"
	"github.com/edgerule/edgerule/runtime/message"
)

// alarmOutput is the key of the alarm that an output cannot be computed.
const alarmOutput = "output"

// Device is a configuration that has been checked, with its model.
type Device struct {
	// Daemon is for the caller to add a logger or a clock to, before Run.
	Daemon daemon.Config

	config  *Config
	mapping *mapping
	keys    signed.Keys
}

// Prepare checks a configuration and reads its files. It writes nothing, and connects to nothing.
func Prepare(c *Config) (*Device, error) {
	if err := c.validate(); err != nil {
		return nil, c.locate(err)
	}
	mapping, err := newMapping(c)
	if err != nil {
		return nil, c.locate(err)
	}
	d := &Device{Daemon: c.daemon(), config: c, mapping: mapping}
	d.Daemon.Mapping = mapping
	d.Daemon.Controller.Model, err = model.Load(c.Model)
	if err != nil {
		return nil, c.locate(c.about("model", err))
	}
	if c.TrustedKeysFile != "" {
		d.keys, err = signed.ReadKeys(c.TrustedKeysFile)
		if err != nil {
			return nil, c.locate(c.about("trusted_keys_file", err))
		}
	}
	return d, nil
}

// Run serves until ctx ends.
func (d *Device) Run(ctx context.Context) error {
	d.Daemon.Controller.Logger = cmp.Or(d.Daemon.Controller.Logger, slog.New(slog.DiscardHandler))
	listener, err := d.listen()
	if err != nil {
		return err
	}
	if listener != nil {
		defer listener.Close()
	}
	running, err := daemon.New(d.Daemon)
	if err != nil {
		return err
	}
	// A model that came over the network may read fewer series than the file's.
	if err := d.fit(running.Controller.Model(), d.Daemon.Controller.Model); err != nil {
		return errors.Join(d.config.locate(err), running.Controller.Store().Close())
	}
	d.attach(running)

	var helpers sync.WaitGroup
	defer helpers.Wait()
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	helpers.Go(func() { d.tend(serving, running.Link) })
	helpers.Go(func() { d.reportOutputs(serving, running.Controller) })
	helpers.Go(func() { web.NotifySystemd(serving, running) })
	if listener != nil {
		d.Daemon.Controller.Logger.Info("serving metrics and the health check", "address", listener.Addr().String())
		helpers.Go(func() { web.Serve(serving, listener, running) })
	}
	return running.Run(ctx)
}

func (d *Device) listen() (net.Listener, error) {
	if d.config.Monitor.Port == 0 {
		return nil, nil
	}
	listener, err := net.Listen("tcp", d.config.Monitor.hostPort())
	return listener, d.config.locate(d.config.about("monitor.port", err))
}

func (d *Device) attach(running *daemon.Daemon) {
	running.Controller.Handle(unreadable, refuseUnreadable)
	var discovery []message.Message
	if d.mapping.discovery != nil {
		discovery = d.mapping.discovery.Messages(running.Controller.Status())
	}
	send := func(messages []message.Message) {
		for _, m := range messages {
			running.Link.PublishUnmapped(m)
		}
	}
	d.mapping.reborn = func() { send(discovery) }
	running.Link.Releases = d.loadReleases(running.Link.PublishUnmapped)
	running.Link.OnConnect = func() {
		d.mapping.resend()
		send(discovery)
		send(d.mapping.keepalivesAt(0))
	}
}

// everySecond calls chore with the seconds so far, until ctx ends.
func everySecond(ctx context.Context, chore func(second int)) {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for second := 1; ; second++ {
		select {
		case <-ticker.C:
			chore(second)
		case <-ctx.Done():
			return
		}
	}
}

// tend sends the keepalives, and releases the inverters if the control loop hangs. It never waits for that loop.
func (d *Device) tend(ctx context.Context, link *mqtt.Link) {
	everySecond(ctx, func(second int) {
		due := d.mapping.keepalivesAt(second)
		if d.mapping.lapsed(time.Now()) {
			due = append(due, link.Releases.Current()...)
			d.mapping.resend()
		}
		for _, m := range due {
			link.PublishUnmapped(m)
		}
	})
}

// reportOutputs keeps the outputs' alarm up to date.
func (d *Device) reportOutputs(ctx context.Context, c *control.Controller) {
	raised := ""
	everySecond(ctx, func(int) {
		fault := d.mapping.outputFault()
		if fault != raised {
			raised = fault
			_ = c.Do(ctx, func() { c.SetAlarm(alarmOutput, fault) }) // it fails only at the end
		}
	})
}
