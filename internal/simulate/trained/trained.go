// Package trained makes a model from sample data, for the demo and the tests.
package trained

import (
	"context"
	"fmt"
	"io"
	"path/filepath"

	"github.com/spf13/pflag"

	"github.com/edgerule/edgerule/internal/atomicfile"
	"github.com/edgerule/edgerule/internal/model"
	"github.com/edgerule/edgerule/internal/series"
	"github.com/edgerule/edgerule/internal/table"
	"github.com/edgerule/edgerule/internal/training"
	"github.com/edgerule/edgerule/internal/workstation"
)

// Sample writes what `edgerule sample name` does with rows and flags to a file in dir, and returns its path.
func Sample(dir, name string, rows int, flags ...string) (string, error) {
	for _, kind := range workstation.KindNames() {
		for _, generator := range workstation.KindNamed(kind).Samples() {
			if generator.Name != name {
				continue
			}
			set, path := pflag.NewFlagSet(name, pflag.ContinueOnError), filepath.Join(dir, name+".csv")
			write := generator.Flags(set)
			if err := set.Parse(flags); err != nil {
				return "", err
			}
			return path, atomicfile.WriteFrom(path, func(w io.Writer) error { return write(w, rows, 0) })
		}
	}
	return "", fmt.Errorf("there is no sample %q", name)
}

// Train learns a spec from a file, and returns the file's series too if the model reads any.
func Train(ctx context.Context, specPath, dataPath string, set ...string) (*model.Model, *series.History, error) {
	m, err := training.Train(ctx, specPath, []string{dataPath}, training.Options{Set: set})
	if err != nil || len(m.Parts().Problem.Sources()) == 0 {
		return m, nil, err
	}
	job := workstation.Job{Problem: m.Parts().Problem, Warn: func(string, ...any) {}}
	if job.Files, err = table.Open([]string{dataPath}, job.Problem.Shared().Data); err != nil {
		return nil, nil, err
	}
	history, err := workstation.KindOf(job.Problem).History(job)
	return m, history, err
}
