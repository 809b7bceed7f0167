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

// Wanted says how a model reads a series.
type Wanted struct {
	// Unit is empty if the model names none. Values then keep the source's.
	Unit string
	// Column is the one that the model was trained on, or empty.
	Column string
	// Lookback is how far back the model reads.
	Lookback time.Duration
	// Zone is the site's, for the times in messages.
	Zone *time.Location
}

// Connector keeps a controller's series up to date from their sources. It is a link.Connector.
type Connector struct {
	pollers []*poller
}

// NewConnector checks the [source.NAME] sections against the series that a model reads, and connects to nothing.
// A mistake is a spec.KeyError.
func NewConnector(sections map[string]Settings, wanted map[string]Wanted, logger *slog.Logger) (*Connector, error) {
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
		client := p.source.client
		shared := p.source.name + " " + client.host()
		limiters[shared] = cmp.Or(limiters[shared], client.limiter)
		client.limiter = limiters[shared]
		c.pollers = append(c.pollers, p)
	}
	return c, nil
}

// Resume tells the sources what the controller already holds, so that they neither fetch nor miss it. Call it before Run.
func (c *Connector) Resume(stored func(name string, from time.Time) []series.Point) {
	for _, p := range c.pollers {
		p.cover(stored(p.name, p.firstWanted(time.Now())))
	}
}

// Run polls each source on a goroutine of its own until ctx ends. A source's failure is never its error.
func (c *Connector) Run(ctx context.Context, deliver func(message.Message)) error {
	var running sync.WaitGroup
	for _, p := range c.pollers {
		running.Go(func() { p.run(ctx, deliver) })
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

// Try asks each source once for its latest values, and delivers them.
func (c *Connector) Try(ctx context.Context, deliver func(message.Message)) (trials []Trial) {
	for _, p := range c.pollers {
		p.poll(ctx, deliver)
		now := time.Now()
		state := p.connection(now)
		text := p.name + ": " + cmp.Or(state.Alarm, state.Detail)
		for _, point := range p.covered.Between(now.Unix(), now.Unix()+1) {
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
