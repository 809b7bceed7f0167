package fleet

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/train"
	"github.com/edgerule/edgerule/internal/train/retrain"
)

// State is what became of a site.
type State string

// The states. Kept is for a site whose retraining gave no better model.
const (
	Trained  State = "trained"
	Kept     State = "kept"
	UpToDate State = "up to date"
	Failed   State = "failed"
)

// Result is the outcome of one site's training.
type Result struct {
	Site  Site
	State State
	// ModelID is empty for a site that failed, and Detail is then the cause.
	ModelID, Detail string
	// Log holds the warnings and the trials of its training.
	Log string
}

// Options say how the sites are trained.
type Options struct {
	// Retrain replaces an existing model only with a better one, as edgerule retrain does.
	Retrain bool
	Device  string
}

// Train brings the sites' models up to date, one on each core, and reports one
// result at a time. Once ctx ends it drops the sites that are not finished.
func Train(ctx context.Context, sites []Site, options Options, report func(Result)) {
	var (
		group     errgroup.Group
		reporting sync.Mutex
	)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, site := range sites {
		group.Go(func() error {
			if ctx.Err() != nil {
				return nil
			}
			var log bytes.Buffer
			result, err := trainSite(ctx, site, options.Retrain, train.Options{Device: options.Device, Log: &log})
			if errors.Is(err, train.ErrInterrupted) {
				return nil
			}
			if err != nil {
				result = Result{State: Failed, Detail: site.Locate(err).Error()}
			}
			result.Site = site
			result.Log = log.String()
			reporting.Lock()
			defer reporting.Unlock()
			report(result)
			return nil
		})
	}
	_ = group.Wait() // the results hold the errors
}

func trainSite(ctx context.Context, site Site, retrains bool, options train.Options) (Result, error) {
	document, err := readSpec(site)
	if err != nil {
		return Result{}, err
	}
	now, err := hashInputs(site, document)
	if err != nil {
		return Result{}, err
	}
	current, _ := model.Load(site.Model) // a missing or damaged one is trained anew
	before, err := readRecord(site, current)
	if err != nil {
		return Result{}, err
	}
	if before.inputs == now && (before.Retrained || !retrains) {
		return Result{State: UpToDate, ModelID: current.ID()}, nil
	}
	if err := os.MkdirAll(filepath.Dir(site.Model), 0o777); err != nil {
		return Result{}, err
	}
	retrains = retrains && current != nil
	var outcome retrain.Outcome
	switch {
	case !retrains:
		outcome.Replaced = true
		outcome.Model, err = train.Finished(train.FromFiles(ctx, document, site.Spec, site.Data, options))
	case before.Spec == now.Spec && site.Data != nil:
		outcome, err = retrain.Challenge(ctx, current, site.Data, options)
	case before.Spec == now.Spec:
		return Result{State: UpToDate, ModelID: current.ID()}, nil
	default:
		outcome, err = retrain.Change{SpecPath: site.Spec, Set: site.Set}.Apply(ctx, current, site.Data, options)
	}
	if err != nil {
		return Result{}, err
	}
	// The record is written first, so that a site counts as finished as soon as its model exists.
	if err := writeRecord(site, record{inputs: now, Retrained: retrains}, current, outcome.Model); err != nil {
		return Result{}, err
	}
	if !outcome.Replaced {
		return Result{State: Kept, ModelID: current.ID(), Detail: outcome.Why()}, nil
	}
	return Result{State: Trained, ModelID: outcome.Model.ID(), Detail: outcome.Why()}, outcome.Model.Save(site.Model)
}

func readSpec(site Site) (*spec.Document, error) {
	if site.Spec == "" {
		return nil, errors.New(`the manifest names no spec for it: give spec = "FILE" under [defaults] or its [[site]]`)
	}
	document, err := spec.ReadFile(site.Spec)
	if err != nil {
		return nil, err
	}
	return document, document.Set(site.Set...)
}
