// Package trainer learns a rule from history: it tries the candidates of a
// method on validation data, keeps the best, and cuts it to its size budget.
package trainer

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"

	"github.com/edgerule/edgerule/internal/backend/devices"
	"github.com/edgerule/edgerule/internal/learn"
	"github.com/edgerule/edgerule/internal/spec"
	"github.com/edgerule/edgerule/internal/table"
	"github.com/edgerule/edgerule/internal/workstation"
	"github.com/edgerule/edgerule/internal/workstation/kinds"
	"github.com/edgerule/edgerule/model"
	"github.com/edgerule/edgerule/problem"
)

// Options are the settings of a training run that are not in its spec. The zero value works.
type Options struct {
	// Set overrides keys of the spec, each as "section.key=value".
	Set []string
	// Device is "cpu", the default, or "cuda".
	Device string
	// Log gets warnings, and a line for each candidate that was tried.
	Log io.Writer
	// Progress gets each further share of the work that is done, from any goroutine.
	Progress func(share float64)
}

func (o Options) logf(format string, args ...any) {
	if o.Log != nil {
		fmt.Fprintf(o.Log, format+"\n", args...)
	}
}

func (o Options) warnf(format string, args ...any) { o.logf("warning: "+format, args...) }

// Train learns the rule that the spec file describes from the data files, which
// may be globs. If ctx ends first, it returns the best model so far, marked as interrupted.
func Train(ctx context.Context, specPath string, dataPaths []string, options Options) (*model.Model, error) {
	document, err := spec.ReadFile(specPath)
	if err != nil {
		return nil, err
	}
	for _, assignment := range options.Set {
		if err := document.Set(assignment); err != nil {
			return nil, err
		}
	}
	p, err := model.ParseProblem(document)
	if err != nil {
		return nil, err
	}
	m, err := trainProblem(ctx, p, filepath.Dir(specPath), dataPaths, options)
	return m, document.Locate(err)
}

func trainProblem(ctx context.Context, p problem.Problem, specDir string, dataPaths []string, options Options) (*model.Model, error) {
	settings := p.Shared().Train
	method := cmp.Or(learn.Method(settings.Method), learn.Auto)
	if err := spec.OneOf("train.method", &method, learn.Methods...); err != nil {
		return nil, err
	}
	device, err := devices.Open(cmp.Or(options.Device, "cpu"))
	if err != nil {
		return nil, err
	}
	defer device.Close()
	course, err := prepare(workstation.Job{Problem: p, SpecDir: specDir, Warn: options.warnf}, dataPaths)
	if err != nil {
		return nil, err
	}
	fitted, err := choose(learn.NewRun(ctx, device, settings.Seed, options.Progress), course, method, options)
	if err != nil {
		return nil, err
	}
	return compact(fitted, settings.MaxSizeKiB, options)
}

func prepare(job workstation.Job, dataPaths []string) (learn.Course, error) {
	if len(dataPaths) == 0 {
		return kinds.Of(job.Problem).Course(job)
	}
	var err error
	if job.Files, err = table.Open(dataPaths, job.Problem.Shared().Data); err != nil {
		return learn.Course{}, err
	}
	course, err := kinds.Of(job.Problem).Course(job)
	for _, warning := range job.Files.Warnings() {
		job.Warn("%s", warning)
	}
	course.Provenance.DataSHA256 = job.Files.Hash()
	return course, err
}
