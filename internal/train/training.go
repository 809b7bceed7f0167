// Package train makes a model: it tries the candidates of a method on
// validation data, keeps the best, and cuts it to its size budget.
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
	// Previous is the model that the new one is to follow.
	Previous *model.Model
	// KeepChoice tries only the candidate that Previous chose, until the data has outgrown that choice.
	KeepChoice bool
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
	course, err := Prepare(job)
	job.TellFileWarnings()
	if err != nil {
		return nil, document.Locate(err)
	}
	m, err := Fit(ctx, course, p.Shared().Train, options)
	return m, document.Locate(err)
}

// Prepare returns the job's course, with its data's part of the provenance.
func Prepare(job Job) (learn.CandidateSet, error) {
	course, err := KindOf(job.Problem).Candidates(job)
	if err != nil || job.Files == nil {
		return course, err
	}
	course.Provenance.DataSHA256 = job.Files.Hash()
	course.Provenance.Ranges = seriesRanges(job, course.Provenance)
	if course.Provenance.Examples > 0 && course.Provenance.To.IsZero() {
		rows, err := job.Files.Rows()
		if err != nil {
			return course, err
		}
		course.Provenance.LastRows = rows.Fingerprint(rows.Len())
	}
	return course, nil
}

// Fit learns a course. If ctx ends first, it returns the best model so far, marked as interrupted.
func Fit(ctx context.Context, course learn.CandidateSet, settings spec.Train, options Options) (*model.Model, error) {
	method := cmp.Or(learn.Method(settings.Method), learn.Auto)
	if err := spec.OneOf("train.method", &method, learn.Methods...); err != nil {
		return nil, err
	}
	device, err := open.Open(cmp.Or(options.Device, "cpu"))
	if err != nil {
		return nil, err
	}
	defer device.Close()
	fitted, err := choose(learn.NewRun(ctx, device, settings.Seed, options.Progress), course, method, options)
	if err != nil {
		return nil, err
	}
	return compact(fitted, settings.MaxSizeKiB, options)
}
