package main

import (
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
	if text == "" {
		return time.Time{}, nil
	}
	date, err := series.ParseDate(text, m.Parts().Problem.Shared().Zone())
	if err != nil {
		return date, cli.WrongCall("--%s: %v", flag, err)
	}
	return date, nil
}
