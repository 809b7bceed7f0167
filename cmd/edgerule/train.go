package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	coremodel "github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/support/cli"
	"github.com/edgerule/edgerule/internal/train/learn"
	"github.com/edgerule/edgerule/model"
	"github.com/edgerule/edgerule/trainer"
)

func trainCommand() *cobra.Command {
	var (
		data           []string
		output, method string
		seed           uint64
		options        trainer.Options
	)
	command := &cobra.Command{
		Use:   "train SPEC --data FILE -o MODEL",
		Short: "Learn a rule from history and write its model file",
		Long:  "Learn a rule from all the rows, or from those before data.test_from if the spec sets it.\nCtrl-C writes the best model so far.",
		Example: `  edgerule train examples/market-battery.toml --data market.csv -o battery.edgerule
  edgerule train battery.toml --data 'prices/*.csv' --method alm-sgda --set battery.capacity_kwh=500`,
		Args: cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			if method != "" && !slices.Contains(learn.Methods, learn.Method(method)) {
				return cli.WrongCall("--method must be one of %v, not %q", learn.Methods, method)
			}
			if method != "" {
				options.Set = append(options.Set, "train.method="+method)
			}
			if c.Flags().Changed("seed") {
				options.Set = append(options.Set, fmt.Sprint("train.seed=", seed))
			}
			if output == "" {
				output = strings.TrimSuffix(filepath.Base(args[0]), filepath.Ext(args[0])) + ".edgerule"
			}
			if err := checkOutput(output, append([]string{args[0]}, data...)); err != nil {
				return err
			}
			bar := newProgress(c.ErrOrStderr())
			options.Log = bar
			options.Progress = bar.advance
			m, err := trainer.Train(c.Context(), args[0], data, options)
			bar.finish()
			if err != nil {
				return err
			}
			return saveModel(c.OutOrStdout(), m, output)
		},
	}
	flags := command.Flags()
	dataFlag(command, &data)
	flags.StringVarP(&output, "output", "o", "", "the model `file` to write (default: the spec's name with .edgerule)")
	flags.StringVar(&method, "method", "", fmt.Sprintf("one of %v (default auto)", learn.Methods))
	flags.Uint64Var(&seed, "seed", 0, "the same seed gives the same file")
	flags.StringArrayVar(&options.Set, "set", nil, "override a `key=value` of the spec; can be repeated")
	flags.StringVar(&options.Device, "device", "cpu", "cpu or cuda")
	return command
}

// checkOutput refuses, before any long work, an output that cannot be written or would replace an input.
func checkOutput(output string, inputs []string) error {
	folder, err := os.Stat(filepath.Dir(output))
	if err != nil || !folder.IsDir() {
		return fmt.Errorf("cannot write %s: there is no folder %s", output, filepath.Dir(output))
	}
	existing, _ := os.Stat(output)
	if existing != nil && existing.IsDir() {
		return fmt.Errorf("cannot write %s: it is a folder", output)
	}
	for _, input := range inputs {
		info, err := os.Stat(input)
		if err == nil && existing != nil && os.SameFile(info, existing) {
			return cli.WrongCall("%s is an input, and would be overwritten", output)
		}
	}
	return nil
}

func saveModel(w io.Writer, m *model.Model, path string) error {
	if err := m.Save(path); err != nil {
		return err
	}
	provenance := (*coremodel.Model)(m).Parts().Provenance
	stopped := ""
	if provenance.Interrupted {
		stopped = ", the best so far of an interrupted run"
	}
	_, err := fmt.Fprintf(w, "wrote %s: model %s, %s, %.1f KiB%s\n", path, m.ID(), provenance.Method, float64(len(m.Bytes()))/1024, stopped)
	return err
}
