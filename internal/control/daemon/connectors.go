package daemon

import (
	"context"
	"log/slog"
	"sync"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/link"
	"github.com/edgerule/edgerule/runtime/message"
)

// connectorMaker returns a connector for a controller that does not run yet, or nil if the configuration has none of its sort.
// It may call the controller's methods directly. The connector itself must go through Do.
type connectorMaker func(d *Daemon, c *control.Controller, logger *slog.Logger) (link.Connector, error)

// connectorMakers lists every sort of connector.
var connectorMakers = []connectorMaker{
	(*Daemon).newBroker,
	(*Daemon).newSources,
	(*Daemon).newModbus,
	(*Daemon).newPage,
}

// HasInput reports whether anything can bring the controller readings or requests.
func (c *Config) HasInput() bool {
	return c.Web.Address != "" || len(c.Sources) > 0 || len(c.Modbus) > 0 || c.Broker.URL != ""
}

// connect makes the configured connectors. They get all that the controller publishes from then on.
func (d *Daemon) connect(c *control.Controller, logger *slog.Logger) error {
	var connectors []link.Connector
	for _, newConnector := range connectorMakers {
		connector, err := newConnector(d, c, logger)
		if err != nil {
			return d.Config.locate(err)
		}
		if connector != nil {
			connectors = append(connectors, connector)
		}
	}
	d.connectors.Store(&connectors)
	c.ShowConnections(d.connections)
	return nil
}

// Publish hands one of the controller's messages to every connector.
func (d *Daemon) Publish(m message.Message) {
	connectors := d.connectors.Load()
	if connectors == nil {
		return
	}
	for _, connector := range *connectors {
		connector.Publish(m)
	}
}

func (d *Daemon) connections() []link.Connection {
	var all []link.Connection
	for _, connector := range *d.connectors.Load() {
		all = append(all, connector.Connections()...)
	}
	return all
}

// runConnected runs the controller until ctx ends or a connector fails. The connectors outlive it, to carry its last setpoint.
func (d *Daemon) runConnected(ctx context.Context, c *control.Controller) error {
	controlling, stopControl := context.WithCancel(ctx)
	defer stopControl()
	connected, disconnect := context.WithCancel(context.WithoutCancel(ctx))
	connectors := *d.connectors.Load()
	failures := make(chan error, len(connectors))
	inputs := inputFilter{deliver: c.Deliver}
	var running sync.WaitGroup
	for _, connector := range connectors {
		deliver := inputs.fromDevice
		if connector == link.Connector(d.broker) {
			deliver = inputs.fromBroker
		}
		running.Go(func() {
			if err := connector.Run(connected, deliver); err != nil && connected.Err() == nil {
				failures <- err
				stopControl()
			}
		})
	}
	// These are deferred, so that the inverters are also released after a panic.
	defer running.Wait()
	defer disconnect()
	err := c.Run(controlling)
	if len(failures) > 0 {
		return <-failures
	}
	return err
}

// inputFilter keeps a gateway's availability, and the loss of the broker, from voiding the readings of another connector.
type inputFilter struct {
	deliver func(message.Message)

	mutex sync.Mutex
	// direct is true once a connector other than the broker has delivered the state of charge.
	direct bool
}

func (f *inputFilter) fromBroker(m message.Message) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if m.Topic != message.Availability || !f.direct {
		f.deliver(m)
	}
}

func (f *inputFilter) fromDevice(m message.Message) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if m.Topic == message.Soc && !f.direct {
		f.direct = true
		f.deliver(message.ConnectionLost()) // what the gateway has said so far no longer counts
	}
	f.deliver(m)
}
