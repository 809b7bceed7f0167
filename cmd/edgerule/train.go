package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/edgerule/edgerule/internal/data/table"
	coremodel "github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/support/cli"
	"github.com/edgerule/edgerule/internal/train/learn"
	"github.com/edgerule/edgerule/model"
	"github.com/edgerule/edgerule/trainer"
)

func trainCommand() *cobra.Command {
	var (
		data     []string
		output   string
		training trainingFlags
	)
	command := &cobra.Command{
		Use:   "train SPEC --data FILE -o MODEL",
		Short: "Learn a rule from history and write its model file",
		Long:  "Learn a rule from all the rows, or from those before data.test_from if the spec sets it.\nCtrl-C writes the best model so far.",
		Example: `  edgerule train examples/market-battery.toml --data market.csv -o battery.edgerule
  edgerule train battery.toml --data 'prices/*.csv' --method alm-sgda --set battery.capacity_kwh=500`,
		Args: cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			set, err := training.assignments(c)
			if err != nil {
				return err
			}
			if output == "" {
				output = strings.TrimSuffix(filepath.Base(args[0]), filepath.Ext(args[0])) + ".edgerule"
			}
			if err := checkOutput(output, append([]string{args[0]}, data...)); err != nil {
				return err
			}
			bar := newProgress(c.ErrOrStderr())
			options := trainer.Options{Set: set, Device: training.device, Log: bar, Progress: bar.advance}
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
	training.add(command)
	return command
}

// trainingFlags say how a spec is trained.
type trainingFlags struct {
	set            []string
	method, device string
	seed           uint64
}

func (f *trainingFlags) add(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.method, "method", "", fmt.Sprintf("one of %v (default auto)", learn.Methods))
	flags.Uint64Var(&f.seed, "seed", 0, "the same seed gives the same model")
	flags.StringArrayVar(&f.set, "set", nil, "override a `key=value` of the spec; can be repeated")
	flags.StringVar(&f.device, "device", "cpu", "cpu or cuda")
}

// assignments returns the keys of the spec that the flags set.
func (f trainingFlags) assignments(command *cobra.Command) ([]string, error) {
	if f.method != "" && !slices.Contains(learn.Methods, learn.Method(f.method)) {
		return nil, cli.WrongCall("--method must be one of %v, not %q", learn.Methods, f.method)
	}
	set := slices.Clone(f.set)
	if f.method != "" {
		set = append(set, "train.method="+f.method)
	}
	if command.Flags().Changed("seed") {
		set = append(set, fmt.Sprint("train.seed=", f.seed))
	}
	return set, nil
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
	var paths []string
	for _, pattern := range inputs {
		matches, _ := table.Expand([]string{pattern}) // reading the input reports what is wrong with it
		paths = append(paths, matches...)
	}
	for _, input := range paths {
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
