package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/edgerule/edgerule/internal/control/dryrun"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/support/cli"
)

func benchCommand() *cobra.Command {
	var (
		modelPath string
		asJSON    bool
	)
	command := &cobra.Command{
		Use:     "bench --model MODEL",
		Short:   "Time whole decisions on this machine: features, forward pass and projection",
		Example: "  edgeruled bench --model battery.edgerule --json",
		Args:    cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			m, err := model.Load(modelPath)
			if err != nil {
				return err
			}
			timing, err := dryrun.Time(m)
			if err != nil {
				return err
			}
			if asJSON {
				return cli.WriteJSON(c.OutOrStdout(), timing)
			}
			_, err = fmt.Fprintf(c.OutOrStdout(), "model %s: a decision takes %v (median of %d; 99 %% take at most %v) and allocates %.1f times\n",
				timing.Model, time.Duration(timing.MedianNs), timing.Decisions, time.Duration(timing.P99Ns), timing.Allocations)
			return err
		},
	}
	command.Flags().StringVar(&modelPath, "model", "", "the model `file`")
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cli.Require(command, "model")
	return command
}
