package main

import (
	"cmp"
	"time"

	"github.com/spf13/cobra"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/table"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/support/cli"
	"github.com/edgerule/edgerule/internal/train"
)

func dataFlag(command *cobra.Command, paths *[]string) {
	command.Flags().StringArrayVar(paths, "data", nil, "a CSV, TSV or xlsx `file`, or a glob; can be repeated")
}

// withJob loads a model and the user's files for it, runs work, and then gives the warnings about the files.
func withJob(c *cobra.Command, modelPath string, dataPaths []string, work func(*model.Model, train.Job) error) error {
	m, err := model.Load(modelPath)
	if err != nil {
		return err
	}
	job := train.Job{Problem: m.Parts().Problem, Warn: cli.Warner(c)}
	if len(dataPaths) == 0 {
		return work(m, job)
	}
	job.Files, err = table.Open(dataPaths, job.Problem.Shared().Data)
	if err != nil {
		return err
	}
	defer job.TellFileWarnings()
	return work(m, job)
}

// dateFlag returns the time that a flag's text names in the model's zone, or the zero time for no text.
func dateFlag(flag, text string, m *model.Model) (time.Time, error) {
	return dateIn(m.Parts().Problem.Shared().Zone(), flag, text)
}

func dateIn(zone *time.Location, flag, text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	date, err := series.ParseDate(text, zone)
	if err != nil {
		return date, cli.WrongCall("--%s: %v", flag, err)
	}
	return date, nil
}

// spanFlags choose the days to score.
type spanFlags struct{ from, to string }

func (f *spanFlags) add(command *cobra.Command) {
	command.Flags().StringVar(&f.from, "from", "", "the first `date` to score (default: the end of the training data)")
	command.Flags().StringVar(&f.to, "to", "", "the `date` at which scoring stops, itself left out")
}

func (f spanFlags) in(zone *time.Location) (train.Span, error) {
	from, fromErr := dateIn(zone, "from", f.from)
	to, toErr := dateIn(zone, "to", f.to)
	if err := cmp.Or(fromErr, toErr); err != nil {
		return train.Span{}, err
	}
	if !to.IsZero() && !to.After(from) {
		return train.Span{}, cli.WrongCall("--to %s is not after --from %s", f.to, f.from)
	}
	return train.Span{From: from, To: to}, nil
}
