//go:build gpu

package main

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/edgerule/edgerule/internal/support/cli"
	"github.com/edgerule/edgerule/internal/train/backend/compare"
	"github.com/edgerule/edgerule/internal/train/backend/cpu"
	"github.com/edgerule/edgerule/internal/train/backend/cuda"
)

const maxCheckedUnits = 100_000

func init() { commands = append(commands, gpuCheckCommand) }

func gpuCheckCommand() *cobra.Command {
	var hidden int
	command := &cobra.Command{
		Use:     "gpu-check",
		Short:   "Check that the GPU trains as the CPU does, and time both",
		Example: "  edgerule-gpu gpu-check",
		Args:    cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			if hidden < 1 || hidden > maxCheckedUnits {
				return cli.WrongCall("--hidden must be from 1 to %d, not %d", maxCheckedUnits, hidden)
			}
			gpu, err := cuda.Open()
			if err != nil {
				return err
			}
			fmt.Fprintf(c.OutOrStdout(), "GPU: %s\n\n", gpu.Name())
			return cmp.Or(compare.Report(c.Context(), c.OutOrStdout(), cpu.New(), gpu, hidden), gpu.Close())
		},
	}
	command.Flags().IntVar(&hidden, "hidden", 6000, "hidden `units` of the timed networks")
	return command
}
