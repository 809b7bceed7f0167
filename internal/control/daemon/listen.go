package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/link/mapping"
	"github.com/edgerule/edgerule/internal/link/mqtt"
	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/internal/support/safetext"
	"github.com/edgerule/edgerule/runtime/message"
)

// Listen feeds a shadow controller from the broker for a while, closes it, and writes what it heard and would do.
// It fails if a message was refused, or the battery's charge stayed unknown.
func (d *Daemon) Listen(ctx context.Context, shadow *control.Controller, duration time.Duration, w io.Writer) error {
	defer shadow.Close()
	if err := d.fitMapping(d.Model); err != nil {
		return err
	}
	shadow.Handle(mapping.ErrorTopic, refuseUnreadable)
	sourceFailure := d.trySources(ctx, shadow, w)
	recorder := mapping.NewRecorder(d.Mapping)
	if d.Config.Broker.URL != "" {
		if err := d.record(ctx, recorder, shadow, duration); err != nil {
			return err
		}
		if err := recorder.WriteTable(w); err != nil {
			return err
		}
	}
	deviceFailure := d.devices.Check(w, shadow.Receive)
	shadow.Tick()
	return errors.Join(sourceFailure, deviceFailure, d.writeVerdict(w, shadow.Status()))
}

// record passes the broker's messages through recorder to shadow. None is passed on after it returns.
func (d *Daemon) record(ctx context.Context, recorder *mapping.Recorder, shadow *control.Controller, duration time.Duration) error {
	var mutex sync.Mutex
	finished := false
	defer func() {
		mutex.Lock()
		defer mutex.Unlock()
		finished = true
	}()
	session, err := mqtt.Dial(ctx, mqtt.Broker(d.Config.Broker), d.Mapping.Filters(shadow.Topics()), func(m message.Message) {
		mutex.Lock()
		defer mutex.Unlock()
		if finished {
			return
		}
		for _, mapped := range recorder.Inbound(m) {
			shadow.Receive(mapped)
		}
	})
	if err != nil {
		return err
	}
	defer session.Close()
	ctx, cancel := context.WithTimeout(ctx, duration)
	defer cancel()
	return d.sendKeepalives(ctx, session)
}

// sendKeepalives runs until ctx ends, which is no failure.
func (d *Daemon) sendKeepalives(ctx context.Context, session *mqtt.Session) error {
	for second := 0; ; second++ {
		for _, m := range d.Mapping.KeepalivesAt(second) {
			if err := session.Publish(ctx, m); err != nil && ctx.Err() == nil {
				return err
			}
		}
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
			return nil
		}
	}
}

func (d *Daemon) writeVerdict(w io.Writer, status protocol.Status) error {
	fmt.Fprintln(w)
	for _, problem := range status.Problems {
		text := problem.Cause
		if problem.Topic != mapping.ErrorTopic {
			text = problem.Topic + ": " + text
		}
		fmt.Fprintf(w, "Refused: %s\n", safetext.Line(text))
	}
	if status.Setpoint != nil {
		fmt.Fprintf(w, "From this alone, with no history, the setpoint would be %.0f W: %s\n", status.Setpoint.PowerW, status.Setpoint.Reason)
	}
	for _, name := range slices.Sorted(maps.Keys(status.Assets)) {
		setpoint := status.Assets[name].Setpoint
		fmt.Fprintf(w, "That of %s would be %.0f W: %s\n", name, setpoint.PowerW, setpoint.Reason)
	}
	lacksSoc := status.Inputs != nil && status.Inputs.SocPercent == nil
	switch {
	case len(status.Problems) > 0:
		return errors.New("some messages were refused")
	case lacksSoc && d.Config.Broker.URL == "":
		return errors.New("no usable state of charge was read: check the inverter's url, unit_id and profile under [modbus.NAME]")
	case lacksSoc:
		return errors.New("no usable state of charge was heard: check its topic and the broker's access list, or --listen for longer")
	}
	return nil
}
