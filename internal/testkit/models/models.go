// Package models makes a model from sample data, for the demo and the tests.
package models

import (
	"context"
	"fmt"
	"io"
	"path/filepath"

	"github.com/spf13/pflag"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/table"
	_ "github.com/edgerule/edgerule/internal/kind/trainers" // registers the kinds
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/support/atomicfile"
	"github.com/edgerule/edgerule/internal/train"
)

// Sample writes what `edgerule sample name` does with rows and flags to a file in dir, and returns its path.
func Sample(dir, name string, rows int, flags ...string) (string, error) {
	for _, kind := range train.KindNames() {
		for _, generator := range train.KindNamed(kind).Samples() {
			if generator.Name != name {
				continue
			}
			set := pflag.NewFlagSet(name, pflag.ContinueOnError)
			path := filepath.Join(dir, name+".csv")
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
	m, err := train.Train(ctx, specPath, []string{dataPath}, train.Options{Set: set})
	if err != nil || len(m.Parts().Problem.Sources()) == 0 {
		return m, nil, err
	}
	job := train.Job{Problem: m.Parts().Problem, Warn: func(string, ...any) {}}
	job.Files, err = table.Open([]string{dataPath}, job.Problem.Shared().Data)
	if err != nil {
		return nil, nil, err
	}
	history, err := train.KindOf(job.Problem).History(job)
	return m, history, err
}
