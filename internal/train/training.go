// Package train makes and scores models of any kind. It tries a kind's candidates on
// validation data, chooses one, and cuts it to its size budget.
package train

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/data/table"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/train/backend/open"
	"github.com/edgerule/edgerule/internal/train/learn"
)

// Options are the settings of a run that are not in its spec. The zero value works.
type Options struct {
	// Set, Device, Log and Progress are as in the package trainer.
	Set      []string
	Device   string
	Log      io.Writer
	Progress func(share float64)
	// Previous is the model that is being retrained, or nil.
	Previous *model.Model
	// KeepChoice tries only the candidate that Previous chose, until the data has outgrown that choice.
	KeepChoice bool
	// Cache shares fits with other runs. It may be nil.
	Cache *learn.Cache
}

// Logf writes a line to the log.
func (o Options) Logf(format string, args ...any) {
	if o.Log != nil {
		fmt.Fprintf(o.Log, format+"\n", args...)
	}
}

// Warnf writes a warning to the log.
func (o Options) Warnf(format string, args ...any) { o.Logf("warning: "+format, args...) }

// Part returns the options for one of count equal parts of the work, as the progress bar counts it.
func (o Options) Part(count int) Options {
	whole := o.Progress
	if whole != nil {
		o.Progress = func(share float64) { whole(share / float64(count)) }
	}
	return o
}

// Train is FromFiles for the spec in a file.
func Train(ctx context.Context, specPath string, dataPaths []string, options Options) (*model.Model, error) {
	document, err := spec.ReadFile(specPath)
	if err != nil {
		return nil, err
	}
	return FromFiles(ctx, document, specPath, dataPaths, options)
}

// FromFiles learns the rule that a spec describes from the data files, which may be globs.
func FromFiles(ctx context.Context, document *spec.Document, specPath string, dataPaths []string, options Options) (*model.Model, error) {
	if err := document.Set(options.Set...); err != nil {
		return nil, err
	}
	p, err := model.ParseProblem(document)
	if err != nil {
		return nil, err
	}
	job := Job{Problem: p, SpecDir: filepath.Dir(specPath), Warn: options.Warnf}
	if len(dataPaths) > 0 {
		job.Files, err = table.Open(dataPaths, p.Shared().Data)
		if err != nil {
			return nil, document.Locate(err)
		}
	}
	set, err := Prepare(job)
	job.TellFileWarnings()
	if err != nil {
		return nil, document.Locate(err)
	}
	m, err := Fit(ctx, set, p.Shared().Train, options)
	return m, document.Locate(err)
}

// Prepare returns the job's candidates, with the provenance of their data filled in.
func Prepare(job Job) (learn.CandidateSet, error) {
	set, err := KindOf(job.Problem).Candidates(job)
	if err != nil || job.Files == nil {
		return set, err
	}
	set.Provenance.DataSHA256 = job.Files.Hash()
	set.Provenance.Ranges = seriesRanges(job, set.Provenance)
	if set.Provenance.Examples > 0 && set.Provenance.To.IsZero() {
		rows, err := job.Files.Rows()
		if err != nil {
			return set, err
		}
		set.Provenance.LastRows = rows.Fingerprint(rows.Len())
	}
	return set, nil
}

// Fit validates the candidates, and makes a model of the chosen one. If ctx ends first, it returns the best model so far, marked as interrupted.
func Fit(ctx context.Context, set learn.CandidateSet, settings spec.Train, options Options) (*model.Model, error) {
	method := cmp.Or(learn.Method(settings.Method), learn.Auto)
	if err := spec.OneOf("train.method", &method, learn.Methods...); err != nil {
		return nil, err
	}
	device, err := open.Open(cmp.Or(options.Device, "cpu"))
	if err != nil {
		return nil, err
	}
	defer device.Close()
	run := learn.NewRun(ctx, device, settings.Seed, options.Progress)
	run.Cache = options.Cache
	fitted, err := choose(run, set, method, options)
	if err != nil {
		return nil, err
	}
	return compact(fitted, settings.MaxSizeKiB, options)
}
