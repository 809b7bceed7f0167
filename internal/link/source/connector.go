package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/link"
	"github.com/edgerule/edgerule/runtime/message"
)

const maxSources = 32

// Controller is what keeps the values. Each method waits for it, unless ctx ends.
type Controller interface {
	Receive(ctx context.Context, list message.Message)
	// Held returns a copy of a series' values from from on, and whether the model in use reads it.
	Held(ctx context.Context, name string, from time.Time) (points []series.Point, isRead bool)
}

// Connector keeps a controller's series up to date from their sources. It is a link.Connector.
type Connector struct {
	pollers []*poller
}

// NewConnector checks the [source.NAME] sections against the series that a model reads, and connects to nothing.
// A mistake is a spec.KeyError.
func NewConnector(sections map[string]Settings, wanted map[string]Wanted, controller Controller, logger *slog.Logger) (*Connector, error) {
	if len(sections) > maxSources {
		return nil, spec.Invalid("source", "may have at most %d sections", maxSources)
	}
	c := &Connector{}
	limiters := map[string]*limiter{}
	for _, name := range slices.Sorted(maps.Keys(sections)) {
		key := "source." + name
		_, read := wanted[name]
		if !read {
			names := strings.Join(slices.Sorted(maps.Keys(wanted)), ", ")
			return nil, spec.Invalid(key, "is for a series that the model does not read; it reads %s", cmp.Or(names, "none"))
		}
		p, err := newPoller(name, sections[name], wanted[name], logger)
		var invalid *spec.KeyError
		if errors.As(err, &invalid) {
			return nil, spec.Invalid(strings.TrimSuffix(key+"."+invalid.Key, "."), "%s", invalid.Cause)
		}
		if err != nil {
			return nil, err
		}
		p.controller = controller
		client := p.source.client
		shared := p.source.name + " " + client.host()
		limiters[shared] = cmp.Or(limiters[shared], client.limiter)
		client.limiter = limiters[shared]
		c.pollers = append(c.pollers, p)
	}
	return c, nil
}

// Run polls each source on a goroutine of its own until ctx ends. A source's failure is never its error.
// It goes to the Controller itself, since a list must not be dropped as a reading may be.
func (c *Connector) Run(ctx context.Context, _ func(message.Message)) error {
	var running sync.WaitGroup
	for _, p := range c.pollers {
		running.Go(func() { p.run(ctx) })
	}
	running.Wait()
	return nil
}

// Trial is how one source answered.
type Trial struct {
	OK bool
	// Text has a few lines for people.
	Text string
}

// Try asks each source once for its latest values, and gives them to the controller.
func (c *Connector) Try(ctx context.Context) (trials []Trial) {
	for _, p := range c.pollers {
		p.poll(ctx)
		now := time.Now()
		state := p.connection(now)
		text := p.name + ": " + cmp.Or(state.Alarm, state.Detail)
		for _, point := range p.held.Between(now.Unix(), now.Unix()+1) {
			text += fmt.Sprintf("\n  It is now %v %s.\n  %s.", point.Value, p.wanted.Unit, strings.TrimSuffix(cmp.Or(p.terms, "Keep to the service's terms"), "."))
		}
		trials = append(trials, Trial{state.Online && state.Alarm == "", text})
	}
	return trials
}

// Publish does nothing, since a source only gives.
func (*Connector) Publish(message.Message) {}

// Connections returns the state of each source.
func (c *Connector) Connections() []link.Connection {
	var all []link.Connection
	for _, p := range c.pollers {
		all = append(all, p.connection(time.Now()))
	}
	return all
}

// Describe returns a line for each source: its series, what it is, and the host that it asks.
func (c *Connector) Describe() (lines []string) {
	for _, p := range c.pollers {
		lines = append(lines, p.name+" from "+p.about+", at "+p.source.client.host())
	}
	return lines
}
