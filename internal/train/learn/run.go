package learn

import (
	"context"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/edgerule/edgerule/internal/train/backend"
)

// Run is what a piece of training work runs under.
type Run struct {
	Device backend.Device
	Seed   uint64
	// Cache may be nil.
	Cache *Cache

	ctx      context.Context
	progress func(float64)
	share    float64
}

// NewRun returns a run that stops with ctx. Progress, which may be nil, gets
// each further share of the whole that is done, from any goroutine.
func NewRun(ctx context.Context, device backend.Device, seed uint64, progress func(share float64)) Run {
	return Run{Device: device, Seed: seed, ctx: ctx, progress: progress, share: 1}
}

// Stopped reports whether the user asked for the best model so far.
func (r Run) Stopped() bool { return r.ctx.Err() != nil }

// Share returns the run for a part of r's work, as the progress bar counts it.
func (r Run) Share(fraction float64) Run {
	r.share *= fraction
	return r
}

// Advance reports that a further fraction of r's work is done.
func (r Run) Advance(fraction float64) {
	if r.progress != nil {
		r.progress(r.share * fraction)
	}
}

// Branch returns r with a seed of its own for index.
func (r Run) Branch(index int) Run {
	r.Seed = (r.Seed+uint64(index)+1)*0x9e3779b97f4a7c15 ^ r.Seed>>29
	return r
}

// Each returns the results of count jobs, run on all cores. Each job has its own
// seed and share of the progress, so the results do not depend on the cores.
func Each[T any](r Run, count int, job func(run Run, index int) (T, error)) ([]T, error) {
	results := make([]T, count)
	errs := make([]error, count)
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range count {
		group.Go(func() error {
			results[i], errs[i] = job(r.Branch(i).Share(1/float64(count)), i)
			return errs[i]
		})
	}
	if group.Wait() != nil {
		for _, err := range errs { // the first by index, not by time
			if err != nil {
				return nil, err
			}
		}
	}
	return results, nil
}
