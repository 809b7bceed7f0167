package main

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/support/cli"
	"github.com/edgerule/edgerule/internal/train"
	"github.com/edgerule/edgerule/internal/train/retrain"
)

type retrainFlags struct {
	data           []string
	change         retrain.Change
	output, device string
	json           bool
}

func retrainCommand() *cobra.Command {
	var f retrainFlags
	command := &cobra.Command{
		Use:   "retrain MODEL --data FILE",
		Short: "Train a model again on newer data, and replace it if the new one is better",
		Long: `Train a model again, and compare the old and the new one on the latest data, which neither has seen.
Only a better model is written. The exit status is 0 either way, and also while there is too little new data.
With --spec or --set, the new model learns from all the data and is always written.`,
		Example: `  edgerule retrain battery.edgerule --data history.csv --data pulled.csv
  edgerule retrain battery.edgerule --data history.csv --spec battery.toml -o larger.edgerule`,
		Args: cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			if f.data == nil && !f.changesSpec() {
				return cli.WrongCall("give the history, with the new rows, as --data FILE")
			}
			f.output = cmp.Or(f.output, args[0])
			if err := checkOutput(f.output, append([]string{f.change.SpecPath}, f.data...)); err != nil {
				return err
			}
			outcome, err := f.retrain(c.Context(), args[0], c.ErrOrStderr())
			if err == nil && outcome.Replaced {
				err = outcome.Model.Save(f.output)
			}
			switch {
			case err != nil:
			case f.json:
				err = cli.WriteJSON(c.OutOrStdout(), outcome)
			case outcome.Replaced:
				_, err = fmt.Fprintf(c.OutOrStdout(), "wrote %s, model %s: %s\n", f.output, outcome.ID, outcome.Why())
			default:
				_, err = fmt.Fprintf(c.OutOrStdout(), "kept %s, model %s: %s\n", args[0], outcome.ID, outcome.Why())
			}
			return err
		},
	}
	flags := command.Flags()
	dataFlag(command, &f.data)
	flags.StringVarP(&f.output, "output", "o", "", "the `file` to write a new model to (default: MODEL)")
	flags.StringVar(&f.change.SpecPath, "spec", "", "a spec `file` with changed tariffs, limits or items")
	flags.StringArrayVar(&f.change.Set, "set", nil, "change a `key=value` of the spec; can be repeated")
	flags.StringVar(&f.device, "device", "cpu", "cpu or cuda")
	flags.BoolVar(&f.json, "json", false, "print JSON")
	return command
}

func (f retrainFlags) changesSpec() bool { return f.change.SpecPath != "" || f.change.Set != nil }

func (f retrainFlags) retrain(ctx context.Context, modelPath string, log io.Writer) (retrain.Outcome, error) {
	current, err := model.Load(modelPath)
	if err != nil {
		return retrain.Outcome{}, err
	}
	bar := newProgress(log)
	defer bar.finish()
	options := train.Options{Device: f.device, Log: bar, Progress: bar.advance}
	if f.changesSpec() {
		return f.change.Apply(ctx, current, f.data, options)
	}
	return retrain.Challenge(ctx, current, f.data, options)
}
