// Package size backtests a battery's spec over a grid of its keys, and says what each
// combination gains in a year and when it has paid for itself.
package size

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/data/table"
	"github.com/edgerule/edgerule/internal/train"
	"github.com/edgerule/edgerule/internal/train/learn"
)

// Grid is a spec with the values to try.
type Grid struct {
	SpecPath  string
	DataPaths []string
	Axes      []Axis
	Prices    Prices
	// Span returns the days to score, in a cell's time zone.
	Span func(*time.Location) (train.Span, error)
}

// Run trains and evaluates each cell, on all cores. The cells share the fits that their keys do not change.
func Run(ctx context.Context, grid Grid, options train.Options) (*train.Result, error) {
	base, err := spec.ReadFile(grid.SpecPath)
	if err != nil {
		return nil, err
	}
	if err := base.Set(options.Set...); err != nil {
		return nil, err
	}
	cells, err := newCells(base, grid.Axes)
	if err != nil {
		return nil, err
	}
	if grid.Prices.Given() && !slices.ContainsFunc(cells, (*cell).hasStorage) {
		return nil, errors.New("the prices are those of a battery, and the spec has none: leave them out, and compare the costs")
	}
	if err := refuseStreams(grid.DataPaths); err != nil {
		return nil, err
	}
	if err := grid.backtestAll(ctx, cells, options); err != nil {
		return nil, err
	}
	s := newStudy(grid, cells)
	for _, warning := range s.Warnings {
		options.Warnf("%s", warning)
	}
	return s.result(), nil
}

// refuseStreams refuses data that can be read only once. Each cell reads it anew, since its keys may change how.
func refuseStreams(patterns []string) error {
	paths, err := table.Expand(patterns)
	if err != nil {
		return err
	}
	for _, path := range paths {
		info, err := os.Stat(path)
		if path == "-" || err == nil && !info.IsDir() && !info.Mode().IsRegular() {
			return fmt.Errorf("--data %s can be read only once, and each cell reads it: save it as a file first", path)
		}
	}
	return nil
}

func (g Grid) backtestAll(ctx context.Context, cells []*cell, options train.Options) error {
	quiet := train.Options{Device: options.Device, Progress: options.Progress, Cache: &learn.Cache{}}.Part(len(cells))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	var finished atomic.Int32
	for _, c := range cells {
		group.Go(func() error {
			if ctx.Err() != nil {
				return train.ErrInterrupted
			}
			if err := g.backtest(ctx, c, quiet); err != nil {
				return err
			}
			options.Logf("%d of %d: %s", finished.Add(1), len(cells), c.name())
			return nil
		})
	}
	return group.Wait()
}

func (g Grid) backtest(ctx context.Context, c *cell, options train.Options) error {
	span, err := g.Span(c.problem.Shared().Zone())
	if err != nil {
		return err
	}
	job := train.Job{Problem: c.problem, SpecDir: filepath.Dir(g.SpecPath), Warn: c.warn, CostsOnly: true}
	job.Files, err = table.Open(g.DataPaths, c.problem.Shared().Data)
	if err != nil {
		return c.document.Locate(err)
	}
	progress := &cellProgress{whole: options.Progress}
	options.Progress = progress.advance
	m, result, err := train.FitAndScore(ctx, job, span, options)
	if ctx.Err() != nil {
		return train.ErrInterrupted
	}
	if err != nil {
		return fmt.Errorf("with %s: %w", c.name(), c.document.Locate(err))
	}
	progress.finish()
	job.TellFileWarnings()
	c.trained = m.Parts().Provenance
	if c.trained.Method == string(learn.Simple) {
		c.warn("no learnt rule does better on the validation data than %s, so that is the model", c.trained.Candidate)
	}
	c.modelID = m.ID()
	c.costs = result.Costs
	return nil
}

func (c *cell) warn(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if !slices.Contains(c.warnings, text) {
		c.warnings = append(c.warnings, text)
	}
}

// cellProgress passes on a cell's progress in training, and the rest of its share once it is scored.
type cellProgress struct {
	whole      func(share float64)
	millionths atomic.Int64
}

func (p *cellProgress) advance(share float64) {
	const trainingShare = 0.8
	p.pass(trainingShare * share)
}

func (p *cellProgress) finish() { p.pass(1 - float64(p.millionths.Load())/1e6) }

func (p *cellProgress) pass(share float64) {
	millionths := int64(share * 1e6)
	p.millionths.Add(millionths)
	if p.whole != nil {
		p.whole(float64(millionths) / 1e6)
	}
}
