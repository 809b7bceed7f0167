package daemon

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/link"
	"github.com/edgerule/edgerule/internal/link/mapping"
	"github.com/edgerule/edgerule/internal/link/mqtt"
	"github.com/edgerule/edgerule/runtime/message"
)

const (
	// alarmOutput is the alarm that an output cannot be computed.
	alarmOutput = "output"
	// alarmDuplicateID is the alarm that two controllers have one id. Both raise it.
	alarmDuplicateID = "duplicate_id"
)

// broker is the connector for MQTT: a link, with a gateway's topics.
type broker struct {
	*mqtt.Link
	controller *control.Controller
	topics     []string
	mapping    *mapping.Mapping
}

func (d *Daemon) newBroker(c *control.Controller, logger *slog.Logger) (link.Connector, error) {
	config := d.Config
	if config.Broker.URL == "" {
		return nil, nil
	}
	mqttLink, err := mqtt.NewLink(mqtt.Broker(config.Broker), config.ID, logger)
	if err != nil {
		return nil, err
	}
	releases := loadReleases(config, d.Mapping.Outputs(), mqttLink.PublishUnmapped, logger)
	c.Handle(mapping.ErrorTopic, refuseUnreadable)
	d.Mapping.Attach(mqttLink.PublishUnmapped, c.Status())
	mqttLink.SetDevice(mqtt.Device{StateDir: config.StateDir, Mapping: d.Mapping, Releases: releases, OnConnect: d.Mapping.Connected})
	d.broker = &broker{Link: mqttLink, controller: c, topics: c.Topics(), mapping: d.Mapping}
	return d.broker, nil
}

// refuseUnreadable puts the mapping's complaint among the problems in the status.
func refuseUnreadable(m message.Message) error { return errors.New(string(m.Payload)) }

// Run implements link.Connector.
func (b *broker) Run(ctx context.Context, deliver func(message.Message)) error {
	var running sync.WaitGroup
	running.Go(func() { b.serveGateway(ctx) })
	running.Go(func() { b.reportAlarms(ctx) })
	b.AwaitStatus(ctx)
	b.Link.Run(ctx, b.topics, receiver{deliver, b.controller.Connected})
	running.Wait()
	return nil
}

// receiver is an mqtt.Receiver.
type receiver struct {
	deliver   func(message.Message)
	connected func()
}

func (r receiver) Deliver(m message.Message) { r.deliver(m) }

func (r receiver) Connected() { r.connected() }

// serveGateway sends the keepalives, and releases the inverters if the control loop hangs. It never waits for that loop.
func (b *broker) serveGateway(ctx context.Context) {
	everySecond(ctx, func(second int) {
		for _, m := range append(b.mapping.KeepalivesAt(second), b.mapping.Lapsed()...) {
			b.PublishUnmapped(m)
		}
	})
}

// linkAlarms is what the link and the mapping add to the status.
type linkAlarms struct {
	output, conflict string
	// standbyHeard changes the status with each notice, which shows the controller on standby that this one is alive.
	standbyHeard time.Time
}

// reportAlarms copies the linkAlarms into the status whenever they change.
func (b *broker) reportAlarms(ctx context.Context) {
	var shown linkAlarms
	everySecond(ctx, func(int) {
		alarms := linkAlarms{output: b.mapping.OutputFault(), conflict: b.Conflict(), standbyHeard: b.StandbyHeard()}
		if alarms != shown {
			shown = alarms
			_ = b.controller.Do(ctx, func() { alarms.show(b.controller) }) // it fails only after a stop
		}
	})
}

func (a linkAlarms) show(c *control.Controller) {
	c.SetAlarm(alarmOutput, a.output)
	c.SetAlarm(alarmDuplicateID, a.conflict)
	var heard any
	if !a.standbyHeard.IsZero() {
		heard = a.standbyHeard.UTC().Truncate(time.Second)
	}
	c.SetDetail("standby_heard", heard)
}
