package device

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"text/tabwriter"
	"time"

	"github.com/tidwall/gjson"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/link/mqtt"
	"github.com/edgerule/edgerule/internal/support/safetext"
	"github.com/edgerule/edgerule/runtime/message"
)

// Listen runs a shadow controller without history on what the broker sends, and writes what it heard and would do.
// It fails if a message was refused, or the battery's charge stayed unknown. Describe must precede it.
func (d *Device) Listen(ctx context.Context, length time.Duration, w io.Writer) error {
	options := d.Daemon.Controller
	dir, err := os.MkdirTemp("", "edgeruled-check-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	options.StateDir = dir
	options.Shadow = true
	options.Publisher = silence{}
	shadow, err := control.New(options)
	if err != nil {
		return err
	}
	shadow.Handle(unreadable, refuseUnreadable)
	e := &ear{mapping: d.mapping, shadow: shadow, heard: map[string]*heard{}}
	defer e.close()

	session, err := mqtt.Dial(ctx, d.Daemon.Broker, d.mapping.Filters(shadow.Topics()), e.hear)
	if err != nil {
		return err
	}
	defer session.Close()
	if err := d.keepAlive(ctx, session, length); err != nil {
		return err
	}
	return e.report(w)
}

type silence struct{}

func (silence) Publish(message.Message) {}

// keepAlive sends the keepalives for length, or until ctx ends.
func (d *Device) keepAlive(ctx context.Context, session *mqtt.Session, length time.Duration) error {
	end := time.After(length)
	for second := 0; ; second++ {
		for _, m := range d.mapping.keepalivesAt(second) {
			// An interrupt ends the listening early, and is no failure.
			if err := session.Publish(ctx, m); err != nil && ctx.Err() == nil {
				return err
			}
		}
		select {
		case <-time.After(time.Second):
		case <-end:
			return nil
		case <-ctx.Done():
			return nil
		}
	}
}

// ear notes what comes on each topic, and passes it to a controller.
type ear struct {
	mapping *mapping
	mutex   sync.Mutex
	// shadow is nil once closed.
	shadow *control.Controller
	heard  map[string]*heard
}

type heard struct {
	count   int
	payload string
	// read is what each of the topic's inputs made of the last payload.
	read []string
}

func (e *ear) hear(m message.Message) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	mapped := e.mapping.Inbound(m)
	if e.shadow == nil || len(mapped) == 0 {
		return
	}
	h := cmp.Or(e.heard[m.Topic], &heard{})
	*h = heard{count: h.count + 1, payload: excerpt(m.Payload)}
	if m.Retained {
		h.payload += " (retained)"
	}
	for _, read := range mapped {
		h.read = append(h.read, summary(read))
		e.shadow.Receive(read)
	}
	if len(e.heard) < maxInputs || e.mapping.terms[m.Topic] != nil {
		e.heard[m.Topic] = h
	}
}

func (e *ear) close() {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	_ = e.shadow.Close() // its state directory is thrown away
	e.shadow = nil
}

// excerpt makes a payload short, and safe for a terminal.
func excerpt(payload []byte) string {
	const most = 32
	if len(payload) == 0 {
		return "(empty)"
	}
	if len(payload) > most {
		return safetext.Line(string(payload[:most])) + "..."
	}
	return safetext.Line(string(payload))
}

func summary(read message.Message) string {
	entries := gjson.ParseBytes(read.Payload)
	switch {
	case read.Topic == unreadable:
		return "unreadable"
	case string(read.Payload) == noValue:
		return "no value"
	case entries.IsArray() && entries.Get("0").Exists():
		return safetext.Line(fmt.Sprintf("%s values, the first %.12s at %.25s", entries.Get("#"), entries.Get("0.value"), entries.Get("0.start")))
	}
	return excerpt(read.Payload)
}

func (e *ear) report(w io.Writer) error {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.shadow.Tick()
	status := e.shadow.Status()
	if err := e.writeTopics(w); err != nil {
		return err
	}
	fmt.Fprintln(w)
	for _, problem := range status.Problems {
		fmt.Fprintf(w, "Refused: %s\n", safetext.Line(strings.TrimPrefix(problem.Topic+": "+problem.Cause, unreadable+": ")))
	}
	if status.Setpoint != nil {
		fmt.Fprintf(w, "From this alone, with no history, the setpoint would be %.0f W: %s\n", status.Setpoint.PowerW, status.Setpoint.Reason)
	}
	switch {
	case len(status.Problems) > 0:
		return errors.New("some messages were refused")
	case status.Inputs != nil && status.Inputs.SocPercent == nil:
		return errors.New("no usable state of charge was heard: check its topic and the broker's access list, or --listen for longer")
	}
	return nil
}

func (e *ear) writeTopics(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\ninput\ttopic\theard\tlast payload\tread as")
	row := func(name, topic, read string) {
		h := cmp.Or(e.heard[topic], &heard{payload: "-"})
		fmt.Fprintf(table, "%s\t%s\t%d\t%s\t%s\n", safetext.Line(name), safetext.Line(topic), h.count, h.payload, read)
	}
	for _, in := range e.mapping.inputs {
		row(in.Name, in.terms[0].topic, e.reading(in))
		for _, t := range in.terms[1:] {
			row("  +", t.topic, "")
		}
	}
	for _, topic := range slices.Sorted(maps.Keys(e.heard)) {
		if e.mapping.terms[topic] == nil {
			row(strings.TrimPrefix(strings.TrimPrefix(topic, e.mapping.plain.Topic("")), message.Input), topic, e.heard[topic].read[0])
		}
	}
	return table.Flush()
}

// reading returns what the controller last got from an input.
func (e *ear) reading(in *input) (text string) {
	first := in.terms[0]
	switch {
	case !slices.ContainsFunc(in.terms, func(t *term) bool { return e.heard[t.topic] != nil }):
		return "-"
	case in.isSum():
		total, _ := in.sum(e.mapping.now(), e.mapping.maxAge)
		text = summary(message.Message{Payload: []byte(total)})
	default:
		text = e.heard[first.topic].read[slices.Index(e.mapping.terms[first.topic], first)]
	}
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += " " + in.modelUnit
	}
	return text
}
