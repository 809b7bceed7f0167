// Package trainer learns a rule from history: it tries the candidates of a
// method on validation data, chooses one, and cuts it to its size budget. It also scores a model.
package trainer

import (
	"context"
	"io"

	_ "github.com/edgerule/edgerule/internal/kind/trainers" // registers the kinds
	"github.com/edgerule/edgerule/internal/train"
	"github.com/edgerule/edgerule/model"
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

func (o Options) run() train.Options {
	return train.Options{Set: o.Set, Device: o.Device, Log: o.Log, Progress: o.Progress}
}

// Train learns the rule that the spec file describes from the data files, which
// may be globs. If ctx ends first, it returns the best model so far.
func Train(ctx context.Context, specPath string, dataPaths []string, options Options) (*model.Model, error) {
	m, err := train.Train(ctx, specPath, dataPaths, options.run())
	return (*model.Model)(m), err
}
