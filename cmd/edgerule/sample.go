package main

import (
	"bufio"
	"cmp"

	"github.com/spf13/cobra"

	"github.com/edgerule/edgerule/internal/support/cli"
	"github.com/edgerule/edgerule/internal/train"
)

func sampleCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "sample NAME",
		Short:   "Write made-up data as CSV to standard output",
		Example: "  edgerule sample market --seed 7 > market.csv",
	}
	var names []string
	for _, kind := range train.KindNames() {
		for _, generator := range train.KindNamed(kind).Samples() {
			command.AddCommand(generatorCommand(generator))
			names = append(names, generator.Name)
		}
	}
	command.RunE = func(*cobra.Command, []string) error { return cli.WrongCall("NAME must be one of %v", names) }
	return command
}

func generatorCommand(generator train.Generator) *cobra.Command {
	command := &cobra.Command{
		Use: generator.Name, Short: generator.Summary, Args: cobra.NoArgs,
		Example: "  edgerule sample " + generator.Name + " > " + generator.Name + ".csv",
	}
	rows := command.Flags().Int("rows", generator.DefaultRows, "how many rows to write")
	seed := command.Flags().Uint64("seed", 0, "the same seed gives the same rows")
	write := generator.Flags(command.Flags())
	command.RunE = func(c *cobra.Command, _ []string) error {
		if *rows < 1 || *rows > train.MaxRows {
			return cli.WrongCall("--rows must be from 1 to %d", train.MaxRows)
		}
		out := bufio.NewWriter(c.OutOrStdout())
		return cmp.Or(write(out, *rows, *seed), out.Flush())
	}
	return command
}
