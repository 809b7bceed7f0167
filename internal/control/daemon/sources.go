package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"path/filepath"
	"time"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/link"
	"github.com/edgerule/edgerule/internal/link/source"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/runtime/message"
)

// sourceTarget is a source.Controller.
type sourceTarget struct {
	controller *control.Controller
	// do runs a call on the controller's goroutine. It fails only when the daemon stops.
	do func(ctx context.Context, call func()) error
}

func (t sourceTarget) Receive(ctx context.Context, list message.Message) {
	_ = t.do(ctx, func() { t.controller.Receive(list) })
}

func (t sourceTarget) Held(ctx context.Context, name string, from time.Time) (points []series.Point, isRead bool) {
	_ = t.do(ctx, func() { points, isRead = t.controller.Held(name, from) })
	return points, isRead
}

// findTokenFiles makes the sources' paths relative to folder.
func (c *Config) findTokenFiles(folder string) {
	for name, settings := range c.Sources {
		if settings.TokenFile != "" && !filepath.IsAbs(settings.TokenFile) {
			settings.TokenFile = filepath.Join(folder, settings.TokenFile)
			c.Sources[name] = settings
		}
	}
}

// openSources checks the sources against the configured model and the running one, which an update may have replaced.
func (d *Daemon) openSources(running *model.Model, controller source.Controller, logger *slog.Logger) (*source.Connector, error) {
	wanted := map[string]source.Wanted{}
	for _, m := range []*model.Model{d.Model, running} {
		rule, err := m.NewRule()
		if err != nil {
			return nil, err
		}
		p := m.Parts().Problem
		for _, s := range p.Sources() {
			wanted[s.Name] = source.Wanted{
				Unit: problem.UnitOf(p, s.Name), Column: string(p.Shared().Series[s.Name].Column),
				Lookback: rule.Lookback(), Zone: p.Shared().Zone(),
			}
		}
	}
	return source.NewConnector(d.Config.Sources, wanted, controller, logger)
}

func (d *Daemon) newSources(c *control.Controller, logger *slog.Logger) (link.Connector, error) {
	if len(d.Config.Sources) == 0 {
		return nil, nil
	}
	sources, err := d.openSources(c.Model(), sourceTarget{c, c.Do}, logger)
	if err != nil {
		return nil, err
	}
	return sources, nil
}

// describeSources checks the sources, and writes a row for each.
func (d *Daemon) describeSources(table io.Writer) error {
	sources, err := d.openSources(d.Model, nil, slog.New(slog.DiscardHandler))
	if err != nil {
		return d.Config.locate(err)
	}
	for _, line := range sources.Describe() {
		fmt.Fprintf(table, "source\t%s\n", line)
	}
	return nil
}

// trySources gives a shadow controller each source's latest values, and writes what came. It fails if a source does.
func (d *Daemon) trySources(ctx context.Context, shadow *control.Controller, w io.Writer) error {
	directly := func(_ context.Context, call func()) error {
		call()
		return nil
	}
	sources, err := d.openSources(d.Model, sourceTarget{shadow, directly}, slog.New(slog.DiscardHandler))
	if err != nil {
		return d.Config.locate(err)
	}
	var failure error
	for _, trial := range sources.Try(ctx) {
		fmt.Fprintf(w, "\n%s\n", trial.Text)
		if !trial.OK {
			failure = errors.New("a source does not give its values")
		}
	}
	return failure
}
